"""How a number and its interval are written, in every sentence and table."""

import pandas as pd

from perspectivist.stats.estimate import Estimate

NOTHING = "–"


def number(value: float, spec: str) -> str:
    """Format a number. One that rounds to zero has no minus sign, and a missing one is a dash."""
    if pd.isna(value):
        return NOTHING
    shown = format(value, spec)
    return format(0, spec) if shown[0] == "-" and not shown.strip("-0.%") else shown


def interval(estimate: Estimate, spec: str = ".2f") -> str:
    """An interval within a sentence: `95% interval 0.20 to 0.66`."""
    return f"95% interval {bounds(estimate, spec)}"


def with_interval(estimate: Estimate, spec: str = ".2f") -> str:
    """A figure within a sentence: `0.42 (95% interval 0.20 to 0.66)`."""
    if not estimate.has_interval:
        return number(estimate.value, spec)
    return f"{number(estimate.value, spec)} ({interval(estimate, spec)})"


def in_cell(estimate: Estimate, spec: str = ".2f") -> str:
    """A figure in a table whose caption says what the brackets are: `0.42 (0.20 to 0.66)`."""
    if not estimate.has_interval:
        return number(estimate.value, spec)
    return f"{number(estimate.value, spec)} ({bounds(estimate, spec)})"


def bounds(estimate: Estimate, spec: str = ".2f") -> str:
    """An interval alone: `0.20 to 0.66`."""
    return f"{number(estimate.low, spec)} to {number(estimate.high, spec)}"
