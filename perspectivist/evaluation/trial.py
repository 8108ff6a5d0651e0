"""One algorithm on every fold of a split, and its scores."""

import json
import reprlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.registry import BUILT_IN
from perspectivist.data.splits import Fold, Split
from perspectivist.errors import printable
from perspectivist.evaluation.behaviour import behaviour
from perspectivist.evaluation.fitting import OPTIONAL, fit_and_predict
from perspectivist.evaluation.metrics import (
    annotator_errors,
    interval_metrics,
    soft_label_metrics,
    trial_metrics,
)
from perspectivist.seeds import generator

Details = dict[str, int | float | str]
_LONGEST_DETAIL = 5000  # MLflow keeps 6,000 characters.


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
        details: What the algorithm chose.
        warnings: The fallbacks that it took.
    """

    predictions: pd.DataFrame
    errors: pd.DataFrame
    metrics: dict[str, float]
    details: Details
    warnings: tuple[str, ...]


def evaluate(
    split: Split,
    choice: Choice,
    seed: int,
    place: Workplace | None = None,
    condition: Condition | None = None,
) -> Evaluation:
    """Fit on each fold's training ratings and predict its test pairs."""
    folds = condition.folds(split, seed) if condition else split.folds()
    fits = condition.fits if condition else split.splitter.folds
    contexts, columns, shares, conduct = [], [], [], behaviour(split)
    for number, fold in enumerate(folds):
        contexts.append((place or Workplace()).context(seed, choice.slug, number, fits))
        predicted = fit_and_predict(
            choice, fold.train, split.ratings.pairs.take(fold.tested), contexts[-1]
        )
        columns.append(predicted.columns.assign(fold=number).set_axis(fold.tested))
        shares += [] if predicted.shares is None else [predicted.shares.set_axis(fold.tested)]
    answered = pd.concat(columns).sort_index()
    rows = answered.index.to_numpy()
    # On millions of ratings, each copy counts.
    del columns, fold, predicted
    test = split.ratings if len(rows) == len(split.ratings) else split.ratings.take(rows)

    errors = annotator_errors(test, answered["prediction"].to_numpy(), conduct)
    metrics = trial_metrics(errors)
    if shares:
        metrics |= soft_label_metrics(test, pd.concat(shares).sort_index().fillna(0))
    if "lower" in answered:
        metrics |= interval_metrics(split.ratings, rows, answered["lower"], answered["upper"])
    text_ids = test.pairs.text_ids()
    optional = OPTIONAL if split.is_cross_fitted else ()
    predictions = answered.reset_index(drop=True).assign(
        text_id=text_ids.to_pandas(),
        annotator=test.annotators.to_pandas(),
        rating=test.values,
        **{name: np.nan for name in optional if name not in answered},
    )[["fold", "text_id", "annotator", "rating", "prediction", "unseen", *optional]]
    warnings = dict.fromkeys(str(_storable(w)) for each in contexts for w in each.warnings)
    # For our own algorithms, clipping is a step of the method.
    if (clipped := answered["clipped"].sum()) and choice.slug not in BUILT_IN:
        off = f"{clipped:,} of {len(test):,} predictions were off the scale {test.scale}"
        warnings[f"{off}, and count as its nearest end."] = None
    return Evaluation(predictions, errors, metrics, _details(contexts), tuple(warnings))


def _details(contexts: Sequence[Context]) -> Details:
    """Merge the folds' details. One that differs between folds is listed for each."""
    by_name: dict[str, dict[int, int | float | str]] = {}
    for fold, context in enumerate(contexts):
        for name, value in context.details.items():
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
