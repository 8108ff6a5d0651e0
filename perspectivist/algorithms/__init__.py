"""Algorithms that predict the rating an annotator would give a text."""
