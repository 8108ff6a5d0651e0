"""What one question asks of the next ratings, on the texts and people of the whole file."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.analyses.labels.unrated import from_features
from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.annotations import annotations_of
from perspectivist.data.ratings import Ratings
from perspectivist.measures.annotators.flags import FLAGS
from perspectivist.measures.annotators.reliability import ACCURACY
from perspectivist.measures.batches.changes import COLLAPSES
from perspectivist.measures.labels.truth import truth_levels
from perspectivist.measures.labels.unrated import UnratedLabels, as_one_rater
from perspectivist.measures.purchases import lacks
from perspectivist.measures.purchases.gains import FirstRatings, Gains, LessNoise, MoreAccuracy
from perspectivist.measures.purchases.people import NOBODY
from perspectivist.study.subject import Subject

# A rater's share of the work grows with this power of their skill, up to a few times their usual.
_POWER_OF_SKILL, _MOST_FAVOURED = 6, 3.0


@dataclass(frozen=True, eq=False)
class Question:
    """One question's part in the choice.

    Attributes:
        ratings: Its cleaned ratings.
        texts: The place in the file's texts of each of its own, and then of each that is unrated.
        people: The same for its annotators.
        gains: Those of its rated texts.
        sizes: How many ratings of each of `texts` count: not those of the flagged.
        is_settled: Which of `texts` have a gold answer, and need no rating.
        is_barred: Which of its people are flagged, have collapsed in a batch, or fail the gold.
        weights: The share of the work that each should get, up to a factor.
        factions, voices, wanted: As in `Lacks`, for its own people and rated texts.
        of_unrated: The gains of its unrated texts.
        notes: Sentences on how far the features can be trusted with those.
    """

    ratings: Ratings
    texts: IntArray
    people: IntArray
    gains: Gains
    sizes: FloatArray
    is_settled: BoolArray
    is_barred: BoolArray
    weights: FloatArray
    factions: IntArray
    voices: IntArray
    wanted: IntArray
    of_unrated: FirstRatings
    notes: list[str]

    @classmethod
    def of(
        cls,
        subject: Subject,
        target: str,
        texts: IntArray,
        people: IntArray,
        names: "pd.Index[str]",
    ) -> Self:
        """Measure a dataset. `texts`, which have these `names`, and `people` are as above."""
        ratings, profiles, batches = (
            subject.ratings,
            subject.profiles(target),
            subject.details.batches,
        )
        is_barred = _barred(subject, profiles)
        counted = ratings.texts.sums(subject.assessment.is_counted[ratings.annotators.codes])
        gains: Gains = LessNoise(counted)
        gold, weights = np.full(ratings.texts.count, np.nan), lacks.activity(ratings, batches)
        factions = profiles["faction"].fillna(NOBODY + 1).to_numpy(np.intp) - 1
        if target == "truth":
            factions = np.full_like(factions, NOBODY)
            gold = subject.gold.for_texts(ratings) if subject.gold else gold
            truth = subject.truth
            if truth and truth.is_modelled:
                gains = MoreAccuracy.of(truth.ratings, truth.levels, truth.shares)
            weights *= _favour(profiles, len(truth_levels(ratings)))
        unrated = (0, len(texts) - len(counted))
        labels, notes = _from_features(subject, target)
        return cls(
            ratings,
            texts,
            people,
            gains,
            np.pad(counted, unrated),
            np.pad(~np.isnan(gold), unrated),
            is_barred,
            weights,
            factions,
            lacks.missing_voices(ratings, factions),
            lacks.wanted_of_newcomers(ratings, batches, profiles["shared"]),
            _first_ratings(labels, names[len(counted) :], ratings.scale.width),
            notes,
        )

    @property
    def unrated(self) -> IntArray:
        """The end of `texts`: those that nobody has rated."""
        return self.texts[self.ratings.texts.count :]

    def after(self, more: IntArray) -> FloatArray:
        """The gain of each of `texts` from more ratings."""
        rated = self.ratings.texts.count
        first = self.of_unrated.after(more[rated:])
        gains = np.concatenate([self.gains.after(more[:rated]), first])
        return np.where(self.is_settled[:, None], 0.0, gains)

    def pairs(self, given: Ratings) -> tuple[IntArray, IntArray]:
        """The places of the texts and people who have met, even in an answer that is skipped."""
        parts, skipped = [self.ratings], annotations_of(given).abstentions
        if skipped is not None:
            parts.append(skipped.every)
        names = self.ratings.texts.names, self.ratings.annotators.names
        texts = np.concatenate([each.texts.positions_in(names[0]) for each in parts])
        people = np.concatenate([each.annotators.positions_in(names[1]) for each in parts])
        is_known = (texts >= 0) & (people >= 0)
        return self.texts[texts[is_known]], self.people[people[is_known]]


def _from_features(subject: Subject, target: str) -> tuple[UnratedLabels | None, list[str]]:
    ratings = subject.ratings
    if ratings.features is None:
        return None, []
    truth = subject.truth if target == "truth" else None
    if truth:
        taught = as_one_rater(truth.ratings, truth.levels[truth.shares.argmax(axis=1)])
    else:
        taught = ratings.take(subject.assessment.is_counted[ratings.annotators.codes])
    return from_features(ratings, ratings, taught, target, subject.seed)


def _first_ratings(
    labels: UnratedLabels | None, names: "pd.Index[str]", width: float
) -> FirstRatings:
    if labels is None:
        return FirstRatings(np.zeros(len(names)), np.zeros(len(names), bool))
    confidence = np.nan_to_num(labels.confidence)
    if labels.level is None:
        # A fine scale has no likeliest answer, so a narrow interval stands for confidence.
        confidence = 1 - (labels.upper - labels.lower) / width
        confidence[labels.is_unvouched] = 0
    at = labels.texts.get_indexer(names)
    return FirstRatings(np.where(at < 0, 0, confidence[at]), (at >= 0) & labels.is_sure[at])


def _barred(subject: Subject, profiles: pd.DataFrame) -> BoolArray:
    is_barred = profiles["flag"].isin(FLAGS)
    if subject.gold:
        is_barred |= profiles["gold_fails"]
    if subject.work is not None:
        collapsed = subject.work["annotator"][subject.work["change"].isin(COLLAPSES)]
        is_barred |= profiles["annotator"].isin(collapsed)
    return is_barred.to_numpy()


def _favour(profiles: pd.DataFrame, levels: int) -> FloatArray:
    """A factor on each one's work, from how far above chance their accuracy is."""
    if profiles["reliability_of"].iloc[0] != ACCURACY:
        return np.ones(len(profiles))
    # Someone who could not be checked counts as typical.
    accuracy = profiles["reliability"].fillna(profiles["reliability"].median())
    skill = (accuracy - 1 / levels).clip(lower=0.01).to_numpy()
    typical = np.average(skill, weights=profiles["ratings"])
    factors: FloatArray = np.minimum((skill / typical) ** _POWER_OF_SKILL, _MOST_FAVOURED)
    return factors
