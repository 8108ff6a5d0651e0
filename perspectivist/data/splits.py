"""Which ratings are tested, and the validation sets that are cut from the others.

No split looks at the ratings themselves, only at who rated what.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.cleaning import clean
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, counted, quote
from perspectivist.seeds import generator

PAPER, CROSSFIT, NEW_TEXTS, NEW_ANNOTATORS = "paper", "crossfit", "new-texts", "new-annotators"
FIXED_FIFTH = "fixed-fifth"

FOLDS = 5
NEVER_TESTED = -1
RATINGS_PER_TEST_RATING = 20
VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Scheme:
    """A way to split. `known` is how many ratings each new annotator leaves in training."""

    name: str = PAPER
    known: int = 0

    def __str__(self) -> str:
        return f"{self.name} ({counted(self.known, 'known rating')})" if self.known else self.name

    @property
    def folds(self) -> int:
        return FOLDS if self.name == CROSSFIT else 1


@dataclass(frozen=True, eq=False)
class Fold:
    """What one fit learns from, and the rows of its split that it is then asked about."""

    train: Ratings
    tested: IntArray


@dataclass(frozen=True, eq=False)
class Split:
    """Cleaned ratings, each with the fold that tests it, or `NEVER_TESTED`."""

    ratings: Ratings
    fold: IntArray
    scheme: Scheme

    @property
    def is_test(self) -> BoolArray:
        return np.not_equal(self.fold, NEVER_TESTED)

    def train(self) -> Ratings:
        """The ratings that no fold tests."""
        return self.ratings.take(~self.is_test)

    def test(self) -> Ratings:
        """The ratings that some fold tests."""
        return self.ratings.take(self.is_test)

    def folds(self) -> Iterator[Fold]:
        for number in range(self.scheme.folds):
            tested = self.fold == number
            yield Fold(self.ratings.take(~tested), np.flatnonzero(tested))

    def warnings(self) -> tuple[str, ...]:
        """What a reader should know about the test set."""
        if self.scheme.name == CROSSFIT and self.ratings.texts.count == len(self.ratings):
            return (f"No text has two ratings, {_ONLY_UNSEEN_TEXTS}",)
        if self.scheme.name != PAPER:
            return ()
        if not self.ratings.texts.sums(~self.is_test).all():
            return (
                f"The annotators share too few texts for the paper's split, {_ONLY_UNSEEN_TEXTS}",
            )
        wanted, found = len(self.ratings) // RATINGS_PER_TEST_RATING, int(self.is_test.sum())
        if found >= wanted:
            return ()
        return (
            f"The test set has {found:,} ratings instead of {wanted:,}: all others are needed so "
            "that every text and annotator occurs in training.",
        )


_ONLY_UNSEEN_TEXTS = (
    "so the test ratings are of texts that no model has seen. Only what an annotator does in "
    "general, and what the wording shows, can be learnt."
)


def split(ratings: Ratings, scheme: Scheme, seed: int) -> Split:
    """Split cleaned ratings.

    Raises:
        InputError: If there are too few for this scheme. It says how many are needed.
    """
    if len(ratings) < RATINGS_PER_TEST_RATING:
        lack = f"{len(ratings)}, repeats aside. A split needs at least {RATINGS_PER_TEST_RATING}"
        raise _too_few(ratings, "ratings", f"{lack}. Add more ratings.")
    if ratings.annotators.count == len(ratings) and scheme.name != NEW_ANNOTATORS:
        lack = f"each of its {len(ratings):,} annotators gave one, and nothing can be learnt of"
        remedy = "Check --annotator, or have each rate several texts."
        raise _too_few(ratings, "ratings", f"{lack} a person from fewer than two. {remedy}")
    if scheme.name == CROSSFIT:
        return Split(ratings, deal(ratings.texts, FOLDS, generator(seed, "split")), scheme)
    fold = np.full(len(ratings), NEVER_TESTED)
    fold[_tested(ratings, scheme, seed)] = 0
    return Split(ratings, fold, scheme)


def require_splittable(ratings: Ratings, scheme: Scheme, seed: int) -> None:
    """Raise now what splitting these uncleaned ratings would raise later."""
    distinct = 1 + np.count_nonzero(np.diff(ratings.pairs.codes()))
    plenty = distinct > max(RATINGS_PER_TEST_RATING, ratings.annotators.count)
    if ratings.origin.sample or not plenty or scheme.name in (NEW_TEXTS, NEW_ANNOTATORS):
        split(clean(ratings, seed), scheme, seed)


def deal(keys: Keys, folds: int, rng: np.random.Generator) -> IntArray:
    """A fold for each row, dealt like cards, so that a name's rows spread over the folds."""
    order = np.lexsort((rng.random(len(keys.codes)), rng.permutation(keys.count)[keys.codes]))
    fold = np.empty(len(order), np.intp)
    fold[order] = np.arange(len(order)) % folds
    return fold


