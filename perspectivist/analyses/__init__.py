"""The commands that answer questions: each is some trials and a tuple of topics."""
