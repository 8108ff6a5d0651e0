"""Which column is which: usual names, roles, and the tables that are joined to the ratings."""
