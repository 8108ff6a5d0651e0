"""TabFM, where its package and ours are installed, with random weights and 2 of 24 last blocks."""

import string
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import transformers
from tabfm.src.pytorch.tabfm_v1_0_0 import TabFM_HF

from benchmarks.gpu_check.measures import Bench, differences, speed
from perspectivist.algorithms.protocol import Context, Size
from perspectivist.algorithms.tabular import passes, tabfm
from perspectivist.algorithms.tabular.layouts import TabularModel
from perspectivist.algorithms.text import device
from perspectivist.algorithms.text.device import Device
from perspectivist.data.ratings import Ratings
from perspectivist.data.simulate import simulate_panel

_SCRATCH = TemporaryDirectory(prefix="perspectivist-")
_WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
_WORDS += [mark + letter for mark in ("", "##") for letter in string.ascii_lowercase]


def check(slug: str, bench: Bench) -> dict[str, Any]:
    """One layout's differences from the CPU, its speed and its memory."""
    (algorithm,) = (each for each in tabfm.ALL if each.slug == slug)
    weights, parameters = _weights(bench.small)

    def built(estimators: int, width: int) -> Any:
        options = {"weights": weights, "encoder": _encoder(width), "estimators": estimators}
        return algorithm(tabfm.TabFMConfig(**options))

    model, train = built(2, 8), simulate_panel(texts=16, annotators=5, per_text=4, seed=0)
    expected = _predictions(model, train, Bench("cpu", bench.small))[0]
    found = {
        name: differences(
            _predictions(model, train, bench, as_gpu=True, halves=halves)[0], expected
        )
        for name, halves in bench.precisions.items()
    }
    if bench.device != "cpu":
        model, train = built(32, 768), simulate_panel(texts=400, annotators=40, per_text=5, seed=0)
    estimate = model.cost(Size(train.texts.count, train.annotators.count, len(train))).gpu_gigabytes
    bench.forget_memory()
    ours = _predictions(model, train, bench, as_gpu=True)[1]
    # Without gradients, the missing blocks would add nothing but their weights.
    memory = bench.memory(estimate - 2 * (passes.PARAMETERS - parameters) / 1e9)
    with patch.object(algorithm, "_regressor_for", TabularModel._regressor_for):
        plain = _predictions(model, train, bench, halves=False)[1]
    seconds = {"predicting": speed(ours, plain)}
    return {"difference_from_cpu": found, "seconds": seconds, "gigabytes": memory}


def _predictions(
    model: Any, train: Ratings, bench: Bench, **options: bool
) -> tuple[dict[str, np.ndarray], float]:
    """The predictions for two annotators, less their mean ratings, and the seconds they took."""
    context, found = Context(np.random.default_rng(0), bench.threads, bench.device), []
    with patch.object(device, "Device", partial(Device, **options)):
        model.fit(train, context)
    pairs = train.pairs.take(train.annotators.codes < 2)
    seconds = bench.seconds(lambda: found.append(model.predict(pairs)))
    means = train.annotators.sums(train.values) / train.annotators.sizes()
    usual = train.values.mean() if model.layout == "cell" else means[pairs.annotators.codes]
    return {"predictions": found[0] - usual}, seconds


@cache
def _weights(small: bool) -> tuple[str, int]:
    torch.manual_seed(0)
    shape = {"is_classifier": False} if small else passes.SHAPE | {"icl_num_blocks": 2}
    network = TabFM_HF(**shape)
    # These start at zero, which would make every prediction the same.
    for name, each in network.state_dict().items():
        if "fourier" in name or name.endswith(("ind_vectors", "cls_tokens")):
            each.normal_()
    network.save_pretrained(folder := Path(_SCRATCH.name, f"tabfm-{small}"), config=shape)
    return str(folder), sum(each.numel() for each in network.parameters())


@cache
def _encoder(width: int) -> str:
    torch.manual_seed(0)
    shape = {"hidden_size": width, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(_WORDS), initializer_range=0.3, **shape)
    transformers.BertModel(config).save_pretrained(folder := Path(_SCRATCH.name, f"bert-{width}"))
    vocabulary = {word: number for number, word in enumerate(_WORDS)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return str(folder)
