import numpy as np
import pytest
import torch
import transformers
from torch.testing import assert_close

from benchmarks.gpu_check.text import config_of
from perspectivist import PerspectivistError
from perspectivist.algorithms.protocol import Context, Size
from perspectivist.algorithms.text import embeddings, hub, layers
from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.encoder import Encoder
from perspectivist.algorithms.text.finding import find_encoder
from perspectivist.algorithms.text.loading import load_encoder
from tests.algorithms.conftest import save_tiny
from tests.algorithms.probes import Probe

TEXTS = ["good", "bad cats and many other words", "", "dogs " * 100, "cats"]
POOLED = {"first": lambda s: s[0], "last": lambda s: s[-1], "mean": lambda s: s.mean(dim=0)}


@pytest.mark.parametrize(
    ("kind", "pooling"),
    [("bert", "mean"), ("albert", "first"), ("distilbert", "first"), ("roberta", "first"), ("gpt2", "last"), ("electra", "mean")],
)  # fmt: skip
@pytest.mark.parametrize("as_gpu", [False, True])
def test_a_batch_gives_the_vectors_and_gradients_of_each_text_alone(
    kind, pooling, as_gpu, tmp_path
):
    device = Device(Context(None), as_gpu=as_gpu)
    encoder = load_encoder(find_encoder(save_tiny(tmp_path, kind), None), pooling, device).eval()
    plain, tokens = transformers.AutoModel.from_pretrained(tmp_path), encoder.tokenise(TEXTS)
    alone = [POOLED[pooling](plain(torch.tensor([ids])).last_hidden_state[0]) for ids in tokens]
    vectors = encoder(tokens), torch.stack(alone)
    assert_close(*vectors, atol=1e-4, rtol=0)
    for each in vectors:
        each[:, 0].sum().backward()
    for ours, reference in zip(encoder.parameters(), plain.parameters(), strict=True):
        assert_close(ours.grad, reference.grad, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("pretrained", [hub.BERT, hub.GPT2], ids=lambda each: each.name)
def test_a_batch_reaches_the_device_in_one_copy(pretrained):
    device = Device(Context(None, device="meta"), as_gpu=True)
    model = transformers.AutoModel.from_config(config_of(pretrained, small=True))
    encoder = Encoder(model, None, "mean", device)
    with Probe() as probe:
        encoder([[5, 6, 7], [8] * 20, [9]]).sum().backward()
    assert probe.copies == 1


def test_attention_sees_few_shapes(tiny, monkeypatch):
    shapes, attend = set(), torch.nn.functional.scaled_dot_product_attention

    def noted(query, *others, **options):
        shapes.add(tuple(query.shape[::2]))
        return attend(query, *others, **options)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", noted)
    encoder = load_encoder(find_encoder(tiny, None), "first", Device(Context(None), as_gpu=True))
    for longest in range(1, 65, 3):
        encoder([[5] * longest] * (5 + longest % 4))
    assert shapes == {(8, 16), (8, 32), (8, 64)}


@pytest.mark.parametrize("pretrained", [hub.BERT, hub.GPT2], ids=lambda each: each.name)
def test_the_memory_estimate_covers_what_a_step_keeps(pretrained):
    """In a CPU's bfloat16, whose attention keeps no scores as long as it drops none."""
    config = config_of(pretrained, small=True)
    config.update({"attention_probs_dropout_prob": 0, "attn_pdrop": 0})
    device = Device(Context(None), as_gpu=True, halves=True)
    encoder = Encoder(transformers.AutoModel.from_config(config), None, "first", device).train()
    with Probe() as probe:
        with device.autocast():
            vectors = encoder([[5] * 100] * 2 + [[5] * 40] * 30)
        vectors.sum().backward()
    small = hub.Pretrained("", encoder.model.num_parameters(), layers=2, width=32)
    estimate = small.gpu_bytes(Size(32, 1, 32, mean_tokens=20, most_tokens=100), 32, True)
    assert 0.5 * estimate < probe.peak < estimate


def test_dropout_drops_its_share_independently_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = layers.quick_dropout(torch.ones(100_001, 4), 0.1)
    assert (kept == 0).float().mean(dim=0).tolist() == pytest.approx([0.1] * 4, abs=0.004)
    assert kept.mean() == pytest.approx(1, abs=0.003)
    assert_close(kept.T.corrcoef(), torch.eye(4), atol=0.015, rtol=0)


def test_embeddings_are_cached_for_each_text(tiny, tmp_path, monkeypatch):
    def embed(texts, cache):
        return embeddings.Embeddings(tiny, None, "first", Device(Context(None)), cache)(texts)

    uncached = embed(TEXTS, None)
    embed(TEXTS[:2], tmp_path), embed(TEXTS[1:], tmp_path)
    monkeypatch.setattr(embeddings, "load_encoder", None)
    np.testing.assert_array_equal(embed(TEXTS, tmp_path), uncached)


def test_batches_give_close_vectors_and_only_those_asked_for_are_read(tiny, tmp_path):
    def embedder(batch):
        return embeddings.Embeddings(tiny, None, "mean", Device(Context(None)), tmp_path, batch)

    vectors, again = embedder(4)(TEXTS), embedder(4)
    assert vectors == pytest.approx(embedder(1)(TEXTS), abs=1e-5)
    assert len(list(tmp_path.glob("embeddings/*"))) == 2
    assert (again(TEXTS[3:]).tolist(), len(again._known)) == (vectors[3:].tolist(), 2)
    assert again(TEXTS).tolist() == vectors.tolist()
    assert "_encoder" not in vars(again)


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(PerspectivistError, match=r"cannot be loaded.*option `encoder`"):
        load_encoder(find_encoder(str(tmp_path), None), "first", Device(Context(None)))
