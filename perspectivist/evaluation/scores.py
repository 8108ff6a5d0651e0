"""The field's metrics, as the LeWiDi shared tasks define them, with intervals over texts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.ratings import Ratings

SOFT_LABEL_METRICS = ("cross_entropy", "manhattan", "wasserstein")
LABEL_METRICS = ("accuracy", "macro_f1", "error_rate", "absolute_distance")
METRICS = ("nmse", *LABEL_METRICS, *SOFT_LABEL_METRICS)
MOST_POINTS = 201

_NUDGE = 1e-6
_DRAWS = 1000
# More texts than this are resampled in groups, which leaves the intervals as wide.
_MOST_GROUPS = 1000


class Score(NamedTuple):
    """A metric and its 95% interval."""

    value: float
    low: float
    high: float


class Labelling(NamedTuple):
    """What a model says of the test ratings of a discrete scale.

    Attributes:
        levels: The points of the scale.
        labels: The one that it gives each rating.
        shares: For each text and point, the sum of its probabilities over the text's ratings.
            There are none under cross-fitting: each of a text's ratings is predicted from the
            others, so merely repeating those adds up to the observed shares.
    """

    levels: FloatArray
    labels: FloatArray
    shares: FloatArray | None = None


def scored_levels(ratings: Ratings) -> FloatArray | None:
    """The points of the scale, or None if it is too fine for a label to mean anything."""
    levels = ratings.scale.levels(ratings.values)
    return None if levels is None or len(levels) > MOST_POINTS else levels


def scores(
    test: Ratings, losses: FloatArray, labelling: Labelling | None, rng: np.random.Generator
) -> dict[str, Score]:
    """Every metric that the scale allows, in the order of `METRICS`."""
    resampling = _Resampling(test.texts.count, rng)
    found = {"nmse": resampling.sum(test.texts.sums(losses)) / resampling.sum(test.texts.sizes())}
    if labelling:
        found |= _of_labelling(test, labelling, resampling)
    return {
        name: Score(*map(float, (found[name][0], *np.quantile(found[name][1:], [0.025, 0.975]))))
        for name in METRICS
        if name in found
    }


def label_scores(test: Ratings, labelling: Labelling) -> dict[str, float]:
    """The metrics of a labelling, without intervals."""
    as_they_are = _Resampling(test.texts.count, np.random.default_rng(0), draws=0)
    found = _of_labelling(test, labelling, as_they_are)
    return {name: float(values[0]) for name, values in found.items()}


def best_labels(known: Ratings, shares: FloatArray, levels: FloatArray) -> FloatArray:
    """The label of each row. Ties go toward the commoner known rating, then the first."""
    usual = np.bincount(at := levels.searchsorted(known.values), minlength=len(levels)) + 0.0
    usual[at[0]] += 0.5
    return known.scale.best_guess(shares + _NUDGE * (usual / usual.sum() - shares), levels)


def counts(
    groups: IntArray, levels: IntArray, shape: tuple[int, ...], weights: FloatArray | None = None
) -> FloatArray:
    """How many rows each group has at each level."""
    cells = np.bincount(groups * shape[1] + levels, weights, shape[0] * shape[1])
    return cells.reshape(shape).astype(np.float64)


class _Resampling:
    """The texts as they are, then resampled: each result has a row for each."""

    def __init__(self, texts: int, rng: np.random.Generator, draws: int = _DRAWS) -> None:
        self.count = groups = min(texts, _MOST_GROUPS)
        self.group = rng.permutation(texts) % groups
        drawn = np.repeat(np.arange(draws), groups), rng.integers(groups, size=draws * groups)
        self.weights = np.vstack([np.ones(groups), counts(*drawn, (draws, groups))])

    def sum(self, of_text: FloatArray | IntArray) -> FloatArray:
        sums: FloatArray = self.weights @ np.bincount(self.group, of_text)
        return sums


def _of_labelling(
    test: Ratings, labelling: Labelling, resampling: _Resampling
) -> dict[str, FloatArray]:
    given, said = (labelling.levels.searchsorted(v) for v in (test.values, labelling.labels))
    sizes = test.texts.sizes()
    found = {
        "accuracy": resampling.sum(test.texts.sums(given == said)) / resampling.sum(sizes),
        "macro_f1": _macro_f1(resampling, test.texts.codes, given, said),
    }
    for name, of_text in _by_text(test, given, said, labelling):
        found[name] = resampling.sum(of_text) / resampling.sum(np.ones(len(sizes)))
    return found


def _macro_f1(
    resampling: _Resampling, texts: IntArray, given: IntArray, said: IntArray
) -> FloatArray:
    """The mean F1 of the labels that were given or predicted."""
    group, hit = resampling.group[texts], given == said
    shape = resampling.count, int(max(given.max(), said.max())) + 1
    hits = resampling.weights @ counts(group[hit], given[hit], shape)
    uses = resampling.weights @ (counts(group, given, shape) + counts(group, said, shape))
    means: FloatArray = (2 * hits / uses.clip(1)).sum(axis=1) / (uses > 0).sum(axis=1)
    return means


def _by_text(
    test: Ratings, given: IntArray, said: IntArray, labelling: Labelling
) -> Iterator[tuple[str, FloatArray]]:
    texts, sizes, points = test.texts, test.texts.sizes(), len(labelling.levels)
    yield "error_rate", texts.sums(given != said) / sizes
    if test.scale.has_order:
        yield "absolute_distance", texts.sums(np.abs(given - said) / points) / sizes
    if labelling.shares is None:
        return
    observed = counts(texts.codes, given, (texts.count, points)) / sizes[:, None]
    predicted = labelling.shares / sizes[:, None]
    # The organisers' constants, which keep an impossible rating from costing infinitely much.
    yield "cross_entropy", -(observed * np.log(predicted.clip(1e-12, 1 - 1e-12) + 1e-9)).sum(axis=1)
    yield "manhattan", np.abs(predicted - observed).sum(axis=1)
    if test.scale.has_order:
        yield "wasserstein", np.abs((predicted - observed).cumsum(axis=1)).sum(axis=1)
