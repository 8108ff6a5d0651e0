"""What the ratings alone say of the labels, the annotators and the texts."""
