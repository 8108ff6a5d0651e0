"""`score`: predictions that were made elsewhere, as the trials of a run."""
