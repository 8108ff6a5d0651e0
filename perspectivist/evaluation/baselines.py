"""What can be had without a model: one label for every rating, or for each annotator's."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.categories import Categories
from perspectivist.data.splits import FOR_TUNING, Split
from perspectivist.evaluation.scores import LABEL_METRICS, Labelling, label_scores, scored_levels

# No algorithm's name has a space.
MOST_FREQUENT = "most frequent"


def most_frequent(split: Split, refit_on_dev: bool = False) -> Labelling | None:
    """The baseline of LeWiDi-2025 (arXiv 2510.08460) on the test ratings. None if continuous.

    An annotator's label is their most frequent in training; of several, the lowest, or the
    category that is used first. A new annotator gets the most frequent of all. Every text's shares
    are the mean of the training texts' shares.
    """
    ratings, levels = split.ratings, scored_levels(split.ratings)
    if levels is None:
        return None
    level, people = levels.searchsorted(ratings.values), ratings.annotators
    labels, shares = np.empty(len(ratings)), None
    for known, tested in _folds(split, refit_on_dev):
        preference = np.arange(len(levels))
        if isinstance(ratings.scale, Categories):
            _, preference = ratings.scale.by_first_use(ratings.values[known])
        modes = _modes(people.codes[known], level[known], people.count, preference)
        labels[tested] = levels[modes[people.codes[tested]]]
        if not split.is_cross_fitted:
            usual = _text_weighted_counts(level[known], ratings.texts.codes[known], len(levels))
            sizes = ratings.texts.sums(tested)
            shares = np.outer(sizes[sizes > 0], usual / usual.sum())
    return Labelling(levels, labels[split.is_test], shares)


def constant_scores(split: Split, refit_on_dev: bool = False) -> pd.DataFrame:
    """For each metric of labels, the test score of the constant that was best in training.

    That is the commonest rating for `accuracy` and `macro_f1`. The other two metrics count each
    text once, so their ratings weigh 1 / (their text's ratings): `error_rate` takes the weighted
    mode, and `absolute_distance` the weighted median. Each fold chooses without its test ratings.

    Returns:
        `metric`, `value` and `label`, which names several if the folds differ. A continuous scale
        has no rows.
    """
    ratings, levels, rows = split.ratings, scored_levels(split.ratings), []
    if levels is not None:
        test, level = split.test(), levels.searchsorted(ratings.values)
        by_fold = [
            _best_constants(level[known], ratings.texts.codes[known], len(levels))
            for known, _ in _folds(split, refit_on_dev)
        ]
        for metric in LABEL_METRICS:
            chosen = levels[[each[metric] for each in by_fold]]
            found = label_scores(test, Labelling(levels, chosen[split.fold[split.is_test]]))
            if metric in found:
                words = sorted(map(ratings.scale.word, np.unique(chosen)))
                rows.append((metric, found[metric], " or ".join(words)))
    table = pd.DataFrame(rows, columns=["metric", "value", "label"])
    return table.astype({"metric": "str", "value": float, "label": "str"})


def unseen_text_share(split: Split, refit_on_dev: bool = False) -> float:
    """The share of the test ratings whose text has no rating to learn from, and so no average."""
    texts = split.ratings.texts
    unseen = sum(
        np.count_nonzero(texts.sums(known)[texts.codes[tested]] == 0)
        for known, tested in _folds(split, refit_on_dev)
    )
    return float(unseen / split.is_test.sum())


def _folds(split: Split, refit_on_dev: bool) -> Iterator[tuple[BoolArray, BoolArray]]:
    """Each fold's rows to learn from, and its test rows."""
    for number in range(split.splitter.folds):
        tested = split.fold == number
        yield ~tested & (refit_on_dev | (split.fold != FOR_TUNING)), tested


def _modes(person: IntArray, level: IntArray, people: int, preference: IntArray) -> IntArray:
    """Each person's commonest level, or else everyone's. Ties go to the lowest `preference`."""
    points = len(preference)
    cells, counts = np.unique(person * points + level, return_counts=True)
    ranked = cells[np.lexsort((preference[cells % points], -counts))]
    rated, best = np.unique(ranked // points, return_index=True)
    modes = np.full(people, _commonest(level))
    modes[rated] = ranked[best] % points
    return modes


def _commonest(level: IntArray) -> int:
    used = pd.unique(level)
    return int(used[np.bincount(level)[used].argmax()])


def _text_weighted_counts(level: IntArray, text: IntArray, points: int) -> FloatArray:
    """How many ratings are at each level, if those of each text count as one together."""
    return np.asarray(np.bincount(level, 1 / np.bincount(text)[text], points), np.float64)


def _best_constants(level: IntArray, text: IntArray, points: int) -> dict[str, int]:
    """The position on the scale of each metric's best constant for these ratings."""
    # Ties go to the first that is used, so that the names of categories decide nothing.
    used, commonest = pd.unique(level), _commonest(level)
    weights = _text_weighted_counts(level, text, points)
    return {
        "accuracy": commonest,
        "macro_f1": commonest,
        "error_rate": int(used[weights[used].argmax()]),
        "absolute_distance": int(weights.cumsum().searchsorted(weights.sum() / 2)),
    }
