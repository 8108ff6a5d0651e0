"""Estimators and tests on plain arrays. They know nothing of ratings."""
