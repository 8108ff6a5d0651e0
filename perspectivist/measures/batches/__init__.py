"""What changes between the batches of a project: a person's work, or the whole panel's."""
