"""One algorithm on every fold of a split, and its scores."""

import json
import reprlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.registry import BUILT_IN
from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Fold, Split
from perspectivist.errors import printable
from perspectivist.evaluation.behaviour import behaviour
from perspectivist.evaluation.dev import REFIT_ON_DEV, as_given_to
from perspectivist.evaluation.fitting import (
    MOST_PROBABILITIES,
    OPTIONAL,
    Predictions,
    fit_and_predict,
)
from perspectivist.evaluation.metrics import annotator_errors, interval_metrics, trial_metrics
from perspectivist.evaluation.scores import Labelling, scored_levels, scores
from perspectivist.stats.seeds import generator

Details = dict[str, int | float | str]
_LISTS = pd.ArrowDtype(pa.list_(pa.float64()))
_LONGEST_DETAIL = 5000  # MLflow keeps 6,000 characters.
_TOO_MANY = (
    f"Its distributions would be over {MOST_PROBABILITIES:,} numbers, so predictions/ lacks them."
)


class Condition(Protocol):
    """A change to a trial's training ratings, which an analysis varies between trials."""

    @property
    def labels(self) -> dict[str, int | str]:
        """The names and values that identify it in tables."""

    @property
    def identity(self) -> object:
        """Its part in a trial's id, as JSON values."""

    @property
    def fits(self) -> int:
        """The largest number of folds that it yields."""

    def folds(self, split: Split, seed: int) -> Iterator[Fold]:
        """Yield the training and test rows of each fit. No row is tested twice."""


@dataclass(frozen=True)
class Workplace:
    """The threads, device and folders that a trial was given: see `Context`."""

    threads: int = 1
    device: str = "cpu"
    checkpoints: Path | None = None
    cache: Path | None = None
    progress: Callable[[float], None] = lambda _: None

    def context(self, seed: int, slug: str, fold: int, folds: int) -> Context:
        """Make the context for one of a trial's folds."""
        return Context(
            generator(seed, "algorithm", slug, *([fold] if fold else [])),
            self.threads,
            self.device,
            self.checkpoints / f"fold-{fold}" if self.checkpoints and fold else self.checkpoints,
            self.cache,
            lambda share: self.progress((fold + share) / folds),
        )


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A trial's predictions and errors.

    Attributes:
        predictions: A row for each test rating, in the order of the split.
        errors: A row for each annotator with a test rating.
        metrics: Figures for the whole trial.
        intervals: The 95% interval of each of the field's metrics.
        details: What the algorithm chose.
        warnings: The fallbacks that it took.
    """

    predictions: pd.DataFrame
    errors: pd.DataFrame
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    details: Details
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Fitted:
    """One fold's predictions and losses, and what its algorithm reported."""

    columns: pd.DataFrame
    by_text: FloatArray | None
    details: dict[str, Any]
    warnings: list[str]


def fit_fold(ratings: Ratings, fold: Fold, choice: Choice, context: Context) -> Fitted:
    """Fit on one fold's training ratings and predict its test pairs."""
    given = as_given_to(choice, fold)
    context = replace(context, dev=given.dev)
    if fold.dev is not None:
        context.details[REFIT_ON_DEV] = "yes" if choice.refit_on_dev else "no"
    pairs = ratings.pairs.take(fold.tested)
    predicted = fit_and_predict(choice, given.train, pairs, context, scored_levels(ratings))
    if fold.dev is None:
        # A model may report this whatever the split, and would then seem to have a head start.
        context.details.pop(REFIT_ON_DEV, None)
    columns = _with_losses(predicted, ratings, fold)
    return Fitted(columns, predicted.by_text, context.details, [*context.warnings])


