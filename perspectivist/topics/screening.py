"""Whether the ratings say anything about their annotators. Every other topic goes by this."""

from collections.abc import Iterator

import pandas as pd

from perspectivist.data.collection import collection_of
from perspectivist.reporting import silences
from perspectivist.reporting.blocks import Block, answered
from perspectivist.reporting.provenance import titles
from perspectivist.runs.tables.panel import SCREENING, SIGNALS
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.report import silences_of
from perspectivist.study.result import Run, manifest_of
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Topic
from perspectivist.study.trials import Trials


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
        names = titles(manifest_of(run))
        by_title = {names[dataset]: silence for dataset, silence in silences_of(run).items()}
        return answered({silences.QUESTION: silences.nothing_to_tell(by_title)})
