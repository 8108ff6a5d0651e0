"""`judge`: model judges against a panel of humans. It calls no model, and so has no trial."""

from dataclasses import asdict, dataclass, replace
from typing import cast, get_args

from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, quote
from perspectivist.measures.judges.bench import Scoring
from perspectivist.measures.judges.bounds import MIN_PRECISION, MIN_RECALL, Bounds
from perspectivist.readers.judges import Judged
from perspectivist.study.analysis import Analysis
from perspectivist.study.config import Settings
from perspectivist.topics.agreement import LabelQuality
from perspectivist.topics.attributes import Attributes
from perspectivist.topics.contested import ContestedTexts
from perspectivist.topics.estimates import Estimates
from perspectivist.topics.factions import Factions
from perspectivist.topics.flags import Flags
from perspectivist.topics.judges import Judges
from perspectivist.topics.judges.setting import Setting
from perspectivist.topics.leanings import Leanings
from perspectivist.topics.mistakes import Mistakes
from perspectivist.topics.screening import Screening

EPSILON = 0.15


@dataclass(frozen=True)
class Options:
    """The options of `judge` that its topics need. The function describes them."""

    epsilon: float = EPSILON
    scoring: str | None = None
    min_recall: float | None = None
    min_precision: float | None = None
    by: str | None = None
    cluster: str | None = None

    def __post_init__(self) -> None:
        _require_share("--epsilon", self.epsilon, EPSILON)
        if self.min_recall is not None:
            _require_share("--min-recall", self.min_recall, MIN_RECALL)
        if self.min_precision is not None:
            _require_share("--min-precision", self.min_precision, MIN_PRECISION)
        if self.scoring and self.scoring not in get_args(Scoring):
            raise InputError(f"--scoring is accuracy or neg_rmse, not {quote(self.scoring)}.")


def _require_share(flag: str, value: object, usual: float) -> None:
    if not (isinstance(value, int | float) and 0 <= value < 1):
        raise InputError(f"{flag} must be from 0 to below 1, not {quote(value)}. Try {usual}.")


class Judge(Analysis):
    """Whether each judge may replace a rater, and whose judgement it reproduces."""

    name = "judge"
    title = "May the judge replace a rater, and whom does it serve?"
    has_first_screen = True
    background = (Screening(), LabelQuality(), Flags(), Leanings(), Factions(), ContestedTexts())

    def __init__(self, judged: Judged | None = None, options: Options | None = None) -> None:
        options = options or Options()
        self.options = asdict(options)
        self._setting = Setting(
            epsilon=float(options.epsilon),
            scoring=cast(Scoring | None, options.scoring),
            bounds=Bounds(options.min_recall, options.min_precision),
            by=options.by,
        )
        if judged:
            self.other_inputs = judged.digest()
            self._setting = replace(
                self._setting,
                answers=judged.answers,
                texts=judged.texts,
                reading_notes=judged.notes,
            )
        self.topics = (
            Judges(self._setting),
            Estimates(self._setting.answers, self._setting.texts, options.by),
            Mistakes(self._setting),
            *self.background,
            Attributes(),
        )

    def obstacle(self, ratings: Ratings, settings: Settings) -> str | None:
        scoring = self._setting.scoring
        if not (self._setting.answers[ratings.origin.name]["text"] != "").any():
            return "No judge answered it."
        if scoring == "neg_rmse" and not ratings.scale.has_order:
            return "Its answers have no order. Use --scoring accuracy, or order them with --labels."
        if scoring == "accuracy" and ratings.scale.levels(ratings.values) is None:
            return "Its scale is continuous, so answers seldom match. Use --scoring neg_rmse."
        return None
