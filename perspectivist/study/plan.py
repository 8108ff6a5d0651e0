"""Expanding a study into shards and trials, each keyed by everything that affects it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product

import pandas as pd

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import Cost
from perspectivist.algorithms.registry import choose
from perspectivist.data.ratings import DEV, Ratings
from perspectivist.data.splits import Splitter
from perspectivist.data.splitters import GivenDev
from perspectivist.errors import InputError, quote, suggestion
from perspectivist.evaluation.candidates import OnDev
from perspectivist.evaluation.scores import SOFT_LABEL_METRICS
from perspectivist.gathering import Gather
from perspectivist.readers.receipt import Receipt
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import MAIN_JOB, Manifest, TrialRecord
from perspectivist.runs.parts import key_of
from perspectivist.runs.shards import Dataset, Shard
from perspectivist.runs.trials import Trial
from perspectivist.study.analysis import Analysis
from perspectivist.study.config import GIVEN, Settings
from perspectivist.study.executor import Executor
from perspectivist.study.keys import read_key
from perspectivist.study.sources import Datasets, gather_datasets
from perspectivist.study.survey import Profile, Survey, survey

# Raised whenever cleaning, splitting or scoring changes, so that stored results are redone.
_PROTOCOL_VERSION = 1
# Raised whenever a topic's tables change, so that a resumed run computes them again.
_ANALYSIS_VERSION = 7


@dataclass(frozen=True, eq=False)
class Plan:
    """All the work of a study.

    Attributes:
        config: Its settings, with every default filled in.
        datasets: As they were read. A shard has its own as the trials get it.
        hidden_groups: Those too small to show.
        key: The pseudonyms that it continues, by id.
    """

    analysis: Analysis
    config: Settings
    splitter: Splitter
    datasets: Datasets
    shards: list[Shard]
    trials: list[Trial]
    skipped: list[TrialRecord]
    hidden_groups: list[str]
    key: "pd.Series[str] | None" = None

    @cached_property
    def measures_key(self) -> str:
        """Changes whenever the ratings alone would be measured differently."""
        datasets = [
            [_identity(dataset), dataset.as_given, dataset.outline.source_digest]
            for dataset in self.datasets.held.values()
        ]
        descriptions = [
            shard.descriptions for shard in self.shards if shard.seed == self.config.seed
        ]
        words = [dataset.outline.scale.words for dataset in self.datasets.held.values()]
        analysis, config = self.analysis, self.config
        topics = [topic.name for topic in analysis.topics]
        chosen = config.seed, config.min_group, config.score_on
        options = analysis.options, analysis.other_inputs, *chosen
        names = None if self.key is None else self.key.to_dict()
        return key_of(_ANALYSIS_VERSION, topics, options, datasets, descriptions, words, names)

    @property
    def analysis_key(self) -> str:
        """Changes whenever the same trials would be concluded differently."""
        return key_of(self.measures_key, self.config.focus, self.config.metric)


def plan_study(
    analysis: Analysis,
    settings: Settings,
    folder: RunFolder | None,
    given: Iterable[Ratings] = (),
    on_read: Callable[[Receipt], None] | None = None,
    executor: Executor | None = None,
) -> Plan:
    """Check the options and the folder, read the sources, and list the trials. Nothing is written.

    Args:
        analysis: The question that the study asks.
        settings: The user's options.
        folder: The run folder, unless this is a dry run without one.
        given: Datasets that were read already.
        on_read: Called with what was read from each of the user's files.
        executor: Where the sources are read. By default that is this process.
    """
    settings = settings.spelt_out()
    choices = _choose_algorithms(settings, analysis)
    if folder:
        folder.require_ours(analysis.name)
        earlier = folder.read_manifest()
        if earlier and earlier.experiment == MAIN_JOB and not settings.split:
            settings = _with_split_of(earlier, settings)
        kept = earlier.config.get("focus") if earlier else None
        if not settings.focus and kept in _names(choices, folder):
            settings = settings.model_copy(update={"focus": kept})
    if settings.focus:
        require_focus(settings.focus, _names(choices, folder))
    key = read_key(settings.pseudonyms) if settings.pseudonyms else None
    executor = executor or Executor()
    datasets = gather_datasets(settings, given, on_read, executor.read)
    return replace(_expand(analysis, settings, choices, datasets, executor.gather), key=key)


def _with_split_of(earlier: Manifest, settings: Settings) -> Settings:
    """A resumed run keeps its split and the part that it scores, unless it is told otherwise."""
    kept = {name: value for name, value in earlier.config.items() if name in ("known", "score_on")}
    told = {name: getattr(settings, name) for name in settings.model_fields_set & kept.keys()}
    return settings.model_copy(update={"split": earlier.config["split"], **kept, **told})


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
    names = default if settings.algorithms is None else settings.algorithms
    choices = choose(names, settings.set, settings.variants)
    preset = {choice.algorithm for choice in choices} & analysis.presets.keys()
    if preset:
        options = {name: analysis.presets[name] | settings.set.get(name, {}) for name in preset}
        choices = choose(names, settings.set | options, settings.variants)
    return [replace(choice, refit_on_dev=settings.refit_on_dev) for choice in choices]


def _expand(
    analysis: Analysis, settings: Settings, choices: list[Choice], read: Datasets, gather: Gather
) -> Plan:
    analysis.check([*read.held.values()], settings)
    for_trials = {name: analysis.for_trials(each, settings) for name, each in read.held.items()}
    seeds = settings.every_seed
    splitter = analysis.splitter(settings, [dataset.outline for dataset in for_trials.values()])
    surveys = _surveys(partial(survey, analysis, settings, splitter), for_trials, gather)
    profiles = {name: found.profile for name, found in surveys.items() if found.profile}
    obstacles = {name: found.obstacle for name, found in surveys.items() if found.obstacle}
    if not profiles:
        name, reason = next(iter(obstacles.items()))
        raise InputError(f"{quote(name)} cannot be used. {reason}")
    datasets = Datasets({name: read.held[name] for name in profiles}, read.skipped | obstacles)
    shards, trials, skipped = [], [], []
    for name, profile in profiles.items():
        own = _shards(for_trials[name], profile, splitter, seeds)
        shards += own
        _require_metric(settings.metric, name, profile, splitter)
        for trial, obstacle in _trials(own, profile, choices, settings.metric):
            if obstacle:
                skipped.append(trial.record("skipped", reason=obstacle))
            else:
                trials.append(trial)
    skipped += [
        Trial.of(key_of(name, seed), name, choice, seed, Cost()).record("skipped", reason=reason)
        for (name, reason), seed, choice in product(datasets.skipped.items(), seeds, choices)
    ]
    if settings.refit_on_dev and isinstance(splitter, GivenDev):
        raise InputError(
            "This run is scored on dev, so no model may learn from it. Drop --refit-on-dev, or "
            "score a test part."
        )
    if settings.refit_on_dev and not any(map(_has_dev, shards)):
        raise InputError(
            "--refit-on-dev needs a given split with a dev part. Add --dev FILE, or drop it."
        )
    options = {choice.slug: choice.fixed_options for choice in choices}
    resolved = {"algorithms": tuple(options), "set": options, "split": splitter.name}
    if isinstance(splitter, GivenDev):
        resolved |= {"split": GIVEN, "score_on": "dev"}
    config = settings.model_copy(update=resolved)
    hidden = [group for found in surveys.values() for group in found.hidden_groups]
    return Plan(analysis, config, splitter, datasets, shards, trials, skipped, hidden)


def _surveys(
    ask: Callable[[Dataset], Survey], datasets: dict[str, Dataset], gather: Gather
) -> dict[str, Survey]:
    """Survey each dataset where its ratings are: in a task of its own, or here if it was given."""
    tasks = {name: partial(ask, each) for name, each in datasets.items() if not each.is_given}
    surveys = dict(zip(tasks, gather([*tasks.values()]) if tasks else [], strict=True))
    return {name: surveys.get(name) or ask(dataset) for name, dataset in datasets.items()}


def pseudonym_key(ratings: Ratings) -> str:
    """What a run on these ratings derives its pseudonyms from."""
    return ratings.source_digest or key_of(_identity(Dataset.of(ratings)))


def _identity(dataset: Dataset) -> list[object]:
    incidental = {"dropped", "notes", "in_catalogue", "question", "label_set", "order_is_assumed"}
    origin = dataset.origin.model_dump(exclude=incidental)
    return [_PROTOCOL_VERSION, dataset.fingerprint, dataset.outline.scale.identity, origin]


def _shards(dataset: Dataset, profile: Profile, splitter: Splitter, seeds: range) -> list[Shard]:
    data = _identity(dataset)
    how = [splitter.name, splitter.known] if splitter.known else splitter.name
    descriptions = (*profile.descriptions, *dataset.features)
    return [
        Shard(key_of(data, how, seed), key_of(data), dataset, splitter, seed, descriptions)
        for seed in seeds
    ]


def _require_metric(metric: str | None, name: str, profile: Profile, splitter: Splitter) -> None:
    if metric is None:
        return
    usable = [m for m in profile.metrics if splitter.folds == 1 or m not in SOFT_LABEL_METRICS]
    if metric not in usable:
        raise InputError(
            f"{quote(name)} has no {metric} on its scale and the {splitter.name} split. Drop "
            f"--metric, or choose among {', '.join(usable)}."
        )


def _trials(
    shards: Sequence[Shard], profile: Profile, choices: Sequence[Choice], metric: str | None
) -> Iterator[tuple[Trial, str | None]]:
    """Yield the trials of one dataset, each with the reason to skip it, if any."""
    asked = [(each, each.cost(profile.size), each.obstacle(profile.size)) for each in choices]
    searches = {each.slug: _candidates(shards[0], profile, each) for each in choices if each.tuned}
    for shard, (choice, one, obstacle), condition in product(shards, asked, profile.conditions):
        fits = condition.fits if condition else shard.splitter.folds
        cost = replace(one, seconds=fits * one.seconds, gpu_seconds=fits * one.gpu_seconds)
        what = shard.key, shard.dataset.origin.name, choice, shard.seed
        trial = Trial.of(*what, cost, condition, shard.descriptions, has_dev=_has_dev(shard))
        if choice.tuned:
            trial = trial.chosen_among(searches[choice.slug], metric)
        yield replace(trial, folds=1 if condition else fits), obstacle


def _candidates(shard: Shard, profile: Profile, choice: Choice) -> list[Trial]:
    """The trials on dev of a tuned variant. Those of the first seed choose for every seed."""
    name = shard.dataset.origin.name
    if not _has_dev(shard) and not isinstance(shard.splitter, GivenDev):
        raise InputError(
            f"{choice.slug} tunes {', '.join(choice.tuned)} on dev ratings, and {quote(name)} has "
            f"none under the {shard.splitter.name} split. Give it a split with a dev part (--dev "
            "or --split-column, or for the catalogue --split given), or fix the values under set."
        )
    candidates = []
    for number, candidate in enumerate(choice.candidates, 1):
        what = shard.key, name, candidate, shard.seed, candidate.cost(profile.size)
        candidates.append(Trial.of(*what, OnDev(number), shard.descriptions))
    return candidates


def _has_dev(shard: Shard) -> bool:
    parts = shard.dataset.outline.parts
    return shard.splitter.name == GIVEN and parts is not None and DEV in parts
