import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist import InputError
from tests.panels import panel_file, ratings_of, small_panel


@pytest.fixture(scope="module")
def ratings():
    panel = small_panel()
    kinds = [
        {"007": "high", "027": "high", "017": "low"}.get(n[-3:]) for n in panel.annotators.names
    ]
    return replace(
        panel, attributes=pd.DataFrame({"kind": kinds}, panel.annotators.names, dtype="str")
    )


@pytest.fixture(scope="module")
def model(ratings):
    return perspectivist.fit(ratings)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def test_predictions_keep_the_rows_and_flag_the_unseen(model, ratings):
    text, who = ratings.texts.names[5], ratings.annotators.names[2]
    asked = pd.DataFrame(
        {
            "text": ["zebra", f" {text}", text, "new", text],
            "annotator": [who, "nobody", who, "x", who],
            "note": range(5),
        },
        index=[9, 9, 3, 2, 1],
    )
    found = model.predict(asked)
    pd.testing.assert_frame_equal(found[[*asked]], asked)
    assert found["unseen_text"].tolist() == [True, False, False, True, False]
    assert found["unseen_annotator"].tolist() == [False, True, False, True, False]
    assert found["prediction"].tolist() == pytest.approx(
        model.predict(asked[::-1])["prediction"].tolist()[::-1]
    )
    assert found.eval("1 <= lower <= prediction <= upper <= 5").all()
    assert model.predict(asked[:0]).empty


def test_the_whole_panel_is_what_predict_gives(model):
    panel = model.complete()
    assert len(panel.drop_duplicates(["text", "annotator"])) == 120 * 30
    pd.testing.assert_frame_equal(model.predict(panel[["text", "annotator"]]), panel)


def test_a_texts_distribution_is_the_mean_over_its_group(model, ratings):
    text = ratings.texts.names[0]
    found = model.distribution([text, "new"], by="kind").query("text == @text")
    assert found.groupby("group")["probability"].sum().tolist() == pytest.approx([1, 1, 1])
    means = (found["rating"] * found["probability"]).groupby(found["group"]).sum()
    high = model.predict([(text, "simulated-007"), (text, "simulated-027")])["prediction"].mean()
    assert means["high"] == pytest.approx(high, abs=0.01)
    assert means["high"] > means["(unknown)"] > means["low"]
    chosen = model.distribution([text], annotators=["simulated-017"])
    assert chosen["probability"].tolist() == pytest.approx(
        found.query("group == 'low'")["probability"].tolist()
    )
    with pytest.raises(InputError, match="Did you mean 'kind'"):
        model.distribution([text], by="kinds")
    with pytest.raises(InputError, match="'nobody'"):
        model.distribution([text], annotators=["nobody"])


def test_yes_or_no_gets_a_probability():
    rows = [(f"t{t}", f"a{a}", int(t % 2 and a > 0)) for t in range(30) for a in range(4)]
    found = perspectivist.fit(ratings_of(rows, (0, 1))).predict([("t1", "a1"), ("t2", "a1")])
    assert found["probability"][0] > 0.8 > 0.2 > found["probability"][1]


def test_items_are_found_by_id_or_by_their_wording(ratings):
    table = ratings.to_pandas().assign(item=ratings.texts.codes)
    model = perspectivist.fit(perspectivist.read(table, item="item"))
    asked = [table[[*columns, "annotator"]] for columns in (["item"], ["text"], ["item", "text"])]
    first, *others = (model.predict(each) for each in asked)
    assert not first["unseen"].any()
    assert all(each["prediction"].equals(first["prediction"]) for each in others)
    assert model.predict([("7", "x")])["unseen_text"].all()


def test_a_saved_model_is_the_same_and_holds_no_pickle(model, saved):
    model.save(saved)
    again, asked = perspectivist.load_model(saved), [("about politics", "simulated-008")]
    pd.testing.assert_frame_equal(again.complete(), model.complete(), check_exact=True)
    pd.testing.assert_frame_equal(again.predict(asked), model.predict(asked), check_exact=True)
    assert again.distribution(["x"], by="kind").equals(model.distribution(["x"], by="kind"))
    assert [each.name for each in saved.parent.iterdir()] == ["model"]
    assert {each.suffix for each in saved.iterdir()} == {".json", ".npz", ".parquet"}
    with zipfile.ZipFile(saved / "parameters.npz") as arrays:
        kinds = {
            np.load(arrays.open(name), allow_pickle=False).dtype.kind for name in arrays.namelist()
        }
    assert kinds == {"f", "i"}


@pytest.mark.parametrize("name", ["parameters.npz", "texts.parquet"])
def test_a_damaged_model_is_refused(name, saved):
    (saved / name).write_bytes((saved / name).read_bytes()[:-20])
    with pytest.raises(InputError, match="is damaged"):
        perspectivist.load_model(saved)


def test_a_later_format_is_refused(saved):
    about = json.loads((saved / "model.json").read_text())
    (saved / "model.json").write_text(json.dumps(about | {"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade perspectivist"):
        perspectivist.load_model(saved)


def test_other_files_are_never_replaced(model, saved):
    (saved / "notes.txt").write_text("mine")
    for place in (saved, saved / "notes.txt"):
        with pytest.raises(InputError, match="new or empty"):
            model.save(place)
    assert (saved / "notes.txt").read_text() == "mine"


def test_the_commands(cli, tmp_path):
    source, model, out = panel_file(tmp_path / "a.csv"), tmp_path / "model", tmp_path / "p.parquet"
    (pairs := tmp_path / "pairs.csv").write_text("id,text,worker,weight\n007,new,01,2.5\n8,b,2,\n")
    assert cli("fit", source, "--out", model).status == 0
    assert "annotator is unseen in 2 rows" in cli("predict", model, pairs, "--out", out).out
    assert pd.read_parquet(out).iloc[0, :4].tolist() == ["007", "new", "01", 2.5]
    assert cli("predict", model, "--panel", "--out", out).status == 0
    assert len(pd.read_parquet(out)) == 3600
    assert cli("predict", model, pairs, "--distribution", "--out", out).status == 0
    assert pd.read_parquet(out)["text"].tolist() == ["new"] * 5 + ["b"] * 5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text\nx\n", "--annotator"),
        ("text,annotator\nx,a\ny,\n", "no annotator in row 3"),
        ("text,annotator,prediction\nx,a,1\n", "Rename it"),
    ],
)
def test_bad_pairs(content, message, saved, cli, tmp_path):
    (tmp_path / "pairs.csv").write_text(content)
    outcome = cli("predict", saved, tmp_path / "pairs.csv", "--out", tmp_path / "p.parquet")
    assert outcome.status == 2
    assert message in outcome.err


def test_fit_takes_one_question_and_enough_ratings(cli, tmp_path):
    small_panel().to_pandas().assign(other=3).to_csv(source := tmp_path / "a.csv", index=False)
    both = "--rating", "rating", "--rating", "other", "--scale", "1:5"
    assert "one question" in cli("fit", source, *both, "--out", tmp_path / "m").err
    with pytest.raises(InputError, match="at least 20"):
        perspectivist.fit(ratings_of([("t", "a", 1)]))


def test_a_model_knows_a_text_that_it_was_fitted_on_with_split_accents():
    rows = [(f"cafe\u0301 {text}", who, 1 + text % 5) for text in range(10) for who in "abc"]
    model = perspectivist.fit(ratings_of(rows))
    found = model.predict([("cafe\u0301 3", "a"), ("caf\u00e9 3", "a"), ("caf\u00e9", "a")])
    assert found["unseen_text"].tolist() == [False, False, True]
