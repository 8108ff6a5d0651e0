"""The 95% interval of a mean score over a finite set of texts, from a sample's residuals."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from perspectivist.arrays import FloatArray
from perspectivist.measures.estimates.sample import Sample

_Z = float(ndtri(0.975))
# The rule of three: what n draws never showed may still be true of 3/n of the texts.
_UNSEEN = 3.0
# Less is rounding error.
_TINY = 1e-18


@dataclass(frozen=True, eq=False)
class Intervals:
    """For each slice, a mean score. All is NaN for a slice without a rated text.

    Attributes:
        variance: That of `estimate`, but no less than what unseen texts leave open.
    """

    estimate: FloatArray
    low: FloatArray
    high: FloatArray
    variance: FloatArray


def intervals_of(
    estimate: FloatArray, residuals: FloatArray, scores: FloatArray, sample: Sample, step: float
) -> Intervals:
    """Student's interval, corrected for skewness, for unseen texts and for what is certain.

    - Its ends are at a ± √(a² + t²V), with a = z²/2 · V · m₃/m₂² from the residuals'
      moments. For a share that is Wilson's shift, and otherwise close to Hall's (1992).
    - A judge that seldom errs leaves V to a few residuals. So 1/df grows by (κ − 3 − γ²) / 2n, if
      their kurtosis κ and skewness γ make that positive.
    - Residuals that are all zero do not show that a judge never errs, or that a label never occurs.
      So each margin is at least u·r/(u + r), where u = 3·step/n and r is the room on that side.
    - Neither end goes beyond what would follow if all unrated texts had the score 0, or all 1.

    Args:
        estimate: For each slice.
        residuals: For each rated text, centred in its slice.
        scores: The humans' score of each rated text.
        sample: The rated texts.
        step: How far a plain mistake moves a score.
    """
    counts = np.where(sample.counts > 0, sample.counts, np.nan)
    least = np.where(sample.counts > 0, sample.sums(scores) / sample.sizes, np.nan)
    most = least + sample.unrated_share
    estimate = estimate.clip(least, most)
    variance, design_effect, freedom = _variance(residuals, sample)
    spread = np.sqrt(sample.means(residuals**2) + _TINY)
    standard = residuals / spread[sample.rated_slices]
    skewness, kurtosis = sample.means(standard**3), sample.means(standard**4)
    heaviness = np.maximum(kurtosis - 3 - skewness**2, 0)
    t = stdtrit(1 / (1 / freedom + heaviness / (2 * counts)), 0.975)
    shift = _Z**2 / 2 * variance * skewness / spread
    margin = np.sqrt(shift**2 + t**2 * variance)
    unseen = _UNSEEN * step * design_effect * np.sqrt(sample.unrated_share) / counts
    below, above = (unseen * room / (unseen + room + _TINY) for room in (estimate, 1 - estimate))
    # One text or one cluster has no variance, and then only the certain bounds are left.
    low = np.fmax(estimate - np.maximum(margin - shift, below), least)
    high = np.fmin(estimate + np.maximum(margin + shift, above), most)
    return Intervals(estimate, low, high, np.maximum(variance, ((below + above) / (2 * _Z)) ** 2))


def _variance(residuals: FloatArray, sample: Sample) -> tuple[FloatArray, FloatArray, FloatArray]:
    """V, its design effect (at least 1) and its degrees of freedom.

        V = (1 − n/N) · [(1 − w) · Σ e² / (1 − 1/n) + w · Σ_c (Σ_{i in c} e)² / (1 − n_c/n)] / n²

    w is `Sample.clumping`. The second term is Bell and McCaffrey's (2002) cluster-robust variance,
    with n² / Σ n_c² − 1 degrees of freedom. Satterthwaite's rule combines them with the first's.
    """
    weight, slices = sample.clumping, len(sample.sizes)
    counts = np.where(sample.unit_counts > 1, sample.counts, np.nan)
    cell, cell_slice = sample.cells
    cell_sizes = np.bincount(cell)
    cell_squares = np.bincount(cell, residuals) ** 2 / (1 - cell_sizes / counts[cell_slice])
    of_texts = sample.sums(residuals**2) / (1 - 1 / counts)
    of_clusters = np.bincount(cell_slice, cell_squares, slices)
    squares = (1 - weight) * of_texts + weight * of_clusters
    cluster_size = np.bincount(cell_slice, cell_sizes**2, slices) / counts
    # The share of V that rests on the clusters' totals, were the texts of a cluster all alike.
    share = weight * cluster_size / (1 - weight + weight * cluster_size)
    freedom = 1 / (share**2 / (counts / cluster_size - 1) + (1 - share) ** 2 / (counts - 1))
    # Where nothing varies, nothing shows that a cluster's texts are more than one draw.
    at_worst = 1 - weight + weight * cluster_size
    design_effect = np.where(of_texts > _TINY, squares / np.maximum(of_texts, _TINY), at_worst)
    return sample.unrated_share * squares / counts**2, np.maximum(design_effect, 1), freedom
