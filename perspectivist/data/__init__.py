"""The ratings table, its cleaning and its splits."""
