"""The report of the command `annotators`."""
