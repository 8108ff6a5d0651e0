"""Did anyone's work change between batches? Did the whole panel's?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.data.annotations import annotations_of, once_in_each_batch
from perspectivist.data.details import DAY, MONTH, WEEK
from perspectivist.errors import counted
from perspectivist.measures.annotators.association import FEWEST_JUDGED
from perspectivist.measures.annotators.flags import CONSTANT, RANDOM, REVERSED
from perspectivist.measures.batches import changes
from perspectivist.measures.batches.panel import AGREEMENT, shifts, summary_by_batch
from perspectivist.measures.batches.people import is_in_changed_work
from perspectivist.reporting.blocks import (
    ANNOTATOR,
    COUNT,
    Action,
    Block,
    Plot,
    Points,
    Roster,
    Section,
    Table,
    Urgency,
    answered,
    person,
    section,
)
from perspectivist.reporting.charts import Forest
from perspectivist.runs.tables.project import ANNOTATOR_BATCHES, BATCH_SUMMARY, PANEL_SHIFTS
from perspectivist.stats.seeds import generator
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run, rows_if_any
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Method, Topic
from perspectivist.topics.panels import (
    MOST_SPELT_OUT,
    QUESTION_COLUMN,
    Panel,
    not_drawn,
    panels_of,
    sentence,
)

_MOST_NAMED, _MOST_DRAWN = 5, 60
_NAMES = {DAY: "{}", WEEK: "the week of {}", MONTH: "{}", "": "batch “{}”"}
_FALLS = {
    RANDOM: "gave answers that show little or no relation to the texts",
    REVERSED: "gave answers that run against the others'",
    changes.LOOSER: "followed the others far less closely",
    changes.TOGETHER: "parted from the panel along with others, perhaps for a view they share,",
}


class Batches(Topic):
    """Each person's work against their own other batches, and the panel's agreement and level."""

    name = "batches"
    tables = (ANNOTATOR_BATCHES, BATCH_SUMMARY, PANEL_SHIFTS)

    def measure(self, subject: Subject) -> Iterator[Output]:
        ratings, batches, work = subject.ratings, subject.details.batches, subject.work
        if batches is None:
            return
        if len(annotations_of(subject.given).every) > len(ratings) and not ratings.origin.sample:
            ratings, details = once_in_each_batch(subject.given)
            batches = details.batches or batches
        is_sound = subject.assessment.is_counted[ratings.annotators.codes]
        if work is not None:
            yield Rows(ANNOTATOR_BATCHES, work)
            is_sound &= ~is_in_changed_work(work, ratings, batches)
        summary = summary_by_batch(ratings, batches, is_sound, generator(subject.seed, "batches"))
        yield Rows(BATCH_SUMMARY, summary)
        if len(summary) > 1:
            yield Rows(PANEL_SHIFTS, shifts(ratings, batches, is_sound, summary, subject.datasets))

    def answer(self, run: Run) -> Iterator[Block]:
        histories = histories_of(run)
        if not histories:
            return
        is_named = len(panels_of(run)) > 1
        yield from answered({"Did anyone's work change?": of_people(histories)})
        if points := _points(histories, is_named):
            yield Points(points)
        yield from answered({"Did the whole panel change?": of_panels(histories, is_named)})

    def actions(self, run: Run) -> Iterator[Action]:
        shifted = [history for history in histories_of(run) if len(history.shifts)]
        if not shifted:
            return
        words = _shift(shifted[0], shifted[0].shifts.to_dict("records")[0])
        if len(panels_of(run)) > 1:
            words = f"on “{shifted[0].panel.title}”, {words}"
        yield Action(
            Urgency.GUIDELINE,
            "Find out what changed for the whole panel",
            f"{sentence(words)} Other texts, other raters or a new guideline would each do that.",
            "batches",
        )

    def sections(self, run: Run) -> Iterator[Section]:
        return section("batches", "From batch to batch", _blocks(histories_of(run)))

    def method(self, run: Run) -> Method | None:
        if not histories_of(run):
            return None
        return Method(
            "We fitted the same model with each person's work in each batch as a rater. Their work "
            "was said to have changed if, in a run of batches, its slope or its leaning differed "
            "from that in their other batches, both as it stood and relative to the panel's, with "
            "Bonferroni's adjustment over people, runs and questions."
        )


@dataclass(frozen=True, eq=False)
class History:
    """A panel with its rows of `BATCH_SUMMARY`, `ANNOTATOR_BATCHES` and `PANEL_SHIFTS`."""

    panel: Panel
    summary: pd.DataFrame
    work: pd.DataFrame
    shifts: pd.DataFrame

    def called(self, batch: str) -> str:
        """A batch's name in a sentence."""
        return _NAMES[self.summary["unit"].iloc[0]].format(batch)

    def during(self, batches: Sequence[str]) -> str:
        """When something held, as in `in the week of 2026-01-05`."""
        first, last = self.called(batches[0]), self.called(batches[-1])
        if len(batches) == 1:
            return f"{'on' if self.summary['unit'].iloc[0] == DAY else 'in'} {first}"
        return f"in {len(batches)} batches from {first} to {last}"


