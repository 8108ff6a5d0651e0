"""Annotation platforms. Each names its columns and the rows to drop; shared code does the rest."""
