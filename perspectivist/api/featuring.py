"""The option `features` of `run`, `fit`, `labels` and `next_ratings`."""

from pathlib import Path
from typing import Any

from perspectivist.algorithms.registry import choose
from perspectivist.api.caller import Caller
from perspectivist.api.inputs import paths_in, ratings_in
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError
from perspectivist.readers.features import with_features
from perspectivist.readers.options import ReadOptions
from perspectivist.study.config import Settings


def beside_features(reading: ReadOptions, features: Any) -> ReadOptions:
    """The options for the ratings, which know whether features go with them."""
    return reading.model_copy(update={"beside_features": features is not None})


def guarding(settings: Settings, features: Any) -> Settings:
    """The settings, with the files of features among those that are never replaced."""
    files: tuple[Path, ...] = (*settings.other_inputs, *paths_in(features))
    return settings.model_copy(update={"other_inputs": files})


def featured(
    datasets: list[Ratings], features: Any, reading: ReadOptions, caller: Caller
) -> list[Ratings]:
    """The datasets with their features, if any are given. The caller is told what was read."""
    if features is None:
        return datasets
    found = with_features(datasets, features, reading)
    caller.note(found.receipt)
    for warning in found.warnings:
        caller.warn(warning)
    return found.datasets


def study_with_features(
    settings: Settings, given: list[Ratings], features: Any, reading: ReadOptions, caller: Caller
) -> tuple[Settings, list[Ratings]]:
    """A study whose sources have been read here and given their features, if it has any."""
    features = settings.features if features is None else features
    if features is None:
        return settings, given
    if settings.study or not (settings.sources or given):
        raise InputError("--features describes the texts of your own ratings. Name those too.")
    if settings.algorithms is not None:
        choices = choose(settings.algorithms, settings.set, settings.variants)
        if not any(each.takes_descriptions or each.broken for each in choices):
            caller.warn("--features has no effect: only chorus and plug-ins read features.")
    settings = guarding(caller.completed(settings), features)
    datasets = [*ratings_in(settings.spelt_out(), given, caller).values()]
    files = [*paths_in(features)]
    read = {"are_sources_read": True, "features": files[0] if len(files) == 1 else None}
    return settings.model_copy(update=read), featured(datasets, features, reading, caller)
