"""`withhold`: a trial for each arm and number of kept ratings, and one on all training ratings."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from perspectivist.data.cleaning import clean
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Splitter
from perspectivist.data.splitters import FixedFifth
from perspectivist.errors import InputError, listing
from perspectivist.evaluation.trial import Condition
from perspectivist.evaluation.withholding import (
    ANONYMISED,
    DELETED,
    FULL,
    Withholding,
    participants,
)
from perspectivist.reporting.silences import nothing_to_tell
from perspectivist.study.analysis import Analysis
from perspectivist.study.config import Settings
from perspectivist.study.subject import Subject
from perspectivist.topics.screening import Screening
from perspectivist.topics.withholding import WithholdingCost

KEPT = (0, 1, 5, 10, 20)

_FEWEST_PARTICIPANTS = 2


class Withhold(Analysis):
    """What it costs a person to share only a few of their ratings."""

    name = "withhold"
    title = "What does sharing fewer ratings cost?"
    topics = (Screening(), WithholdingCost())
    # Validation hardly tests the people who are cut, so it may leave their offsets unshrunk. That
    # would pass for a cost of withholding, even among identical annotators.
    presets: ClassVar = {
        "bias": dict.fromkeys(("text_strengths", "annotator_strengths"), "estimated")
    }

    def __init__(self, kept: str | Iterable[int] | None = None) -> None:
        self._kept = _counts(KEPT if kept is None else kept)
        self.options = {"kept": self._kept}
        # Half as many again, so that the last point of a curve still withholds something.
        self._fewest = max(self._kept[-1] + 1, self._kept[-1] * 3 // 2)

    def algorithms(self, settings: Settings) -> tuple[str, ...]:
        return ("bias", "chorus")

    def splitter(self, settings: Settings, datasets: Sequence[Ratings]) -> Splitter:
        if settings.split:
            raise InputError("withhold tests on a fixed fifth of the ratings. Remove the split.")
        return FixedFifth()

    def obstacle(self, ratings: Ratings, settings: Settings) -> str | None:
        splits = (FixedFifth().split(clean(ratings, seed), seed) for seed in settings.every_seed)
        if min(participants(split, self._fewest).sum() for split in splits) >= _FEWEST_PARTICIPANTS:
            return None
        # More ratings of the same kind would not help.
        return nothing_to_tell({"": Subject(ratings, settings.seed).silence}) or (
            f"Keeping {self._kept[-1]} ratings needs {_FEWEST_PARTICIPANTS} annotators with "
            f"{self._fewest} training ratings, or about {round(self._fewest / 0.8)} in all. "
            "Collect more, or lower --kept."
        )

    def conditions(self, ratings: Ratings, settings: Settings) -> Sequence[Condition]:
        cuts = [(arm, kept) for arm in (ANONYMISED, DELETED) for kept in self._kept]
        return [Withholding(arm, kept, self._fewest) for arm, kept in [(FULL, 0), *cuts]]


def _counts(kept: str | Iterable[int]) -> list[int]:
    words = [str(word).strip() for word in (kept.split(",") if isinstance(kept, str) else kept)]
    if not words or not all(word.isdecimal() and len(word) < 10 for word in words):
        raise InputError(f"--kept takes counts of ratings, like 0,5,20; not {listing(words)}.")
    return sorted({int(word) for word in words})
