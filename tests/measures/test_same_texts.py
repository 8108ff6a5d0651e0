"""The cut that makes ratings yes or no, and the test of a difference on the same texts."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from perspectivist.measures.groups.logistic import even_cut
from perspectivist.measures.groups.same_texts import SameTexts
from tests.measures.group_ratings import table


@pytest.mark.parametrize(
    ("counts", "cut"), [([1, 2, 3, 4, 2], 3), ([9, 1, 1, 1, 1], 1), ([0, 0, 1, 2, 9], 4)]
)
def test_the_default_cut_divides_the_ratings_most_evenly(counts, cut):
    assert even_cut(np.repeat([1.0, 2, 3, 4, 5], counts)) == cut


def test_the_estimate_on_the_same_texts_is_that_of_statsmodels():
    rows = table().assign(yes=lambda t: (t["rating"] > 3) * 1.0, west=lambda t: t["side"] == "west")
    codes = (pd.factorize(rows[name])[0] for name in ("text", "annotator"))
    design = SameTexts(*codes, np.c_[rows["west"], ~rows["west"], rows["age"] / 40])
    fit = smf.ols("yes ~ west + I(age / 40) + C(text)", rows).fit()
    estimates = [
        design.test(rows["yes"].to_numpy(), np.array(c))[0] for c in ([1, -1, 0], [0, 0, 1])
    ]
    assert estimates == pytest.approx(fit.params[["west[T.True]", "I(age / 40)"]].tolist())
    assert np.isnan(design.test(rows["yes"].to_numpy(), np.array([1.0, 0, 0]))).all()
    assert design.test(np.ones(len(rows)), np.array([1.0, -1, 0])) == (0, 1)
