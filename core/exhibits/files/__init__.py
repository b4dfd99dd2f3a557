"""What was imported."""
