"""`annotators`: what the ratings alone say of the labels and the people. It has no trial."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from perspectivist.analyses.labels.table import require_target
from perspectivist.errors import InputError, quote
from perspectivist.measures.responses import require_threshold
from perspectivist.runs.shards import Dataset
from perspectivist.study.analysis import Analysis
from perspectivist.study.config import Settings
from perspectivist.topics.agreement import LabelQuality
from perspectivist.topics.batches import Batches
from perspectivist.topics.budget import Budget
from perspectivist.topics.contested import ContestedTexts
from perspectivist.topics.evidence import OwnAnswers
from perspectivist.topics.factions import Factions
from perspectivist.topics.flags import Flags
from perspectivist.topics.gold import GoldAnswers
from perspectivist.topics.habits import Habits
from perspectivist.topics.leanings import Leanings
from perspectivist.topics.questions import Questions
from perspectivist.topics.reliability import Reliability
from perspectivist.topics.screening import Screening
from perspectivist.topics.selection import Selection
from perspectivist.topics.traits import Traits


class MeasureAnnotators(Analysis):
    """Each annotator's profile, bias, agreement and consistency, and how they relate to traits."""

    name = "annotators"
    title = "How good are the labels, and how do the annotators rate?"
    has_first_screen = True

    def __init__(
        self, threshold: float | None = None, budget: int | None = None, target: str | None = None
    ) -> None:
        if budget is not None and not (isinstance(budget, int) and budget > 0):
            raise InputError(f"The budget is a number of texts, 1 or more, not {quote(budget)}.")
        if target is not None:
            require_target(target)
        self.options = {"threshold": threshold, "budget": budget, "target": target}
        self.topics = (
            Questions(),
            Screening(),
            LabelQuality(),
            Flags(target),
            Batches(),
            GoldAnswers(),
            OwnAnswers(target),
            Reliability(),
            Leanings(),
            Factions(),
            ContestedTexts(),
            Budget(),
            Habits(threshold),
            Traits(threshold),
            Selection(threshold, budget),
        )

    @classmethod
    def of_stored(cls, config: Mapping[str, Any]) -> Self:
        return cls(target=config.get("target"))

    def check(self, datasets: Sequence[Dataset], settings: Settings) -> None:
        for dataset in datasets:
            require_threshold(dataset.outline.scale, self.options["threshold"])
