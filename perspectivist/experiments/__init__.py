"""The analyses, a package each."""
