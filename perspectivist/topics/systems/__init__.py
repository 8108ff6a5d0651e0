"""Which system is best, and by whose judgement?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from perspectivist.errors import quote
from perspectivist.readers.systems import Contest
from perspectivist.reporting.blocks import Action, Block, Headline, Plot, Section
from perspectivist.runs.tables.panel import PROFILES
from perspectivist.runs.tables.systems import BIASES, MOVES, SOURCES, SYSTEMS
from perspectivist.study.outputs import Note, Output, Rows
from perspectivist.study.result import Run, manifest_of
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Method, Need, Topic
from perspectivist.topics.systems import exhibits, findings, tables
from perspectivist.topics.systems.results import rankings_of

_OF_PAIRS = (
    "We fitted Bradley and Terry's (1952) model by maximum likelihood, with a tie as half a win "
    "for each side, to each set of systems that comparisons link."
)
_OF_RATINGS = (
    "A system's score is its mean rating. Where systems were rated on different clusters of texts "
    "and shared enough of them, it is the least-squares mean with an effect for each cluster."
)
_OF_INTERVALS = (
    "Intervals come from a linearised jackknife over the clusters of texts and over the raters "
    "(Cameron et al., 2011), with Student's t. A rank's interval counts the systems that are "
    "clearly ahead and clearly behind, with Holm's correction. A source was said to move a system "
    "if their standardised scores differed, corrected for the systems and the sources, and each "
    "was sure of the opposite order of it and some rival. Biases are least-squares slopes with an "
    "effect for each system."
)
_BRADLEY_TERRY = (
    "Bradley and Terry (1952), Rank Analysis of Incomplete Block Designs: I. The Method of Paired "
    "Comparisons, Biometrika 39"
)
_TWO_WAY = "Cameron, Gelbach and Miller (2011), Robust Inference with Multiway Clustering, JBES 29"


@dataclass(frozen=True, eq=False)
class Systems(Topic):
    """A leaderboard by each source, where the sources disagree, and their biases.

    It stores who is in which faction, but its report says nothing of any one annotator.

    Attributes:
        contests: By the name of a dataset.
        reading_notes: The choices made in reading the judges.
    """

    name = "systems"
    # A run folder holds neither the systems nor the judges' answers.
    needs = (Need.ANNOTATIONS,)
    tables = (SYSTEMS, SOURCES, MOVES, BIASES, PROFILES)
    compares_datasets = True

    contests: Mapping[str, Contest] = field(default_factory=dict)
    reading_notes: Sequence[str] = ()

    def measure_all(self, subjects: Sequence[Subject]) -> Iterator[Output]:
        yield from map(Note, self.reading_notes)
        yield from super().measure_all(subjects)

    def measure(self, subject: Subject) -> Iterator[Output]:
        yield Rows(PROFILES, subject.assessment.profiles)
        yield from tables.measured(self.contests[subject.name], subject)

    def answer(self, run: Run) -> Iterator[Block]:
        return findings.answers(rankings_of(run))

    def headlines(self, run: Run) -> Iterator[Headline]:
        return findings.headlines(rankings_of(run))

    def actions(self, run: Run) -> Iterator[Action]:
        return findings.actions(rankings_of(run))

    def picture(self, run: Run) -> Plot:
        return exhibits.picture(rankings_of(run)[0])

    def terminal_tables(self, run: Run) -> Iterator[Block]:
        return map(exhibits.leaders, rankings_of(run))

    def notes(self, run: Run) -> Sequence[str]:
        skipped = manifest_of(run).left_out.items()
        return [*self.stored_notes(run), *(f"{quote(n)} was left out. {why}" for n, why in skipped)]

    def sections(self, run: Run) -> Iterator[Section]:
        return exhibits.sections(rankings_of(run))

    def method(self, run: Run) -> Method:
        if rankings_of(run)[0].are_pairs:
            return Method(f"{_OF_PAIRS} {_OF_INTERVALS}", (_BRADLEY_TERRY, _TWO_WAY))
        return Method(f"{_OF_RATINGS} {_OF_INTERVALS}", (_TWO_WAY,))
