"""Tables and a Profile to a Dataset. Nothing here guesses what a column is."""
