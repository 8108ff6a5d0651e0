"""The paper's split, and the validation sets that are cut in the same way."""

from dataclasses import dataclass

import numpy as np

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.cleaning import clean
from perspectivist.data.ratings import Pairs, Ratings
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
        """What a reader should know about the size of the test set."""
        wanted, found = len(self.ratings) // RATINGS_PER_TEST_RATING, int(self.is_test.sum())
        if found >= wanted:
            return ()
        return (
            f"The test set has {found:,} ratings instead of {wanted:,}: all others are needed so "
            "that every text and annotator occurs in training.",
        )


def hold_out(pairs: Pairs, count: int, rng: np.random.Generator) -> IntArray:
    """Choose up to `count` rows, in random order, leaving every text and annotator a row.

    The rows are shuffled, the first of each text and of each annotator is reserved, and the last
    `count` of the others are held out. The ratings play no part.
    """
    order = rng.permutation(len(pairs))
    reserved = np.zeros(len(pairs), dtype=bool)
    for keys in (pairs.texts, pairs.annotators):
        first = np.full(keys.count, len(pairs))
        np.minimum.at(first, keys.codes[order], np.arange(len(pairs)))
        reserved[first] = True
    free = order[~reserved]
    return free[max(len(free) - count, 0) :]


def paper_split(ratings: Ratings, seed: int) -> Split:
    """Hold out 5% of cleaned ratings for testing.

    Raises:
        InputError: If no rating can be held out.
    """
    name, count = quote(ratings.origin.name), len(ratings) // RATINGS_PER_TEST_RATING
    if not count:
        raise InputError(
            f"{name} has too few ratings to split: {len(ratings)}, repeats aside. A 5% test set "
            f"needs at least {RATINGS_PER_TEST_RATING}. Add more ratings."
        )
    is_test = np.zeros(len(ratings), dtype=bool)
    is_test[hold_out(ratings.pairs, count, generator(seed, "split"))] = True
    if not is_test.any():
        raise InputError(
            f"{name} has too few ratings to split: its {ratings.texts.count:,} texts and "
            f"{ratings.annotators.count:,} annotators must each keep a rating for training, which "
            f"takes all {len(ratings):,}. Have several annotators rate the same texts."
        )
    return Split(ratings, is_test)


def require_splittable(ratings: Ratings, seed: int) -> None:
    """Raise now what splitting these uncleaned ratings would raise later."""
    distinct = 1 + np.count_nonzero(np.diff(ratings.pairs.codes()))
    most_reserved = ratings.texts.count + ratings.annotators.count - 1
    if ratings.origin.sample or distinct < RATINGS_PER_TEST_RATING or distinct <= most_reserved:
        paper_split(clean(ratings, seed), seed)


def validation_split(train: Ratings, rng: np.random.Generator) -> tuple[Ratings, Ratings]:
    """Cut training ratings into 90% to fit on and up to 10%, in random order, to choose by."""
    held_out = hold_out(train.pairs, round(VALIDATION_SHARE * len(train)), rng)
    fitted = np.ones(len(train), dtype=bool)
    fitted[held_out] = False
    return train.take(fitted), train.take(held_out)
