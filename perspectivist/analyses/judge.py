"""`judge`: model judges against a panel of humans. It calls no model, and so has no trial."""

from dataclasses import replace
from typing import cast, get_args

from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, quote
from perspectivist.measures.judges.bench import Scoring
from perspectivist.readers.judges import Judged
from perspectivist.study.analysis import Analysis
from perspectivist.study.config import Settings
from perspectivist.topics.agreement import LabelQuality
from perspectivist.topics.attributes import Attributes
from perspectivist.topics.contested import ContestedTexts
from perspectivist.topics.factions import Factions
from perspectivist.topics.flags import Flags
from perspectivist.topics.judges import Judges
from perspectivist.topics.judges.setting import Setting
from perspectivist.topics.leanings import Leanings
from perspectivist.topics.screening import Screening

EPSILON = 0.15


class Judge(Analysis):
    """Whether each judge may replace a rater, and whose judgement it reproduces."""

    name = "judge"
    title = "May the judge replace a rater, and whom does it serve?"
    background = (Screening(), LabelQuality(), Flags(), Leanings(), Factions(), ContestedTexts())

    def __init__(
        self, judged: Judged | None = None, epsilon: float = EPSILON, scoring: str | None = None
    ) -> None:
        if not (isinstance(epsilon, int | float) and 0 <= epsilon < 1):
            raise InputError(
                f"--epsilon must be from 0 to below 1, not {quote(epsilon)}. Try 0.15."
            )
        if scoring and scoring not in get_args(Scoring):
            raise InputError(f"--scoring is accuracy or neg_rmse, not {quote(scoring)}.")
        self.options = {"epsilon": epsilon, "scoring": scoring}
        self._setting = Setting(epsilon=float(epsilon), scoring=cast(Scoring | None, scoring))
        if judged:
            self.other_inputs = judged.digest()
            self._setting = replace(
                self._setting,
                answers=judged.answers,
                texts=judged.texts,
                reading_notes=judged.notes,
            )
        self.topics = (Judges(self._setting), *self.background, Attributes())

    def obstacle(self, ratings: Ratings, settings: Settings) -> str | None:
        scoring = self._setting.scoring
        if not (self._setting.answers[ratings.origin.name]["text"] != "").any():
            return "No judge answered it."
        if scoring == "neg_rmse" and not ratings.scale.has_order:
            return "Its answers have no order. Use --scoring accuracy, or order them with --labels."
        if scoring == "accuracy" and ratings.scale.levels(ratings.values) is None:
            return "Its scale is continuous, so answers seldom match. Use --scoring neg_rmse."
        return None
