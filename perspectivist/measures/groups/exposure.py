"""How much the figures of groups, beside those of each annotator, tell of who is in a group."""

from math import ceil, log

import numpy as np
import pandas as pd
from scipy.special import gammaln
from scipy.stats import hypergeom

from perspectivist.arrays import BoolArray, FloatArray

# These were set with `benchmarks.privacy`.
MAX_SHIFT = 3.0
MAX_VARIANCE_SHARE = 2.0
MIN_MEMBERS = 10
MIN_KAPPA = 2 / 3
MIN_R_SQUARED = 0.8
# What a group's rounded figures tell for each measure of its members, and what must be left over.
BITS_PER_MEASURE, SPARE_BITS = 3, 24
# What a finding tells, with its estimate and interval, and what must be left over then.
BITS_PER_FINDING, SPARE_BITS_OF_FINDINGS = 8, 8

# Someone is covered by their second nearest neighbour: a reader is then left with one in three.
_COVER = 2
_MOST_EXAMINED = 50
# Rounding to a step of one standard error adds this variance, in squared standard errors.
_ROUNDING_VARIANCE = 1 / 12
_CLEAR_Z = 3
# Strict, since every cut and every level of every attribute is tried.
_UNREPORTED_LEVEL = 0.002


def subset_bits(people: int, members: int) -> float:
    """log₂ C(people, members): what a reader must learn to know exactly who is in a group."""
    return float(gammaln(people + 1) - gammaln(members + 1) - gammaln(people - members + 1)) / log(
        2
    )


def hiding_size(deviations: FloatArray) -> int:
    """The size from which a group's means and intervals hardly show whether anyone is in it.

    Swapping a member for someone at a squared Mahalanobis distance D² moves the means of a group
    of m by D² / m squared standard errors, and the variance of a measure by a share
    (z² − z'²) / m. The size is the least m at which both stay within `MAX_SHIFT` and
    `MAX_VARIANCE_SHARE` for everyone and their second nearest neighbour. So it grows with the
    number of measures, and with anyone who stands alone.

    It does not depend on who is in which group, so withholding a group's figures tells nothing.

    Args:
        deviations: (people, measures). What each person adds to the sum behind a group's mean,
            centred on zero.
    """
    people = len(deviations)
    deviations = deviations[:, deviations.std(axis=0) > 0]
    if not deviations.size:
        return 0
    if people <= _COVER + 1:
        return people
    products, squares = deviations.T @ deviations, deviations**2
    remoteness = (squares / squares.mean(axis=0)).sum(axis=1)
    needed = 0.0
    for person in np.argsort(-remoteness)[:_MOST_EXAMINED]:
        own = deviations[person]
        # Among few people, an outlier would otherwise stretch the scale that they are measured on.
        covariance = (products - np.outer(own, own)) / (people - 1)
        variance = np.maximum(np.diag(covariance), 1e-6 * squares.mean(axis=0))
        precision = np.linalg.inv(covariance + _ROUNDING_VARIANCE * np.diag(variance))
        gaps = deviations - own
        distances = ((gaps @ precision) * gaps).sum(axis=1)
        shift = np.partition(distances, _COVER)[_COVER]
        covering = np.partition(squares, -1 - _COVER, axis=0)[-1 - _COVER]
        excess = ((own**2 - covering) / variance).max()
        needed = max(needed, shift / MAX_SHIFT, excess / MAX_VARIANCE_SHARE)
    return ceil(needed)


def sets_apart(measures: pd.DataFrame, members: "pd.Series[bool]", *, is_reported: bool) -> bool:
    """Whether a cut in one measure sorts the annotators into a group's members and the rest.

    That takes Cohen's κ of `MIN_KAPPA` between the two divisions: with equal halves, five of six
    people on the right side. Among few people some measure does so by chance, which a reader
    cannot know. So Fisher's test must also reject, adjusted for the number of measures, unless
    the report itself says that the group differs.

    Args:
        measures: A row for each annotator. Values may be missing.
        members: Whether each annotator whose level is known has this one.
        is_reported: Whether the report has a finding about the attribute.
    """
    measures = measures.reindex(members.index)
    scores = [values.dropna() for _, values in measures.items()]
    if is_reported:
        scores.append(_combined(measures, members))
    for score in scores:
        for sign in (1, -1):
            kappa, p = _best_cut(sign * score.to_numpy(float), members[score.index].to_numpy())
            if kappa >= MIN_KAPPA and (is_reported or 2 * len(scores) * p < _UNREPORTED_LEVEL):
                return True
    return False


def explained_share(measures: pd.DataFrame, trait: "pd.Series[float]") -> float:
    """R² of a trait on the measures: what a reader can rebuild of it from their correlations.

    The correlations are the right-hand side of the normal equations, and the measures are known.
    """
    trait = trait.dropna()
    known = measures.reindex(trait.index)
    design = (known - known.mean()).fillna(0).to_numpy(float)
    target = (trait - trait.mean()).to_numpy(float)
    if not design.size or not target.any():
        return 0.0
    fitted = design @ np.linalg.lstsq(design, target)[0]
    return float(fitted @ fitted / (target @ target))


def _combined(measures: pd.DataFrame, members: "pd.Series[bool]") -> "pd.Series[float]":
    """The sum of the standardised measures on which the group clearly differs, in its direction."""
    standard = ((measures - measures.mean()) / measures.std()).fillna(0)
    gaps = standard[members].mean() - standard[~members].mean()
    error = (1 / members.sum() + 1 / (~members).sum()) ** 0.5
    score: pd.Series[float] = standard @ np.sign(gaps.where(gaps.abs() > _CLEAR_Z * error, 0))
    return score


def _best_cut(score: FloatArray, members: BoolArray) -> tuple[float, float]:
    """The highest κ between membership and lying above a cut, and Fisher's p if that κ is high."""
    people, size = len(score), int(members.sum())
    order = np.argsort(-score)
    above = np.flatnonzero(np.diff(score[order])) + 1
    if not len(above) or size in (0, people):
        return 0.0, 1.0
    hits, expected = members[order].cumsum()[above - 1], above * size / people
    kappas = (hits - expected) / ((above + size) / 2 - expected)
    best = kappas.argmax()
    if kappas[best] < MIN_KAPPA:
        return float(kappas[best]), 1.0
    return float(kappas[best]), float(hypergeom.sf(hits[best] - 1, people, size, above[best]))
