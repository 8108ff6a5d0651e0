"""What a study is for. Every experiment has the same runner, folder and tracking."""

from collections.abc import Sequence
from typing import Any, ClassVar

import pandas as pd

from perspectivist.algorithms.registry import DEFAULT, IN_PAPER
from perspectivist.data.ratings import Ratings
from perspectivist.data.repeats import noise_floors
from perspectivist.data.splits import CROSSFIT, NEW_ANNOTATORS, PAPER, Scheme
from perspectivist.errors import InputError
from perspectivist.evaluation.trial import Condition
from perspectivist.inference.calls import Gather
from perspectivist.study.conclusions import conclude
from perspectivist.study.config import Settings
from perspectivist.study.folder import ERRORS, REPEATS, SUMMARY, RunFolder
from perspectivist.study.manifest import MAIN_JOB, Manifest


class Experiment:
    """The main job. Another experiment overrides what differs.

    Attributes:
        name: The command that runs it.
        outputs: The files that `conclude` always writes.
        options: Those of its own, as JSON values.
    """

    name: ClassVar[str] = MAIN_JOB
    outputs: ClassVar[tuple[str, ...]] = (ERRORS, SUMMARY)

    def __init__(self) -> None:
        self.options: dict[str, Any] = {}

    def algorithms(self, settings: Settings) -> tuple[str, ...]:
        """Those that run if none is named."""
        return IN_PAPER if settings.study else DEFAULT

    def scheme(self, settings: Settings, datasets: Sequence[Ratings]) -> Scheme:
        if settings.known is not None and settings.split != NEW_ANNOTATORS:
            raise InputError(f"--known belongs to --split {NEW_ANNOTATORS}. Add that, or drop it.")
        as_published = settings.study or all(each.origin.in_catalogue for each in datasets)
        return Scheme(settings.split or (PAPER if as_published else CROSSFIT), settings.known or 0)

    def obstacle(self, ratings: Ratings, seeds: range) -> str | None:
        """Why a dataset cannot take part, with what it would need."""
        return None

    def conditions(self, ratings: Ratings) -> Sequence[Condition | None]:
        """Each gets a trial for every algorithm and seed."""
        return [None]

    def facts(self, ratings: Ratings) -> dict[str, pd.DataFrame]:
        """Tables that the conclusions need and no trial does, by the names of their files."""
        return {REPEATS: noise_floors(ratings)}

    def conclude(self, folder: RunFolder, manifest: Manifest, gather: Gather) -> None:
        """Write what is derived from all trials together. At least one is done."""
        conclude(folder, manifest, gather)
