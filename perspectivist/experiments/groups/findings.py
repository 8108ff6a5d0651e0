"""The findings, in plain words."""

from collections.abc import Iterator
from dataclasses import replace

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
from perspectivist.reporting.rounding import GroupColumns
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.result import Run, manifest_of, table_of

_ODDS = GroupColumns(
    {"odds_ratio": ("ci_low_jackknife", "ci_high_jackknife")},
    p_values=("adjusted", "if_independent", "p_same_texts"),
    ratios=True,
)
_NEEDS_SEEDS = (
    "This cannot be told. It needs two --seeds or more, with both answers in their tests."
)


def findings(run: Run) -> Iterator[Block]:
    """Each question that the data can answer, and what was found."""
    questions = table_of(run, "questions")
    if questions.empty:
        yield Text(REPEAT_IT, "lead")
        return
    reasons = dict(zip(questions["question"], questions["nothing_to_tell"], strict=True))
    tested = {asked: _adjusted(run, name) for asked, (name, _) in _ASKED.items()}
    tested = {asked: rows for asked, rows in tested.items() if len(rows)}
    # Groups that oppose each other can cancel out in the means, and still show here.
    for rows in tested.values():
        clear = rows["question"][rows["adjusted"] < STRICT_LEVEL]
        reasons |= {name: "" for name in clear if reasons[name] == AT_RANDOM}
    answers = {ANYTHING: nothing_to_tell(reasons)}
    for asked, rows in tested.items():
        telling = rows[rows["question"].map(reasons) == ""]
        if len(telling):
            answers[asked] = _ASKED[asked][1](with_titles(telling, run))
    yield from answered(answers)


def shown_odds(run: Run, name: str = odds.ODDS) -> pd.DataFrame:
    """A stored table of odds, `adjusted` and rounded as every report shows it."""
    stored = table_of(run, name)
    if stored.empty:
        return stored
    return Disclosure.of(run).groups(odds.adjusted(stored), _ODDS)


def odds_blocks(run: Run, shown: pd.DataFrame) -> Iterator[Block]:
    """The figures of `shown_odds`, then their table. With figures, the table is folded."""
    shown, disclosure = with_titles(shown, run), Disclosure.of(run)
    figures = [*odds.figures(shown)]
    yield from figures
    table = odds.numbers("odds-ratios", shown, "The numbers" if figures else "")
    withheld = shown["odds_ratio"].isna() & shown["problem"].isna()
    yield replace(table, caption=table.caption + disclosure.caption(has_blanks=any(withheld)))


def with_titles(table: pd.DataFrame, run: Run) -> pd.DataFrame:
    """A stored table, with each `question` under the name that `run` gives it too."""
    return table.assign(question=table["question"].replace(titles(manifest_of(run))))


def _adjusted(run: Run, name: str) -> pd.DataFrame:
    """The rows of a table that a finding counts, with p-values `adjusted` over all of them."""
    if name == odds.ODDS:
        return shown_odds(run)
    table = table_of(run, name)
    if table.empty:
        return table
    if name == "classifiers":
        own = (table["trained_on"] == table["tested_on"]) & (table["tested_on"] != EVERYONE)
        rows = table[own].dropna(subset="gain")
        return rows.assign(adjusted=holm(rows["p_gain"]))
    rows = table[table["attribute"] != EVERYONE].dropna(subset="ensemble")
    return rows.assign(gain=rows["ensemble"] - rows["control"], adjusted=holm(rows["p_corrected"]))


def _on_odds(rows: pd.DataFrame) -> str:
    answer = odds.answer(rows)
    if_independent = int((rows["if_independent"] < LEVEL).sum())
    if if_independent > (rows["on_all_texts"] < LEVEL).sum():
        answer += f" If one person's ratings were taken for independent, {if_independent} would."
    return answer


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
