"""`run --known 0,5,10,20`: a trial for each number of ratings that are known of new annotators."""

from collections.abc import Sequence

from perspectivist.algorithms.registry import DEFAULT
from perspectivist.data.cleaning import clean
from perspectivist.data.newcomers import Newcomers
from perspectivist.data.ratings import TEST, Ratings
from perspectivist.data.splits import Splitter
from perspectivist.data.splitters import NewAnnotators
from perspectivist.errors import InputError, listing
from perspectivist.evaluation.known import Known
from perspectivist.evaluation.scores import RATING_METRICS
from perspectivist.runs.manifest import LEARNING_JOB
from perspectivist.study.analysis import Analysis
from perspectivist.study.config import Settings
from perspectivist.topics.learning import LearningCurve
from perspectivist.topics.screening import Screening


class Learning(Analysis):
    """How a model's error on new annotators falls as it knows more of their ratings."""

    name = LEARNING_JOB
    title = "How soon is a new annotator understood?"
    topics = (Screening(), LearningCurve())

    def algorithms(self, settings: Settings) -> tuple[str, ...]:
        return DEFAULT

    def splitter(self, settings: Settings, datasets: Sequence[Ratings]) -> Splitter:
        tested = [r.origin.name for r in datasets if r.parts is not None and TEST in r.parts]
        if tested:
            raise InputError(
                f"{listing(tested)} came with a split, and a learning curve would train on its "
                "test ratings. Give the path of the training file alone."
            )
        if settings.split not in (None, NewAnnotators.name):
            raise InputError(
                f"A learning curve holds out annotators and texts itself, and cannot use the "
                f"{settings.split} split. Drop --split, --dev and --score-on."
            )
        if settings.metric not in (None, *RATING_METRICS):
            raise InputError(
                f"A learning curve has no {settings.metric}. Drop --metric, or choose among "
                f"{', '.join(RATING_METRICS)}."
            )
        return Newcomers(settings.curve[-1])

    def obstacle(self, ratings: Ratings, settings: Settings) -> str | None:
        if ratings.origin.positional:
            return "Its annotators are only positions in a row, so none is a person to get to know."
        try:
            for seed in settings.every_seed:
                Newcomers(settings.curve[-1]).split(clean(ratings, seed), seed)
        except InputError as error:
            return str(error)
        return None

    def conditions(self, ratings: Ratings, settings: Settings) -> Sequence[Known]:
        return [Known(count) for count in settings.curve]
