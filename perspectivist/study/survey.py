"""What a plan must know of a dataset's ratings, found out where the ratings are."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.algorithms.protocol import Size
from perspectivist.data.levels import levels_between
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.trial import Condition
from perspectivist.runs.descriptions import descriptions_of
from perspectivist.runs.shards import Dataset
from perspectivist.study.analysis import Analysis, Tables
from perspectivist.study.config import Settings


@dataclass(frozen=True)
class Profile:
    """What decides a dataset's trials: its size, its conditions and its descriptions' keys."""

    size: Size
    conditions: Sequence[Condition | None]
    descriptions: tuple[str, ...]


@dataclass(frozen=True)
class Survey:
    """Some datasets by name: those that can take part, and why each of the others cannot."""

    profiles: dict[str, Profile]
    obstacles: dict[str, str]
    description: Tables


def survey(
    analysis: Analysis, settings: Settings, splitter: Splitter, datasets: Sequence[Dataset]
) -> Survey:
    """Ask the analysis about these datasets, and raise now what splitting them would raise."""
    profiles, obstacles, suitable = {}, {}, []
    seeds = range(settings.seed, settings.seed + settings.seeds)
    for ratings in (each.ratings() for each in datasets):
        if obstacle := analysis.obstacle(ratings, seeds):
            obstacles[ratings.origin.name] = obstacle
            continue
        for seed in seeds:
            splitter.check(ratings, seed)
        suitable.append(ratings)
        profiles[ratings.origin.name] = Profile(
            _size(ratings), analysis.conditions(ratings), tuple(descriptions_of(ratings))
        )
    description = analysis.describe(settings, suitable) if suitable else Tables(0)
    return Survey(profiles, obstacles, description)


def _size(ratings: Ratings) -> Size:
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
