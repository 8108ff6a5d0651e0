"""Errors by group of annotators."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from dashboards.document import COUNT, ERROR, P_VALUE, Block, Plot, Table
from dashboards.plotting import forest

_MOST_PLOTTED = 60


def by_group(groups: pd.DataFrame, algorithm: str) -> Iterator[Block]:
    """Each group's gap under one algorithm, before and after allowing for disagreement."""
    own = groups[groups["algorithm"] == algorithm]
    several = own["dataset"].nunique() > 1
    if len(shown := own.nlargest(_MOST_PLOTTED, "gap").sort_index()):
        labels = (
            (shown["dataset"] + ", " if several else "")
            + shown["attribute"]
            + ": "
            + shown["level"]
        )
        titles = {"gap": "NMSE above the other groups", "adjusted_gap": "At equal disagreement"}
        panels = {
            title: shown[[name, f"{name}_low", f"{name}_high"]] for name, title in titles.items()
        }
        caption = (
            f"How much worse {algorithm} serves each group, with 95% intervals over its annotators."
        )
        yield Plot("groups", caption, partial(forest, [*labels], panels))
    columns = {"dataset": ("Dataset", "")} if several else {}
    columns |= {
        "attribute": ("Attribute", ""),
        "level": ("Level", ""),
        "annotators": ("Annotators", COUNT),
    }
    columns |= {"nmse": ("NMSE", ERROR), "nmse_low": ("From", ERROR), "nmse_high": ("To", ERROR)}
    columns |= {"gap": ("Gap", ERROR), "gap_p": ("p (Holm)", P_VALUE)}
    columns |= {"adjusted_gap": ("Adjusted gap", ERROR), "adjusted_gap_p": ("Its p", P_VALUE)}
    yield Table.picked(
        "groups", f"Each group's error under {algorithm}.", own, columns, "The numbers"
    )
