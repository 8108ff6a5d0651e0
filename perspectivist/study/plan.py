"""Expanding a study into shards and trials, each keyed by everything that affects it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import product

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import Cost, Size
from perspectivist.algorithms.registry import choose
from perspectivist.data.levels import levels_between
from perspectivist.data.ratings import Ratings, fingerprint
from perspectivist.data.splits import Scheme, require_splittable
from perspectivist.errors import InputError, quote
from perspectivist.runs.manifest import TrialRecord
from perspectivist.runs.parts import key_of
from perspectivist.runs.shards import Shard
from perspectivist.runs.trials import Trial
from perspectivist.study.analysis import Experiment
from perspectivist.study.config import Settings
from perspectivist.study.sources import Datasets

# Raised whenever cleaning, splitting or scoring changes, so that stored results are redone.
_PROTOCOL_VERSION = 1
# Raised whenever the conclusions change, so that a resumed run draws them again.
_ANALYSIS_VERSION = 1


@dataclass(frozen=True, eq=False)
class Plan:
    """All the work of a study.

    Attributes:
        config: Its settings, with every default filled in.
        facts: What the conclusions need besides the trials, by file name.
    """

    experiment: Experiment
    config: Settings
    scheme: Scheme
    datasets: Datasets
    shards: list[Shard]
    trials: list[Trial]
    skipped: list[TrialRecord]
    facts: dict[str, pd.DataFrame]

    @cached_property
    def analysis_key(self) -> str:
        """Changes whenever the same trials would be concluded differently."""
        facts = {
            name: [*table, int(pd.util.hash_pandas_object(table).sum())]
            for name, table in self.facts.items()
        }
        return key_of(_ANALYSIS_VERSION, self.experiment.options, self.config.min_group, facts)


def choose_algorithms(settings: Settings, experiment: Experiment) -> list[Choice]:
    """The algorithms that were asked for, or the experiment's default ones."""
    default = experiment.algorithms(settings)
    choices = choose(default if settings.algorithms is None else settings.algorithms, settings.set)
    return [
        each.configured(presets | settings.set.get(each.slug, {})) if presets else each
        for each in choices
        for presets in [experiment.presets.get(each.slug)]
    ]


def make_plan(
    experiment: Experiment, settings: Settings, choices: list[Choice], datasets: Datasets
) -> Plan:
    """Plan the study, refusing a dataset that cannot be split before anything is written."""
    seeds = range(settings.seed, settings.seed + settings.seeds)
    scheme = experiment.scheme(settings, [*datasets.found.values()])
    datasets = _suitable(datasets, experiment, seeds)
    shards, trials, skipped = [], [], []
    for ratings in datasets.found.values():
        shards += (own := _shards(ratings, scheme, seeds))
        for trial, obstacle in _trials(own, choices, experiment):
            if obstacle:
                skipped.append(trial.record("skipped", reason=obstacle))
            else:
                trials.append(trial)
    skipped += [
        Trial.of(key_of(name, seed), name, choice, seed, Cost()).record("skipped", reason=reason)
        for (name, reason), seed, choice in product(datasets.skipped.items(), seeds, choices)
    ]
    options = {choice.slug: choice.options for choice in choices}
    resolved = {"algorithms": tuple(options), "set": options, "split": scheme.name}
    config, facts = (
        settings.model_copy(update=resolved),
        experiment.facts(settings, [*datasets.found.values()]),
    )
    return Plan(experiment, config, scheme, datasets, shards, trials, skipped, facts)


def _suitable(datasets: Datasets, experiment: Experiment, seeds: range) -> Datasets:
    obstacles = {name: experiment.obstacle(each, seeds) for name, each in datasets.found.items()}
    unsuitable = {name: reason for name, reason in obstacles.items() if reason}
    if len(unsuitable) == len(obstacles):
        name, reason = next(iter(unsuitable.items()))
        raise InputError(f"{quote(name)} cannot be used. {reason}")
    found = {name: each for name, each in datasets.found.items() if name not in unsuitable}
    return Datasets(found, datasets.skipped | unsuitable)


def _shards(ratings: Ratings, scheme: Scheme, seeds: range) -> list[Shard]:
    for seed in seeds:
        require_splittable(ratings, scheme, seed)
    origin = ratings.origin.model_dump(exclude={"dropped", "notes", "in_catalogue"})
    data = [_PROTOCOL_VERSION, fingerprint(ratings), asdict(ratings.scale), origin]
    how = [scheme.name, scheme.known] if scheme.known else scheme.name
    return [Shard(key_of(data, how, seed), ratings, scheme, seed) for seed in seeds]


def _trials(
    shards: Sequence[Shard], choices: Sequence[Choice], experiment: Experiment
) -> Iterator[tuple[Trial, str | None]]:
    """The trials of one dataset, each with what keeps it from running."""
    ratings = shards[0].ratings
    size, conditions = _size(ratings), experiment.conditions(ratings)
    asked = [(choice, choice.cost(size), choice.obstacle(size)) for choice in choices]
    for shard, (choice, one, obstacle), condition in product(shards, asked, conditions):
        fits = condition.fits if condition else shard.scheme.folds
        cost = replace(one, seconds=fits * one.seconds, gpu_seconds=fits * one.gpu_seconds)
        yield (
            Trial.of(shard.key, ratings.origin.name, choice, shard.seed, cost, condition),
            obstacle,
        )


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
