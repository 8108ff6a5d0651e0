"""A label for each text, and its error against the number of raters."""
