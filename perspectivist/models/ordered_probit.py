"""The ordered probit model: a text has a value, and an annotator an offset, a slope and a noise.

    opinion = offset[annotator] + slope[annotator] × value[text] + noise

A rating only says between which cuts the opinion lay: see `Thresholds`. Values are drawn
toward the wording's guess, and offsets, slopes and noise toward the typical annotator's, by
variances that are estimated too. Texts and annotators are updated in turn by expectation
propagation (Minka 2001): each rating is weighed against what is known without it.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from perspectivist.arrays import FloatArray, IntArray

_NOISE_PRIOR_RATINGS = 8
_SWEEPS, _SWEEPS_AGAIN = 8, 4
_TRAITS = ("offset", "slope")
_ROOT_OF_TWO_PI = np.sqrt(2 * np.pi)


@dataclass(frozen=True, eq=False)
class CensoredOpinions:
    """Ratings as arrays: their text and annotator codes, and the cuts around each opinion."""

    text: IntArray
    annotator: IntArray
    lower: FloatArray
    upper: FloatArray

    def take(self, rows: IntArray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True, eq=False)
class OrderedProbit:
    """The fitted model. Each array of texts or annotators ends with an entry for the unseen.

    Attributes:
        trend: The intercept and the slope that turn the wording's guess into a value.
        surplus: Each text's value, less that trend.
        value_variance: The uncertainty of each text's value.
        traits: Each annotator's offset and slope, of shape (2, annotators).
        trait_variances: The variances of both, then their covariance.
        noise: The variance of each annotator's noise.
    """

    trend: FloatArray
    surplus: FloatArray
    value_variance: FloatArray
    traits: FloatArray
    trait_variances: FloatArray
    noise: FloatArray

    def value(self, text: IntArray, guess: FloatArray) -> FloatArray:
        value: FloatArray = self.trend[0] + self.trend[1] * guess + self.surplus[text]
        return value

    def opinion(
        self, text: IntArray, annotator: IntArray, value: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """The mean and the standard deviation of each pair's opinion."""
        (offset, slope), value_variance = self.traits[:, annotator], self.value_variance[text]
        of_traits = _variance_from(self.trait_variances[:, annotator], value, value_variance)
        return offset + slope * value, np.sqrt(
            self.noise[annotator] + of_traits + value_variance * slope**2
        )


