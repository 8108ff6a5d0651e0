"""The `Topic` seam: one question of a report, from its measure to its words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar

from perspectivist.reporting.blocks import Action, Block, Headline, Plot, Section
from perspectivist.runs.schema import Schema
from perspectivist.runs.tables.panel import NOTES
from perspectivist.study.outputs import Output, about
from perspectivist.study.result import Run, table_of
from perspectivist.study.subject import Subject
from perspectivist.study.trials import Trials


class Need(Enum):
    """What a topic cannot do without."""

    ORDER = auto()
    ATTRIBUTES = auto()
    # The ratings say something about their annotators.
    SIGNAL = auto()
    # The rows as they were given, with repeats and times. A run folder does not hold those.
    ANNOTATIONS = auto()
    # A trial is done.
    TRIALS = auto()


@dataclass(frozen=True)
class Method:
    """What was done, in the past tense, and the works that it cites."""

    words: str
    works: tuple[str, ...] = ()


class Topic:
    """A question that any analysis can list. A subclass overrides only what it has.

    `measure` runs before the trials, and `conclude` after them. The other methods make the report,
    from the stored tables alone.

    Attributes:
        name: Marks its notes.
        needs: It measures only the datasets that meet these. It is left out of the report if it
            lacks `TRIALS`, and gives no answer if no dataset has the `SIGNAL` that it needs.
        tables: Those that `measure` gives rows for. Each is stored, even without rows.
        trial_outputs: The tables and files that `conclude` gives.
        compares_datasets: Whether `measure_all` must get all the datasets at once.
        is_slow: Whether measuring a dataset is worth a task of its own.
    """

    name: ClassVar[str]
    needs: ClassVar[tuple[Need, ...]] = ()
    tables: ClassVar[tuple[Schema, ...]] = ()
    trial_outputs: ClassVar[tuple[Schema | str, ...]] = ()
    compares_datasets: ClassVar[bool] = False
    is_slow: ClassVar[bool] = False

    def measure(self, subject: Subject) -> Iterable[Output]:
        """Yield one dataset's rows and notes. It may run on a worker."""
        return ()

    def measure_all(self, subjects: Sequence[Subject]) -> Iterator[Output]:
        """Yield the rows and notes of several datasets."""
        for subject in subjects:
            yield from about(subject.given.origin, self.measure(subject))

    def conclude(self, trials: Trials) -> Iterable[Output]:
        """Yield the rows and files that follow from the trials. At least one is done."""
        return ()

    def answer(self, run: Run) -> Iterable[Block]:
        """The question and its answer in plain words."""
        return ()

    def actions(self, run: Run) -> Iterable[Action]:
        """What the answer calls for. The most urgent few of all topics open the report."""
        return ()

    def headlines(self, run: Run) -> Iterable[Headline]:
        """A figure for the first screen."""
        return ()

    def picture(self, run: Run) -> Plot | None:
        """A small figure for the first screen, which shows that of the first topic with one."""
        return None

    def terminal_tables(self, run: Run) -> Iterable[Block]:
        """What a terminal shows after all the answers."""
        return ()

    def notes(self, run: Run) -> Sequence[str]:
        """The reservations that a reader should know of."""
        return self.stored_notes(run)

    def stored_notes(self, run: Run) -> list[str]:
        """The notes that `measure` gave."""
        notes = table_of(run, NOTES)
        return [*notes["note"][notes["topic"] == self.name]]

    def sections(self, run: Run) -> Iterable[Section]:
        """The figures and tables behind the answer."""
        return ()

    def method(self, run: Run) -> Method | None:
        """What was done, if anything was."""
        return None

    def can_measure(self, subject: Subject) -> bool:
        """Whether a dataset meets the needs."""
        if Need.ORDER in self.needs and not subject.given.scale.has_order:
            return False
        if Need.ATTRIBUTES in self.needs and subject.given.attributes is None:
            return False
        if Need.ANNOTATIONS in self.needs and not subject.is_as_given:
            return False
        return Need.SIGNAL not in self.needs or subject.silence is None