def histories_of(run: Run) -> list[History]:
    """The panels that have batches."""
    tables = [rows_if_any(run, each) for each in (BATCH_SUMMARY, ANNOTATOR_BATCHES, PANEL_SHIFTS)]
    by_dataset = [dict([*table.groupby("dataset")]) for table in tables]
    return [
        History(panel, *(own.get(name, t[:0]) for own, t in zip(by_dataset, tables, strict=True)))
        for panel in panels_of(run)
        if len(by_dataset[0].get(name := panel.row["dataset"], ())) > 1
    ]


def of_people(histories: Sequence[History]) -> str:
    """How many people's work changed. Each counts once, on however many questions."""
    work = pd.concat(history.work for history in histories)
    judged = work.dropna(subset="correlation").groupby(["annotator", "dataset"]).size()
    compared = judged[judged > 1].index.get_level_values("annotator").nunique()
    if not compared:
        return (
            f"The ratings cannot tell. That takes {FEWEST_JUDGED} ratings in each of two batches, "
            "of texts that two other people rated too. Longer batches may have them: see --batch."
        )
    changed = work["annotator"][work["change"] != changes.STEADY].nunique()
    among = f"the {counted(compared, 'annotator')} who can be compared with themselves"
    said = f"No clear change shows for any of {among}."
    if changed:
        said = f"Yes, that of {changed:,} of {among}. That is no proof: read it before you act."
    rest = work["annotator"].nunique() - compared
    if rest:
        said += f" Another {rest:,} have too few shared ratings in a second batch."
    return said


def changes_in(history: History) -> Iterator[dict[str, Any]]:
    """A row for each person and kind of change, with its `evidence` in words."""
    work = history.work
    has_changed = work["annotator"].isin(work["annotator"][work["change"] != changes.STEADY])
    # Ties decide who is named first, and must not give away the order of the real ids.
    by_person = dict([*work[has_changed].groupby("annotator")])
    for annotator in filter(by_person.__contains__, history.panel.people["annotator"]):
        own = by_person[annotator]
        steady = own[own["change"] == changes.STEADY]
        for kind, odd in own.drop(steady.index).groupby("change", sort=False):
            yield {
                "annotator": annotator,
                "title": history.panel.title,
                "change": kind,
                "when": history.during([*odd["batch"]]),
                "ratings": odd["ratings"].sum(),
                "evidence": _evidence(history, str(kind), odd, steady),
            }


def _evidence(history: History, kind: str, odd: pd.DataFrame, steady: pd.DataFrame) -> str:
    when = f"{history.during([*odd['batch']])} ({counted(odd['ratings'].sum(), 'rating')})"
    if kind == CONSTANT:
        return f"kept to one answer {when}, and not in their other batches"
    if kind in _FALLS:
        return (
            f"{_FALLS[kind]} {when}: their correlation with the others was "
            f"{_mean(odd, 'correlation'):z.2f}, against {_mean(steady, 'correlation'):z.2f} in "
            "their other batches"
        )
    move = abs(_mean(odd, "leaning") - _mean(steady, "leaning"))
    scale, how = history.panel.scale, f"rated {move:.2f} {kind}"
    if scale.width == 1 and history.panel.row["level"] == "nominal":
        often = "more" if kind == changes.HIGHER else "less"
        how = f"said “{scale.word(scale.high)}” {100 * move:.0f} percentage points {often} often"
    return f"{how} {when} than in their other batches, beside the others on the same texts"


def _mean(work: pd.DataFrame, column: str) -> float:
    known = work.dropna(subset=column)
    return float((known[column] * known["ratings"]).sum() / max(known["ratings"].sum(), 1))


