"""Findings as plain values and sentences, for the terminal and the page alike."""
