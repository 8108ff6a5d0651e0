"""Each annotator's answers beside the right ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import bdtr, betaincinv

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.details import Details
from perspectivist.data.ratings import Ratings
from perspectivist.measures.labels.truth import possible_answers
from perspectivist.stats.significance import LEVEL

# On a scale that is too fine for one point to be right, this share of its width is near enough.
_NEAR_ENOUGH = 0.1
# Someone fails if they are clearly right less often than a typical rater, less this.
_MARGIN = 0.1
_FEWEST_OF_A_TYPICAL_RATER = 10


@dataclass(frozen=True, eq=False)
class Gold:
    """What the right answers show.

    Attributes:
        answers: A row for each answer that can be checked: `item`, `annotator`, the words `answer`
            and `gold`, `is_right`, and `is_control` for those that are no rating.
        of_texts: The right answer to each text that has one, as a value of the scale, by its name.
        scores: A row for each annotator, with the columns of `PROFILES` that start with `gold`.
    """

    answers: pd.DataFrame
    of_texts: "pd.Series[float]"
    scores: pd.DataFrame

    @classmethod
    def of(cls, ratings: Ratings, details: Details) -> Self | None:
        """Check a cleaned dataset. None if no answer can be checked."""
        gold = np.full(len(ratings), np.nan) if details.gold is None else details.gold
        is_known = ~np.isnan(gold)
        parts = (
            [_checked(ratings.take(is_known), gold[is_known], ratings)] if is_known.any() else []
        )
        if details.controls is not None:
            controls = details.controls[
                details.controls["annotator"].isin(ratings.annotators.names)
            ]
            is_right = controls["answer"].str.casefold() == controls["gold"].str.casefold()
            parts.append(controls.assign(is_right=is_right, is_control=True))
        if not any(map(len, parts)):
            return None
        answers, texts = pd.concat(parts, ignore_index=True), ratings.texts
        of_texts = pd.Series(gold[is_known]).groupby(texts.codes[is_known]).first()
        of_texts.index = texts.names[of_texts.index]
        return cls(answers, of_texts, _scores(answers, ratings))

    @property
    def failing(self) -> "pd.Index[str]":
        """Those who are wrong far more often than a typical rater."""
        return self.scores.index[self.scores["gold_fails"]]

    def for_texts(self, ratings: Ratings) -> FloatArray:
        """The right answer to each of these ratings' texts, or NaN."""
        return np.asarray(self.of_texts.reindex(ratings.texts.names), np.float64)


def _checked(ratings: Ratings, gold: FloatArray, whole: Ratings) -> pd.DataFrame:
    scale = ratings.scale
    tolerance = _NEAR_ENOUGH * scale.width if possible_answers(whole) is None else 0
    words = {value: scale.word(value) for value in np.unique(np.r_[ratings.values, gold])}
    columns = {
        "item": ratings.texts.names[ratings.texts.codes],
        "annotator": ratings.annotators.names[ratings.annotators.codes],
        "answer": pd.Series(ratings.values).map(words),
        "gold": pd.Series(gold).map(words),
        "is_right": np.abs(ratings.values - gold) <= tolerance + 1e-9,
        "is_control": False,
    }
    return pd.DataFrame(columns)


def _scores(answers: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
    counts = answers.groupby("annotator")["is_right"].agg(["sum", "size"])
    right, checked = counts["sum"].to_numpy(), counts["size"].to_numpy()
    # Jeffreys' interval, which reaches the end that nothing speaks against.
    low, high = betaincinv(right + 0.5, checked - right + 0.5, [[0.025], [0.975]])
    columns = {
        "gold_items": checked,
        "gold_accuracy": right / checked,
        "gold_low": np.where(right > 0, low, 0),
        "gold_high": np.where(right < checked, high, 1),
        "gold_fails": _fails(right, checked, possible_answers(ratings)),
    }
    scores = pd.DataFrame(columns, counts.index).reindex(ratings.annotators.names)
    return scores.fillna({"gold_items": 0, "gold_fails": False}).astype({"gold_fails": bool})


def typical_accuracy(accuracy: FloatArray, checked: FloatArray) -> float:
    """The median of those with enough answers to tell or, without any, the share of all answers."""
    is_known = checked >= _FEWEST_OF_A_TYPICAL_RATER
    if is_known.any():
        return float(np.median(accuracy[is_known]))
    return float(np.average(accuracy[checked > 0], weights=checked[checked > 0]))


def _fails(right: FloatArray, checked: FloatArray, levels: FloatArray | None) -> BoolArray:
    """One-sided binomial tests against a bar, at a false discovery rate of 5%.

    The bar is never below chance, since most of a panel may be wrong.
    """
    from scipy.stats import false_discovery_control

    chance = 0 if levels is None else 1 / len(levels)
    bar = max(typical_accuracy(right / checked, checked) - _MARGIN, chance)
    fails: BoolArray = false_discovery_control(bdtr(right, checked, bar)) < LEVEL
    return fails
