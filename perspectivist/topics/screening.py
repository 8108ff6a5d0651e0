"""Whether the ratings say anything about their annotators. Every other topic goes by this."""

from collections.abc import Iterator

import pandas as pd

from perspectivist.data.collection import collection_of
from perspectivist.measures.screening import Silence
from perspectivist.reporting import silences
from perspectivist.reporting.blocks import Action, Block, Urgency, answered
from perspectivist.reporting.provenance import titles
from perspectivist.runs.tables.panel import SCREENING, SIGNALS
from perspectivist.runs.tables.project import GOLD_ANSWERS
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.report import silences_of
from perspectivist.study.result import Run, manifest_of, rows_if_any
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Topic
from perspectivist.study.trials import Trials

_REMEDIES = {
    Silence.POSITIONS: "Export who gave each rating",
    Silence.ONE_ANNOTATOR: "Have someone else rate some of the same texts",
    Silence.ONE_VALUE: "Check that the right column was read",
    Silence.NO_OVERLAP: "Have some texts rated by several people",
    Silence.UNANIMOUS: "Check whether disagreements were left out of the file",
    Silence.AT_RANDOM: "Check the instructions, and that each rating is beside its text",
}


class Screening(Topic):
    """Stores why a dataset has nothing to tell, and says so before any other answer."""

    name = "screening"
    tables = (SCREENING,)
    trial_outputs = (SIGNALS,)

    def measure(self, subject: Subject) -> Iterator[Output]:
        row = {
            "silence": subject.silence and subject.silence.value,
            "nothing_to_tell": silences.reason(subject.silence),
            "collection": collection_of(subject.ratings).value,
        }
        yield Rows.one(SCREENING, row)

    def conclude(self, trials: Trials) -> Iterator[Output]:
        yield Rows(SIGNALS, pd.DataFrame({"dataset": trials.signals}))

    def answer(self, run: Run) -> Iterator[Block]:
        return answered({silences.QUESTION: silences.nothing_to_tell(_by_title(run))})

    def actions(self, run: Run) -> Iterator[Action]:
        by_title = _by_title(run)
        silent = [*filter(None, by_title.values())]
        # Among many questions, such as check boxes, a few may well have nothing to tell.
        urgency = Urgency.DATA if 2 * len(silent) >= len(by_title) else Urgency.OPTIONAL
        for silence in dict.fromkeys(silent):
            own = {title: each if each is silence else None for title, each in by_title.items()}
            words = silences.nothing_to_tell(own)
            if len(rows_if_any(run, GOLD_ANSWERS)):
                words = f"Apart from the gold, {words[0].lower()}{words[1:]}"
            yield Action(urgency, _REMEDIES[silence], words)


def _by_title(run: Run) -> dict[str, Silence | None]:
    names = titles(manifest_of(run))
    return {names[dataset]: silence for dataset, silence in silences_of(run).items()}
