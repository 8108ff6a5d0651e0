"""The receipt: what was read, what was dropped and why, and what the ratings allow."""

from __future__ import annotations

from typing import TYPE_CHECKING

from perspectivist.cli.console import say

if TYPE_CHECKING:
    from perspectivist.readers.reading import Reading


def print_receipt(reading: Reading) -> None:
    """Say what a source held."""
    for ratings in reading.datasets:
        say(repr(ratings))
