"""Layouts: each reshapes a sheet to a row per annotator and text."""
