"""Kernel matrix factorisation: the algorithm, its grid search and its compiled kernel."""
