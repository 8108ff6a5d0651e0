"""From a user's ratings to everything that a saved model holds."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.chorus.algorithm import Chorus, ChorusConfig
from perspectivist.data.categories import Categories
from perspectivist.data.cleaning import clean
from perspectivist.data.preferences import Preferences
from perspectivist.data.ratings import DEV, TEST, TRAIN, Ratings, by_first_use, renumbered
from perspectivist.data.splits import FEWEST_RATINGS, Fold
from perspectivist.errors import InputError, quote
from perspectivist.evaluation.dev import REFIT_ON_DEV, as_given_to
from perspectivist.evaluation.fitting import limit_blas_threads
from perspectivist.evaluation.trial import Workplace
from perspectivist.prediction.algorithms import is_chorus, own_errors, with_encoders_found
from perspectivist.prediction.chorus import ChorusPredictor, local
from perspectivist.prediction.descriptions import Descriptions
from perspectivist.prediction.general import Coding, GeneralPredictor, Scratch
from perspectivist.prediction.predictor import Predictor
from perspectivist.prediction.storage import About, Fitted


@dataclass(frozen=True, eq=False)
class _Outcome:
    """A fitted algorithm, the ratings that it learnt from, and the fallbacks that it took."""

    predictor: Predictor
    learnt: Ratings
    warnings: list[str]


def fittable(ratings: Ratings, seed: int) -> Ratings:
    """The cleaned ratings, but for those of a test part.

    Raises:
        InputError: If they are too few.
    """
    known = clean(ratings, seed)
    if known.parts is not None:
        known = known.take(known.parts != TEST)
    if len(known) < FEWEST_RATINGS:
        raise InputError(
            f"{quote(known.origin.name)} has too few ratings to fit a model on: {len(known)}, "
            f"repeats and test ratings aside. It needs at least {FEWEST_RATINGS}. Add more ratings."
        )
    return known


def has_dev(ratings: Ratings) -> bool:
    """Whether the ratings have a dev part beside a training part."""
    return ratings.parts is not None and TRAIN in ratings.parts and DEV in ratings.parts


def fit_question(
    known: Ratings, choice: Choice, seed: int, place: Workplace
) -> tuple[Fitted, list[str]]:
    """Fit on what `fittable` gave, as a run's trial would. Also returns the fallbacks taken."""
    if is_chorus(choice):
        outcome = _fit_chorus(known, choice, seed)
    else:
        outcome = _fit_general(known, choice, seed, place)
    learnt = outcome.learnt
    items = {} if learnt.wording is None else {"item": learnt.texts.names}
    texts = pd.DataFrame(items | {"text": learnt.pairs.wordings()})
    attributes = pd.DataFrame() if learnt.attributes is None else learnt.attributes
    attributes = attributes.reindex(learnt.annotators.names)
    return Fitted(_about(learnt, seed), outcome.predictor, texts, attributes), outcome.warnings


def _fit_chorus(known: Ratings, choice: Choice, seed: int) -> _Outcome:
    if has_dev(known) and not choice.refit_on_dev:
        known = _parts(known).train
    if not known.scale.has_order:
        known = by_first_use(known)
    chorus = Chorus(ChorusConfig.model_validate(with_encoders_found(choice).options))
    parts = _parts(known)
    context = replace(local(seed), dev=parts.dev)
    with limit_blas_threads():
        chorus.fit(parts.train, context)
    return _Outcome(ChorusPredictor(chorus, known.scale), known, [*context.warnings])


def _fit_general(known: Ratings, choice: Choice, seed: int, place: Workplace) -> _Outcome:
    parts = _parts(known)
    given = as_given_to(choice, parts)
    train, dev = _shown(given.train, choice), given.dev and _shown(given.dev, choice)
    codes = None
    if isinstance(train.scale, Categories):
        scale, codes = train.scale.by_first_use(train.values)
        train, dev = renumbered(train, scale, codes), dev and renumbered(dev, scale, codes)
    scratch = Scratch()
    place = replace(place, checkpoints=scratch.path / "checkpoints", cache=scratch.path / "cache")
    context = replace(place.context(seed, choice.slug, 0, 1), dev=dev)
    with limit_blas_threads(place.threads), own_errors(choice.slug):
        model = choice.build()
        model.fit(train, context)
    took_dev = choice.refit_on_dev or context.details.get(REFIT_ON_DEV) == "yes"
    learnt = known if took_dev else parts.train
    predictor = GeneralPredictor(
        choice,
        model,
        known.scale,
        Coding.of(known, train, codes),
        learnt.texts.names,
        learnt.annotators.names,
        Descriptions.of(_shown(learnt, choice)),
        place.threads,
        scratch,
    )
    return _Outcome(predictor, learnt, [*map(str, context.warnings)])


def _parts(known: Ratings) -> Fold:
    nothing = np.zeros(0, np.intp)
    if known.parts is None or not has_dev(known):
        return Fold(known, nothing)
    train, dev = (known.take(known.parts == part) for part in (TRAIN, DEV))
    return Fold(train, nothing, dev)


def _shown(ratings: Ratings, choice: Choice) -> Ratings:
    """The ratings with no more than a run shows this algorithm."""
    ratings = replace(ratings, parts=None, annotations=None, values=ratings.values.copy())
    if choice.takes_descriptions:
        return ratings
    return replace(ratings, attributes=None, fields=None, features=None)


def _about(learnt: Ratings, seed: int) -> About:
    scale, written = learnt.scale, learnt.as_written
    return About(
        origin=learnt.origin,
        scale=(scale.low, scale.high),
        ratings=len(learnt),
        seed=seed,
        categories=tuple(scale.names) if isinstance(scale, Categories) else (),
        refit_on_dev=has_dev(learnt),
        is_preference=isinstance(scale, Preferences),
        # Categories were renumbered, so their codes do not mirror.
        sides=() if isinstance(scale, Categories) else written.sides,
        spellings=() if isinstance(scale, Categories) else written.spellings,
        item_column=written.item_column,
    )
