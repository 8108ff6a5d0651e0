"""`labels`: a label for each text."""
