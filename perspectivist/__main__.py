"""`python -m perspectivist` is the `perspectivist` command."""

from perspectivist.cli import main

main()
