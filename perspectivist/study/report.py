"""A finished run's report: what its topics say, in order."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import groupby

from perspectivist.measures.screening import Silence
from perspectivist.reporting.blocks import (
    Action,
    Actions,
    Block,
    Headline,
    Headlines,
    Section,
    Text,
    Urgency,
)
from perspectivist.reporting.provenance import references
from perspectivist.reporting.questions import what_was_rated
from perspectivist.runs.tables.panel import SCREENING, SIGNALS
from perspectivist.study.analysis import analysis_of
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.result import Run, manifest_of, rows_if_any, table_of
from perspectivist.study.topic import Need, Topic
from perspectivist.study.trials import silences_in

MOST_ACTIONS = 5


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
        self.has_first_screen = analysis.has_first_screen
        self.is_about_models = analysis.is_about_models(self._manifest)

    def first_screen(self) -> Iterator[Block]:
        """What was rated, a few figures, what to do, and one picture."""
        yield Text(what_was_rated(self._manifest), "muted")
        yield Headlines(self.headlines())
        yield Actions(self.actions())
        pictures = (topic.picture(self._run) for topic in self._answering)
        picture = next(filter(None, pictures), None)
        if picture:
            yield picture

    def headlines(self) -> list[Headline]:
        """The figures of the first screen."""
        return [each for topic in self._answering for each in topic.headlines(self._run)]

    def actions(self) -> list[Action]:
        """The most urgent things to do. For a reader who came for a model, those on models."""
        ranked = []
        for topic in self._answering:
            for action in topic.actions(self._run):
                is_aside = Need.TRIALS not in topic.needs and action.urgency > Urgency.DATA
                ranked.append(((self.is_about_models and is_aside, action.urgency), action))
        ranked.sort(key=lambda pair: pair[0])
        return [action for _, action in ranked[:MOST_ACTIONS]]

    @cached_property
    def _answering(self) -> list[Topic]:
        tells_anything = bool(telling_datasets(self._run))
        return [
            topic
            for topic in self._topics
            if topic not in self._background and (tells_anything or Need.SIGNAL not in topic.needs)
        ]

    def answers(self, without: Collection[str] = ()) -> Iterator[Block]:
        """Each question that the study can answer, with its answer, except these topics'."""
        if self._lacks_trials:
            yield Text("No trial is done, so there is nothing to conclude about models.", "lead")
        for name, blocks in self.answers_by_topic():
            if name not in without:
                yield from blocks

    def answers_by_topic(self) -> Iterator[tuple[str, Iterable[Block]]]:
        """The name of each topic that answers, and its answer."""
        for topic in self._answering:
            yield topic.name, topic.answer(self._run)

    def terminal_tables(self) -> Iterator[Block]:
        """The tables that a terminal shows."""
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

    def warnings(self) -> list[str]:
        """Those of the notes that qualify the first screen, or say why something is not there."""
        withheld = Disclosure.of(self._run).notes()
        return [*dict.fromkeys([*withheld, *self._manifest.warnings()])]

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
