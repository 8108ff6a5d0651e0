"""The condition of a trial in which some annotators' training ratings are withheld."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

import numpy as np

from perspectivist.arrays import BoolArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings, in_order
from perspectivist.data.splits import FOLDS, Fold, Split
from perspectivist.stats.seeds import generator

FULL, DELETED, ANONYMISED = "full", "deleted", "anonymised"


@dataclass(frozen=True)
class Withholding:
    """Cuts annotators down to `kept` training ratings. The arm `FULL` cuts nothing.

    Attributes:
        arm: Whether withheld ratings are deleted, or each kept under a fresh annotator's id.
        kept: How many training ratings stay under an annotator's own id.
        fewest: How many training ratings an annotator needs to take part.
    """

    arm: str
    kept: int
    fewest: int

    @property
    def labels(self) -> dict[str, int | str]:
        return {"arm": self.arm} if self.arm == FULL else {"arm": self.arm, "kept": self.kept}

    @property
    def identity(self) -> object:
        return asdict(self)

    @property
    def fits(self) -> int:
        return 1 if self.arm == FULL else FOLDS

    def folds(self, split: Split, seed: int) -> Iterator[Fold]:
        people, taking_part = split.ratings.annotators, participants(split, self.fewest)
        if self.arm == FULL:
            yield Fold(split.train(), np.flatnonzero(split.is_test & taking_part[people.codes]))
            return
        # The same draws in every condition, so that a curve's points differ by `kept` alone.
        rng = generator(seed, "withholding")
        order, train = rng.permutation(np.flatnonzero(taking_part)), split.train()
        surplus = train.annotators.ranks(rng.random(len(train))) >= self.kept
        for fifth in range(min(FOLDS, len(order))):
            cut = np.isin(people.codes, order[fifth::FOLDS])
            withheld = cut[~split.is_test] & surplus
            left = train.take(~withheld) if self.arm == DELETED else _anonymised(train, withheld)
            yield Fold(left, np.flatnonzero(cut & split.is_test))


def participants(split: Split, fewest: int) -> BoolArray:
    """For each annotator, whether they have a test rating and enough training ratings."""
    people = split.ratings.annotators
    return (people.sums(~split.is_test) >= fewest) & (people.sums(split.is_test) > 0)


def _anonymised(train: Ratings, withheld: BoolArray) -> Ratings:
    people, count = train.annotators, int(withheld.sum())
    # Longer than any real id, so that none is taken.
    prefix = "?" * people.names.str.len().max()
    names = Keys.encode([*people.names, *(f"{prefix}{number}" for number in range(count))])
    codes = people.codes.copy()
    codes[withheld] = people.count + np.arange(count)
    annotators = Keys(names.names, names.codes[codes])
    return in_order(replace(train, annotators=annotators))