class OrderedProbitFit:
    """The state of a fit. Arrays with an entry for each rating leave that rating out."""

    def __init__(
        self, rows: CensoredOpinions, guess: FloatArray, annotators: int, without: Collection[str]
    ) -> None:
        self._rows, self._annotators, self._without = rows, annotators + 1, without
        self._cuts = np.array([rows.lower, rows.upper])
        self._design = np.column_stack([np.ones(len(guess) + 1), np.append(guess, 0)])
        self._priors = {"value": 0.3, "offset": 0.15, "slope": 0.05, "noise": 0.5}
        if "slopes" in without:
            self._priors["slope"] = 1e-9
        self._typical = np.array([0.0, 1.0])
        # One rating cannot tell a person's traits from their noise.
        self._has_several = np.bincount(rows.annotator, minlength=self._annotators) > 1
        self._sweeps = _SWEEPS
        self._start()

    def start_from(self, other: Self) -> Self:
        """Take over another fit's six pooled estimates, after which fewer sweeps will do."""
        self._priors, self._typical = dict(other._priors), other._typical.copy()
        self._sweeps = _SWEEPS_AGAIN
        self._start()
        return self

    def _start(self) -> None:
        zeros = np.zeros(len(self._rows.text))
        self.value = zeros
        self._offset, self._slope = zeros + self._typical[:, None]
        self._value_variance = zeros + self._priors["value"]
        self._trait_variance = zeros + self._priors["offset"]
        self._noise = zeros + self._priors["noise"]

    def run(self) -> OrderedProbit:
        for _ in range(self._sweeps):
            of_texts, of_annotators = self._update_texts(), self._update_annotators()
            noise = self._update_noise()
        return OrderedProbit(*of_texts, *of_annotators, noise)

    def opinions(self) -> tuple[FloatArray, FloatArray]:
        """For each rating, the predicted mean and standard deviation of its opinion."""
        variance = self._noise + self._trait_variance + self._value_variance * self._slope**2
        return self._offset + self._slope * self.value, np.sqrt(variance)

    def evidence(self) -> tuple[FloatArray, FloatArray]:
        """For each rating, its opinion's residual from the predicted mean, and the precision.

        With a and b the standardised cuts and Z = Φ(b) − Φ(a), the truncated normal has the mean
        v = (φ(a) − φ(b)) / Z, and has lost w = v² + (b φ(b) − a φ(a)) / Z of its variance. The
        equivalent observation is sd · v / w, with the precision w / sd².
        """
        mean, sd = self.opinions()
        cuts = (self._cuts - mean) / sd
        # Mirrored into the lower tail, where `ndtr` keeps its digits.
        below = ndtr(np.where(cuts[0] > 0, -cuts, cuts))
        mass = np.maximum(np.abs(below[1] - below[0]), 1e-200)
        densities = np.exp(-0.5 * cuts**2) / (_ROOT_OF_TWO_PI * mass)
        mean_shift, products = densities[0] - densities[1], cuts * densities
        variance_lost = np.minimum(np.maximum(mean_shift**2 + products[1] - products[0], 1e-4), 1)
        return sd * mean_shift / variance_lost, variance_lost / sd**2

    def _update_texts(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        text, prior = self._rows.text, self._priors["value"]
        residual, precision = self.evidence()
        weight = self._slope / (1 / precision - self._value_variance * self._slope**2)
        own = np.array([weight * self._slope, weight * (residual + self._slope * self.value)])
        information, weighted_sum = sums = _sums(text, own, len(self._design))

        kept = 1 / (1 + prior * information)
        moments = (self._design.T * information * kept) @ self._design + np.eye(2)
        trend = np.linalg.solve(moments, self._design.T @ (weighted_sum * kept))
        expected = self._design @ trend
        surprise = (weighted_sum - information * expected) * kept
        prior *= (surprise @ surprise + 1) / (information @ kept + 1)
        prior = self._priors["value"] = _within(prior, 1e-3, 10)

        others_information, others_sum = sums.take(text, axis=1) - own
        self._value_variance = 1 / (1 / prior + others_information)
        self.value = (expected[text] / prior + others_sum) * self._value_variance
        variance = 1 / (1 / prior + information)
        return trend, (weighted_sum - information * expected) * variance, variance

    def _update_annotators(self) -> tuple[FloatArray, FloatArray]:
        annotator, value = self._rows.annotator, self.value
        residual, precision = self.evidence()
        weight = 1 / (1 / precision - self._trait_variance)
        gap = residual + self._offset + (self._slope - 1) * value
        own = weight * np.array([np.ones_like(value), value, value**2, gap, gap * value])
        sums = _sums(annotator, own, self._annotators)

        others = sums.take(annotator, axis=1) - own
        (self._offset, self._slope), variances = self._regress(others)
        self._trait_variance = _variance_from(variances, value, self._value_variance)
        traits, variances = self._regress(sums)
        self._reestimate(0, traits[0], variances[0], most=10)
        if "slopes" not in self._without:
            self._reestimate(1, traits[1], variances[1], most=0.3)
        return traits, variances

    def _regress(self, sums: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Offsets and slopes with their variances, from the sums of a weighted regression."""
        weight, value, square, gap, product = sums
        prior = 1 / self._priors["offset"], 1 / self._priors["slope"]
        weight, square = weight + prior[0], square + prior[1]
        gap, product = (
            gap + prior[0] * self._typical[0],
            product + prior[1] * (self._typical[1] - 1),
        )
        variances = np.array([square, weight, -value]) / (weight * square - value**2)
        offset = variances[0] * gap + variances[2] * product
        return np.array([offset, 1 + variances[2] * gap + variances[1] * product]), variances

    def _reestimate(
        self, trait: int, means: FloatArray, variances: FloatArray, most: float
    ) -> None:
        """Update a trait's prior by MacKay's rule. One imagined annotator steadies small panels."""
        name, gaps = _TRAITS[trait], means[self._has_several] - self._typical[trait]
        determined = 1 - variances[self._has_several] / self._priors[name]
        count = determined.sum()
        shift = gaps.sum() / (count + 1)
        self._typical[trait] += shift
        gaps -= shift * determined
        self._priors[name] = _within((gaps @ gaps + 0.1) / (count + 1), 1e-3, most)

    def _update_noise(self) -> FloatArray:
        residual, precision = self.evidence()
        share = self._noise * precision
        own = np.array([(share * residual) ** 2, share])
        level = self._priors["noise"] = _within(own[0].sum() / own[1].sum(), 0.02, 10)
        imagined = 1e12 if "noise" in self._without else _NOISE_PRIOR_RATINGS
        sums = _sums(self._rows.annotator, own, self._annotators)
        sums += np.array([[imagined * level], [imagined]])
        self._noise = np.divide(*(sums.take(self._rows.annotator, axis=1) - own))
        noise: FloatArray = sums[0] / sums[1]
        return noise


def _variance_from(traits: FloatArray, value: FloatArray, value_variance: FloatArray) -> FloatArray:
    """What the uncertainty of an offset and a slope adds to the variance of an opinion."""
    variance: FloatArray = (
        traits[0] + traits[1] * (value**2 + value_variance) + 2 * traits[2] * value
    )
    return variance


def _within(value: float, least: float, most: float) -> float:
    # `np.clip` takes twenty times as long on one number.
    return float(min(max(value, least), most))


def _sums(codes: IntArray, columns: FloatArray, groups: int) -> FloatArray:
    return np.array([np.bincount(codes, column, groups) for column in columns], np.float64)
