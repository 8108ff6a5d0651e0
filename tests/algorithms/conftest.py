import os
import string

import pytest
import torch
import transformers

from perspectivist.algorithms.text import hub

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "cats", "dogs"]
WORDS += [mark + c for mark in ("", "##") for c in string.ascii_lowercase + string.digits]


def save_tiny(folder, kind, dropout=0.1):
    """A small encoder of a real architecture, with random weights."""
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    shape |= {"vocab_size": len(WORDS), "max_position_embeddings": 64, "initializer_range": 0.3}
    if kind == "bert":
        shape |= {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
    config = transformers.AutoConfig.for_model(kind, intermediate_size=32, **shape)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("tiny"), "bert")


@pytest.fixture(scope="session")
def tiny_tabfm(tmp_path_factory):
    """The real package's smallest network, with random weights. It has learnt nothing."""
    from tabfm.src.pytorch.tabfm_v1_0_0 import TabFM_HF

    folder = tmp_path_factory.mktemp("tabfm")
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = TabFM_HF(is_classifier=False)
        for each in model.state_dict().values():
            if each.is_floating_point():
                each.normal_(0, 0.5)
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def minilm():
    if not hub.cached(hub.MINILM.name, "model.safetensors"):
        reason = f"{hub.MINILM.name} is not cached; `make models` fetches it"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return hub.MINILM.name
