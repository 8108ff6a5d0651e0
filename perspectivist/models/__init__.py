"""Statistical models of raters. Several stages share them, so they know no files or sentences."""
