import numpy as np
import pytest
import torch
import transformers
from torch.testing import assert_close

from perspectivist import PerspectivistError
from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.text import embeddings, layers
from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.encoder import Encoder
from tests.algorithms.conftest import save_tiny

TEXTS = ["good", "bad cats and many other words", "", "dogs " * 100]
POOLED = {"first": lambda s: s[0], "last": lambda s: s[-1], "mean": lambda s: s.mean(dim=0)}


@pytest.mark.parametrize(
    ("kind", "pooling"),
    [("bert", "mean"), ("albert", "first"), ("distilbert", "first"), ("roberta", "first"), ("gpt2", "last"), ("electra", "mean")],
)  # fmt: skip
def test_a_batch_gives_the_vectors_and_gradients_of_each_text_alone(kind, pooling, tmp_path):
    encoder = Encoder(save_tiny(tmp_path, kind), pooling, "cpu").eval()
    plain, tokens = transformers.AutoModel.from_pretrained(tmp_path), encoder.tokenise(TEXTS)
    alone = [POOLED[pooling](plain(torch.tensor([ids])).last_hidden_state[0]) for ids in tokens]
    vectors = encoder(tokens), torch.stack(alone)
    assert_close(*vectors, atol=1e-4, rtol=0)
    for each in vectors:
        each[:, 0].sum().backward()
    for ours, reference in zip(encoder.parameters(), plain.parameters(), strict=True):
        assert_close(ours.grad, reference.grad, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("is_causal", [False, True])
def test_the_gpus_attention_is_the_cpus(is_causal):
    inputs = (
        *torch.randn(3, 2, 9, 4, generator=torch.Generator().manual_seed(0)),
        [2, 6, 1],
        0,
        is_causal,
    )
    assert_close(layers.attend_padded(*inputs), layers.attend_one_by_one(*inputs))


def test_dropout_drops_its_share_independently_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = layers.quick_dropout(torch.ones(100_001, 4), 0.1)
    assert (kept == 0).float().mean(dim=0).tolist() == pytest.approx([0.1] * 4, abs=0.004)
    assert kept.mean() == pytest.approx(1, abs=0.003)
    assert_close(kept.T.corrcoef(), torch.eye(4), atol=0.015, rtol=0)


def test_embeddings_are_cached_for_each_text(tiny, tmp_path, monkeypatch):
    def embed(texts, cache):
        return embeddings.Embeddings(tiny, "first", Device(Context(None)), cache)(texts)

    uncached = embed(TEXTS, None)
    embed(TEXTS[:2], tmp_path), embed(TEXTS[1:], tmp_path)
    monkeypatch.setattr(embeddings, "Encoder", None)
    np.testing.assert_array_equal(embed(TEXTS, tmp_path), uncached)


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(PerspectivistError, match=r"cannot be loaded.*option `encoder`"):
        Encoder(str(tmp_path), "first", "cpu")