def evaluate(
    split: Split,
    choice: Choice,
    seed: int,
    place: Workplace | None = None,
    condition: Condition | None = None,
    ahead: Callable[[int], Fitted | None] = lambda _: None,
) -> Evaluation:
    """Fit and predict every fold, except those that `ahead` returns, and score them."""
    folds = condition.folds(split, seed) if condition else split.folds()
    fits = condition.fits if condition else split.splitter.folds
    ratings, details, columns, conduct = split.ratings, [], [], behaviour(split)
    levels, warnings = scored_levels(ratings), dict[str, None]()
    shares = np.zeros((ratings.texts.count, 0 if levels is None else len(levels)))
    has_too_many = ratings.scale.has_order and (
        split.is_test.sum() * shares.shape[1] > MOST_PROBABILITIES
    )
    for number, fold in enumerate(folds):
        context = (place or Workplace()).context(seed, choice.algorithm, number, fits)
        fitted = ahead(number) or fit_fold(ratings, fold, choice, context)
        details.append(fitted.details)
        warnings |= dict.fromkeys(str(_storable(each)) for each in fitted.warnings)
        columns.append(fitted.columns.assign(fold=number))
        if has_too_many:
            columns[-1] = columns[-1].drop(columns="probabilities", errors="ignore")
            warnings[_TOO_MANY] = None
        if fitted.by_text is not None:
            shares[np.unique(ratings.texts.codes[fold.tested])] += fitted.by_text
    answered = pd.concat(columns).sort_index()
    rows = answered.index.to_numpy()
    # On millions of ratings, each copy counts.
    del columns, fold, fitted
    test = ratings if len(rows) == len(ratings) else ratings.take(rows)

    losses, labelling = answered["loss"].to_numpy(), None
    if levels is not None:
        labelling = Labelling(levels, answered["label"].to_numpy())
        if not split.is_cross_fitted:
            labelling = labelling._replace(shares=shares[np.unique(ratings.texts.codes[rows])])
    found = scores(test, losses, labelling, generator(seed, "metrics"))
    errors = annotator_errors(test, losses, conduct)
    metrics = {name: score.value for name, score in found.items()} | trial_metrics(errors)
    if "lower" in answered:
        metrics |= interval_metrics(ratings, rows, answered["lower"], answered["upper"])
    intervals = {name: (score.low, score.high) for name, score in found.items()}
    # For our own algorithms, clipping is a step of the method.
    if (clipped := answered["clipped"].sum()) and choice.algorithm not in BUILT_IN:
        off = f"{clipped:,} of {len(test):,} predictions were off the scale {test.scale}"
        warnings[f"{off}, and count as its nearest end."] = None
    predictions = _rows(answered.reset_index(drop=True), test, split.is_cross_fitted)
    return Evaluation(predictions, errors, metrics, intervals, _details(details), tuple(warnings))


def _with_losses(predicted: Predictions, ratings: Ratings, fold: Fold) -> pd.DataFrame:
    """The columns of one fold's predictions and their losses, indexed by the split's rows."""
    columns, values = predicted.columns, ratings.values[fold.tested]
    for name, loss in (("prediction", "loss"), ("blind", "blind_loss")):
        if name in predicted.shares:
            columns[loss] = ratings.scale.loss(values, predicted.shares[name])
        elif name in columns:
            columns[loss] = ratings.scale.loss(values, columns[name].to_numpy())
    if (shares := predicted.distributions) is not None:
        lists = pa.FixedSizeListArray.from_arrays(shares.ravel(), shares.shape[1])
        columns["probabilities"] = pd.array(lists.cast(_LISTS.pyarrow_dtype), _LISTS)
    return columns.set_axis(fold.tested)


def _rows(answered: pd.DataFrame, test: Ratings, cross_fitted: bool) -> pd.DataFrame:
    """The stored predictions. All scales have the same columns, so that the files read as one."""
    optional = [*OPTIONAL, "blind_loss"] if cross_fitted else []
    given = ["prediction", "unseen", *optional, "loss", "label"]
    pairs = {"text_id": test.pairs.text_ids().to_pandas(), "annotator": test.annotators.to_pandas()}
    rows = answered[["fold"]].assign(**pairs, rating=test.values)
    rows = rows.join(answered.reindex(columns=given).rename(columns={"label": "predicted_rating"}))
    for name, values in (("label", rows["rating"]), ("predicted_label", rows["predicted_rating"])):
        words = test.scale.labels(values.to_numpy())
        rows[name] = _missing(len(rows), pa.string()) if words is None else words
    rows["probabilities"] = answered.get("probabilities", _missing(len(rows), _LISTS.pyarrow_dtype))
    return rows


def _missing(rows: int, kind: pa.DataType) -> Any:
    return pd.array(pa.nulls(rows, kind), pd.ArrowDtype(kind))


def _details(folds: Sequence[dict[str, Any]]) -> Details:
    """Merge the folds' details. One that differs between folds is listed for each."""
    by_name: dict[str, dict[int, int | float | str]] = {}
    for fold, reported in enumerate(folds):
        for name, value in reported.items():
            by_name.setdefault(str(_storable(name)), {})[fold] = _storable(value)
    details: Details = {}
    for name, chosen in by_name.items():
        if len(set(chosen.values())) == 1:
            details[name] = next(iter(chosen.values()))
        else:
            details |= {f"{name}.fold-{number}": value for number, value in chosen.items()}
    return details


def _storable(value: Any) -> int | float | str:
    """Turn whatever an algorithm reports into a finite number or text. It never raises."""
    try:
        plain = json.loads(json.dumps(value, default=lambda array: array.tolist()))
    except Exception:
        plain = reprlib.repr(value)
    if isinstance(plain, int) or (isinstance(plain, float) and np.isfinite(plain)):
        return plain
    text = printable(plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False))
    return text if len(text) <= _LONGEST_DETAIL else text[:_LONGEST_DETAIL] + "…"
