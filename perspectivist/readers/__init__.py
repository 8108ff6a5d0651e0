"""Users' files: from an export as it was downloaded to `Ratings`."""
