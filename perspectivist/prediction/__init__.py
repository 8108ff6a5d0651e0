"""A model that is fitted once, saved, and asked about any text and annotator."""
