"""The report of the command `groups`."""
