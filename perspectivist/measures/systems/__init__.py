"""Rankings of systems: scores, ranks, where two sources disagree, and their biases."""
