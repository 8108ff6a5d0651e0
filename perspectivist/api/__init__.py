"""A Python function for each command. The command line calls these, and only adds printing."""
