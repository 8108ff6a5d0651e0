"""From cells to ratings: numbers, labels, scales, times and repeats."""
