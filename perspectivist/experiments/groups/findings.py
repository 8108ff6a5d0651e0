"""The findings, in plain words."""

from collections.abc import Iterator

import pandas as pd

from perspectivist.errors import counted
from perspectivist.experiments.groups import odds
from perspectivist.experiments.groups.classifiers import EVERYONE
from perspectivist.inference.estimation import holm
from perspectivist.inference.signal import AT_RANDOM, STRICT_LEVEL, nothing_to_tell
from perspectivist.inference.summary import LEVEL
from perspectivist.reporting.blocks import Block, Text, answered
from perspectivist.reporting.findings import ANYTHING, REPEAT_IT
from perspectivist.reporting.provenance import titles
from perspectivist.study.result import Run, manifest_of, table_of

_NEEDS_SEEDS = (
    "This cannot be told. It needs two --seeds or more, with both answers in their tests."
)


def findings(run: Run) -> Iterator[Block]:
    """Each question that the data can answer, and what was found."""
    if (questions := table_of(run, "questions")).empty:
        yield Text(REPEAT_IT, "lead")
        return
    reasons = dict(zip(questions["question"], questions["nothing_to_tell"], strict=True))
    tested = {
        question: _adjusted(table_of(run, name), name) for question, (name, _) in _ASKED.items()
    }
    # Groups that oppose each other can cancel out in the means, and still show here.
    for rows in tested.values():
        clear = rows["question"][rows["adjusted"] < STRICT_LEVEL] if len(rows) else ()
        reasons |= {name: "" for name in clear if reasons[name] == AT_RANDOM}
    found = {ANYTHING: nothing_to_tell(reasons)}
    for question, rows in tested.items():
        if len(rows) and len(rows := rows[rows["question"].map(reasons) == ""]):
            found[question] = _ASKED[question][1](with_titles(rows, run))
    yield from answered(found)


def with_titles(table: pd.DataFrame, run: Run) -> pd.DataFrame:
    """A stored table, with each `question` under the name that `run` gives it too."""
    return table.assign(question=table["question"].replace(titles(manifest_of(run))))


def _adjusted(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows of a table that a finding counts, with p-values `adjusted` over all of them."""
    if table.empty:
        return table
    if name == odds.ODDS:
        return odds.adjusted(table)
    if name == "classifiers":
        own = (table["trained_on"] == table["tested_on"]) & (table["tested_on"] != EVERYONE)
        rows = table[own].dropna(subset="gain")
        return rows.assign(adjusted=holm(rows["p_gain"]))
    rows = table[table["attribute"] != EVERYONE].dropna(subset="ensemble")
    return rows.assign(gain=rows["ensemble"] - rows["control"], adjusted=holm(rows["p_corrected"]))


def _on_odds(rows: pd.DataFrame) -> str:
    naive = int((rows["if_independent"] < LEVEL).sum())
    more = f" If one person's ratings were taken for independent, {naive} would."
    return odds.answer(rows) + more * (naive > int((rows["adjusted"] < LEVEL).sum()))


def _on_gains(rows: pd.DataFrame) -> str:
    if rows["adjusted"].isna().all():
        return _NEEDS_SEEDS
    real = rows["gain"][rows["adjusted"] < LEVEL]
    return (
        f"In {counted(len(rows), 'comparison')} with the classifier trained on everyone, it is "
        f"better beyond chance in {(real > 0).sum() or 'none'}, and worse in "
        f"{(real < 0).sum() or 'none'}. On average it changes a group's balanced accuracy by "
        f"{100 * rows['gain'].mean():+.1f} points."
    )


_ASKED = {
    odds.QUESTION: (odds.ODDS, _on_odds),
    "Does a group need a classifier of its own?": ("classifiers", _on_gains),
    "Does a vote of the groups' classifiers help?": ("ensemble", _on_gains),
}
