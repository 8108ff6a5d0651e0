"""Whether annotators' attributes go with their ratings of the same texts.

An odds ratio compares all of one group's ratings with all of another's, so a group that was dealt
other texts seems to differ. This check regresses the outcome on the attributes with a fixed effect
for each text (a linear probability model), and takes the jackknife over annotators.
"""

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.stats.grouping import sums_by
from perspectivist.stats.jackknife import jackknife
from perspectivist.stats.least_squares import invert
from perspectivist.stats.significance import NO_VARIANCE, t_test


class SameTexts:
    """The regression's design, for any number of outcomes.

    Args:
        text: The code of each rating's text.
        annotator: The code of each rating's annotator.
        terms: A row for each rating, and a column for each term. They may be collinear.
    """

    def __init__(self, text: IntArray, annotator: IntArray, terms: FloatArray) -> None:
        self._shared = np.bincount(text)[text] > 1
        self._text = pd.factorize(text[self._shared])[0]
        self._annotator = pd.factorize(annotator[self._shared])[0]
        self._raters = np.bincount(self._text)[self._text]
        self._x = x = self._centred(terms[self._shared])
        self._moments = x.T @ x
        self._inverse, _ = invert(self._moments, len(x))
        # A person weighs on their own fit through the terms, and through each text's mean.
        people = self._annotator
        self._leverage = sums_by(people, ((x @ self._inverse) * x).sum(axis=1))
        self._leverage += sums_by(people, 1 / self._raters) / np.bincount(people)

    def test(self, outcome: FloatArray, contrast: FloatArray) -> tuple[float, float]:
        """Estimate a weighted sum of the coefficients, with its two-sided p-value.

        Both are NaN if the texts that annotators share do not determine it.
        """
        weights = self._inverse @ contrast
        if not np.allclose(self._moments @ weights, contrast, atol=1e-6):
            return np.nan, np.nan
        x, y = self._x, self._centred(outcome[self._shared, None])[:, 0]
        residuals = y - x @ (self._inverse @ (x.T @ y))
        row_weights = x @ weights
        estimate = float(row_weights @ y)
        if estimate**2 < NO_VARIANCE:
            return 0.0, 1.0
        influence = sums_by(self._annotator, row_weights * residuals)
        shares = sums_by(self._annotator, row_weights**2)
        return estimate, t_test(estimate, *jackknife(influence, self._leverage, shares))[1]

    def _centred(self, values: FloatArray) -> FloatArray:
        means = sums_by(self._text, values)[self._text] / self._raters[:, None]
        return values - means
