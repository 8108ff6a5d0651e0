"""The split of a learning curve: new annotators, tested on seen texts and on new ones."""

from dataclasses import replace

import numpy as np

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import FOLDS, NEVER_TESTED, Split, Splitter, too_few
from perspectivist.data.splitters import wordings_of
from perspectivist.stats.seeds import generator

_UNUSED = -3


class Newcomers(Splitter):
    """Tests a fifth of the annotators, each of whom leaves exactly `known` ratings in training.

    A fifth of the texts are new: nobody's rating of them is trained on. No text that a newcomer is
    known by is tested, so knowing more of the newcomers tells a model nothing of the test texts.
    """

    name = "newcomers"
    method = (
        "We held out a fifth of the texts and up to a fifth of the annotators, from among those "
        "with enough ratings, and set aside {known} of each. We tested on their ratings of the "
        "held-out texts, and of the seen texts that none of them was known by."
    )
    holds_out_annotators = True

    def split(self, ratings: Ratings, seed: int) -> Split:
        fold = super().split(ratings, seed).fold
        is_used = fold != _UNUSED
        origin = ratings.origin.dropping("unused, so that the test stays fixed", (~is_used).sum())
        return Split(replace(ratings.take(is_used), origin=origin), fold[is_used], self)

    def assign(self, ratings: Ratings, seed: int) -> IntArray:
        people, texts, rng = ratings.annotators, wordings_of(ratings), generator(seed, "split")
        if people.count < 2:
            raise too_few(ratings, "annotators", "1. Testing on new ones needs at least 2.")
        # One order for everyone, so that the newcomers are known by few texts. The last are new.
        place = rng.permutation(texts.count)[texts.codes]
        is_held_out = place >= texts.count - texts.count // FOLDS
        is_early = (people.ranks(place.astype(float)) < self.known) & ~is_held_out
        is_eligible = (people.sums(is_early) == self.known) & (people.sizes() > self.known)
        order = rng.permutation(people.count)
        is_newcomer = np.isin(
            people.codes, order[is_eligible[order]][: max(1, people.count // FOLDS)]
        )

        is_known, is_trained = is_newcomer & is_early, ~is_newcomer & ~is_held_out
        is_tested = is_newcomer & (texts.sums(is_known) == 0)[texts.codes]
        if not is_tested.any() or not is_trained.any():
            raise too_few(
                ratings,
                "ratings",
                f"knowing {self.known} of a new annotator needs people with about "
                f"{self.known * 3 // 2 + 2} or more, and the most is {people.sizes().max()}. Lower "
                "--known.",
            )
        return np.select([is_tested, is_known | is_trained], [0, NEVER_TESTED], _UNUSED)


def are_newcomers(split: Split) -> BoolArray:
    """For each rating, whether its annotator is tested."""
    people = split.ratings.annotators
    is_newcomer: BoolArray = (people.sums(split.is_test) > 0)[people.codes]
    return is_newcomer


def are_of_new_texts(split: Split) -> BoolArray:
    """For each rating, whether nobody's rating of its wording is trained on."""
    texts = wordings_of(split.ratings)
    is_new: BoolArray = (texts.sums(~split.is_test) == 0)[texts.codes]
    return is_new
