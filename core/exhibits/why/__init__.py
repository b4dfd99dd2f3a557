"""Why severe: factors, models, explanations and what-if."""
