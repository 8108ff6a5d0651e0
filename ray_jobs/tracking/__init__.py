"""A copy of the run folder in MLflow, and a local server to browse it."""
