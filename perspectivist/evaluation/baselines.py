"""What can be had without a model: one label for every rating, or each text's average."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.splits import FOR_TUNING, Split
from perspectivist.evaluation.scores import LABEL_METRICS, Labelling, label_scores, scored_levels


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


def _best_constants(level: IntArray, text: IntArray, points: int) -> dict[str, int]:
    """The position on the scale of each metric's best constant for these ratings."""
    # Ties go to the first that is used, so that the names of categories decide nothing.
    used = pd.unique(level)
    commonest = int(used[np.bincount(level)[used].argmax()])
    weights = np.bincount(level, 1 / np.bincount(text)[text], points)
    return {
        "accuracy": commonest,
        "macro_f1": commonest,
        "error_rate": int(used[weights[used].argmax()]),
        "absolute_distance": int(weights.cumsum().searchsorted(weights.sum() / 2)),
    }
