import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.weightstats import DescrStatsW

from perspectivist.stats.estimate import Estimate


@pytest.mark.parametrize(
    ("bounds", "columns"),
    [(None, ["cost", "cost_low", "cost_high"]), ("ci", ["cost", "ci_low", "ci_high"])],
)
def test_it_is_read_back_from_its_columns(bounds, columns):
    table = pd.DataFrame([Estimate(2, 1, 4).columns("cost", bounds)])
    assert table.to_dict("records") == [dict(zip(columns, [2, 1, 4], strict=True))]
    assert Estimate.in_row(table.iloc[0], "cost", bounds) == (2, 1, 4)


@pytest.mark.parametrize(
    ("estimate", "has_interval", "excludes_zero"),
    [
        (Estimate(), False, False),
        (Estimate(3), False, False),
        (Estimate(1, -1, 3), True, False),
        (Estimate(1, 0, 3), True, False),
        (Estimate(-1, -3, 0), True, False),
        (Estimate(2, 1, 3), True, True),
        (Estimate(-2, -3, -1), True, True),
    ],
)
def test_only_a_whole_interval_on_one_side_excludes_zero(estimate, has_interval, excludes_zero):
    assert (estimate.has_interval, estimate.excludes_zero) == (has_interval, excludes_zero)


@pytest.mark.parametrize(("factor", "offset"), [(2.5, 0), (-1, 1), (-0.5, -3)])
def test_scaling_it_is_as_scaling_the_data(factor, offset):
    def mean_of(values):
        return Estimate(values.mean(), *DescrStatsW(values).tconfint_mean())

    values = np.random.default_rng(0).normal(size=30)
    expected = mean_of(offset + factor * values)
    assert mean_of(values).scaled(factor, offset) == pytest.approx(expected)
