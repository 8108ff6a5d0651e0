"""A sample of divisive and clear texts, as Mieleszczenko-Kowszewicz et al. (2023) chose them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.texts.controversy import controversy, select_texts
from perspectivist.reporting.blocks import Roster, Section, Table, section
from perspectivist.runs.tables.habits import SELECTION
from perspectivist.study.outputs import Note, Output, Rows
from perspectivist.study.result import Run, manifest_of, table_of
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Need, Topic

_DEFAULT_SHARE = 0.1
_CAPTION = (
    "Two thirds have the most varied votes and a third the least, as Mieleszczenko-Kowszewicz et "
    "al. chose texts for new annotators. Even the most varied may count as agreed. Rating these "
    "again is not known to give better labels than rating any others. --budget sets their number."
)


@dataclass(frozen=True)
class Selection(Topic):
    """Texts ranked by their controversy over all the questions.

    Attributes:
        threshold: As in `Habits`.
        budget: How many to choose: by default a tenth.
    """

    name = "selection"
    needs = (Need.ANNOTATIONS,)
    tables = (SELECTION,)
    compares_datasets = True

    threshold: float | None = None
    budget: int | None = None

    def measure_all(self, subjects: Sequence[Subject]) -> Iterator[Output]:
        rows = [subject.responses(self.threshold).decided for subject in subjects]
        by_question = [controversy(own).query("raters > 1")["controversy"] for own in rows]
        scores = pd.concat(by_question, axis=1, ignore_index=True).sort_index()
        if scores.empty:
            yield Note(
                "No texts were chosen for further annotation. That needs texts with two ratings."
            )
            return
        wanted = self.budget or max(1, round(_DEFAULT_SHARE * len(scores)))
        if wanted > len(scores):
            yield Note(
                f"The budget is {wanted:,}, but only {counted(len(scores), 'text')} can be ranked."
            )
        wording = pd.concat(own[["item", "text"]] for own in rows).drop_duplicates("item")
        yield Rows(SELECTION, select_texts(scores, wanted).merge(wording))

    def sections(self, run: Run) -> Iterator[Section]:
        chosen = table_of(run, SELECTION)
        if chosen.empty:
            return
        chosen = chosen.assign(
            end=chosen["end"].map({"top": "most varied", "bottom": "least varied"})
        )
        columns = {"text": ("Text", ""), "end": ("Chosen as", "")}
        if len(manifest_of(run).labels()) > 1:
            columns["ranking"] = "Ranked over the questions by", ""
        columns["controversy"] = "Controversy", ".2f"
        roster = Roster(Table.picked("selection", _CAPTION, chosen, columns))
        yield from section("texts", "The most and the least varied votes", [roster])
