"""The paper's regression with all its refits and its bootstrap, as calls that may run at once."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from perspectivist.inference.bootstrap import (
    BLOCKS,
    FEWEST_FAMILIES,
    Units,
    draw_block,
    summarise_draws,
)
from perspectivist.inference.design import Design
from perspectivist.inference.regression import regress
from perspectivist.inference.summary import NO_BOOTSTRAP, Regression, Tests
from perspectivist.tasks import Gather


def paper_tests(table: pd.DataFrame, seed: int, gather: Gather) -> Tests:
    """Test a per-annotator table whose errors and disagreement come from different ratings."""
    design = Design.of(table)
    units = Units.of(design) if len(design) else None
    blocks = [partial(draw_block, units, seed, block) for block in range(BLOCKS)] if units else []
    (regression, warnings), (refits, of_refits), by_algorithm, by_distance, *draws = gather(
        [
            partial(regress, design),
            partial(_without_each_family, table),
            partial(_by_algorithm, table),
            partial(_by_distance, table),
            *blocks,
        ]
    )
    bootstrap, of_bootstrap = NO_BOOTSTRAP, list[str]()
    if units:
        bootstrap, of_bootstrap = summarise_draws(np.concatenate(draws), units.kind, regression)
    news = [f"Without {family}: {each}" for family, each in of_refits if not _said(each, warnings)]
    return Tests(
        regression=regression,
        bootstrap=bootstrap,
        leave_one_out=refits,
        by_algorithm=by_algorithm,
        by_distance=by_distance,
        warnings=(*_of_data(table), *warnings, *of_bootstrap, *news),
    )


def _without_each_family(
    table: pd.DataFrame,
) -> tuple[dict[str, Regression], list[tuple[str, str]]]:
    column, refits, warnings = table["algorithm_family"], {}, []
    for family in sorted(column.unique()) if column.nunique() > 1 else []:
        refits[family], own = regress(Design.of(table[column != family]))
        warnings += [(family, each) for each in own]
    return refits, warnings


def _by_algorithm(table: pd.DataFrame) -> dict[str, Regression]:
    return {str(name): regress(Design.of(rows))[0] for name, rows in table.groupby("algorithm")}


def _by_distance(table: pd.DataFrame) -> Regression | None:
    if "z_distance" not in table:
        return None
    return regress(Design.of(table.assign(z_disagreement=table["z_distance"])))[0]


def _said(warning: str, warnings: list[str]) -> bool:
    """Whether the main fit has the same warning, perhaps with another count."""
    return warning.rstrip("0123456789.") in {each.rstrip("0123456789.") for each in warnings}


def _of_data(table: pd.DataFrame) -> Iterator[str]:
    if undefined := int(table["z_disagreement"].isna().sum()):
        yield (
            f"The regression leaves out {undefined:,} of {len(table):,} rows: their annotators "
            "share no training text with anyone, so they have no disagreement score."
        )
    if table["dataset_family"].nunique() < FEWEST_FAMILIES:
        yield (
            "On few datasets, this test can mistake hard texts for people who differ: whoever is "
            "dealt harder texts both disagrees more and is predicted worse. The test of --split "
            "crossfit cannot."
        )
