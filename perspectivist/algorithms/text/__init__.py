"""Models that read the text: an encoder, heads for the annotators, and one training loop."""
