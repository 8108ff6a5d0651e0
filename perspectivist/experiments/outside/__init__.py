"""The files of predictions that `score` takes."""
