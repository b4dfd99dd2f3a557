"""Charts, maps and colours. Nothing here knows what the numbers mean."""
