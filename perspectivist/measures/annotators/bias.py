"""Human Bias and its variants: how far above or below the others someone tends to rate."""

from itertools import product

import pandas as pd

from perspectivist.stats.significance import FEWEST_PAIRS, correlation

_EPSILON = 1e-8


def human_bias(rows: pd.DataFrame, centre: pd.Series | None = None) -> "pd.Series[float]":
    """Each annotator's mean z-score among their items' ratings, their own included.

    This is the formula of Mieleszczenko-Kowszewicz et al. (2023). A unanimous item counts as 0.

    Args:
        rows: `item`, `annotator` and `rating`.
        centre: For each row, what to subtract in place of its item's mean. The authors' code
            subtracts the item's entropy, and their published figures need that.
    """
    gaps = _gaps(rows) if centre is None else rows["rating"] - centre
    spread = rows.groupby("item")["rating"].transform("std", ddof=0)
    return (gaps / (spread + _EPSILON)).groupby(rows["annotator"]).mean()


def biases(rows: pd.DataFrame) -> pd.DataFrame:
    """Each annotator's Human Bias, and its two variants.

    The variants divide by the sample SD, and skip items with one rating (Kocoń et al. 2021).
    The Personal Emotional Bias (Miłkowski et al. 2021) skips unanimous items too.
    """
    gaps, spread = _gaps(rows), rows.groupby("item")["rating"].transform("std")
    scores = {
        "human_bias_sample": gaps / (spread + _EPSILON),
        "personal_emotional_bias": gaps / spread.where(spread > 0),
    }
    others = pd.DataFrame(scores).groupby(rows["annotator"]).mean()
    return human_bias(rows).to_frame("human_bias").join(others)


def _gaps(rows: pd.DataFrame) -> "pd.Series[float]":
    """Each rating less its item's mean, computed so that a unanimous item gives exactly 0."""
    above = rows["rating"] - rows.groupby("item")["rating"].transform("min")
    return above - above.groupby(rows["item"]).transform("mean")


def profiles(traits: pd.DataFrame) -> pd.DataFrame:
    """The mean and the standard deviation of each trait."""
    columns = {"annotators": traits.count(), "mean": traits.mean(), "sd": traits.std()}
    return pd.DataFrame(columns).reset_index(names="trait")


def quartile_shares(scores: pd.DataFrame) -> pd.DataFrame:
    """For each annotator, the share of their scores in each quarter of all annotators' scores.

    A score on a boundary belongs to the lower quarter.
    """
    above = [scores.gt(scores.quantile(share)).astype(int) for share in (0.25, 0.5, 0.75)]
    quarter, known = (
        (1 + above[0] + above[1] + above[2]).where(scores.notna()),
        scores.count(axis=1),
    )
    shares = {f"quartile_{n}": (quarter == n).sum(axis=1) / known for n in range(1, 5)}
    return pd.DataFrame(shares)[known > 0].reset_index(names="annotator")


def traits_against_biases(traits: pd.DataFrame, biases: pd.DataFrame) -> pd.DataFrame:
    """Correlate each trait, over annotators, with each question's column of `biases`."""
    rows = [(t, q, *correlation(traits[t], biases[q])) for t, q in product(traits, biases)]
    return pd.DataFrame(rows, columns=["trait", "question", "r", "p", "annotators"])


def three_way(traits: pd.DataFrame, biases: pd.DataFrame, ratings: pd.DataFrame) -> pd.DataFrame:
    """Correlations of traits, biases and ratings over all rating rows, which are not independent.

    Args:
        traits: A row for each annotator.
        biases: A row for each annotator, with a column for each question.
        ratings: A row for each item and annotator, with a column for each question.
    """
    who = ratings.index.get_level_values("annotator")
    parts = {"trait": traits.reindex(who), "bias": biases.reindex(who), "rating": ratings}
    named = [part.add_prefix(f"{kind}: ").reset_index(drop=True) for kind, part in parts.items()]
    matrix = pd.concat(named, axis=1).corr(min_periods=FEWEST_PAIRS).reset_index(names="first")
    return matrix.melt("first", var_name="second", value_name="r")
