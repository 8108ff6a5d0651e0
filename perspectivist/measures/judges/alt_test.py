"""The alternative annotator test of Calderon, Reichart and Dror (2025)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtr

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.keys import Keys
from perspectivist.measures.judges.bench import ADVISED_HUMANS, FEWEST_ITEMS, Bench
from perspectivist.stats.significance import LEVEL

PASS_MARK = 0.5
NEEDS = (
    f"The test needs {ADVISED_HUMANS} annotators, each with {FEWEST_ITEMS} texts that the judge "
    "and another annotator also rated."
)
# Losses that differ by less than this share of the humans' own are equal but for rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Duels:
    """A judge against each human in turn, both scored by the remaining humans.

    Attributes:
        held: Which ratings had a duel.
        won: W_judge, for each rating: the judge did at least as well as the human.
        lost: W_human: the human did at least as well as the judge.
    """

    bench: Bench
    held: BoolArray
    won: BoolArray
    lost: BoolArray

    @classmethod
    def of(cls, bench: Bench, judge: FloatArray, *, missing_loses: bool = False) -> Self:
        answers = judge[bench.text]
        given = ~np.isnan(answers)
        held = (bench.others > 0) & (given | missing_loses)
        with np.errstate(over="ignore"):
            behind = np.where(given, bench.loss_to_others(answers) - bench.human_loss, np.inf)
        slack = _ROUNDING * bench.human_loss
        return cls(bench, held, held & (behind <= slack), held & (behind >= -slack))

    def without_flagged(self) -> Self:
        """Only the duels with annotators who have no flag."""
        kept = self.bench.trusted
        return replace(self, held=self.held & kept, won=self.won & kept, lost=self.lost & kept)

    @property
    def people(self) -> Keys:
        """The human of each rating."""
        return self.bench.ratings.annotators

    @cached_property
    def items(self) -> FloatArray:
        """Each human's number of duels."""
        return self.people.sums(self.held)

    @cached_property
    def tested(self) -> BoolArray:
        """Which humans have enough duels."""
        return self.items >= FEWEST_ITEMS

    @cached_property
    def weights(self) -> FloatArray:
        """Weights of the ratings under which the mean of `won` is the advantage probability."""
        weights: FloatArray = (self.tested / self.items.clip(1))[self.people.codes] * self.held
        return weights

    @property
    def advantage_probability(self) -> float:
        """The judge's share of duels won or tied, averaged over the tested humans."""
        return float(self._mean(self.won).mean()) if self.tested.any() else np.nan

    def p_values(self, epsilon: float) -> FloatArray:
        """For each tested human, the one-sided t-test that their lead is less than epsilon."""
        lead, error = self._lead
        with np.errstate(divide="ignore", invalid="ignore"):
            p = stdtr(self.items[self.tested] - 1, (lead - epsilon) / error)
        return np.where(np.isnan(p), 1.0, p)

    def clustered_p(self, epsilon: float) -> float:
        """The one-sided t-test that all the humans' lead is less than epsilon, by cluster.

        One person may have read only two documents, so the duels are pooled. For n duels in G
        clusters, with s a cluster's sum of W_human − W_judge less their mean, the variance is
        Σs² / n² · G / (G − 1), on G − 1 degrees of freedom.
        """
        leads = (self.lost.astype(np.float64) - self.won)[self.held]
        sums = np.bincount(pd.factorize(self.bench.unit[self.held])[0], leads - leads.mean())
        if len(sums) < 2:
            return 1.0
        error = np.sqrt((sums**2).sum() * len(sums) / (len(sums) - 1)) / len(leads)
        return float(stdtr(len(sums) - 1, (leads.mean() - epsilon) / max(error, _ROUNDING)))

    def winning_rate(self, epsilon: float) -> float:
        """The share of the tested humans whom the judge may replace."""
        return float(rejected(self.p_values(epsilon)).mean()) if self.tested.any() else np.nan

    def least_epsilon(self) -> float:
        """The smallest allowance, in hundredths, with which the judge passes; NaN if none."""
        steps = (step / 100 for step in range(101))
        return next((each for each in steps if self.winning_rate(each) >= PASS_MARK), np.nan)

    def by_annotator(self, epsilon: float) -> pd.DataFrame:
        """A row for each human. Those with too few items have only `items`."""
        p, names = self.p_values(epsilon), self.people.names
        found = {"advantage": self._mean(self.won), "p_value": p, "wins": rejected(p)}
        tested = pd.DataFrame(found, names[self.tested]).astype({"wins": "boolean"})
        return pd.DataFrame({"items": self.items.astype(int)}, names).join(tested)

    @cached_property
    def _lead(self) -> tuple[FloatArray, FloatArray]:
        """The mean of W_human − W_judge, and its standard error."""
        lead = self._mean(self.lost.astype(np.float64) - self.won)
        variance = np.maximum(self._mean(self.lost != self.won) - lead**2, 0)
        return lead, np.sqrt(variance / (self.items[self.tested] - 1))

    def _mean(self, values: FloatArray | BoolArray) -> FloatArray:
        return self.people.sums(values)[self.tested] / self.items[self.tested]


def rejected(p_values: FloatArray) -> BoolArray:
    """Which hypotheses Benjamini and Yekutieli's procedure rejects."""
    ranks, ordered = np.arange(1, len(p_values) + 1), np.sort(p_values)
    within = ordered * len(ranks) * (1 / ranks).sum() <= LEVEL * ranks
    return p_values <= float(ordered[within].max(initial=-1))
