"""`annotators`: what the ratings alone say of the labels and the people. It has no trial."""

from collections.abc import Sequence

from perspectivist.errors import InputError, quote
from perspectivist.measures.responses import require_threshold
from perspectivist.runs.shards import Dataset
from perspectivist.study.analysis import Analysis
from perspectivist.study.config import Settings
from perspectivist.topics.agreement import LabelQuality
from perspectivist.topics.budget import Budget
from perspectivist.topics.contested import ContestedTexts
from perspectivist.topics.factions import Factions
from perspectivist.topics.flags import Flags
from perspectivist.topics.habits import Habits
from perspectivist.topics.leanings import Leanings
from perspectivist.topics.screening import Screening
from perspectivist.topics.selection import Selection
from perspectivist.topics.traits import Traits


class MeasureAnnotators(Analysis):
    """Each annotator's profile, bias, agreement and consistency, and how they relate to traits."""

    name = "annotators"
    title = "How good are the labels, and how do the annotators rate?"

    def __init__(self, threshold: float | None = None, budget: int | None = None) -> None:
        if budget is not None and not (isinstance(budget, int) and budget > 0):
            raise InputError(f"The budget is a number of texts, 1 or more, not {quote(budget)}.")
        self.options = {"threshold": threshold, "budget": budget}
        self.topics = (
            Screening(),
            LabelQuality(),
            Flags(),
            Leanings(),
            Factions(),
            ContestedTexts(),
            Budget(),
            Habits(threshold),
            Traits(threshold),
            Selection(threshold, budget),
        )

    def check(self, datasets: Sequence[Dataset], settings: Settings) -> None:
        for dataset in datasets:
            require_threshold(dataset.outline.scale, self.options["threshold"])
