"""The steps of `fit`: choosing its algorithm, and fitting each question."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.chorus.algorithm import Chorus
from perspectivist.api.caller import Caller
from perspectivist.api.inputs import PathLike, listed
from perspectivist.catalog.registry import DATASETS
from perspectivist.data.ratings import DEV, TEST, Ratings
from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.evaluation.trial import Workplace
from perspectivist.prediction.algorithms import AlgorithmName, is_chorus, one_algorithm
from perspectivist.prediction.fitting import fit_question, fittable, has_dev
from perspectivist.prediction.model import Model
from perspectivist.prediction.storage import Fitted
from perspectivist.study.config import Settings
from perspectivist.study.executor import best_device
from perspectivist.study.survey import size_of


def chosen(
    algorithm: AlgorithmName,
    options: Any,
    encoder: PathLike | Sequence[PathLike] | None,
    refit_on_dev: bool | None,
) -> Choice:
    """The configured algorithm. Unless the user says, only chorus learns from a dev part."""
    encoders = tuple(map(os.fspath, listed(encoder or None)))
    if encoders and algorithm not in (Chorus.slug, Chorus):
        raise InputError(
            "--encoder is for chorus. If another algorithm has such an option, give it as --set "
            "ALGORITHM.encoder=NAME."
        )
    settings = Settings.of({"set": options, "encoder": encoders or None}).spelt_out()
    choice = one_algorithm(algorithm, settings.set)
    return replace(choice, refit_on_dev=is_chorus(choice) if refit_on_dev is None else refit_on_dev)


def of_one_answer(datasets: Mapping[str, Ratings]) -> list[Ratings]:
    """The only question, or else the labels of one answer, in alphabetical order.

    Raises:
        InputError: If there are several questions otherwise.
    """
    label_sets = {ratings.origin.label_set for ratings in datasets.values()}
    if len(datasets) > 1 and (len(label_sets) > 1 or "" in label_sets):
        raise InputError(
            f"A model is for one question, and there are {len(datasets)}: {listing(datasets)}. "
            "Choose one with --rating or --where."
        )
    return sorted(datasets.values(), key=lambda ratings: ratings.origin.question)


def fit_model(questions: Sequence[Ratings], choice: Choice, seed: int, caller: Caller) -> Model:
    """Fit each question, once all are known to suit the algorithm."""
    known = [fittable(ratings, seed) for ratings in questions]
    places = [_workplace(ratings, choice) for ratings in known]
    for sentence in choice.ignored:
        caller.warn(sentence)
    if _ignores_official_split(questions[0]):
        caller.warn(
            "The model learns from the catalogue's whole dataset, with any ratings of its official "
            "test part. To predict that part, fit on the training file, or in Python on "
            "load(…, split='given')."
        )
    if choice.notice:
        caller.note(choice.notice)
    fits = [
        fit_question(ratings, choice, seed, place)
        for ratings, place in zip(known, places, strict=True)
    ]
    for warning in dict.fromkeys(warning for _, warnings in fits for warning in warnings):
        caller.warn(warning)
    _note_parts(questions[0], fits[0][0], caller)
    return Model([fitted for fitted, _ in fits])


def _ignores_official_split(ratings: Ratings) -> bool:
    dataset = DATASETS.get(ratings.origin.name) if ratings.origin.in_catalogue else None
    return ratings.parts is None and dataset is not None and dataset.corpus.official is not None


def _workplace(ratings: Ratings, choice: Choice) -> Workplace:
    """The threads and the device that a run on this machine would give the fit."""
    size = size_of(ratings)
    if reason := choice.obstacle(size):
        raise InputError(
            f"{choice.slug} cannot be fitted on {quote(ratings.origin.name)}. {reason}"
        )
    cost = choice.cost(size)
    return Workplace(cost.cpus, best_device() if cost.gpu_gigabytes else "cpu")


def _note_parts(ratings: Ratings, fitted: Fitted, caller: Caller) -> None:
    if ratings.parts is None:
        return
    if has_dev(ratings):
        dev = counted(int((ratings.parts == DEV).sum()), "dev rating")
        if fitted.about.refit_on_dev:
            caller.note(f"Learnt from the {dev} too, as `run --refit-on-dev` does.")
        else:
            caller.note(
                f"Kept the {dev} for tuning alone. With --refit-on-dev it learns from them."
            )
    if TEST in ratings.parts:
        tested = int((ratings.parts == TEST).sum())
        caller.note(f"Left out the {counted(tested, 'rating')} of the test part.")
