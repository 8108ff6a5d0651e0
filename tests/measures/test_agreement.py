"""Against scikit-learn, SciPy and `krippendorff`."""

import tracemalloc

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.agreement import by_loop
from perspectivist.data.simulate import simulate_panel
from perspectivist.measures import agreement
from perspectivist.measures.agreement import krippendorff_alpha


def rows_of(seed, levels, undecided=0.0):
    rng = np.random.default_rng(seed)
    item, who = np.nonzero(rng.random((25, 6)) < np.linspace(0.1, 1, 6))
    ratings = np.where(
        rng.random(len(item)) < undecided, np.nan, rng.integers(levels, size=len(item)) / 2
    )
    return pd.DataFrame({"item": item, "annotator": who.astype(str), "rating": ratings})


@settings(max_examples=15)
@given(
    st.integers(0, 999),
    st.sampled_from([1, 2, 5, 101]),
    st.sampled_from([0, 0.2]),
    st.sampled_from([20, 10**6]),
)
def test_kappa_and_tau(seed, levels, undecided, cells_at_once):
    rows = rows_of(seed, levels, undecided)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(agreement, "_CELLS_AT_ONCE", cells_at_once)
        ours = agreement.pair_agreement(rows, threshold=0).astype({"first": "str", "second": "str"})
    pd.testing.assert_frame_equal(
        ours, by_loop(rows, binarised=True)[[*ours]], check_dtype=False, atol=1e-12
    )


def test_memory_follows_the_pairs_that_share_texts():
    people = np.arange(100_000)
    rows = pd.DataFrame(
        {
            "item": np.r_[people, (people + 1) % len(people)],
            "annotator": np.r_[people, people],
            "rating": 1.0,
        }
    )
    tracemalloc.start()
    found, peak = agreement.pair_agreement(rows, 0), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found) == 100_000
    assert peak < 100e6


@pytest.mark.parametrize("levels", [2, 7])
def test_alpha(levels):
    rows = rows_of(0, levels)
    matrix = rows.pivot(index="annotator", columns="item", values="rating").to_numpy()
    found = krippendorff_alpha(rows, np.random.default_rng(0))
    assert len(found) == 3
    for each in found.itertuples():
        assert each.alpha == pytest.approx(
            krippendorff.alpha(matrix, level_of_measurement=each.level)
        )


def test_alphas_interval_is_that_of_a_plain_bootstrap():
    rows = (
        simulate_panel(texts=200, annotators=10, per_text=4)
        .to_pandas()
        .rename(columns={"text": "item"})
    )
    matrix, rng = (
        rows.pivot(index="annotator", columns="item", values="rating").to_numpy(),
        np.random.default_rng(1),
    )
    for each in krippendorff_alpha(rows, np.random.default_rng(0)).itertuples():
        draws = [
            krippendorff.alpha(
                matrix[:, rng.integers(200, size=200)], level_of_measurement=each.level
            )
            for _ in range(500)
        ]
        assert (each.ci_low, each.ci_high) == pytest.approx(
            np.quantile(draws, [0.025, 0.975]), abs=0.015
        )
