"""Algorithms' errors, against each other and for each annotator."""
