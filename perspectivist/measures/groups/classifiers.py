"""Scoring each group's classifier, and their ensemble, on each group (Agis Lerner et al. 2024).

A classifier reads only the text, so everything here works on counts for each text.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray

# An attribute and its level. The control is trained on everyone.
Group = tuple[str, str]
EVERYONE, INTERSECTION = "(everyone)", "(intersection)"
CONTROL: Group = (EVERYONE, EVERYONE)

_UNALIKEABILITY = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)


@dataclass(frozen=True, eq=False)
class Round:
    """The classifiers' scores and the groups' ratings on the held-out texts of one seed.

    Attributes:
        scores: What each group's classifier gives each text.
        groups: Those whom the classifiers are scored on: every trained one, and intersections.
        positives: How many positive ratings each of them gave each text, of shape (groups, texts).
        negatives: The same for negative ratings.
        validates: Which texts choose the thresholds. The others are scored.
    """

    scores: Mapping[Group, FloatArray]
    groups: list[Group]
    positives: FloatArray
    negatives: FloatArray
    validates: BoolArray

    @cached_property
    def thresholds(self) -> dict[Group, FloatArray]:
        """For each classifier, its threshold for each group."""
        counts = self.positives[:, self.validates], self.negatives[:, self.validates]
        return {
            name: best_thresholds(each[self.validates], *counts)
            for name, each in self.scores.items()
        }

    def cells(self) -> Iterator[dict[str, object]]:
        """Each classifier on the test ratings of each group of its attribute, and of everyone."""
        attributes = sorted({attribute for attribute, _ in self.scores} - {CONTROL[0]})
        for trained, scores in self.scores.items():
            thresholds = self.thresholds[trained][:, None]
            rates = self._rates(scores >= thresholds, self.positives, self.negatives)
            rates[:, np.isnan(thresholds[:, 0])] = np.nan
            for attribute in attributes if trained == CONTROL else trained[:1]:
                for tested, (sensitivity, specificity) in zip(self.groups, rates.T, strict=True):
                    if tested == CONTROL or tested[0] == attribute:
                        yield {
                            "attribute": attribute,
                            "trained_on": trained[1],
                            "tested_on": tested[1],
                            "balanced_accuracy": (sensitivity + specificity) / 2,
                            "sensitivity": sensitivity,
                            "specificity": specificity,
                        }

    def ensemble(self) -> pd.DataFrame:
        """The groups' vote and the control, against each group's majority on each text."""
        votes = [self._votes(each) for each in self.scores if each != CONTROL]
        majorities = self.positives > self.negatives, self.positives < self.negatives
        found = pd.DataFrame(self.groups, columns=["attribute", "level"])
        for name, voters in (("ensemble", votes), ("control", [self._votes(CONTROL)])):
            cast = np.reshape(voters, (-1, *self.positives.shape))
            accuracy = self._rates(cast.sum(axis=0) > 0, *majorities).mean(axis=0)
            found[name] = np.where(cast.any(axis=(0, 2)), accuracy, np.nan)
        return found

    def accuracy_by(self, unalikeability: FloatArray) -> Iterator[tuple[float, float]]:
        """The control's accuracy on the test ratings of ever more divisive texts."""
        everyone = self.groups.index(CONTROL)
        positives, negatives = self.positives[everyone], self.negatives[everyone]
        votes = self._votes(CONTROL)[everyone]
        if not votes.any():
            return
        for least in _UNALIKEABILITY:
            kept = ~self.validates & (unalikeability >= least - 1e-12)
            if kept.any():
                right = np.where(votes > 0, positives, negatives)
                yield least, right[kept].sum() / (positives + negatives)[kept].sum()

    def _votes(self, trained: Group) -> FloatArray:
        """Vote 1 or −1 for each group and text. Without a threshold, use the trained group's."""
        thresholds = self.thresholds[trained]
        own = thresholds[self.groups.index(trained)]
        thresholds = np.where(np.isnan(thresholds), own, thresholds)[:, None]
        return np.where(self.scores[trained] >= thresholds, 1.0, -1.0) * ~np.isnan(thresholds)

    def _rates(
        self,
        predicted: BoolArray,
        positives: FloatArray | BoolArray,
        negatives: FloatArray | BoolArray,
    ) -> FloatArray:
        """Sensitivity and specificity on the test texts, of shape (2, groups)."""
        given = np.stack([positives, negatives]) * ~self.validates
        totals = given.sum(axis=2)
        right = (given * np.stack([predicted, ~predicted])).sum(axis=2)
        rates: FloatArray = right / np.where(totals > 0, totals, np.nan)
        return rates


def best_thresholds(scores: FloatArray, positives: FloatArray, negatives: FloatArray) -> FloatArray:
    """For each row of counts, the lowest threshold that has the best balanced accuracy.

    NaN for a row with one class.
    """
    order = np.argsort(scores)
    candidates, first = np.unique(scores[order], return_index=True)
    hits, alarms = (
        np.add.reduceat(each[:, order], first, axis=1) for each in (positives, negatives)
    )
    occurs = hits + alarms > 0
    hits, alarms = (np.cumsum(each[:, ::-1], axis=1)[:, ::-1] for each in (hits, alarms))
    # Whole numbers, so that ties are exact.
    merit = hits * alarms[:, :1] - alarms * hits[:, :1]
    best = candidates[np.argmax(np.where(occurs, merit, -np.inf), axis=1)]
    return np.where(hits[:, 0] * alarms[:, 0] > 0, best, np.nan)
