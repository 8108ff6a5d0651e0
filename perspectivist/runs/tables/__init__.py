"""The schemas of the built-in topics' tables. Changing one changes the format of run folders."""
