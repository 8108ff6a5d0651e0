"""`run`, the main job: each annotator's error, and whether disagreement or sparsity explains it."""

from collections.abc import Sequence

from perspectivist.algorithms.registry import DEFAULT, IN_PAPER
from perspectivist.data.ratings import DEV, TEST, Ratings
from perspectivist.data.splits import Splitter
from perspectivist.data.splitters import Given, GivenDev
from perspectivist.errors import InputError, listing
from perspectivist.runs.manifest import MAIN_JOB, Manifest
from perspectivist.study.analysis import Analysis
from perspectivist.study.config import PAPER, Settings
from perspectivist.study.topic import Topic
from perspectivist.topics.agreement import LabelQuality
from perspectivist.topics.attributes import Attributes
from perspectivist.topics.batches import Batches
from perspectivist.topics.budget import Budget
from perspectivist.topics.contested import ContestedTexts
from perspectivist.topics.evidence import OwnAnswers
from perspectivist.topics.factions import Factions
from perspectivist.topics.flags import Flags
from perspectivist.topics.floors import NoiseFloors
from perspectivist.topics.gold import GoldAnswers
from perspectivist.topics.group_errors import GroupErrors
from perspectivist.topics.hypotheses import Hypotheses
from perspectivist.topics.leanings import Leanings
from perspectivist.topics.models import Models
from perspectivist.topics.odds import Odds
from perspectivist.topics.questions import Questions
from perspectivist.topics.reliability import Reliability
from perspectivist.topics.screening import Screening
from perspectivist.topics.served import ServedWorst
from perspectivist.topics.spreads import Spreads
from perspectivist.topics.tuning import Tuning

_OPENING = (Questions(), Screening())
_ON_RATINGS = (
    LabelQuality(),
    Flags(),
    Batches(),
    GoldAnswers(),
    OwnAnswers(),
    Reliability(),
    Leanings(),
    Factions(),
    ContestedTexts(),
    NoiseFloors(),
    Budget(),
    Attributes(),
    Odds(),
)
_ON_MODELS = (Models(), Tuning(), ServedWorst(), GroupErrors(), Hypotheses())


class Errors(Analysis):
    """A trial for each dataset, algorithm and seed."""

    name = MAIN_JOB
    title = "Whom do the models predict well?"
    has_first_screen = True
    topics = (*_OPENING, *_ON_RATINGS, *_ON_MODELS, Spreads())

    def algorithms(self, settings: Settings) -> tuple[str, ...]:
        return IN_PAPER if settings.study == PAPER else DEFAULT

    def splitter(self, settings: Settings, datasets: Sequence[Ratings]) -> Splitter:
        name = settings.split or _default_split(settings, datasets)
        tested = [r.origin.name for r in datasets if r.parts is not None and TEST in r.parts]
        if tested and name != Given.name:
            raise InputError(
                f"{listing(tested)} came with a split, and the {name} split would train on its "
                "test ratings. Use --split given, or read the training ratings alone."
            )
        if settings.score_on == "dev" and name != Given.name:
            raise InputError(f"The {name} split has no dev part to score. Use --split given.")
        if name == Given.name and _scores_dev(settings, datasets):
            name = GivenDev.name
        splitter = Splitter.named(name, settings.known if isinstance(settings.known, int) else 0)
        if settings.known is not None and not splitter.holds_out_annotators:
            raise InputError("--known belongs to --split new-annotators. Add that, or drop it.")
        return splitter

    def is_about_models(self, manifest: Manifest) -> bool:
        return bool(manifest.config.get("focus")) or manifest.is_public

    def in_reading_order(self, manifest: Manifest) -> Sequence[Topic]:
        if not self.is_about_models(manifest):
            return self.topics
        first = (*_OPENING, *_ON_MODELS)
        return [*first, *(topic for topic in self.topics if topic not in first)]


def _scores_dev(settings: Settings, datasets: Sequence[Ratings]) -> bool:
    """Whether dev is asked for, or is all that there is to score."""
    has_dev_alone = (r.parts is not None and r.parts.max() == DEV for r in datasets)
    return settings.score_on == "dev" or all(has_dev_alone)


def _default_split(settings: Settings, datasets: Sequence[Ratings]) -> str:
    if any(ratings.parts is not None for ratings in datasets):
        return Given.name
    if settings.study or all(ratings.origin.in_catalogue for ratings in datasets):
        return "paper"
    return "crossfit"
