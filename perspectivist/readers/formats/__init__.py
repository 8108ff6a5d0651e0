"""File formats: from bytes, or a caller's object, to tables of strings."""
