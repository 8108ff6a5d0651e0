"""The field's metrics, as the LeWiDi shared tasks define them, with intervals over texts."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.data.scale import Scale
from perspectivist.stats.bootstrap import ClusterBootstrap
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.grouping import cross_counts

SOFT_LABEL_METRICS = ("cross_entropy", "manhattan", "wasserstein")
LABEL_METRICS = ("accuracy", "macro_f1", "error_rate", "absolute_distance")
METRICS = ("nmse", *LABEL_METRICS, *SOFT_LABEL_METRICS)
HIGHER_IS_BETTER = ("accuracy", "macro_f1")
# Those that are a mean of errors of single ratings, and so exist for one annotator too.
RATING_METRICS = ("nmse", "error_rate", "absolute_distance")
MOST_POINTS = 201

_NUDGE = 1e-6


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


def own_metric(scale: Scale, metrics: Collection[str]) -> str:
    """The one of these metrics that the shared tasks rank by on such a scale."""
    if "absolute_distance" in metrics and scale.width > 1:
        return "absolute_distance"
    return "error_rate" if "error_rate" in metrics else "nmse"


def soft_metric(scale: Scale, metrics: Collection[str]) -> str | None:
    """The one of these metrics that the shared tasks rank soft labels by, if there is one."""
    if "wasserstein" in metrics and scale.width > 1:
        return "wasserstein"
    return "manhattan" if "manhattan" in metrics else None


def scores(
    test: Ratings, losses: FloatArray, labelling: Labelling | None, rng: np.random.Generator
) -> dict[str, Estimate]:
    """Every metric that the scale allows, in the order of `METRICS`."""
    bootstrap = ClusterBootstrap(test.texts.codes, rng)
    results = {"nmse": bootstrap.mean(losses, np.ones(len(test)))}
    if labelling:
        results |= _of_labelling(test, labelling, bootstrap)
    return {name: bootstrap.estimate(results[name]) for name in METRICS if name in results}


def label_scores(test: Ratings, labelling: Labelling) -> dict[str, float]:
    """The metrics of a labelling, without intervals."""
    as_they_are = ClusterBootstrap(test.texts.codes, np.random.default_rng(0), draws=0)
    results = _of_labelling(test, labelling, as_they_are)
    return {name: float(result[0]) for name, result in results.items()}


def best_labels(known: Ratings, shares: FloatArray, levels: FloatArray) -> FloatArray:
    """The label of each row. Ties go toward the commoner known rating, then the first."""
    return known.scale.best_guess(nudged(shares, usual_shares(known, levels)), levels)


def usual_shares(known: Ratings, levels: FloatArray) -> FloatArray:
    """Each point's share of the known ratings. The first rating counts a little more."""
    level_index = levels.searchsorted(known.values)
    counts = np.bincount(level_index, minlength=len(levels)).astype(np.float64)
    counts[level_index[0]] += 0.5
    shares: FloatArray = counts / counts.sum()
    return shares


def nudged(shares: FloatArray, usual: FloatArray) -> FloatArray:
    """Rows of probabilities, moved toward the usual ones just far enough to settle a tie."""
    return shares + _NUDGE * (usual - shares)


def _of_labelling(
    test: Ratings, labelling: Labelling, bootstrap: ClusterBootstrap
) -> dict[str, FloatArray]:
    given, said = (labelling.levels.searchsorted(v) for v in (test.values, labelling.labels))
    results = {
        "accuracy": bootstrap.mean(given == said, np.ones(len(test))),
        "macro_f1": _macro_f1(bootstrap, given, said),
    }
    # Each text counts once, by its first rating.
    is_first = np.zeros(len(test), bool)
    is_first[np.unique(test.texts.codes, return_index=True)[1]] = True
    for name, of_text in scores_by_text(test, given, said, labelling):
        results[name] = bootstrap.mean(of_text[test.texts.codes], is_first)
    return results


def _macro_f1(bootstrap: ClusterBootstrap, given: IntArray, said: IntArray) -> FloatArray:
    labels = int(max(given.max(), said.max())) + 1
    hits = bootstrap.counts(given, labels, given == said)
    return macro_f1(hits, bootstrap.counts(given, labels) + bootstrap.counts(said, labels))


def macro_f1(hits: FloatArray, uses: FloatArray) -> FloatArray:
    """The mean of F1 = 2 · hits / (given + predicted), over the labels that occur in either.

    Both counts have the shape (samples, labels).
    """
    means: FloatArray = (2 * hits / uses.clip(1)).sum(axis=1) / (uses > 0).sum(axis=1).clip(1)
    return means


def scores_by_text(
    test: Ratings, given: IntArray, said: IntArray, labelling: Labelling
) -> Iterator[tuple[str, FloatArray]]:
    """Each metric that is a mean over texts, with its value on each.

    `given` and `said` are the positions on the scale of each rating and of its label.
    """
    texts, sizes, points = test.texts, test.texts.sizes(), len(labelling.levels)
    yield "error_rate", texts.sums(given != said) / sizes
    if test.scale.has_order:
        yield "absolute_distance", texts.sums(np.abs(given - said) / points) / sizes
    if labelling.shares is None:
        return
    observed = cross_counts(texts.codes, given, (texts.count, points)) / sizes[:, None]
    predicted = labelling.shares / sizes[:, None]
    # The organisers' constants, which keep an impossible rating from costing infinitely much.
    yield "cross_entropy", -(observed * np.log(predicted.clip(1e-12, 1 - 1e-12) + 1e-9)).sum(axis=1)
    yield "manhattan", np.abs(predicted - observed).sum(axis=1)
    if test.scale.has_order:
        yield "wasserstein", np.abs((predicted - observed).cumsum(axis=1)).sum(axis=1)
