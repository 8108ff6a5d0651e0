"""`--encoder` follows the model's own recipe, at the commit that a model was fitted with."""

import json
import shutil
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import constants, hf_hub_download
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

import perspectivist
from perspectivist.algorithms.chorus.wording.meaning import Encoding, encoder_of
from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.registry import choose
from perspectivist.algorithms.text.finding import hub_file
from perspectivist.algorithms.text.hub import Source
from perspectivist.io.paths import CACHE_VARIABLE
from tests.algorithms.conftest import save_tiny
from tests.panels import small_panel

TEXTS = ["good cats", "bad dogs and many other words"]
NAME, FIRST, SECOND = "makers/encoder", "a" * 40, "b" * 40
NEW = [("a new text on cats", "simulated-001")]


@pytest.fixture(autouse=True)
def _caches(tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def like_labse(tiny, folder, seed=0):
    """The first of at most six tokens, then a dense layer."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        layers = [Transformer(tiny, max_seq_length=6), Pooling(16, "cls"), Dense(16, 8)]
    SentenceTransformer(modules=layers).save(str(folder), create_model_card=False)
    return layers[2]


def cached_commit(tiny, tmp_path, commit, seed):
    """Put a commit into the Hub's cache, as its latest."""
    repository = tmp_path / "hub" / f"models--{NAME.replace('/', '--')}"
    like_labse(tiny, snapshot := repository / "snapshots" / commit, seed)
    (repository / "refs").mkdir(exist_ok=True)
    (repository / "refs" / "main").write_text(commit)
    return snapshot


def vectors(name, texts=TEXTS):
    context = Context(None)
    return encoder_of(str(name), Encoding.of(str(name), context), context)(texts)


def states(folder, text, **limit):
    ids = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt", **limit)
    return transformers.AutoModel.from_pretrained(folder)(**ids).last_hidden_state[0].detach()


def unit(rows):
    return torch.nn.functional.normalize(torch.stack(rows)).detach().numpy()


def test_the_limit_the_pooling_and_the_later_layers_are_the_models_own(tiny, tmp_path):
    dense = like_labse(tiny, tmp_path / "encoder")
    firsts = [states(tiny, text, truncation=True, max_length=6)[0] for text in TEXTS]
    expected = unit([torch.tanh(dense.linear(each)) for each in firsts])
    np.testing.assert_allclose(vectors(tmp_path / "encoder"), expected, atol=1e-5)


@pytest.mark.parametrize(("name", "prefix"), [("multilingual-e5-base", "query: "), ("e5-like", "")])
def test_e5_gets_its_prefix_and_a_plain_model_the_mean(name, prefix, tiny, tmp_path):
    expected = unit([states(tiny, prefix + text).mean(dim=0) for text in TEXTS])
    np.testing.assert_allclose(vectors(shutil.copytree(tiny, tmp_path / name)), expected, atol=1e-5)


def test_a_tokeniser_without_padding_still_takes_batches(tiny, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny, pad_token=None, eos_token="[SEP]")
    tokenizer.save_pretrained(folder := shutil.copytree(tiny, tmp_path / "encoder"))
    assert transformers.AutoTokenizer.from_pretrained(folder).pad_token is None
    np.testing.assert_allclose(vectors(folder), vectors(tiny), atol=1e-5)


def test_a_changed_later_layer_is_another_encoder(tiny, tmp_path):
    like_labse(tiny, folder := tmp_path / "encoder")
    perspectivist.fit(small_panel(), encoder=folder, out=tmp_path / "model")

    def seen():
        (choice,) = choose(["chorus"], {"chorus": {"encoder": str(folder)}})
        return choice.weights, vectors(folder).tolist()

    before = seen()
    like_labse(tiny, tmp_path / "other", seed=1)
    shutil.copytree(tmp_path / "other" / "2_Dense", folder / "2_Dense", dirs_exist_ok=True)
    assert [then == now for then, now in zip(before, seen(), strict=True)] == [False, False]
    with pytest.raises(perspectivist.InputError, match="changed or is gone"):
        perspectivist.load_model(tmp_path / "model")


def test_a_saved_model_keeps_its_commit_and_a_new_one_gets_other_vectors(tiny, tmp_path):
    cached_commit(tiny, tmp_path, FIRST, seed=0)
    model = perspectivist.fit(small_panel(), encoder=NAME, out=tmp_path / "model")
    header = json.loads((tmp_path / "model" / "model.json").read_text())
    assert header["inputs"]["encoding"]["revision"] == FIRST
    before, predicted = vectors(NAME), model.predict(NEW)

    cached_commit(tiny, tmp_path, SECOND, seed=1)
    assert not np.allclose(vectors(NAME), before, atol=0.01)
    shutil.rmtree(tmp_path / "cache")
    assert perspectivist.load_model(tmp_path / "model").predict(NEW).equals(predicted)


@pytest.mark.parametrize("algorithm", ["chorus", "masda-ordinal", "sklearn-column-bert"])
def test_a_trial_records_the_commit(algorithm, tiny, tmp_path):
    cached_commit(tiny, tmp_path, FIRST, seed=0)
    (choice,) = choose([algorithm], {algorithm: {"encoder": NAME}})
    choice.build().fit(small_panel(texts=10), context := Context(np.random.default_rng(0)))
    assert context.details["encoder_revision"] == FIRST


@pytest.mark.parametrize("file", ["modules.json", "1_Pooling/config.json"])
def test_a_recipe_that_is_not_all_cached_is_not_taken_for_none(file, tiny, tmp_path):
    (cached_commit(tiny, tmp_path, FIRST, seed=0) / file).unlink()
    with pytest.raises(perspectivist.PerspectivistError, match=f"'{NAME}' cannot be loaded"):
        vectors(NAME)


def test_a_mirrors_plain_404_means_that_the_model_lacks_the_file(monkeypatch):
    class Mirror(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404 if self.path.endswith("modules.json") else 403)

    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        download = partial(hf_hub_download, endpoint=f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr("huggingface_hub.hf_hub_download", partial(download, token=False))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        assert hub_file(Source(NAME, NAME, FIRST), "modules.json") is None
        with pytest.raises(perspectivist.PerspectivistError, match="cannot be loaded"):
            hub_file(Source(NAME, NAME, FIRST), "config.json")
        server.shutdown()


def test_a_model_that_was_saved_without_a_recipe_keeps_the_mean_of_tokens(tiny, tmp_path):
    like_labse(tiny, tmp_path / "encoder")
    found = encoder_of(str(tmp_path / "encoder"), None, Context(None))(TEXTS[:1])
    np.testing.assert_allclose(found, unit([states(tiny, TEXTS[0]).mean(dim=0)]), atol=1e-5)


def test_a_folder_without_a_tokeniser_is_refused(tmp_path):
    for file in Path(save_tiny(tmp_path / "bare", "bert")).glob("tokenizer*"):
        file.unlink()
    with pytest.raises(perspectivist.PerspectivistError, match="cannot be loaded"):
        vectors(tmp_path / "bare")
