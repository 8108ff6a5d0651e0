"""What a report says of buying more ratings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from perspectivist.errors import counted
from perspectivist.experiments.labels.budget import BUDGET, MODELLED, PLAIN
from perspectivist.reporting.blocks import (
    COUNT,
    Block,
    Plot,
    Section,
    Table,
    Text,
    answered,
    section,
)
from perspectivist.reporting.charts import Curves
from perspectivist.runs.manifest import DatasetRecord
from perspectivist.study.result import Run, manifest_of, table_of

_MOST_TOLD, _MOST_DRAWN = 3, 6
_METHODS = {PLAIN: "Plain average", MODELLED: "perspectivist labels"}
_MEANING = (
    "The error is the root mean square distance from what any number of raters like these would "
    "say on average: in steps of the scale or, for yes/no and categories, as a share of the votes."
)


def findings(run: Run) -> Iterator[Block]:
    """Which label to train on, and what more ratings would buy, unless the questions are many."""
    curves = [*_curves(run)]
    if len(curves) <= _MOST_TOLD:
        several = len(manifest_of(run).labels()) > 1
        said = [f"{each.label}: " * several + _advice(each, rows) for each, rows in curves]
        yield from answered({"Should you buy more ratings?": " ".join(said)})


def sections(run: Run) -> Iterator[Section]:
    """The error of a label against raters per text."""
    if not (curves := [*_curves(run)]):
        return
    rows = pd.concat(rows.assign(panel=each.label) for each, rows in curves)
    rows = rows.assign(series=rows["method"].map(_METHODS), x=rows["raters"])
    rows["source"] = np.select(
        [rows["measured"], rows["method"] == PLAIN], ["thinning", "the spread"], "projection"
    )
    columns = {
        "panel": ("Question", ""),
        "series": ("Label", ""),
        "raters": ("Raters per text", COUNT),
        "y": ("Error", ".3f"),
        "low": ("95% from", ".3f"),
        "high": ("to", ".3f"),
        "worth": ("Worth in plain ratings", ".1f"),
        "source": ("Known from", ""),
    }
    caption = "The error of a text's label against its number of raters, with 95% intervals."
    chart = Curves(rows, ("Raters per text", "Error of the label"))
    blocks = [
        Text(f"{_MEANING} More ratings make that average surer; they do not make people agree."),
        *([Plot(BUDGET, caption, chart)] if len(curves) <= _MOST_DRAWN else []),
        Table.picked(BUDGET, caption, rows, columns, folded="The figures"),
    ]
    yield from section(BUDGET, "What more ratings would buy", blocks)


def methods(run: Run) -> Iterator[Block]:
    """How the curves were made."""
    if len(table_of(run, BUDGET)):
        yield Text(
            "We took the error of a plain average from the variance within texts. For modelled "
            "labels we hid all but a few ratings of each text, fitted chorus, and compared its "
            "label with the hidden ratings, allowing for their own noise. Past the numbers of "
            "raters that we tried, we counted each further rating as one plain rating."
        )


def _curves(run: Run) -> Iterator[tuple[DatasetRecord, pd.DataFrame]]:
    """Each dataset that has a curve, with its errors as `y`, `low` and `high` in its own units."""
    table = table_of(run, BUDGET)
    for dataset in manifest_of(run).first_datasets() if len(table) else ():
        if len(rows := table[table["dataset"] == dataset.name]):
            unit = 1 if _is_votes(dataset) else dataset.rating_scale().width
            shown = {"y": "error", "low": "ci_low", "high": "ci_high"}
            yield dataset, rows.assign(**{k: unit * rows[v] ** 0.5 for k, v in shown.items()})


def _is_votes(dataset: DatasetRecord) -> bool:
    scale = dataset.rating_scale()
    return not scale.has_order or (scale.low, scale.high) == (0, 1)


def _advice(dataset: DatasetRecord, rows: pd.DataFrame) -> str:
    plain, modelled = (rows[rows["method"] == each].set_index("raters") for each in _METHODS)
    now = int(plain.index[plain["now"]][0])

    def size(error: float) -> str:
        return f"{100 * error:.0f} points in 100" if _is_votes(dataset) else f"{error:.2f} steps"

    words = (
        f"With {counted(now, 'rating')} of a typical text, its plain average is about "
        f"{size(plain['y'][now])} (root mean square) from what many such raters would say. Twice "
        f"the ratings would make that {size(plain['y'][2 * now])}."
    )
    if dataset.annotators < 2 * now:
        words += f" That needs new raters, since there are {dataset.annotators}."
    tried = modelled[modelled["measured"]]
    gains = tried[tried["ci_high"] < plain["error"][tried.index]]
    if gains.empty:
        return f"{words} Modelling the raters gave no clear gain on the plain average."
    raters, best = int(gains.index[-1]), gains.iloc[-1]
    spread = best["worth"] * best["error"]
    return (
        f"{words} A model gains precision for nothing: from {counted(raters, 'rating')} a text, "
        f"`perspectivist labels` was as good as a plain average of {best['worth']:.1f} (95%: "
        f"{spread / best['ci_high']:.1f} to {spread / best['ci_low']:.1f})."
    )
