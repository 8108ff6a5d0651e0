"""Expanding a study into shards and trials, each keyed by everything that affects it."""

import json
from dataclasses import asdict, dataclass
from hashlib import blake2b
from itertools import product
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import Cost, Size
from perspectivist.algorithms.registry import DEFAULT, IN_PAPER, choose
from perspectivist.data.levels import levels_between
from perspectivist.data.ratings import Ratings, fingerprint
from perspectivist.data.splits import require_splittable
from perspectivist.study.config import PAPER, Settings
from perspectivist.study.manifest import Status, TrialRecord
from perspectivist.study.sources import Datasets

# Raised whenever cleaning, splitting or scoring changes, so that stored results are redone.
_PROTOCOL_VERSION = 1


@dataclass(frozen=True, eq=False)
class Shard:
    """One dataset, to be cleaned and split under one seed."""

    key: str
    ratings: Ratings
    seed: int


@dataclass(frozen=True)
class Trial:
    """One dataset × algorithm × seed."""

    trial_id: str
    shard_key: str
    dataset: str
    choice: Choice
    seed: int
    cost: Cost

    def record(self, status: Status, **outcome: Any) -> TrialRecord:
        """This trial as the manifest lists it."""
        return TrialRecord(
            trial_id=self.trial_id,
            dataset=self.dataset,
            algorithm=self.choice.slug,
            algorithm_family=self.choice.family,
            options=self.choice.options,
            seed=self.seed,
            status=status,
            shard=self.shard_key,
            variant=self.choice.variant,
            **outcome,
        )


@dataclass(frozen=True, eq=False)
class Plan:
    """All the work of a study. `config` holds its settings with every default filled in."""

    config: Settings
    datasets: Datasets
    shards: list[Shard]
    trials: list[Trial]
    skipped: list[TrialRecord]


def choose_algorithms(settings: Settings) -> list[Choice]:
    """The algorithms that were asked for, or the study's default ones."""
    default = IN_PAPER if settings.study == PAPER else DEFAULT
    return choose(default if settings.algorithms is None else settings.algorithms, settings.set)


def make_plan(settings: Settings, choices: list[Choice], datasets: Datasets) -> Plan:
    """Plan the study, refusing a dataset that cannot be split before anything is written."""
    seeds = range(settings.seed, settings.seed + settings.seeds)
    shards = [
        shard
        for ratings in datasets.found.values()
        for shard in _shards(ratings, settings.split, seeds)
    ]
    sizes = {name: _size(ratings) for name, ratings in datasets.found.items()}
    trials, skipped = [], []
    for shard, choice in product(shards, choices):
        name = shard.ratings.origin.name
        trial = trial_of(shard.key, name, choice, shard.seed, choice.cost(sizes[name]))
        if reason := choice.obstacle(sizes[name]):
            skipped.append(trial.record("skipped", reason=reason))
        else:
            trials.append(trial)
    skipped += [
        trial_of(_key(name, seed), name, choice, seed, Cost()).record("skipped", reason=reason)
        for (name, reason), seed, choice in product(datasets.skipped.items(), seeds, choices)
    ]
    options = {choice.slug: choice.options for choice in choices}
    config = settings.model_copy(update={"algorithms": tuple(options), "set": options})
    return Plan(config, datasets, shards, trials, skipped)


def _shards(ratings: Ratings, split: str, seeds: range) -> list[Shard]:
    for seed in seeds:
        require_splittable(ratings, seed)
    origin = ratings.origin.model_dump(exclude={"dropped", "notes"})
    data = [_PROTOCOL_VERSION, fingerprint(ratings), asdict(ratings.scale), origin]
    return [Shard(_key(data, split, seed), ratings, seed) for seed in seeds]


def trial_of(shard_key: str, dataset: str, choice: Choice, seed: int, cost: Cost) -> Trial:
    """A trial, under its key."""
    options = {name: each for name, each in choice.options.items() if name not in choice.incidental}
    trial_id = _key(shard_key, choice.slug, choice.family, choice.version, options)
    return Trial(trial_id, shard_key, dataset, choice, seed, cost)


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
    )


def _key(*parts: Any) -> str:
    return blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=10).hexdigest()
