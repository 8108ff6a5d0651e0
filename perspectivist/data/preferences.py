"""Preferences between two texts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from perspectivist.data.scale import Scale, most_probable

if TYPE_CHECKING:
    from perspectivist.arrays import FloatArray


@dataclass(frozen=True)
class Preferences(Scale):
    """A scale from "the first side" through a tie to "the second side"."""

    kind = "preferences"

    def best_guess(self, shares: FloatArray, levels: FloatArray) -> FloatArray:
        """The most probable answer. The median of a split vote is a tie that nobody chose."""
        return most_probable(shares, levels)
