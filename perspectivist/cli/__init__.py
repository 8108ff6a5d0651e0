"""The command line: argument parsing and printing only."""

from perspectivist.cli.app import main

__all__ = ["main"]
