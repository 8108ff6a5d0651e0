"""A label for each text, and how its precision grows with the number of raters."""
