"""Whether the rated texts could be a random sample, by what is known of every text."""

import numpy as np
from scipy.special import chdtrc, rel_entr

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.measures.estimates.sample import Sample

# Stricter than usual, since a failure withholds the figure, and every question is tested.
RANDOMNESS_LEVEL = 0.01
# Less is rounding error.
_TINY = 1e-12


def p_of_scores(scores: FloatArray, sample: Sample) -> float:
    """Test the rated texts' mean of a score from 0 to 1 against that of all the texts.

    A missing score counts as the mean. The result is NaN if the scores do not vary.
    """
    is_known = ~np.isnan(scores)
    mean = scores[is_known].sum() / max(is_known.sum(), 1)
    gaps = np.where(is_known, scores - mean, 0)
    of_clusters = 0.0
    if sample.clusters is not None:
        of_clusters = float(np.sum(np.bincount(sample.clusters, gaps) ** 2))
    columns = (mean + gaps[sample.rated].mean(), mean, gaps @ gaps, of_clusters)
    return float(_p_values(*(np.array([each]) for each in columns), sample=sample)[0])


def p_of_slices(slices: IntArray, sample: Sample) -> FloatArray:
    """Test each slice's share of the rated texts against its share of all the texts."""
    sizes = np.bincount(slices)
    shares = sizes / len(slices)
    of_clusters = np.zeros(len(sizes))
    if sample.clusters is not None:
        # Σ_c (N_cs − share · N_c)², expanded so that empty cells need no memory.
        cluster_sizes = np.bincount(sample.clusters).astype(np.float64)
        cells, cell_sizes = np.unique(sample.clusters * len(sizes) + slices, return_counts=True)
        cluster, cell_slice = np.divmod(cells, len(sizes))
        terms = cell_sizes * (cell_sizes - 2 * shares[cell_slice] * cluster_sizes[cluster])
        of_clusters = np.bincount(cell_slice, terms) + shares**2 * (cluster_sizes @ cluster_sizes)
    of_rated = np.bincount(slices[sample.rated], minlength=len(sizes)) / len(sample.rated)
    return _p_values(of_rated, shares, sizes * (1 - shares), of_clusters, sample=sample)


def _p_values(
    of_rated: FloatArray,
    of_all: FloatArray,
    text_squares: FloatArray,
    cluster_squares: FloatArray,
    *,
    sample: Sample,
) -> FloatArray:
    """A binomial likelihood-ratio test, scaled to the variance that the design gives the mean.

        V = (1 − f) / (n·N) · [(1 − v) · Σ (x − x̄)² + v · Σ_c (Σ_{i in c} (x − x̄))²]
        χ² = 2 · KL(rated mean ‖ x̄) · x̄(1 − x̄) / V

    The sums are over all texts, and v = w·f / (1 − w·(1 − f)) is w, `Sample.clumping`, as it
    weighs those. Unlike a z-test, this raises few false alarms over rare answers.
    """
    rated, texts = len(sample.rated), len(sample.slices)
    share = rated / texts
    weight = sample.clumping * share / (1 - sample.clumping * (1 - share))
    squares = (1 - weight) * text_squares + weight * cluster_squares
    variance = (1 - share) * squares / (rated * texts)
    is_testable = (squares > _TINY) & (variance > 0)
    of_rated = of_rated.clip(0, 1)
    divergence = rel_entr(of_rated, of_all) + rel_entr(1 - of_rated, 1 - of_all)
    divergence = np.where(is_testable, divergence.clip(min=0), np.nan)
    p: FloatArray = chdtrc(
        1, 2 * divergence * of_all * (1 - of_all) / np.where(is_testable, variance, np.nan)
    )
    return p
