"""Each text: whether its raters agree, and along which lines they divide."""
