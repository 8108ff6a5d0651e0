"""The paper's split, and the validation sets that are cut in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.cleaning import clean
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, quote
from perspectivist.seeds import generator

RATINGS_PER_TEST_RATING = 20
VALIDATION_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Split:
    """Cleaned ratings, each marked for training or for testing."""

    ratings: Ratings
    is_test: BoolArray

    def train(self) -> Ratings:
        return self.ratings.take(~self.is_test)

    def test(self) -> Ratings:
        return self.ratings.take(self.is_test)

    def warnings(self) -> tuple[str, ...]:
        """What a reader should know about the test set."""
        if not self.ratings.texts.sums(~self.is_test).all():
            return (
                "The annotators share too few texts for the paper's split, so the test ratings are "
                "of texts that no model has seen. Only what an annotator does in general, and what "
                "the wording shows, can be learnt.",
            )
        wanted, found = len(self.ratings) // RATINGS_PER_TEST_RATING, int(self.is_test.sum())
        if found >= wanted:
            return ()
        return (
            f"The test set has {found:,} ratings instead of {wanted:,}: all others are needed so "
            "that every text and annotator occurs in training.",
        )


def hold_out(kept: Sequence[Keys], count: int, rng: np.random.Generator) -> IntArray:
    """Choose up to `count` rows, in random order, leaving a row to every name of these columns.

    The rows are shuffled, the first of each name is reserved, and the last `count` of the others
    are held out. The ratings play no part.
    """
    rows = len(kept[0].codes)
    order = rng.permutation(rows)
    reserved = np.zeros(rows, dtype=bool)
    for keys in kept:
        first = np.full(keys.count, rows)
        np.minimum.at(first, keys.codes[order], np.arange(rows))
        reserved[first] = True
    free = order[~reserved]
    return free[max(len(free) - count, 0) :]


def paper_split(ratings: Ratings, seed: int) -> Split:
    """Hold out 5% of cleaned ratings for testing.

    Every text and annotator trains. If that leaves nothing, as with one rating for each text,
    then only every annotator does.

    Raises:
        InputError: If no rating can be held out.
    """
    name, count = quote(ratings.origin.name), len(ratings) // RATINGS_PER_TEST_RATING
    if not count:
        raise InputError(
            f"{name} has too few ratings to split: {len(ratings)}, repeats aside. A 5% test set "
            f"needs at least {RATINGS_PER_TEST_RATING}. Add more ratings."
        )
    for kept in ([ratings.texts, ratings.annotators], [ratings.annotators]):
        if len(rows := hold_out(kept, count, generator(seed, "split"))):
            return Split(ratings, np.isin(np.arange(len(ratings)), rows))
    raise InputError(
        f"{name} has too few ratings to split: each of its {ratings.annotators.count:,} annotators "
        "gave one, which must stay in training. Check --annotator, or have each rate several texts."
    )


def require_splittable(ratings: Ratings, seed: int) -> None:
    """Raise now what splitting these uncleaned ratings would raise later."""
    distinct = 1 + np.count_nonzero(np.diff(ratings.pairs.codes()))
    if ratings.origin.sample or distinct <= max(RATINGS_PER_TEST_RATING, ratings.annotators.count):
        paper_split(clean(ratings, seed), seed)


def validation_split(train: Ratings, rng: np.random.Generator) -> tuple[Ratings, Ratings]:
    """Cut training ratings into 90% to fit on and up to 10%, in random order, to choose by."""
    held_out = hold_out([train.texts, train.annotators], round(VALIDATION_SHARE * len(train)), rng)
    fitted = np.ones(len(train), dtype=bool)
    fitted[held_out] = False
    return train.take(fitted), train.take(held_out)
