"""A report's prose. Each sentence comes from a result, and one that the records cannot support is left out."""
