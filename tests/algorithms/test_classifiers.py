"""`--encoder` takes several models, and classifiers that read two fields together."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import perspectivist
from perspectivist.algorithms.chorus import algorithm
from perspectivist.algorithms.chorus.algorithm import Chorus, ChorusConfig
from perspectivist.algorithms.chorus.wording.encoders import classifier_of
from perspectivist.algorithms.chorus.wording.meaning import Encoding
from perspectivist.algorithms.protocol import Context, Size
from perspectivist.algorithms.registry import choose
from perspectivist.algorithms.text.classifier import Classifier
from perspectivist.io.paths import CACHE_VARIABLE
from tests.algorithms.conftest import WORDS

SHAPE = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
SHAPES = {
    "bert": SHAPE | {"intermediate_size": 32},
    "roberta": SHAPE | {"intermediate_size": 32},
    "gpt2": SHAPE,
    "bart": {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "eos_token_id": 3},
}


@pytest.fixture(autouse=True)
def _cache(tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))


def save_classifier(folder, kind="bert", classes=3, pad=0, seed=0):
    shared = {"vocab_size": len(WORDS), "max_position_embeddings": 64, "pad_token_id": pad}
    config = transformers.AutoConfig.for_model(
        kind, num_labels=classes, initializer_range=0.3, init_std=0.3, **shared, **SHAPES[kind]
    )
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    inputs = ["input_ids", "attention_mask", *(["token_type_ids"] if kind == "bert" else [])]
    transformers.BertTokenizer(vocab=vocabulary, model_input_names=inputs).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    return save_classifier(tmp_path_factory.mktemp("plain-name"))


def classified(name, rows):
    context = Context(None)
    return classifier_of(name, Encoding.of(name, context), context)(np.array(rows, object))


def logits(folder, *fields):
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(*fields, return_tensors="pt")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    return model(**tokens).logits[0].detach()


def scores(folder, *fields):
    raw = logits(folder, *fields)
    return np.r_[raw - raw.mean(), raw.softmax(dim=0)]


def rated_pairs(classifier, *, follow, count=150):
    """Three people rate pairs of random words: by the classifier's first logit, or at random."""
    rng = np.random.default_rng(0)
    rows = [["".join(rng.choice([*"abcdefgh"], 5)) for _ in "12"] for _ in range(count)]
    value = classified(classifier, rows).scores[:, 0] if follow else rng.normal(size=count)
    table = pd.DataFrame(rows, columns=["first", "second"])
    table["rating"] = np.digitize(value, np.quantile(value, [0.2, 0.4, 0.6, 0.8]))
    table = table.merge(pd.DataFrame({"annotator": [*"xyz"]}), how="cross")
    return perspectivist.read(table, text=["first", "second"])


def error_on_new_texts(ratings, encoder):
    is_new, context = ratings.texts.codes % 5 == 0, Context(np.random.default_rng(0))
    model = Chorus(ChorusConfig(encoder=encoder))
    model.fit(ratings.take(~is_new), context)
    error = np.mean((model.predict(ratings.take(is_new).pairs) - ratings.values[is_new]) ** 2)
    return error, context.warnings


@pytest.mark.parametrize(
    ("kind", "pad"), [("bert", 0), ("roberta", 0), ("bart", 0), ("gpt2", 0), ("gpt2", None)]
)
def test_a_pair_is_read_together_in_both_directions(kind, pad, tmp_path):
    folder = save_classifier(tmp_path / kind, kind, pad=pad)
    rows = [["bad dogs and other words", "cats"], ["good", "cats"]]
    expected = [np.r_[scores(folder, *row), scores(folder, *row[::-1])] for row in rows]
    together = classified(folder, rows)
    np.testing.assert_allclose(together.scores, expected, atol=1e-5)
    shutil.rmtree(tmp_path / "cache")
    alone = classified(folder, rows[1:])
    assert alone.states.shape == (2, 1, 16)
    np.testing.assert_allclose(together.states[:, 1:], alone.states, atol=1e-5)


def test_one_field_is_read_alone_and_the_last_of_three_with_the_others(classifier):
    alone = classified(classifier, [["good\ncats"]]).scores
    np.testing.assert_allclose(alone, [scores(classifier, "good cats")], atol=1e-5)
    three = classified(classifier, [["good", "cats", "dogs"]]).scores
    np.testing.assert_allclose(three[0, :6], scores(classifier, "good cats", "dogs"), atol=1e-5)


def test_a_single_output_is_kept_as_it_is(tmp_path):
    folder = save_classifier(tmp_path / "similarity", classes=1)
    expected = np.r_[logits(folder, "good", "cats"), logits(folder, "cats", "good")]
    np.testing.assert_allclose(
        classified(folder, [["good", "cats"]]).scores[0], expected, atol=1e-5
    )


@pytest.mark.parametrize("kind", ["roberta", "bart"])
def test_long_and_empty_fields_and_special_tokens_are_read(kind, tmp_path):
    rows = [["good " * 5000, "bad " * 5000], ["", "cats"], ["", ""], ["a [SEP] b", "dogs"]]
    assert np.isfinite(classified(save_classifier(tmp_path / kind, kind), rows).scores).all()


