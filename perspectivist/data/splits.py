"""The `Splitter` seam, the splits that it makes, and validation sets cut from training ratings."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import ClassVar

import numpy as np

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.cleaning import clean
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, counted, quote
from perspectivist.registry import OTHER_SPLITTERS, SPLITTERS

FOLDS = 5
NEVER_TESTED = -1
FOR_TUNING = -2
FEWEST_RATINGS = 20
VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Splitter(ABC):
    """Decides which ratings are tested, from who rated what and never from the ratings' values.

    A subclass is listed in `registry.SPLITTERS` under its `name`.

    Attributes:
        method: Its sentence in a report's methods. `{known}` stands for the known ratings.
        folds: With more than one, every rating is tested once.
        holds_out_annotators: Whether it tests new annotators, and so takes `known`.
        may_refuse: Whether `assign` can raise, and so is tried before anything is written.
        known: How many ratings each new annotator leaves in training.
    """

    name: ClassVar[str]
    method: ClassVar[str]
    folds: ClassVar[int] = 1
    holds_out_annotators: ClassVar[bool] = False
    may_refuse: ClassVar[bool] = True

    known: int = 0

    def __str__(self) -> str:
        return f"{self.name} ({counted(self.known, 'known rating')})" if self.known else self.name

    @staticmethod
    def named(name: str, known: int = 0) -> Splitter:
        """Build a registered splitter."""
        splitter: Splitter = resolve_name((SPLITTERS | OTHER_SPLITTERS)[name])(known)
        return splitter

    @abstractmethod
    def assign(self, ratings: Ratings, seed: int) -> IntArray:
        """Return the fold that tests each rating, or `NEVER_TESTED` or `FOR_TUNING`."""

    def warnings(self, split: Split) -> tuple[str, ...]:
        """Say what a reader should know about a split's test set."""
        return ()

    def split(self, ratings: Ratings, seed: int) -> Split:
        """Split cleaned ratings.

        Raises:
            InputError: If there are too few. It says how many are needed.
        """
        if len(ratings) < FEWEST_RATINGS:
            lack = f"{len(ratings)}, repeats aside. A split needs at least {FEWEST_RATINGS}"
            raise too_few(ratings, "ratings", f"{lack}. Add more ratings.")
        if ratings.annotators.count == len(ratings) and not self.holds_out_annotators:
            lack = f"each of its {len(ratings):,} annotators gave one, and nothing can be learnt of"
            remedy = "Check --annotator, or have each rate several texts."
            raise too_few(ratings, "ratings", f"{lack} a person from fewer than two. {remedy}")
        return Split(ratings, self.assign(ratings, seed), self)

    def check(self, ratings: Ratings, seed: int) -> None:
        """Raise now what splitting these uncleaned ratings would raise later."""
        distinct = 1 + np.count_nonzero(np.diff(ratings.pairs.codes()))
        plenty = distinct > max(FEWEST_RATINGS, ratings.annotators.count)
        if ratings.origin.sample or not plenty or self.may_refuse:
            self.split(clean(ratings, seed), seed)


@dataclass(frozen=True, eq=False)
class Fold:
    """The ratings that one fit learns from and may tune on, and the rows that it then predicts."""

    train: Ratings
    tested: IntArray
    dev: Ratings | None = None


@dataclass(frozen=True, eq=False)
class Split:
    """Cleaned ratings, each with the fold that tests it, or `NEVER_TESTED` or `FOR_TUNING`."""

    ratings: Ratings
    fold: IntArray
    splitter: Splitter

    @property
    def is_test(self) -> BoolArray:
        return np.greater(self.fold, NEVER_TESTED)

    @property
    def is_cross_fitted(self) -> bool:
        """Whether every rating is tested in one fold, and trained on in the others."""
        return self.splitter.folds > 1

    def train(self) -> Ratings:
        """The ratings that no fold tests, and that are not kept for tuning."""
        return self.ratings.take(self.fold == NEVER_TESTED)

    def test(self) -> Ratings:
        """The ratings that some fold tests."""
        return self.ratings.take(self.is_test)

    def folds(self) -> Iterator[Fold]:
        for_tuning = self.fold == FOR_TUNING
        dev = self.ratings.take(for_tuning) if for_tuning.any() else None
        for number in range(self.splitter.folds):
            tested = self.fold == number
            yield Fold(self.ratings.take(~tested & ~for_tuning), np.flatnonzero(tested), dev)


def cross_fits(name: str) -> bool:
    """Whether a stored split's name is that of a splitter with several folds."""
    return name in SPLITTERS | OTHER_SPLITTERS and Splitter.named(name).folds > 1


def one_fold(ratings: Ratings, tested: IntArray | BoolArray) -> IntArray:
    """Assign these rows to the only fold, and the others to training."""
    fold = np.full(len(ratings), NEVER_TESTED)
    fold[tested] = 0
    return fold


def too_few(ratings: Ratings, what: str, lack: str) -> InputError:
    """The error for a dataset that is too small for a splitter."""
    return InputError(f"{quote(ratings.origin.name)} has too few {what} to split: {lack}")


def deal(keys: Keys, folds: int, rng: np.random.Generator) -> IntArray:
    """Assign rows to folds so that the rows of each name spread evenly over them."""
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
