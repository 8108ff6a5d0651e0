"""Who the annotators are, and how they rate: alone, in pairs and in groups."""