def test_a_classifier_is_told_by_its_config(classifier, tiny, tmp_path):
    def classes(folder):
        return Encoding.of(str(folder), Context(None)).classes

    assert (classes(classifier), classes(shutil.copytree(tiny, tmp_path / "nli"))) == (3, 0)
    pooled = Path(shutil.copytree(classifier, tmp_path / "pooled"))
    layers = [{"path": "", "type": "sentence_transformers.models.Pooling"}]
    (pooled / "modules.json").write_text(json.dumps(layers))
    assert classes(pooled) == 0


def test_a_cached_pair_is_not_read_again(classifier, monkeypatch):
    first = classified(classifier, [["good", "cats"]]).scores[0]
    monkeypatch.setattr(Classifier, "__init__", None)
    swapped = classified(classifier, [["cats", "good"]]).scores[0]
    np.testing.assert_array_equal(swapped, np.roll(first, 6))


@pytest.mark.parametrize("is_custom", [False, True])
def test_a_head_without_weights_and_a_models_own_code_are_refused(is_custom, tiny, tmp_path):
    folder = Path(shutil.copytree(tiny, tmp_path / "model"))
    config = json.loads((folder / "config.json").read_text())
    config["architectures"] = ["BertForSequenceClassification"]
    if is_custom:
        classes = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
        config |= {"model_type": "own", "auto_map": classes}
        (folder / "own.py").write_text("raise SystemExit")
    (folder / "config.json").write_text(json.dumps(config))
    cause = "custom code" if is_custom else "lack the weights classifier"
    with pytest.raises(perspectivist.PerspectivistError, match=cause):
        classified(str(folder), [["good", "cats"]])


@pytest.mark.parametrize(
    ("written", "names"),
    [("a/b, c/d", ["a/b", "c/d"]), (["a/b", "c/d", "a/b"], ["a/b", "c/d"]), (["a/b"], "a/b")],
)
def test_several_encoders_are_a_list_or_have_commas(written, names):
    (choice,) = choose(["chorus"], {"chorus": {"encoder": written}})
    assert choice.options["encoder"] == names


def test_a_folders_name_may_hold_a_comma(tmp_path):
    (tmp_path / "a,b").mkdir()
    assert ChorusConfig(encoder=str(tmp_path / "a,b")).encoders == (str(tmp_path / "a,b"),)


@pytest.mark.parametrize("most_unscreened", [1000, 50])
def test_chorus_learns_what_only_the_pair_tells(most_unscreened, classifier, tiny, monkeypatch):
    monkeypatch.setattr(algorithm, "MOST_UNSCREENED", most_unscreened)
    ratings = rated_pairs(classifier, follow=True)
    error, warnings = error_on_new_texts(ratings, [tiny, classifier])
    assert error < 0.3 * error_on_new_texts(ratings, tiny)[0]
    assert warnings == []


def test_a_useless_classifier_reads_only_a_sample(classifier, monkeypatch):
    monkeypatch.setattr(algorithm, "MOST_UNSCREENED", 50)
    monkeypatch.setattr("perspectivist.algorithms.chorus.screening.SAMPLE", 40)
    ratings, read, call = rated_pairs(classifier, follow=False), [], Classifier.__call__

    def counting(self, texts, batch):
        read.extend(texts)
        return call(self, texts, batch)

    monkeypatch.setattr(Classifier, "__call__", counting)
    error, (warning,) = error_on_new_texts(ratings, classifier)
    assert f"the classifier {classifier} told nothing clear" in warning
    assert len(read) == 2 * 40
    assert error == error_on_new_texts(ratings, None)[0]
    with pytest.warns(UserWarning, match="told nothing clear"):
        perspectivist.fit(ratings, encoder=classifier)


def test_the_cost_grows_with_each_encoders_size(tmp_path):
    def seconds(**config):
        (tmp_path / "config.json").write_text(json.dumps(config))
        size = Size(texts=1000, annotators=3, ratings=3000, mean_tokens=50)
        with_it, without = (Chorus(ChorusConfig(encoder=name)) for name in (str(tmp_path), None))
        return with_it.cost(size).seconds - without.cost(size).seconds

    small = seconds(num_hidden_layers=6, hidden_size=512)
    large = {"num_hidden_layers": 12, "decoder_layers": 12, "d_model": 1024}
    ratio = seconds(**large, architectures=["BartForSequenceClassification"]) / small
    assert ratio == pytest.approx(4 * 2**2 * 2)


def test_a_saved_model_keeps_its_encoders(tiny, tmp_path):
    folder = save_classifier(tmp_path / "classifier")
    ratings = rated_pairs(folder, follow=True, count=40)
    model = perspectivist.fit(ratings, encoder=[tiny, folder], out=tmp_path / "model")
    asked = pd.DataFrame({"first": ["abc", "hhh"], "second": "fed", "annotator": "x"})
    assert perspectivist.load_model(tmp_path / "model").predict(asked).equals(model.predict(asked))
    save_classifier(folder, seed=1)
    with pytest.raises(perspectivist.InputError, match="changed or is gone"):
        perspectivist.load_model(tmp_path / "model")