def hold_out(kept: Sequence[Keys], count: int, rng: np.random.Generator) -> IntArray:
    """Choose up to `count` rows, in random order, leaving a row to every name of these columns.

    The rows are shuffled, the first of each name is reserved, and the last `count` of the others
    are held out.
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


def validation_split(train: Ratings, rng: np.random.Generator) -> tuple[Ratings, Ratings]:
    """Cut training ratings into 90% to fit on and up to 10%, in random order, to choose by."""
    held_out = hold_out([train.texts, train.annotators], round(VALIDATION_SHARE * len(train)), rng)
    fitted = np.ones(len(train), dtype=bool)
    fitted[held_out] = False
    return train.take(fitted), train.take(held_out)


def _tested(ratings: Ratings, scheme: Scheme, seed: int) -> IntArray | BoolArray:
    if scheme.name == NEW_TEXTS:
        return _of_new_texts(ratings, generator(seed, "split"))
    if scheme.name == NEW_ANNOTATORS:
        return _of_new_annotators(ratings, scheme.known, generator(seed, "split"))
    count = len(ratings) // (RATINGS_PER_TEST_RATING if scheme.name == PAPER else FOLDS)
    rows = hold_out([ratings.texts, ratings.annotators], count, generator(seed, "split"))
    # With one rating for each text, only the annotators can be kept in training.
    return rows if len(rows) else hold_out([ratings.annotators], count, generator(seed, "split"))


def _of_new_texts(ratings: Ratings, rng: np.random.Generator) -> BoolArray:
    """A fifth of the texts. Items with one wording go together, or it would not be new."""
    texts = ratings.wording or ratings.texts
    if texts.count < FOLDS:
        lack = f"{texts.count}. Testing on a fifth of them needs at least {FOLDS}"
        raise _too_few(ratings, "texts", f"{lack}. Add more texts, or use --split crossfit.")
    return (rng.permutation(texts.count) < texts.count // FOLDS)[texts.codes]


def _of_new_annotators(ratings: Ratings, known: int, rng: np.random.Generator) -> BoolArray:
    """A fifth of the annotators, from among those who have a rating left to test."""
    people = ratings.annotators
    if people.count < 2:
        raise _too_few(ratings, "annotators", "1. Testing on new ones needs at least 2.")
    order = rng.permutation(people.count)
    new = order[people.sizes()[order] > known][: max(1, people.count // FOLDS)]
    if not len(new):
        lack = f"--known {known} needs an annotator with {known + 1}, and the most is"
        raise _too_few(ratings, "ratings", f"{lack} {people.sizes().max()}. Lower --known.")
    return np.isin(people.codes, new) & (people.ranks(rng.random(len(ratings))) >= known)


def _too_few(ratings: Ratings, what: str, lack: str) -> InputError:
    return InputError(f"{quote(ratings.origin.name)} has too few {what} to split: {lack}")
