"""Annotators' questionnaire scores, against their biases and their ratings."""

from itertools import product

import pandas as pd

from perspectivist.annotators.associations import FEWEST_PAIRS, correlation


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
    """One row for each annotator enters each correlation. `biases` has a column per question."""
    rows = [(t, q, *correlation(traits[t], biases[q])) for t, q in product(traits, biases)]
    return pd.DataFrame(rows, columns=["trait", "question", "r", "p", "annotators"])


def three_way(traits: pd.DataFrame, biases: pd.DataFrame, ratings: pd.DataFrame) -> pd.DataFrame:
    """Correlations of traits, biases and ratings over all rating rows, which are not independent.

    Args:
        traits: By annotator.
        biases: By annotator, with a column for each question.
        ratings: By item and annotator, with a column for each question.
    """
    who = ratings.index.get_level_values("annotator")
    parts = {"trait": traits.reindex(who), "bias": biases.reindex(who), "rating": ratings}
    named = [part.add_prefix(f"{kind}: ").reset_index(drop=True) for kind, part in parts.items()]
    matrix = pd.concat(named, axis=1).corr(min_periods=FEWEST_PAIRS).reset_index(names="first")
    return matrix.melt("first", var_name="second", value_name="r")
