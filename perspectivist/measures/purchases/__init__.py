"""Which ratings to buy next, and from whom."""
