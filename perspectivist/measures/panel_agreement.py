"""How well one dataset's annotators agree, in a few figures."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perspectivist.data.collection import tie_breakers
from perspectivist.data.ratings import Ratings
from perspectivist.data.scale import Scale
from perspectivist.measures.agreement import krippendorff_alpha, most_pairs, pair_agreement
from perspectivist.measures.annotators.profiles import Assessment
from perspectivist.measures.designs import documents, recurring_pairs
from perspectivist.stats.estimate import Estimate

# κ and τ are for a first look here. `annotators` compares far more pairs.
_MOST_PAIRS, _MOST_COMPARISONS = 200_000, 5_000_000


@dataclass(frozen=True)
class Agreement:
    """A panel's agreement. What cannot be measured is NaN.

    Attributes:
        level: That of `alpha`: interval on an ordered scale of three values or more, or nominal.
        alpha: Krippendorff's α.
        alpha_unflagged: α without the flagged annotators, if there are any.
        same: How often two raters of a text give the same answer.
        same_by_chance: Σ p² over the answers' shares.
        kappa, tau: The means over pairs of annotators of Cohen's κ and Kendall's τ-b.
    """

    level: str
    alpha: Estimate
    alpha_unflagged: float
    same: float
    same_by_chance: float
    kappa: float
    tau: float


def panel_agreement(
    assessment: Assessment, counted: "pd.Index[str]", rng: np.random.Generator
) -> tuple[Agreement, pd.DataFrame]:
    """The agreement, with copies counted once, and `krippendorff_alpha` at every level.

    Args:
        assessment: That of a cleaned dataset.
        counted: The annotators who are not flagged.
        rng: Decides the resamples.
    """
    rows, scale = compared_rows(assessment.merged), assessment.merged.scale
    level = level_of(assessment.merged)
    alphas = krippendorff_alpha(rows, rng, ordered=scale.has_order)
    is_counted, unflagged = rows["name"].isin(counted), Estimate()
    if not is_counted.all():
        unflagged = alpha_at(
            krippendorff_alpha(rows[is_counted], None, ordered=scale.has_order), level
        )
    figures = *_same_answers(rows, scale), *_over_pairs(rows, scale)
    return Agreement(level, alpha_at(alphas, level), unflagged.value, *figures), alphas


def level_of(ratings: Ratings) -> str:
    """The level of measurement at which α is reported."""
    is_graded = ratings.scale.has_order and len(pd.unique(ratings.values)) > 2
    return "interval" if is_graded else "nominal"


def alpha_at(alphas: pd.DataFrame, level: str) -> Estimate:
    """One level's row of what `krippendorff_alpha` returns."""
    rows = alphas[alphas["level"] == level].to_dict("records")
    return Estimate.in_row(rows[0], "alpha", "ci") if rows else Estimate()


def _same_answers(rows: pd.DataFrame, scale: Scale) -> tuple[float, float]:
    sizes = rows.groupby("item")["rating"].transform("size")
    is_shared = sizes > 1
    if not is_shared.any() or scale.levels(rows["rating"].to_numpy()) is None:
        return np.nan, np.nan
    alike = rows.groupby(["item", "rating"])["rating"].transform("size")
    shares = rows["rating"][is_shared].value_counts(normalize=True)
    return ((alike - 1) / (sizes - 1))[is_shared].mean(), (shares**2).sum()


def _over_pairs(rows: pd.DataFrame, scale: Scale) -> tuple[float, float]:
    comparisons = (rows.groupby("item").size() ** 2).sum()
    if not 0 < most_pairs(rows) <= _MOST_PAIRS or comparisons > _MOST_COMPARISONS:
        return np.nan, np.nan
    pairs = pair_agreement(rows, scale.low)
    return pairs["kappa"].mean(), pairs["tau"].mean() if scale.has_order else np.nan


def compared_rows(ratings: Ratings) -> pd.DataFrame:
    """The ratings on which agreement is measured. A tie-breaker's always agree with someone."""
    people = ratings.annotators
    rows = pd.DataFrame(
        {"item": ratings.texts.codes, "annotator": people.codes, "rating": ratings.values}
    )
    rows["name"] = people.to_pandas()
    units = documents(ratings) or recurring_pairs(ratings)
    if units is not None:
        rows["document"] = units.codes
    return rows[~tie_breakers(ratings)[people.codes]]
