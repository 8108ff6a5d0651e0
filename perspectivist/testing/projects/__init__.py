"""Simulated annotation projects, as people really run them, each with its truth."""
