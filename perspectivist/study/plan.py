"""Expanding a study into shards and trials, each keyed by everything that affects it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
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
from perspectivist.data.splits import Splitter
from perspectivist.errors import InputError, quote, suggestion
from perspectivist.readers.reading import Reading
from perspectivist.runs.descriptions import descriptions_of
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import MAIN_JOB, TrialRecord
from perspectivist.runs.parts import key_of
from perspectivist.runs.shards import Shard
from perspectivist.runs.trials import Trial
from perspectivist.study.analysis import Analysis, Tables
from perspectivist.study.config import Settings
from perspectivist.study.sources import Datasets, gather_datasets

# Raised whenever cleaning, splitting or scoring changes, so that stored results are redone.
_PROTOCOL_VERSION = 1
# Raised whenever the conclusions change, so that a resumed run draws them again.
_ANALYSIS_VERSION = 3


@dataclass(frozen=True, eq=False)
class Plan:
    """All the work of a study.

    Attributes:
        config: Its settings, with every default filled in.
        description: The analysis's tables that need no trial.
    """

    analysis: Analysis
    config: Settings
    splitter: Splitter
    datasets: Datasets
    shards: list[Shard]
    trials: list[Trial]
    skipped: list[TrialRecord]
    description: Tables

    @cached_property
    def analysis_key(self) -> str:
        """Changes whenever the same trials would be concluded differently."""
        tables = {
            name: [*table, int(pd.util.hash_pandas_object(table).sum())]
            for name, table in self.description.done().items()
        }
        config = self.config.min_group, self.config.focus
        shown = [([*each.descriptions], each.ratings.scale.words) for each in self.shards]
        return key_of(_ANALYSIS_VERSION, self.analysis.options, *config, shown, tables)


def plan_study(
    analysis: Analysis,
    settings: Settings,
    folder: RunFolder | None,
    given: Iterable[Ratings] = (),
    on_read: Callable[[Reading], None] = lambda _: None,
) -> Plan:
    """Check the options and the folder, read the sources, and list the trials. Nothing is written.

    Args:
        analysis: The question that the study asks.
        settings: The user's options.
        folder: The run folder, unless this is a dry run without one.
        given: Datasets that were read already.
        on_read: Called with what was read from each of the user's files.
    """
    settings = settings.spelt_out()
    choices = _choose_algorithms(settings, analysis)
    if folder:
        folder.require_ours(analysis.name)
        earlier = folder.read_manifest()
        if earlier and earlier.experiment == MAIN_JOB and not settings.split:
            known = earlier.config.get("known") if settings.known is None else settings.known
            settings = settings.model_copy(
                update={"split": earlier.config["split"], "known": known}
            )
        kept = earlier.config.get("focus") if earlier else None
        if not settings.focus and kept in _names(choices, folder):
            settings = settings.model_copy(update={"focus": kept})
    if settings.focus:
        require_focus(settings.focus, _names(choices, folder))
    return _expand(analysis, settings, choices, gather_datasets(settings, given, on_read))


def require_focus(name: str, algorithms: Sequence[str]) -> None:
    """Refuse to focus on anything but one of a run's algorithms or scored models."""
    if name not in algorithms:
        raise InputError(
            f"There is no {quote(name)} to focus on.{suggestion(name, algorithms)} Choose one of "
            f"{', '.join(algorithms)}, or add it with --algorithms or `score`."
        )


def _names(choices: Sequence[Choice], folder: RunFolder | None) -> list[str]:
    """The algorithms of a study, and the models that were scored in its folder."""
    earlier = folder and folder.read_manifest()
    scored = [each.algorithm for each in earlier.trials if each.is_scored] if earlier else []
    return list(dict.fromkeys([*(each.slug for each in choices), *scored]))


def _choose_algorithms(settings: Settings, analysis: Analysis) -> list[Choice]:
    default = analysis.algorithms(settings)
    if not default and settings.algorithms is None:
        return []
    choices = choose(default if settings.algorithms is None else settings.algorithms, settings.set)
    return [
        each.configured(presets | settings.set.get(each.slug, {})) if presets else each
        for each in choices
        for presets in [analysis.presets.get(each.slug)]
    ]


def _expand(
    analysis: Analysis, settings: Settings, choices: list[Choice], datasets: Datasets
) -> Plan:
    seeds = range(settings.seed, settings.seed + settings.seeds)
    splitter = analysis.splitter(settings, [*datasets.found.values()])
    datasets = _suitable(datasets, analysis, seeds)
    shards, trials, skipped = [], [], []
    for ratings in datasets.found.values():
        shards += (own := _shards(ratings, splitter, seeds))
        for trial, obstacle in _trials(own, choices, analysis):
            if obstacle:
                skipped.append(trial.record("skipped", reason=obstacle))
            else:
                trials.append(trial)
    skipped += [
        Trial.of(key_of(name, seed), name, choice, seed, Cost()).record("skipped", reason=reason)
        for (name, reason), seed, choice in product(datasets.skipped.items(), seeds, choices)
    ]
    options = {choice.slug: choice.options for choice in choices}
    resolved = {"algorithms": tuple(options), "set": options, "split": splitter.name}
    config = settings.model_copy(update=resolved)
    description = analysis.describe(settings, [*datasets.found.values()])
    return Plan(analysis, config, splitter, datasets, shards, trials, skipped, description)


def _suitable(datasets: Datasets, analysis: Analysis, seeds: range) -> Datasets:
    obstacles = {name: analysis.obstacle(each, seeds) for name, each in datasets.found.items()}
    unsuitable = {name: reason for name, reason in obstacles.items() if reason}
    if len(unsuitable) == len(obstacles):
        name, reason = next(iter(unsuitable.items()))
        raise InputError(f"{quote(name)} cannot be used. {reason}")
    found = {name: each for name, each in datasets.found.items() if name not in unsuitable}
    return Datasets(found, datasets.skipped | unsuitable)


def _shards(ratings: Ratings, splitter: Splitter, seeds: range) -> list[Shard]:
    for seed in seeds:
        splitter.check(ratings, seed)
    origin = ratings.origin.model_dump(exclude={"dropped", "notes", "in_catalogue", "question"})
    data = [_PROTOCOL_VERSION, fingerprint(ratings), ratings.scale.identity, origin]
    how = [splitter.name, splitter.known] if splitter.known else splitter.name
    descriptions = descriptions_of(ratings)
    return [
        Shard(key_of(data, how, seed), key_of(data), ratings, splitter, seed, descriptions)
        for seed in seeds
    ]


def _trials(
    shards: Sequence[Shard], choices: Sequence[Choice], analysis: Analysis
) -> Iterator[tuple[Trial, str | None]]:
    """Yield the trials of one dataset, each with the reason to skip it, if any."""
    ratings = shards[0].ratings
    size, conditions = _size(ratings), analysis.conditions(ratings)
    asked = [(choice, choice.cost(size), choice.obstacle(size)) for choice in choices]
    for shard, (choice, one, obstacle), condition in product(shards, asked, conditions):
        fits = condition.fits if condition else shard.splitter.folds
        cost = replace(one, seconds=fits * one.seconds, gpu_seconds=fits * one.gpu_seconds)
        what = shard.key, ratings.origin.name, choice, shard.seed
        yield Trial.of(*what, cost, condition, shard.descriptions), obstacle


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
