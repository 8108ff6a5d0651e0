"""The layouts, and TabFM's wiring. Its real weights are in no test."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_array_equal
from torch.utils.flop_counter import FlopCounterMode

from perspectivist.algorithms.protocol import Size
from perspectivist.algorithms.registry import choose
from perspectivist.algorithms.tabular import passes
from perspectivist.algorithms.tabular.layouts import RatingMatrix
from perspectivist.algorithms.text import device, hub
from tests.panels import fitted, ratings_of, small_panel

GAP = np.nan
TRAIN = ratings_of(
    [("x", "a", 1), ("x", "b", 2), ("y", "a", 3), ("y", "b", 4), ("y", "c", 5), ("z", "b", 1)]
)
ASKED = ratings_of([("z", "a", 1)]).pairs


def test_the_column_layout_by_hand():
    (problem,) = RatingMatrix(TRAIN).by_column(
        ASKED, lambda texts: np.array([[ord(t)] for t in texts])
    )
    assert_array_equal(problem.context, [[2, GAP, 120], [4, 5, 121]])
    assert_array_equal(problem.targets, [1, 3])
    assert_array_equal(problem.queries, [[1, GAP, 122]])


def test_the_cell_layout_by_hand():
    (problem,) = RatingMatrix(TRAIN).by_cell(ASKED)
    assert_array_equal(problem.context[:3], [[0, GAP, 2, GAP], [1, 1, GAP, GAP], [0, GAP, 4, 5]])
    assert_array_equal(problem.queries, [[0, GAP, 1, GAP]])
    # The last column never varies, and a gap takes its column's mean.
    assert_array_equal(problem.imputed()[1], [[0, 7 / 3, 1]])


def test_each_fall_back_to_a_mean_is_counted_and_told():
    rows = [(text, "same", 2) for text in "wxyz"] + [("v", "alone", 1), ("w", "alone", 4)]
    rows += [(text, who, at + 1) for who in "ab" for at, text in enumerate("xyz")]
    model, context = fitted("sklearn-column", ratings_of(rows))
    asked = ratings_of(
        [("u", who, 1) for who in ("a", "alone", "new", "same")] + [("v", "same", 1)]
    )
    assert model.predict(asked.pairs)[1:].tolist() == pytest.approx([2.5, 25 / 12, 2, 2])
    assert context.details == {
        "share_predicted_by_a_mean": 0.8,
        "share_constant_ratings": 0.4,
        "share_constant_features": 0.2,
        "share_unseen_annotator": 0.2,
    }
    assert len(set(context.warnings)) == 3


def test_on_a_gpu_an_annotators_ensemble_shares_one_pass(tiny_tabfm, monkeypatch):
    train = small_panel(texts=20)
    asked = train.pairs.take(train.annotators.codes == train.annotators.sizes().argmax())

    def predicted():
        model, members = fitted("tabfm-column", train, weights=tiny_tabfm, estimators=4)[0], []
        model._model.register_forward_pre_hook(lambda _, inputs: members.append(len(inputs[0])))
        return model.predict(asked), members

    one_by_one, members = predicted()
    monkeypatch.setattr(device, "Device", partial(device.Device, as_gpu=True))
    assert (members, predicted()) == ([1] * 4, (pytest.approx(one_by_one, abs=1e-4), [4]))


def test_the_column_layouts_are_priced_for_each_annotator():
    def seconds(annotators):
        (choice,) = choose(["tabfm-column-bert"], {})
        return choice.cost(Size(2000, annotators, 10_000)).gpu_seconds

    assert seconds(300) > 5 * seconds(30)


@pytest.fixture(scope="module")
def unfilled():
    from tabfm.src.pytorch.model import TabFM

    with torch.device("meta"):
        return TabFM(**passes.SHAPE).requires_grad_(False)


@pytest.mark.parametrize(("rows", "features"), [(20, 8), (4000, 2)])
def test_the_priced_operations_are_those_that_pytorch_counts(unfilled, rows, features):
    with torch.device("meta"), torch.no_grad(), FlopCounterMode(display=False) as counter:
        unfilled(torch.zeros(1, rows, features), torch.zeros(1, rows), torch.tensor([rows // 2]))
    assert passes.Table(rows, features, 1).flops == pytest.approx(
        counter.get_total_flops(), rel=0.2
    )


def test_the_real_package_gets_the_context_and_its_answer_is_kept(tiny_tabfm):
    from tabfm import TabFMRegressor, tabfm_v1_0_0_pytorch

    train = small_panel(texts=10)
    asked = train.pairs.take(np.arange(6))
    model, context = fitted("tabfm-cell", train, weights=tiny_tabfm, estimators=2)
    (problem,) = RatingMatrix(train).by_cell(asked)
    network = tabfm_v1_0_0_pytorch.load("regression", tiny_tabfm, dtype=None)
    direct = TabFMRegressor(network, n_estimators=2, random_state=model.regressor_seed)
    expected = direct.fit(pd.DataFrame(problem.context), problem.targets).predict(
        pd.DataFrame(problem.queries)
    )
    assert np.ptp(expected) > 1e-3
    assert model.predict(asked) == pytest.approx(expected, abs=1e-4)
    assert context.details["parameters"] == 17_269


def test_the_parameter_counts_of_table_2(unfilled):
    count = sum(each.numel() for each in unfilled.parameters())
    assert (count, count + hub.BERT.parameters) == (passes.PARAMETERS, 1_757_265_229)
