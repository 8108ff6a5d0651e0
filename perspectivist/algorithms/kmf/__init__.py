"""Kernel matrix factorisation: the search, the models it trains, and their compiled kernel."""
