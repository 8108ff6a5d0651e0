import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from perspectivist.stats.multiple_testing import holm


def test_holm_by_hand():
    adjusted = holm([0.04, np.nan, 0.01, 0.03, 0.6])
    assert adjusted == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.6], nan_ok=True)
    assert holm([]).size == 0


@pytest.mark.parametrize("count", [1, 7, 200])
def test_holm_is_that_of_statsmodels_and_leaves_its_input_alone(count):
    # Rounding makes ties, and zeros.
    p_values = (np.random.default_rng(0).random(count) ** 4).round(3)
    given = p_values.copy()
    assert holm(given) == pytest.approx(multipletests(p_values, method="holm")[1])
    assert given.tolist() == p_values.tolist()
