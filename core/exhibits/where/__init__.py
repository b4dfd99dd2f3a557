"""Where: districts and hot spots."""
