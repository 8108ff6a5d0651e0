import numpy as np
import pytest
from matrix_factorization import kernels as peer

from perspectivist.algorithms.kmf.algorithm import KMFConfig, Run
from perspectivist.algorithms.kmf.search import Bundle
from tests.panels import fitted, ratings_of, small_panel

KERNELS = ("linear", "sigmoid", "rbf")


def peer_epochs(run, start, train, orders):
    """The same steps by the package that the paper builds on, in double precision."""
    texts, annotators = (table[:-1, : 1 + run.factors].astype(float) for table in start)
    state = {"user_features": annotators[:, 1:].copy(), "item_features": texts[:, 1:].copy()}
    if run.kernel == "rbf":
        state["gamma"] = 1 / run.factors
    else:
        state["global_mean"] = train.values.mean()
        state |= {"user_biases": annotators[:, 0].copy(), "item_biases": texts[:, 0].copy()}
    if run.kernel != "linear":
        state |= {"a": 1.0, "c": 4.0}
    update = getattr(peer, f"kernel_{run.kernel}_sgd_update").py_func
    for row in np.concatenate(orders):
        ids = train.annotators.codes[row], train.texts.codes[row]
        update(*ids, train.values[row], lr=run.rate, reg=0.01, **state)
    return state


def test_every_lane_takes_the_steps_of_the_published_code():
    train, rng = small_panel(texts=40), np.random.default_rng(0)
    runs = [Run(factors, kernel, 0.05) for factors in (5, 1) for kernel in KERNELS]
    bundle = Bundle.start(runs, train, 0.01, rng)
    start, orders = bundle.copy(), [rng.permutation(len(train)) for _ in range(5)]
    for order in orders:
        bundle.train_epoch(train, order)
    for lane, run in enumerate(runs):
        tables = start.texts[..., lane], start.annotators[..., lane]
        expected = peer_epochs(run, tables, train, orders)
        for side, table in (("item", bundle.texts), ("user", bundle.annotators)):
            vectors, padding = np.split(table[:-1, 1:, lane], [run.factors], axis=1)
            assert vectors == pytest.approx(expected[f"{side}_features"], abs=2e-4)
            assert table[:-1, 0, lane] == pytest.approx(expected.get(f"{side}_biases", 0), abs=2e-4)
            assert not padding.any()


def test_predictions_follow_each_kernels_formula():
    train = small_panel(texts=40)
    bundle = Bundle.start([Run(3, k, 0.05) for k in KERNELS], train, 0, np.random.default_rng(0))
    bundle.train_epoch(train, np.arange(len(train)))
    q, p = bundle.texts[train.texts.codes], bundle.annotators[train.annotators.codes]
    score = train.values.mean() + q[:, 0] + p[:, 0] + (q * p)[:, 1:].sum(axis=1)
    nearness = np.exp(-((p - q)[:, 1:, 2] ** 2).sum(axis=1) / 3)
    expected = [score[:, 0].clip(1, 5), 1 + 4 / (1 + np.exp(-score[:, 1])), 1 + 4 * nearness]
    found = bundle.predict(bundle.locate(train.pairs))
    assert found == pytest.approx(np.transpose(expected), abs=1e-4)


def test_the_default_grid_is_the_papers():
    config = KMFConfig()
    assert len(set(config.runs())) == 63
    assert [e for e in range(1, 513) if config.is_scored(e)] == [2**n for n in range(10)]


def test_the_parameter_count_of_table_2():
    train = ratings_of((f"t{i}", f"a{i % 351}", 1 + i % 2) for i in range(10_000))
    assert fitted("kmf", train, factors=64, epochs=1)[1].details["parameters"] == 672_815


def test_diverging_runs_lose_and_all_diverging_is_an_error():
    train = small_panel()
    assert (
        fitted("kmf", train, kernels="linear", rates="50,0.01", epochs=8)[1].details["rate"] == 0.01
    )
    with pytest.raises(ArithmeticError, match="diverged"):
        fitted("kmf", train, kernels="linear", rates=50, epochs=8)
