"""All the statistics of a per-annotator table, as calls that may run in parallel."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.inference.bootstrap import (
    BLOCKS,
    FEWEST_FAMILIES,
    Units,
    draw_block,
    summarise_draws,
)
from perspectivist.inference.comparison import compare
from perspectivist.inference.design import Design
from perspectivist.inference.regression import regress
from perspectivist.inference.summary import Bootstrap, Regression, Summary
from perspectivist.inference.table import KEY

Calls = Sequence[Callable[[], Any]]
Gather = Callable[[Calls], list[Any]]


def in_turn(calls: Calls) -> list[Any]:
    """Make the calls one after another, in this process."""
    return [call() for call in calls]


def analyse(table: pd.DataFrame, seed: int = 0, gather: Gather = in_turn) -> Summary:
    """Fit the regression, its refits without each algorithm family, and its bootstrap.

    Args:
        table: A valid per-annotator table with at least one row, in any row order.
        seed: Decides the bootstrap draws.
        gather: Makes independent calls and returns their results in order.
    """
    table = table.sort_values(list(KEY), ignore_index=True)
    design, reduced = Design.of(table), _without_each_family(table)
    units = Units.of(design) if len(design) else None
    fits = [partial(regress, each) for each in (design, *reduced.values())]
    blocks = [partial(draw_block, units, seed, block) for block in range(BLOCKS)] if units else []

    results = gather([*fits, *blocks])
    (regression, warnings), *refits = results[: len(fits)]
    if units:
        draws = np.concatenate(results[len(fits) :])
        bootstrap, of_bootstrap = summarise_draws(draws, units.kind, regression)
    else:
        bootstrap = Bootstrap(draws=0, resampled="nothing", disagreement=None, sparsity=None)
        of_bootstrap = []
    leave_one_out: dict[str, Regression] = {}
    of_refits = []
    for family, (leave_one_out[family], own) in zip(reduced, refits, strict=True):
        of_refits += [f"Without {family}: {each}" for each in own if not _said(each, warnings)]
    algorithms, of_algorithms = compare(table, seed)
    return Summary(
        regression=regression,
        bootstrap=bootstrap,
        leave_one_out=leave_one_out,
        algorithms=algorithms,
        warnings=(*_of_data(table), *warnings, *of_bootstrap, *of_refits, *of_algorithms),
    )


def _without_each_family(table: pd.DataFrame) -> dict[str, Design]:
    column = table["algorithm_family"]
    families = sorted(column.unique()) if column.nunique() > 1 else []
    return {family: Design.of(table[column != family]) for family in families}


def _said(warning: str, warnings: list[str]) -> bool:
    """Whether the main fit has the same warning, perhaps with another count."""
    return warning.rstrip("0123456789.") in {each.rstrip("0123456789.") for each in warnings}


def _of_data(table: pd.DataFrame) -> Iterator[str]:
    for column, label in (("simulated", "Simulated ratings"), ("partial", "Partial copies")):
        if names := sorted(table.loc[table[column], "dataset"].unique()):
            yield f"{label}: {', '.join(names)}."
    if undefined := int(table["z_disagreement"].isna().sum()):
        yield (
            f"The regression leaves out {undefined:,} of {len(table):,} rows: their annotators "
            "share no training text with anyone, so they have no disagreement score."
        )
    if table["dataset_family"].nunique() < FEWEST_FAMILIES:
        yield (
            "On few datasets, this test can mistake hard texts for people who differ: whoever is "
            "dealt harder texts both disagrees more and is predicted worse."
        )
