"""Whether works had an effect, and what the next would be worth."""
