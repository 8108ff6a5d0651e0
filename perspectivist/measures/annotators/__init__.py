"""Each annotator: flags, leanings, factions, copies, bias and consistency."""
