"""One trial, its errors, and the behaviour of each annotator."""