def _points(histories: Sequence[History], is_named: bool) -> list[str]:
    """The changes with most ratings, signs of carelessness first, and one for each person."""
    rows = [row for history in histories for row in changes_in(history)]
    rows.sort(key=lambda row: (row["change"] not in changes.COLLAPSES, -row["ratings"]))
    firsts: dict[str, str] = {}
    for row in rows:
        where = f", on “{row['title']}”," if is_named else ""
        firsts.setdefault(row["annotator"], f"{person(row['annotator'])}{where} {row['evidence']}.")
    points = [*firsts.values()][:_MOST_NAMED]
    if len(firsts) > _MOST_NAMED:
        rest = len(firsts) - _MOST_NAMED
        points.append(f"{rest:,} more are in the report.")
    return points


def of_panels(histories: Sequence[History], is_named: bool) -> str:
    """Whether the agreement or the level of any panel changed."""
    shifted = [history for history in histories if len(history.shifts)]
    if not shifted:
        if all(history.summary["alpha_sound_low"].count() < 2 for history in histories):
            return (
                "No clear change shows in its level. The batches have too few shared texts of "
                "their own to compare its agreement."
            )
        return "No clear change shows in its agreement or its level, leaving aside anyone named."
    said = [
        sentence(f"on “{history.panel.title}”, {words}" if is_named else words)
        for history in shifted[:MOST_SPELT_OUT]
        for words in (_shift(history, row) for row in history.shifts.to_dict("records"))
    ]
    if len(shifted) > MOST_SPELT_OUT:
        said.append(f"The report has all {len(shifted)} questions that changed.")
    return (
        f"Yes. {' '.join(said)} Other texts, other raters or a new guideline would each do that, "
        "and it is nobody's fault."
    )


def _shift(history: History, shift: Mapping[Any, Any]) -> str:
    names = [*history.summary["batch"]]
    when = history.during(names[names.index(shift["first"]) : names.index(shift["last"]) + 1])
    other = "in the other batches"
    if shift["lasts"]:
        when, other = f"since {history.called(shift['first'])}", "before"
    what, spec = "the mean rating", ".2f"
    if shift["what"] == AGREEMENT:
        what = "agreement (α)"
    elif shift["label"]:
        what, spec = f"the share of “{shift['label']}”", ".0%"
    return (
        f"{what} is {shift['inside']:z{spec}} {when}, against {shift['outside']:z{spec}} {other}."
    )


def _blocks(histories: Sequence[History]) -> Iterator[Block]:
    if not histories:
        return
    question = QUESTION_COLUMN if len(histories) > 1 else {}
    rows = pd.DataFrame([row for history in histories for row in changes_in(history)])
    if len(rows):
        columns = {"annotator": (ANNOTATOR, ""), **question, "evidence": ("Evidence", "")}
        caption = "Whose work differs from their own in other batches. It is a reason to look."
        rows["evidence"] = rows["evidence"].map(sentence)
        yield Roster(Table.picked("changed", caption, rows, columns))
    told = [
        sentence(f"on “{history.panel.title}”, {_shift(history, row)}")
        for history in histories
        for row in history.shifts.to_dict("records")
    ]
    yield Points(told)
    if len(histories) > MOST_SPELT_OUT:
        yield not_drawn(len(histories), "The table has α for each batch.")
    for number, history in enumerate(histories if len(histories) <= MOST_SPELT_OUT else ()):
        drawn = history.summary.dropna(subset="alpha_low").tail(_MOST_DRAWN)
        if len(drawn) > 1:
            chart = Forest([*drawn["batch"]], {"α": drawn[["alpha", "alpha_low", "alpha_high"]]})
            caption = f"“{history.panel.title}”: Krippendorff's α by batch, with 95% intervals."
            yield Plot(f"batches-{number + 1}", caption, chart)
    summary = pd.concat(history.summary.assign(title=history.panel.title) for history in histories)
    summary["shares"] = summary["shares"].replace("", np.nan)
    # In a batch of one rater, that would be a person's own figure.
    summary[["mean", "shares"]] = summary[["mean", "shares"]].mask(
        summary["annotators"] < 2, axis=0
    )
    summary["mean"] = summary["mean"].round(2)
    columns = question | {
        "batch": ("Batch", ""),
        "ratings": ("Ratings", COUNT),
        "annotators": ("Annotators", COUNT),
        "alpha": ("α", ".2f"),
        "alpha_sound": ("α of sound work", ".2f"),
        "mean": ("Mean", ".2f"),
        "shares": ("Answers", ""),
    }
    caption = "Each batch. Sound work is that which is neither flagged nor has changed."
    yield Roster(Table.picked("batch-summary", caption, summary.dropna(axis=1, how="all"), columns))
