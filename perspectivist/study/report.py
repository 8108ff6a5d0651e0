"""A finished run's report: what its topics say, in order."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from perspectivist.measures.screening import Silence
from perspectivist.reporting.blocks import Block, Section, Text
from perspectivist.reporting.provenance import references
from perspectivist.runs.tables.panel import SCREENING, SIGNALS
from perspectivist.study.analysis import analysis_of
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.result import Run, manifest_of, rows_if_any, table_of
from perspectivist.study.topic import Need
from perspectivist.study.trials import silences_in


class Report:
    """The parts of a run's report. The page and the terminal both show these."""

    def __init__(self, run: Run) -> None:
        self._run, self._manifest = run, manifest_of(run)
        analysis = analysis_of(self._manifest)
        has_trials = bool(self._manifest.with_status("done"))
        self._background = analysis.background
        self._every_topic = analysis.in_reading_order(self._manifest)
        self._topics = [
            topic for topic in self._every_topic if has_trials or Need.TRIALS not in topic.needs
        ]
        self._lacks_trials = bool(self._manifest.trials) and not has_trials

    def answers(self, without: Collection[str] = ()) -> Iterator[Block]:
        """Each question that the study can answer, with its answer, except these topics'."""
        if self._lacks_trials:
            yield Text("No trial is done, so there is nothing to conclude about models.", "lead")
        for name, blocks in self.answers_by_topic():
            if name not in without:
                yield from blocks

    def answers_by_topic(self) -> Iterator[tuple[str, Iterable[Block]]]:
        """The name of each topic that answers, and its answer."""
        tells_anything = bool(telling_datasets(self._run))
        for topic in self._topics:
            if topic in self._background:
                continue
            if tells_anything or Need.SIGNAL not in topic.needs:
                yield topic.name, topic.answer(self._run)

    def brief(self, without: Collection[str] = ()) -> Iterator[Block]:
        """The part that a terminal shows."""
        yield from self.answers(without)
        for topic in self._topics:
            yield from topic.terminal_tables(self._run)

    def notes(self) -> list[str]:
        """What is withheld, the topics' reservations, and the warnings of the trials."""
        of_topics: list[str] = []
        for topic in self._every_topic:
            # A topic that is left out may have noted why.
            is_asked = topic in self._topics
            of_topics += topic.notes(self._run) if is_asked else topic.stored_notes(self._run)
        withheld = Disclosure.of(self._run).notes()
        return [*dict.fromkeys([*withheld, *of_topics, *self._manifest.warnings()])]

    def sections(self) -> Iterator[Section]:
        """The figures and tables behind the answers."""
        for topic in self._topics:
            yield from topic.sections(self._run)

    def methods(self) -> Iterator[Block]:
        """A paragraph on the ratings and one on the trials, then the references."""
        works: list[str] = []
        for _, topics in groupby(self._topics, key=lambda topic: Need.TRIALS in topic.needs):
            methods = [*filter(None, (topic.method(self._run) for topic in topics))]
            works += [work for method in methods for work in method.works]
            if methods:
                yield Text(" ".join(method.words for method in methods), "quote")
        yield references(dict.fromkeys(works), self._manifest.datasets)


def silences_of(run: Run) -> dict[str, Silence | None]:
    """Why each dataset has nothing to tell, or None. Every part of a report goes by this."""
    predicted = rows_if_any(run, SIGNALS)["dataset"]
    return silences_in(table_of(run, SCREENING)) | dict.fromkeys(predicted)


def telling_datasets(run: Run) -> list[str]:
    """The datasets that say something about their annotators."""
    return [name for name, silence in silences_of(run).items() if silence is None]
