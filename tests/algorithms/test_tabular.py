"""The layouts, and TabFM's wiring. Its real weights are in no test."""

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_array_equal

from perspectivist.algorithms.tabular import tabfm
from perspectivist.algorithms.tabular.layouts import Panel
from tests.panels import fitted, ratings_of, small_panel

GAP = np.nan
TRAIN = ratings_of(
    [("x", "a", 1), ("x", "b", 2), ("y", "a", 3), ("y", "b", 4), ("y", "c", 5), ("z", "b", 1)]
)
ASKED = ratings_of([("z", "a", 1)]).pairs


def test_the_column_layout_by_hand():
    (problem,) = Panel(TRAIN).by_column(ASKED, lambda texts: np.array([[ord(t)] for t in texts]))
    assert_array_equal(problem.context, [[2, GAP, 120], [4, 5, 121]])
    assert_array_equal(problem.targets, [1, 3])
    assert_array_equal(problem.queries, [[1, GAP, 122]])


def test_the_cell_layout_by_hand():
    (problem,) = Panel(TRAIN).by_cell(ASKED)
    assert_array_equal(problem.context[:3], [[0, GAP, 2, GAP], [1, 1, GAP, GAP], [0, GAP, 4, 5]])
    assert_array_equal(problem.queries, [[0, GAP, 1, GAP]])
    # The last column never varies, and a gap takes its column's mean.
    assert_array_equal(problem.imputed()[1], [[0, 7 / 3, 1]])


def test_without_a_varying_feature_the_mean_is_predicted_and_counted():
    model, context = fitted("sklearn-column", TRAIN)
    assert model.predict(ratings_of([("x", "c", 1), ("z", "a", 1)]).pairs)[0] == 5
    assert context.details["share_predicted_by_a_mean"] == 0.5


def test_the_real_package_gets_the_context_and_its_answer_is_kept(tiny_tabfm):
    from tabfm import TabFMRegressor, tabfm_v1_0_0_pytorch

    train = small_panel(texts=10)
    asked = train.pairs.take(np.arange(6))
    model, context = fitted("tabfm-cell", train, weights=tiny_tabfm, estimators=2)
    (problem,) = Panel(train).by_cell(asked)
    network = tabfm_v1_0_0_pytorch.load("regression", tiny_tabfm, dtype=None)
    direct = TabFMRegressor(network, n_estimators=2, random_state=model.regressor_seed)
    expected = direct.fit(pd.DataFrame(problem.context), problem.targets).predict(
        pd.DataFrame(problem.queries)
    )
    assert np.ptp(expected) > 1e-3
    assert model.predict(asked) == pytest.approx(expected, abs=1e-4)
    assert context.details["parameters"] == 17_269


def test_the_parameter_counts_of_table_2():
    from tabfm.src.pytorch.model import TabFM

    shape = {"embed_dim": 256, "max_classes": 10, "ff_factor": 4, "is_classifier": False}
    shape |= {"col_num_blocks": 3, "col_nhead": 4, "col_num_inds": 256, "icl_num_blocks": 24}
    with torch.device("meta"):
        network = TabFM(row_num_blocks=3, row_nhead=8, row_num_cls=8, icl_nhead=8, **shape)
    count = sum(each.numel() for each in network.parameters())
    assert (count, count + tabfm.hub.BERT.parameters) == (tabfm.PARAMETERS, 1_757_265_229)
