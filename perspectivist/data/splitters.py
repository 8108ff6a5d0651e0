"""The ways to split a dataset into training and test ratings."""

import numpy as np

from perspectivist.arrays import IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import DEV, TEST, TRAIN, Ratings
from perspectivist.data.splits import (
    FOLDS,
    FOR_TUNING,
    NEVER_TESTED,
    Split,
    Splitter,
    deal,
    hold_out,
    one_fold,
    too_few,
)
from perspectivist.errors import InputError, quote
from perspectivist.stats.seeds import generator

_ONLY_UNSEEN_TEXTS = (
    "so the test ratings are of texts that no model has seen. Only what an annotator does in "
    "general, and what the wording shows, can be learnt."
)


def wordings_of(ratings: Ratings) -> Keys:
    """Keys that are equal for rows of which one would not be new once the other is seen."""
    texts = ratings.pairs.alike()
    if not ratings.as_written.sides:
        return texts
    # A pair is not new for having its sides exchanged.
    lines = ["\n".join(sorted(text.split("\n"))) for text in texts.names]
    return Keys.encode(lines).take(texts.codes)


class CrossFit(Splitter):
    """Tests every rating once, spreading each text's ratings over five folds."""

    name = "crossfit"
    method = "We predicted every rating once, by five-fold cross-fitting."
    folds = FOLDS
    may_refuse = False

    def assign(self, ratings: Ratings, seed: int) -> IntArray:
        return deal(ratings.texts, FOLDS, generator(seed, "split"))

    def warnings(self, split: Split) -> tuple[str, ...]:
        if split.ratings.texts.count == len(split.ratings):
            return (f"No text has two ratings, {_ONLY_UNSEEN_TEXTS}",)
        return ()


class FixedFifth(Splitter):
    """Tests a fifth of the ratings, keeping every text and annotator in training."""

    name = "fixed-fifth"
    method = "We held out a fixed fifth of the ratings for testing."
    may_refuse = False
    ratings_per_test_rating = 5

    def assign(self, ratings: Ratings, seed: int) -> IntArray:
        count = len(ratings) // self.ratings_per_test_rating
        rows = hold_out([ratings.texts, ratings.annotators], count, generator(seed, "split"))
        # With one rating for each text, only the annotators can be kept in training.
        if not len(rows):
            rows = hold_out([ratings.annotators], count, generator(seed, "split"))
        return one_fold(ratings, rows)


class Paper(FixedFifth):
    """Tests 5% of the ratings, keeping every text and annotator in training, as the paper does."""

    name = "paper"
    method = (
        "We held out 5% of the ratings for testing, keeping every text and annotator in "
        "training where possible."
    )
    ratings_per_test_rating = 20

    def warnings(self, split: Split) -> tuple[str, ...]:
        if not split.ratings.texts.sums(~split.is_test).all():
            return (
                f"The annotators share too few texts for the paper's split, {_ONLY_UNSEEN_TEXTS}",
            )
        wanted, found = len(split.ratings) // self.ratings_per_test_rating, split.is_test.sum()
        if found >= wanted:
            return ()
        return (
            f"The test set has {found:,} ratings instead of {wanted:,}: all others are needed so "
            "that every text and annotator occurs in training.",
        )


class NewTexts(Splitter):
    """Tests a fifth of the texts. Items with one wording go together, or it would not be new."""

    name = "new-texts"
    method = "We tested on a fifth of the texts, none of whose ratings were trained on."

    def assign(self, ratings: Ratings, seed: int) -> IntArray:
        texts = wordings_of(ratings)
        if texts.count < FOLDS:
            lack = f"{texts.count}. Testing on a fifth of them needs at least {FOLDS}"
            raise too_few(ratings, "texts", f"{lack}. Add more texts, or use --split crossfit.")
        new = generator(seed, "split").permutation(texts.count) < texts.count // FOLDS
        return one_fold(ratings, new[texts.codes])


class NewAnnotators(Splitter):
    """Tests a fifth of the annotators, from among those who have a rating left to test."""

    name = "new-annotators"
    method = "We tested on a fifth of the annotators, knowing {known} of each."
    holds_out_annotators = True

    def assign(self, ratings: Ratings, seed: int) -> IntArray:
        people, known, rng = ratings.annotators, self.known, generator(seed, "split")
        if people.count < 2:
            raise too_few(ratings, "annotators", "1. Testing on new ones needs at least 2.")
        order = rng.permutation(people.count)
        new = order[people.sizes()[order] > known][: max(1, people.count // FOLDS)]
        if not len(new):
            lack = f"--known {known} needs an annotator with {known + 1}, and the most is"
            raise too_few(ratings, "ratings", f"{lack} {people.sizes().max()}. Lower --known.")
        unknown = people.ranks(rng.random(len(ratings))) >= known
        return one_fold(ratings, np.isin(people.codes, new) & unknown)


class Given(Splitter):
    """Keeps the split that came with the ratings."""

    name = "given"
    method = (
        "We kept the split that came with the ratings: models learnt from its training part, "
        "could tune on its dev part, and were tested on its test part."
    )

    def assign(self, ratings: Ratings, seed: int) -> IntArray:
        name, parts = quote(ratings.origin.name), ratings.parts
        if parts is None:
            raise InputError(
                f"{name} came with no split. Name the column that holds it with --split-column, "
                "or the test ratings' file with --test."
            )
        for part, word in ((TEST, "test"), (TRAIN, "train")):
            if part not in parts:
                raise InputError(
                    f"The {word} part of {name} is empty. Mark some ratings as {word}, or use "
                    "--split crossfit."
                )
        return np.select([parts == TEST, parts == DEV], [0, FOR_TUNING], NEVER_TESTED)


class GivenDev(Splitter):
    """Tests on the dev part that came with the ratings, and leaves their test part out."""

    name = "given-dev"
    method = (
        "We kept the split that came with the ratings: models learnt from its training part, and "
        "were scored on its dev part. No model saw or was scored on a test part."
    )

    def split(self, ratings: Ratings, seed: int) -> Split:
        if ratings.parts is not None:
            ratings = ratings.take(ratings.parts != TEST)
        if ratings.parts is None or DEV not in ratings.parts:
            raise InputError(
                f"{quote(ratings.origin.name)} has no dev ratings. Name their file with --dev, or "
                "mark them in the column that --split-column names."
            )
        return super().split(ratings, seed)

    def assign(self, ratings: Ratings, seed: int) -> IntArray:
        return one_fold(ratings, np.asarray(ratings.parts) == DEV)

    def warnings(self, split: Split) -> tuple[str, ...]:
        return ("Every score is of the dev part, and not of a test part.",)


class Whole(Splitter):
    """Tests nothing, and takes a dataset of any size: for analyses that fit no model."""

    name = "whole"
    method = "We held out no ratings."
    may_refuse = False

    def assign(self, ratings: Ratings, seed: int) -> IntArray:
        return np.full(len(ratings), NEVER_TESTED)

    def split(self, ratings: Ratings, seed: int) -> Split:
        return Split(ratings, self.assign(ratings, seed), self)
