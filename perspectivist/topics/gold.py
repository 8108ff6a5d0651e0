"""Who is right against the gold answers?"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.annotators.gold import typical_accuracy
from perspectivist.reporting.blocks import (
    ANNOTATOR,
    Action,
    Block,
    Points,
    Roster,
    Section,
    Table,
    Urgency,
    answered,
    person,
    section,
)
from perspectivist.reporting.numbers import interval
from perspectivist.runs.tables.panel import PROFILES
from perspectivist.runs.tables.project import GOLD_ANSWERS
from perspectivist.stats.estimate import Estimate
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run, manifest_of, table_of
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Method, Topic
from perspectivist.topics.panels import sentence

_MOST_NAMED = 5
# If fewer answers than this are right, the gold is likelier to be at fault than the raters.
_SUSPECT = 0.4


class GoldAnswers(Topic):
    """Each answer that can be checked. `Flags` stores each annotator's accuracy.

    Gold needs no overlap, so this speaks even where the ratings alone tell nothing.
    """

    name = "gold"
    tables = (GOLD_ANSWERS,)

    def measure(self, subject: Subject) -> Iterator[Output]:
        if subject.gold and not subject.ratings.origin.positional:
            yield Rows(GOLD_ANSWERS, subject.gold.answers)

    def answer(self, run: Run) -> Iterator[Block]:
        answers = table_of(run, GOLD_ANSWERS)
        if answers.empty:
            return
        checked = _checked(run)
        yield from answered({"Who is right against the gold answers?": in_words(answers, checked)})
        if points := failures(checked, is_named=len(manifest_of(run).labels()) > 1):
            yield Points(points)

    def actions(self, run: Run) -> Iterator[Action]:
        checked = _checked(run)
        if len(checked) and _typical(checked) < _SUSPECT:
            words = f"A typical annotator is right only {_typical(checked):.0%} of the time."
            yield Action(Urgency.DATA, "Check that the gold is coded as the ratings are", words)

    def sections(self, run: Run) -> Iterator[Section]:
        failing = _checked(run).query("gold_fails")
        if failing.empty:
            return
        evidence = [f"{sentence(result_of(row))}." for row in failing.to_dict("records")]
        columns = {"annotator": (ANNOTATOR, "")}
        if len(manifest_of(run).labels()) > 1:
            columns["question"] = "Question", ""
        columns["evidence"] = "Evidence", ""
        caption = "Those who are clearly right far less often than a typical annotator."
        table = Table.picked("fails-the-gold", caption, failing.assign(evidence=evidence), columns)
        yield from section("gold", "Who fails the gold", [Roster(table)])

    def method(self, run: Run) -> Method | None:
        if table_of(run, GOLD_ANSWERS).empty:
            return None
        return Method(
            "An annotator failed the gold answers if a binomial test put their accuracy over ten "
            "points below the median annotator's, or below chance, at a false discovery rate of 5%."
        )


def _checked(run: Run) -> pd.DataFrame:
    profiles = table_of(run, PROFILES)
    checked = profiles[profiles["gold_items"].fillna(0) > 0].astype({"gold_fails": bool})
    return checked.sort_values("pseudonym", kind="stable")


def _typical(checked: pd.DataFrame) -> float:
    return typical_accuracy(*(checked[n].to_numpy(float) for n in ("gold_accuracy", "gold_items")))


def in_words(answers: pd.DataFrame, checked: pd.DataFrame) -> str:
    """How often the raters are right, and how many fail. Each person counts once."""
    typical, people = _typical(checked), checked["annotator"].nunique()
    said = [
        f"On {counted(answers['item'].nunique(), 'text')} with a right answer, a typical annotator "
        f"is right {typical:.0%} of the time."
    ]
    failing = checked["annotator"][checked["gold_fails"]].nunique()
    if failing:
        said.append(
            f"Clearly far below that, or below chance: {failing:,} of {people:,}. They are not "
            "said to lean or to hold a view."
        )
    else:
        said.append(f"None of the {people:,} who answered any is clearly far below that.")
    if typical < _SUSPECT:
        said.append("That is low: check that the gold is coded as the ratings are.")
    return " ".join(said)


def result_of(profile: Mapping[Any, Any]) -> str:
    """As in `right on 36% of 50 (95% interval 24% to 50%)`."""
    accuracy = Estimate.in_row(profile, "gold_accuracy", "gold")
    return (
        f"right on {accuracy.value:.0%} of {profile['gold_items']:,} ({interval(accuracy, '.0%')})"
    )


def failures(checked: pd.DataFrame, *, is_named: bool) -> Sequence[str]:
    """Those who most surely fail, each with their worst result."""
    failing = checked[checked["gold_fails"]].sort_values("gold_high", kind="stable")
    rows, points = failing.drop_duplicates("annotator").to_dict("records"), []
    for row in rows[:_MOST_NAMED]:
        where = f", on “{row['question']}”," if is_named else ""
        points.append(f"{person(row['annotator'])}{where} is {result_of(row)}.")
    if len(rows) > _MOST_NAMED:
        points.append(f"{len(rows) - _MOST_NAMED:,} more are in the report's table of annotators.")
    return points
