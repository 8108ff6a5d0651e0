"""What ratings and errors show, as pure functions: no folders and no reports."""
