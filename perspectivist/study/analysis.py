"""An analysis: some trials, and a tuple of topics. All share one pipeline, folder and report."""

from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.trial import Condition
from perspectivist.registry import ANALYSES, OTHER_ANALYSES
from perspectivist.runs.manifest import Manifest
from perspectivist.runs.schema import Schema
from perspectivist.runs.shards import Dataset
from perspectivist.runs.tables.panel import NOTES
from perspectivist.study.config import Settings
from perspectivist.study.topic import Topic


class Analysis:
    """A command. A subclass is listed in `registry.ANALYSES` under its `name`.

    It must be possible to make one without arguments, to write the report of a stored run.
    `obstacle` and `conditions` may run on a worker.

    Attributes:
        name: The command that runs it.
        title: The heading of its report.
        topics: Its questions, in the order of the report.
        background: Those of its topics that have their sections, but no answer.
        presets: Options of algorithms, by slug, that replace their defaults.
        options: Its own options as JSON values. They are stored in the manifest's `config`.
        has_first_screen: Whether its report opens with what to do, and not with the answers.
        other_inputs: A hash of anything that its topics measure besides the datasets.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    has_first_screen: ClassVar[bool] = False
    presets: ClassVar[Mapping[str, dict[str, Any]]] = {}
    topics: tuple[Topic, ...]
    background: tuple[Topic, ...] = ()
    options: Mapping[str, Any] = {}
    other_inputs: str = ""

    @classmethod
    def of_stored(cls, config: Mapping[str, Any]) -> Self:
        """The analysis of a run folder with this config, to measure its stored ratings."""
        return cls()

    def check(self, datasets: Sequence[Dataset], settings: Settings) -> None:
        """Refuse datasets that do not suit the options, before anything is written."""

    def algorithms(self, settings: Settings) -> tuple[str, ...]:
        """The algorithms that run if the user names none."""
        return ()

    def splitter(self, settings: Settings, datasets: Sequence[Ratings]) -> Splitter:
        """Choose how every dataset is split, from its `Dataset.outline`, which has no rows."""
        return Splitter.named("whole")

    def for_trials(self, dataset: Dataset, settings: Settings) -> Dataset:
        """A dataset as it is stored, and as trials get it."""
        return dataset

    def obstacle(self, ratings: Ratings, settings: Settings) -> str | None:
        """Say why a dataset cannot take part, and what it would need."""
        return None

    def conditions(self, ratings: Ratings, settings: Settings) -> Sequence[Condition | None]:
        """The conditions to vary. Each gets a trial for every algorithm and seed."""
        return [None]

    def is_about_models(self, manifest: Manifest) -> bool:
        """Whether the reader of this run came for a model, and not for their own ratings."""
        return False

    def in_reading_order(self, manifest: Manifest) -> Sequence[Topic]:
        """The topics, in the order that suits the reader of this run."""
        return self.topics

    @property
    def tables(self) -> list[Schema]:
        """Those that are stored before the trials."""
        return [*dict.fromkeys([NOTES, *(t for topic in self.topics for t in topic.tables)])]

    @property
    def trial_outputs(self) -> list[Schema | str]:
        """What is stored after them."""
        return [*dict.fromkeys(output for topic in self.topics for output in topic.trial_outputs)]

    @property
    def outputs(self) -> list[Schema | str]:
        return [*self.tables, *self.trial_outputs]


def analysis_of(manifest: Manifest) -> Analysis:
    """The analysis that made a run."""
    kind: type[Analysis] = resolve_name((ANALYSES | OTHER_ANALYSES)[manifest.experiment])
    return kind.of_stored(manifest.config)
