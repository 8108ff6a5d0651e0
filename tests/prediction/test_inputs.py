"""Categories, fields, attributes, a given split and an encoder, through `fit` and `predict`."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist import InputError
from perspectivist.algorithms.text.sentences import SentenceEncoder
from perspectivist.io.paths import CACHE_VARIABLE
from tests.algorithms.conftest import save_tiny
from tests.panels import ratings_of

WORDS = ["apple", "brick", "cloud", "drum", "eagle", "flute", "grape", "house"]


def animals(names):
    rng = np.random.default_rng(0)
    rows = [
        (f"{t} {WORDS[t % len(names)]}", who, names[(t + (rng.random() < 0.1)) % len(names)])
        for t in range(60)
        for who in "abc"
    ]
    return pd.DataFrame(rows, columns=["text", "annotator", "label"])


@pytest.mark.parametrize("count", [2, 3])
def test_categories_keep_their_words_and_renaming_them_changes_nothing(count, tmp_path):
    names, others, found = ["cat", "dog", "owl"][:count], ["z", "y", "x"][:count], []
    for each in (names, others):
        ratings = perspectivist.read(table := animals(each), scale="categories")
        perspectivist.fit(ratings).save(tmp_path / "model")
        found.append((model := perspectivist.load_model(tmp_path / "model")).predict(table))
    shares = found[0][[f"p_{name}" for name in names]].to_numpy()
    np.testing.assert_array_equal(shares, found[1][[f"p_{name}" for name in others]])
    assert found[0]["label"].tolist() == [names[each] for each in shares.argmax(axis=1)]
    assert (found[0]["label"] == found[0]["given_label"]).mean() > 0.85
    assert ("prediction" in found[0]) == (count == 2)
    whole = model.distribution(["a new brick"]).set_index("label")["probability"]
    assert (whole.idxmax(), whole.sum()) == ("y", pytest.approx(1))


def test_the_label_on_a_scale_is_the_median():
    rng = np.random.default_rng(0)
    rows = [(f"t{t}", a, rng.choice([1, 5], p=[0.7, 0.3])) for t in range(100) for a in "abc"]
    found = perspectivist.fit(ratings_of(rows)).predict([("new", "someone")])
    assert (found["label"][0], found["prediction"][0]) == (1, pytest.approx(2.2, abs=0.3))


def test_fields_are_read_apart_and_compared():
    rng = np.random.default_rng(0)
    first = rng.choice(WORDS, 120)
    second = np.where(np.arange(120) % 2, first, rng.choice(WORDS, 120))
    texts = pd.DataFrame({"id": range(120), "q1": first, "q2": second})
    table = texts.merge(pd.DataFrame({"annotator": [*"abc"]}), how="cross")
    table["rating"] = 1 + 4 * (table["q1"] == table["q2"])
    model = perspectivist.fit(perspectivist.read(table, text=["q1", "q2"], item="id"))
    asked = pd.DataFrame({"q2": "house drum", "q1": ["house drum", "apple flute"], "worker": "a"})
    found = model.predict(asked)
    assert found["label"].tolist() == [5, 1]
    whole = model.predict([("house drum\nhouse drum", "a"), ("apple flute\nhouse drum", "a")])
    assert whole["prediction"].equals(found["prediction"])
    with pytest.raises(InputError, match="reads a text as 'q1'"):
        model.predict(asked.assign(a="x", b="y", c="z").drop(columns="q1"), text=[*"abc"])


def test_a_new_annotator_is_judged_by_their_attributes():
    rng, people = np.random.default_rng(0), [f"a{n:02d}" for n in range(40)]
    rows = [
        (f"t{t}", people[n], 1 + 2 * (n % 2) + rng.integers(3))
        for t in range(80)
        for n in rng.choice(40, 5, replace=False)
    ]
    ages = pd.DataFrame({"age": [f"{2 + 4 * (n % 2)}{n % 9}" for n in range(40)]}, people)
    model = perspectivist.fit(replace(ratings_of(rows), attributes=ages))
    asked = pd.DataFrame({"text": "t0", "annotator": [*"xyz"], "age": [29, None, 69]})
    young, unknown, old = model.predict(asked)["prediction"]
    assert young + 0.4 < unknown < old - 0.4


def test_an_id_that_comes_with_another_wording_is_a_new_text():
    table = animals([1, 2, 3]).assign(item=np.repeat(range(60), 3))
    model = perspectivist.fit(perspectivist.read(table, item="item"))
    asked = {"item": [0, 0, 0, 99], "text": ["0 apple", "other", "1 brick", "1 brick"]}
    found = model.predict(pd.DataFrame(asked).assign(annotator="a"))
    assert found["unseen_text"].tolist() == [False, True, False, False]
    assert found["prediction"][2] == pytest.approx(2, abs=0.3)


def test_fit_learns_from_dev_and_never_from_test(cli, tmp_path):
    table, flags = animals([1, 2, 3]), []
    for part, rows in {"train": table[:90], "dev": table[90:150], "test": table[150:]}.items():
        rows.to_csv(tmp_path / f"{part}.csv", index=False)
        flags += [f"--{part}", tmp_path / f"{part}.csv"]
    outcome = cli("fit", *flags[1:], "--out", tmp_path / "model")
    assert "Left out the 30 ratings of the test part" in outcome.out
    assert json.loads((tmp_path / "model/model.json").read_text())["about"]["refit_on_dev"]
    unseen = perspectivist.load_model(tmp_path / "model").predict(table)["unseen_text"]
    assert unseen.tolist() == [False] * 150 + [True] * 30


def test_an_encoder_is_cached_across_fits_and_must_not_change(tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    ratings, folder = perspectivist.read(animals([1, 2, 3])), save_tiny(tmp_path / "tiny", "bert")
    asked = [("a new cloud", "a")]
    model = perspectivist.fit(ratings, encoder=folder)
    model.save(tmp_path / "model")
    found = model.predict(asked)
    assert not found.equals(perspectivist.fit(ratings).predict(asked))

    monkeypatch.delattr(SentenceEncoder, "__call__")
    assert perspectivist.fit(ratings, encoder=folder).predict(asked).equals(found)
    assert perspectivist.load_model(tmp_path / "model").predict(asked).equals(found)
    shutil.rmtree(folder)
    with pytest.raises(InputError, match="changed or is gone"):
        perspectivist.load_model(tmp_path / "model")


def test_without_an_encoder_pytorch_is_not_imported():
    code = (
        "import sys, perspectivist, perspectivist.data.simulate as s;"
        "perspectivist.fit(s.simulate_panel(texts=10)).predict([('new', 'a')]);"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
