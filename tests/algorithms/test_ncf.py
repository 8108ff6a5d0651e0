from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.plain_ncf import NeuMF
from perspectivist.algorithms.ncf.algorithm import NCF, NCFConfig
from perspectivist.algorithms.ncf.network import Network, Trainer, layers
from perspectivist.algorithms.protocol import Context
from tests.panels import fitted, small_panel


def as_pytorch(network):
    model, width = NeuMF(len(network.annotators), len(network.texts), network.width), network.width
    tables = [
        part for each in (network.annotators, network.texts) for part in np.hsplit(each, [width])
    ]
    dense = [
        part for weights, biases in layers(network.dense, width) for part in (weights.T, biases)
    ]
    for parameter, values in zip(model.parameters(), [*tables, *dense], strict=True):
        parameter.data = torch.tensor(values.copy())
    return model


def test_the_steps_are_those_of_pytorchs_dense_adam():
    train, rng = small_panel(), np.random.default_rng(0)
    start = Network.start(train.annotators.count, train.texts.count, 4, rng)
    ours, reference = Trainer(start, 1e-3), as_pytorch(start)
    optimiser = torch.optim.Adam(reference.parameters(), 1e-3)
    # Small batches leave most rows waiting, and the first text waits for over 200 steps.
    for batch in [np.arange(8), *rng.integers(6, len(train), (230, 8))]:
        columns = (
            train.annotators.codes[batch],
            train.texts.codes[batch],
            train.values[batch].astype("f4"),
        )
        ours.step(*columns)
        annotators, texts, ratings = map(torch.tensor, columns)
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(reference(annotators, texts), ratings).backward()
        optimiser.step()
    moved = zip(as_pytorch(ours.network()).parameters(), reference.parameters(), strict=True)
    for found, expected in moved:
        torch.testing.assert_close(found, expected, atol=2e-5, rtol=0)
    assert np.abs(ours.network().texts - start.texts).mean() > 0.01


def test_the_grid_and_the_parameter_count_of_table_2():
    config = NCFConfig()
    assert (len(config.widths) * len(config.rates), config.epochs, config.batch) == (24, 20, 256)
    assert Network.start(351, 10_000, 128, np.random.default_rng(0)).size == 7_313_921


def test_predictions_are_rounded_to_the_scales_steps():
    def predicted(values, **options):
        model, context = fitted(
            "ncf", replace(train, values=values), widths=4, rates=0.05, **options
        )
        return model.predict(train.pairs), context.warnings

    train = small_panel()
    assert set(predicted(train.values)[0] % 1) == {0}
    assert set(predicted(train.values / 2)[0] % 1) == {0, 0.5}
    assert len(set(predicted(train.values, rounded=False)[0])) > 100
    assert "not rounded" in predicted(train.values / 3)[1][0]


def test_an_interrupted_grid_resumes_after_its_last_run(tmp_path):
    def fit(progress, checkpoints):
        model = NCF(NCFConfig(widths=(2, 4), rates=(0.05, 0.01), epochs=3, rounded=False))
        model.fit(
            train, Context(np.random.default_rng(0), checkpoints=checkpoints, progress=progress)
        )
        return model.predict(train.pairs).tolist()

    def interrupt(_):
        raise KeyboardInterrupt

    train, reports = small_panel(), []
    with pytest.raises(KeyboardInterrupt):
        fit(interrupt, tmp_path)
    assert fit(reports.append, tmp_path) == fit(lambda _: None, None)
    assert len(reports) == 3
