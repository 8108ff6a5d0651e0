"""The model and the tests behind flags, leanings and factions."""
