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
from perspectivist.reporting.provenance import titles
from perspectivist.runs.manifest import DatasetRecord
from perspectivist.study.result import Run, manifest_of, table_of

_MOST_TOLD, _MOST_DRAWN = 3, 6
_METHODS = {PLAIN: "Plain average", MODELLED: "perspectivist labels"}
_WHICH, _MORE = "Which label should you train on?", "Should you buy more ratings?"
_HOW = (
    "`perspectivist labels` writes one for each text, with its uncertainty: what the whole panel "
    "would say or, with `--target truth`, the one right answer."
)
_MEANING = (
    "The error is the root mean square distance from what any number of raters like these would "
    "say on average: in steps of the scale or, for yes/no and categories, as a share of the votes."
)


def findings(run: Run) -> Iterator[Block]:
    """Which label to train on, and what more ratings would buy, unless the questions are many."""
    curves, names = [*_curves(run)], titles(manifest_of(run))
    if len(curves) <= _MOST_TOLD:
        said: dict[str, str] = {}
        for question, answer in ((_WHICH, _which_label), (_MORE, _more_ratings)):
            parts = [(names[each.name], answer(each, rows)) for each, rows in curves]
            said[question] = " ".join(
                f"{name}: " * (len(names) > 1) + words for name, words in parts if words
            )
        if curves:
            said[_WHICH] = f"{_HOW} {said[_WHICH]}".strip()
        yield from answered(said)


def sections(run: Run) -> Iterator[Section]:
    """The error of a label against raters per text."""
    if not (curves := [*_curves(run)]):
        return
    names = titles(manifest_of(run))
    rows = pd.concat(rows.assign(panel=names[each.name]) for each, rows in curves)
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
    blocks: list[Block] = [
        Text(f"{_MEANING} More ratings make that average surer; they do not make people agree."),
        *([Plot(BUDGET, caption, chart)] if len(curves) <= _MOST_DRAWN else []),
        Table.picked(BUDGET, caption, rows, columns, folded="The figures"),
    ]
    yield from section(BUDGET, "What more ratings would buy", blocks)


def methods(run: Run) -> Iterator[Block]:
    """How the curves were made."""
    if len(table := table_of(run, BUDGET)):
        modelled = (
            " For modelled labels we hid all but a few ratings of each text, fitted chorus, and "
            "compared its label with the hidden ratings, allowing for their own noise. Past the "
            "numbers of raters that we tried, we counted each further rating as one plain rating."
        )
        plain = "We took the error of a plain average from the variance within texts."
        yield Text(plain + modelled * bool(table["measured"].any()))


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


def _more_ratings(dataset: DatasetRecord, rows: pd.DataFrame) -> str:
    now = int(rows["raters"][rows["now"]].iloc[0])
    errors = rows[rows["method"] == PLAIN].set_index("raters")["y"][[now, 2 * now]]
    label, (today, doubled) = "its average rating misses", (f"{e:.2f} steps" for e in errors)
    if _is_votes(dataset):
        label = "the shares of its votes miss"
        today, doubled = (f"{100 * each:.0f} percentage points" for each in errors)
    words = (
        f"With {counted(now, 'rating')} of a typical text, {label} what many such raters would say "
        f"by {today} (root mean square). Twice the ratings would make that {doubled}."
    )
    if dataset.annotators < 2 * now:
        return f"{words} That needs new raters, since there are {dataset.annotators}."
    return words


def _which_label(dataset: DatasetRecord, rows: pd.DataFrame) -> str:
    if dataset.ratings == dataset.texts * dataset.annotators:
        return "Everyone rated every text, so the panel's label is simply that of their votes."
    if (tried := rows[rows["measured"]]).empty:
        return ""
    spread = tried["worth"] * tried["error"]
    tried = tried.assign(least=spread / tried["ci_high"], most=spread / tried["ci_low"])
    if (gains := tried[tried["least"] > tried["raters"]]).empty:
        return "On your ratings, the panel's label was not clearly better than the plain average."
    best = gains.iloc[-1]
    return (
        f"On your ratings, thinned to {best['raters']} a text, the panel's label was as precise as "
        f"a plain average of {best['worth']:.1f} (95%: {best['least']:.1f} to {best['most']:.1f})."
    )
