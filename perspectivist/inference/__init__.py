"""From per-annotator errors to verdicts: the regression and its checks."""
