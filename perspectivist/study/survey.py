"""What a plan must know of a dataset's ratings, found out where the ratings are."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.algorithms.protocol import Size
from perspectivist.data.levels import levels_between
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.scores import METRICS, scored_levels
from perspectivist.evaluation.trial import Condition
from perspectivist.runs.descriptions import descriptions_of
from perspectivist.runs.shards import Dataset
from perspectivist.runs.tables.panel import ATTRIBUTES
from perspectivist.study.analysis import Analysis
from perspectivist.study.config import Settings
from perspectivist.study.subject import Subject


@dataclass(frozen=True)
class Profile:
    """What decides a dataset's trials: its size, conditions, descriptions' keys and metrics."""

    size: Size
    conditions: Sequence[Condition | None]
    descriptions: tuple[str, ...]
    metrics: tuple[str, ...]


@dataclass(frozen=True)
class Survey:
    """What was found of one dataset: its profile, or why it cannot take part.

    Attributes:
        hidden_groups: Groups too small to show. Only the terminal names them, and only when real
            names are asked for.
    """

    profile: Profile | None = None
    obstacle: str = ""
    hidden_groups: tuple[str, ...] = ()


def survey(analysis: Analysis, settings: Settings, splitter: Splitter, dataset: Dataset) -> Survey:
    """Ask the analysis about a dataset, and raise now what splitting it would raise."""
    ratings = dataset.ratings()
    obstacle = analysis.obstacle(ratings, settings)
    if obstacle:
        return Survey(obstacle=obstacle)
    for seed in settings.every_seed:
        splitter.check(ratings, seed)
    conditions = analysis.conditions(ratings, settings)
    profile = Profile(
        size_of(ratings), conditions, tuple(descriptions_of(ratings)), _metrics(ratings)
    )
    if ratings.attributes is None or ATTRIBUTES not in analysis.tables:
        return Survey(profile)
    return Survey(
        profile, hidden_groups=Subject(ratings, settings.seed, settings.min_group).groups.hidden
    )


def _metrics(ratings: Ratings) -> tuple[str, ...]:
    if scored_levels(ratings) is None:
        return ("nmse",)
    if ratings.scale.has_order:
        return METRICS
    return tuple(name for name in METRICS if name not in ("absolute_distance", "wasserstein"))


def size_of(ratings: Ratings) -> Size:
    """The size expected after sampling."""
    whole = kept = ratings.texts.count, ratings.annotators.count
    if sample := ratings.origin.sample:
        kept = min(whole[0], sample.texts), min(whole[1], sample.annotators)
    levels = levels_between(ratings.values)
    wordings = pa.array((ratings.wording or ratings.texts).names)
    # Scripts that take more bytes also take more tokens.
    size, characters = pc.binary_length(wordings).to_numpy(), pc.utf8_length(wordings).to_numpy()
    tokens = 2 + characters / 4 + (size - characters) * 0.7
    return Size(
        *kept,
        ratings=len(ratings) * kept[0] * kept[1] // (whole[0] * whole[1]),
        levels=0 if levels is None else len(levels),
        mean_tokens=round(tokens.mean()),
        most_tokens=round(tokens.max()),
        ordered=ratings.scale.has_order,
    )
