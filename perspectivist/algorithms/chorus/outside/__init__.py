"""What chorus makes of outside features of the texts, such as a model judge's answers."""
