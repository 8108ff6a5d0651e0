"""Who gains and who loses if one model takes another's place."""

from collections.abc import Iterator

import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.errors.gains import GAINS, LOSES, UNTESTED
from perspectivist.measures.errors.served import FEWEST_RATINGS
from perspectivist.reporting.blocks import (
    ANNOTATOR,
    COUNT,
    Block,
    Points,
    Table,
    answered,
    person,
)
from perspectivist.reporting.numbers import with_interval
from perspectivist.reporting.own_metrics import METRIC_NAMES
from perspectivist.reporting.provenance import scored_part
from perspectivist.runs.manifest import Manifest
from perspectivist.stats.estimate import Estimate
from perspectivist.topics.models.paper import task_titles

QUESTION = "Who gains and who loses?"

_NAMED, _MOST_ROWS = 2, 50
_CHANGE = "+.3f"
_COLUMNS = {
    "annotator": (ANNOTATOR, ""),
    "dataset": ("Dataset", ""),
    "metric": ("Metric", ""),
    "verdict": ("Verdict", ""),
    "difference": ("Change", _CHANGE),
    "ci_low": ("From", _CHANGE),
    "ci_high": ("To", _CHANGE),
    "n_texts": ("Texts", COUNT),
}


def on_gains(manifest: Manifest, gains: pd.DataFrame, *, is_fair: bool) -> str:
    """For how many annotators the error falls and rises, and for how many beyond chance."""
    who = "annotator" if gains["dataset"].nunique() == 1 else "annotator–dataset pair"
    falls, rises = (gains["difference"] < 0).sum(), (gains["difference"] > 0).sum()
    sentences = [
        f"{_swap(manifest, gains)}, the error falls for {falls:,} of {counted(len(gains), who)} "
        f"and rises for {rises:,}.",
        *_beyond_chance(gains, scored_part(manifest)),
    ]
    if not is_fair:
        sentences.append("The leader may have learnt from more ratings, so this is no fair test.")
    return " ".join(sentences)


def _beyond_chance(gains: pd.DataFrame, part: str) -> Iterator[str]:
    verdicts = gains["verdict"].tolist()
    untested = gains[gains["verdict"] == UNTESTED]
    enough = f"{FEWEST_RATINGS} {part} {' or '.join(untested['over'].unique())}"
    if len(untested) == len(gains):
        yield f"For any one of them that could be chance: nobody has the {enough} that tell."
        return
    if GAINS in verdicts or LOSES in verdicts:
        falls, rises = (f"{verdicts.count(verdict):,}" for verdict in (GAINS, LOSES))
        yield f"Beyond chance, it falls for {falls} and rises for {rises}."
    else:
        yield "For nobody is that beyond chance, though a small change could be missed."
    if len(untested):
        yield f"With fewer than {enough}, there is no telling for {len(untested):,}."


def gains_answer(manifest: Manifest, gains: pd.DataFrame, *, is_fair: bool) -> Iterator[Block]:
    """The answer, with those who lose most clearly and those who gain most clearly."""
    yield from answered({QUESTION: on_gains(manifest, gains, is_fair=is_fair)})
    names, points = task_titles(manifest), []
    for verdict in (LOSES, GAINS):
        for row in gains[gains["verdict"] == verdict].nsmallest(_NAMED, "p").to_dict("records"):
            change = with_interval(Estimate.in_row(row, "difference", "ci"), _CHANGE)
            points.append(
                f"{person(row['annotator'])} {verdict} on “{names[row['dataset']]}”: their "
                f"{METRIC_NAMES[row['metric']]} changes by {change}."
            )
    if points:
        yield Points(points)


def gains_table(manifest: Manifest, gains: pd.DataFrame) -> Table:
    """The annotators whose change is clearest, from the largest gain to the largest loss."""
    tested = gains.dropna(subset="p")
    # Of those who tie for the last place none is shown, or their ids would decide.
    rows = tested[tested["p"].rank(method="max") <= _MOST_ROWS].sort_values("difference")
    caption = (
        f"{_swap(manifest, gains)}: the change in each annotator's error, with its 95% interval. "
        "They gain if it is below zero. A verdict counts every annotator (Holm), so it takes more "
        "than an interval that excludes zero."
    )
    if len(rows) < len(tested):
        caption += f" These are the {len(rows)} clearest; annotator_gains.parquet has all."
    rows = rows.assign(
        dataset=rows["dataset"].map(task_titles(manifest)), metric=rows["metric"].map(METRIC_NAMES)
    )
    return Table.picked("gains", caption, rows, _COLUMNS, folded=QUESTION)


def _swap(manifest: Manifest, gains: pd.DataFrame) -> str:
    labels, pair = manifest.algorithms(), gains.iloc[0]
    return f"With “{labels[pair['algorithm']]}” in place of “{labels[pair['against']]}”"
