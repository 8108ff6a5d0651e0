"""The declarations, a module for each source."""
