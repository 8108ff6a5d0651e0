"""From a user's ratings to everything that a saved model holds."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from perspectivist.algorithms.chorus.algorithm import Chorus, ChorusConfig
from perspectivist.data.categories import Categories
from perspectivist.data.cleaning import clean
from perspectivist.data.preferences import Preferences
from perspectivist.data.ratings import DEV, TEST, TRAIN, Ratings, by_first_use
from perspectivist.data.splits import FEWEST_RATINGS
from perspectivist.errors import InputError, quote
from perspectivist.evaluation.fitting import limit_blas_threads
from perspectivist.prediction.storage import About, Fitted, local


def fit_chorus(ratings: Ratings, seed: int, encoder: str | None) -> Fitted:
    """Fit on all ratings but those of a test part."""
    if not isinstance(ratings, Ratings):
        raise InputError("fit takes ratings. Pass a file or a table through read() first.")
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give one of 0 or more.")
    known = clean(ratings, seed)
    if known.parts is not None:
        known = known.take(known.parts != TEST)
    if len(known) < FEWEST_RATINGS:
        raise InputError(
            f"{quote(known.origin.name)} has too few ratings to fit a model on: {len(known)}, "
            f"repeats and test ratings aside. It needs at least {FEWEST_RATINGS}. Add more ratings."
        )
    if not known.scale.has_order:
        known = by_first_use(known)
    # The model must find a folder again, wherever it is opened from.
    encoder = str(Path(encoder).resolve()) if encoder and Path(encoder).is_dir() else encoder
    chorus, train, context = Chorus(ChorusConfig(encoder=encoder)), known, local(seed)
    if known.parts is not None and TRAIN in known.parts and DEV in known.parts:
        train, dev = (known.take(known.parts == part) for part in (TRAIN, DEV))
        context = replace(context, dev=dev)
    with limit_blas_threads():
        chorus.fit(train, context)
    about = About(
        origin=known.origin,
        scale=(known.scale.low, known.scale.high),
        ratings=len(known),
        seed=seed,
        categories=tuple(known.scale.names) if isinstance(known.scale, Categories) else (),
        refit_on_dev="refit_on_dev" in context.details,
        is_preference=isinstance(known.scale, Preferences),
        # Categories were renumbered, so their codes do not mirror.
        sides=() if isinstance(known.scale, Categories) else known.as_written.sides,
        spellings=() if isinstance(known.scale, Categories) else known.as_written.spellings,
        item_column=known.as_written.item_column,
    )
    items = {} if known.wording is None else {"item": known.texts.names}
    texts = pd.DataFrame(items | {"text": known.pairs.wordings()})
    attributes = pd.DataFrame() if known.attributes is None else known.attributes
    return Fitted(about, chorus, texts, attributes.reindex(known.annotators.names))
