"""`fit` and `predict` with other algorithms than chorus, saved or not."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist import InputError, PerspectivistError
from perspectivist.algorithms.means import GlobalMean
from perspectivist.algorithms.state import decoded, encoded
from perspectivist.testing import AlgorithmTests
from tests.algorithms.conftest import save_tiny
from tests.panels import panel_file, small_panel
from tests.stand_ins import Constant

QUICK = {"kmf": ["kmf.epochs=4", "kmf.factors=4,2"], "ncf": ["ncf.widths=4", "ncf.epochs=2"]}
PLUG_IN = """
from pathlib import Path

Path(__file__).with_name("imported").touch()


class Mine:
    def fit(self, train, context):
        self.mean = train.values.mean()

    def predict(self, pairs):
        return [self.mean] * len(pairs)

    def to_arrays(self):
        return {"mean": self.mean}

    def load_arrays(self, arrays):
        self.mean = float(arrays["mean"])
"""


def given_split(folder, answers=None):
    """Files whose test part has new texts, known ones, and a known wording under a new id."""
    panel = small_panel(texts=40)
    table = panel.to_pandas().assign(id=panel.texts.codes).sample(frac=1, random_state=0)
    if answers:
        table["rating"] = [answers[int(rating) % len(answers)] for rating in table["rating"]]
    part = np.select([table["id"] < 5, table["id"] < 10], ["test", "dev"], "train")
    part[:12], part[12:30] = "test", "dev"
    table.loc[table["id"] == 0, "text"] = panel.texts.names[39]
    for name in ("train", "dev", "test"):
        table[part == name].to_csv(folder / f"{name}.csv", index=False)
    table[part == "test"].drop(columns="rating").to_csv(folder / "blind.csv", index=False)


@pytest.mark.parametrize(
    ("algorithms", "answers", "refit"),
    [
        (["example-mean", "user-mean", "bias", "chorus"], None, False),
        (["bias", "chorus"], None, True),
        (["example-mean", "bias"], ["owl", "cat", "dog"], False),
        (["example-mean", "bias"], ["cat", "owl"], True),
        pytest.param(["example-mean", "bias"], ["owl", "cat"], True, marks=pytest.mark.thorough),
        pytest.param(["kmf", "ncf", "text-logistic"], None, False, marks=pytest.mark.thorough),
    ],
)
@pytest.mark.usefixtures("_no_page")
def test_a_blind_file_gets_what_a_run_predicts(
    algorithms, answers, refit, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    given_split(tmp_path, answers)
    options = [option for name in algorithms for option in QUICK.get(name, [])]
    run = perspectivist.run(
        "train.csv",
        dev="dev.csv",
        test="test.csv",
        out="run",
        seed=3,
        refit_on_dev=refit,
        algorithms=algorithms,
        options=options or None,
    )
    flags = ["--dev", "dev.csv", "--seed", 3, "--refit-on-dev" if refit else "--no-refit-on-dev"]
    for name in algorithms:
        own = [word for option in QUICK.get(name, []) for word in ("--set", option)]
        outcome = cli(
            "predict", "train.csv", "blind.csv", "--algorithm", name, *flags, *own, "--out", "p.csv"
        )
        assert outcome.status == 0, outcome.err
        found = pd.read_csv("p.csv", dtype={"id": str, "annotator": str})
        assert found["id"].tolist() == pd.read_csv("blind.csv", dtype=str)["id"].tolist()
        stored = run.predictions[run.predictions["algorithm"] == name]
        stored = stored.set_index(["text_id", "annotator"]).loc[
            found[["id", "annotator"]].itertuples(False, None)
        ]
        label = "predicted_label" if answers else "predicted_rating"
        assert found["label"].tolist() == stored[label].tolist(), name
        if "prediction" in found:
            np.testing.assert_allclose(
                found["prediction"], stored["prediction"], atol=1e-5, err_msg=name
            )
        assert ("lower" in found) == (name == "chorus")


@pytest.mark.parametrize(
    ("algorithm", "answers"),
    [
        ("global-mean", None),
        ("example-mean", ["owl", "cat", "dog"]),
        ("user-mean", ["owl", "cat"]),
        ("bias", None),
        ("bias", [0.13, 2.71, 1.41]),
        pytest.param("kmf", None, marks=pytest.mark.thorough),
        pytest.param("ncf", None, marks=pytest.mark.thorough),
    ],
)
def test_a_saved_model_is_the_same(algorithm, answers, tmp_path):
    given_split(tmp_path, answers)
    how = {"algorithm": algorithm, "options": QUICK.get(algorithm), "dev": tmp_path / "dev.csv"}
    model = perspectivist.fit(tmp_path / "train.csv", out=tmp_path / "model", **how)
    loaded, blind = perspectivist.load_model(tmp_path / "model"), tmp_path / "blind.csv"
    pd.testing.assert_frame_equal(loaded.predict(blind), model.predict(blind), check_exact=True)
    pd.testing.assert_frame_equal(loaded.complete(), model.complete(), check_exact=True)
    assert loaded.algorithm == algorithm
    assert loaded.predict(pd.read_csv(blind)[:0]).empty
    if answers == [0.13, 2.71, 1.41]:
        with pytest.raises(InputError, match="too fine"):
            loaded.distribution(["new"])
    else:
        assert loaded.distribution(["new"])["probability"].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--algorithm", "text-logistic"], "predict TRAIN TEST --algorithm text-logistic"),
        (["--algorithm", "mean"], "is a family"),
        (["--algorithm", "kmf", "--set", "kmf.epoch=3"], "Did you mean 'epochs'"),
        (["--algorithm", "bias", "--encoder", "x"], "--encoder is for chorus"),
        (["--algorithm", "bias", "--features", "x.csv"], "reads no features"),
    ],
)
def test_a_bad_choice_is_refused_before_any_file_is_read(flags, message, cli, tmp_path):
    outcome = cli("fit", tmp_path / "absent.csv", *flags, "--out", tmp_path / "model")
    assert (outcome.status, message in " ".join(outcome.err.split())) == (2, True)


def test_what_predict_cannot_use_is_refused_before_fitting(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel_file(tmp_path / "a.csv")
    perspectivist.fit("a.csv", algorithm="global-mean", out="model")
    (tmp_path / "texts.csv").write_text("text\nsome words\n")
    monkeypatch.delattr("perspectivist.api.fitting.fit_question")
    flags = "--algorithm", "bias", "--format", "lewidi", "--out", "submission"
    assert "Add the ids" in " ".join(cli("predict", "a.csv", "a.csv", *flags).err.split())
    for arguments, message in [
        (["a.csv", "a.csv"], "add --algorithm"),
        (["a.csv", "absent.csv", "--algorithm", "bias"], "absent.csv"),
        (["a.csv", "texts.csv", "--algorithm", "bias"], "no column of annotators"),
        (["a.csv", "a.csv", "--algorithm", "bias", "--refit-on-dev"], "needs dev ratings"),
        (["a.csv", "a.csv", "--algorithm", "kmf", "--scale", "categories"], "needs ordered"),
        (["model", "a.csv", "--seed", "1"], "Drop --seed"),
        (["model", "a.csv", "--dev", "a.csv"], "Drop --dev"),
        (["model", "a.csv", "--algorithm", "bias"], "not with 'bias'"),
    ]:
        assert message in " ".join(cli("predict", *arguments, "--out", "p.csv").err.split())


def test_a_model_of_a_plug_in_opens_only_if_the_user_names_it(cli, tmp_path):
    (tmp_path / "mine.py").write_text(PLUG_IN)
    source, name = panel_file(tmp_path / "a.csv"), f"{tmp_path}/mine.py:Mine"
    model, out = tmp_path / "model", tmp_path / "p.csv"
    assert cli("fit", source, "--algorithm", name, "--out", model).status == 0
    assert "runs no code" in " ".join(cli("predict", model, source, "--out", out).err.split())
    assert cli("predict", model, source, "--algorithm", name, "--out", out).status == 0
    assert np.allclose(pd.read_csv(out)["prediction"], pd.read_csv(source)["rating"].mean())

    (tmp_path / "mine.py").write_text(f"{PLUG_IN}\n    version = 2\n")
    (tmp_path / "imported").unlink()
    header = json.loads((model / "model.json").read_text())
    for algorithm in (name, "sklearn", "text-bert"):
        (model / "model.json").write_text(json.dumps(header | {"algorithm": algorithm}))
        with pytest.raises(InputError, match=r"runs no code|cannot open"):
            perspectivist.load_model(model)
    assert not (tmp_path / "imported").exists()
    (model / "model.json").write_text(json.dumps(header))
    with pytest.raises(InputError, match="another version"):
        perspectivist.load_model(model, algorithm=name)


class Described:
    """Its predictions show what it is told of each pair."""

    def fit(self, train, context):
        pass

    def predict(self, pairs):
        features = pairs.text_features()
        score = features["score"].fillna(0) + (features["word"] == "good")
        score += pairs.text_fields()["b"].str.len()
        return score.to_numpy()[pairs.texts.codes]

    def predict_interval(self, pairs):
        return self.predict(pairs) - 1, self.predict(pairs) + 100

    def to_arrays(self):
        return {}

    def load_arrays(self, arrays):
        pass


def test_a_saved_plug_in_gets_fields_and_features_of_known_and_new_texts(tmp_path):
    texts = pd.DataFrame({"id": range(12), "a": [f"text {n}" for n in range(12)], "b": "xx"})
    table = texts.merge(pd.DataFrame({"annotator": [*"abc"]}), how="cross")
    table["rating"] = np.random.default_rng(0).integers(0, 10, 36)
    features = pd.DataFrame({"id": range(13), "score": np.arange(13) % 4 + 0.5})
    features["word"] = np.resize(["good", "bad", None], 13)
    reading = {"text": ["a", "b"], "item": "id", "scale": (0, 9)}
    perspectivist.fit(table, algorithm=Described, features=features, out=tmp_path / "m", **reading)
    model = perspectivist.load_model(tmp_path / "m", algorithm=Described)
    assert model.predict(pd.DataFrame({"id": [3, 2], "annotator": "a"}))["prediction"].tolist() == [
        6.5,
        4.5,
    ]
    assert model.complete()["prediction"].min() == 2.5
    new = pd.DataFrame({"id": [12], "a": "new", "b": "xxx", "annotator": "z"})
    with pytest.raises(InputError, match="needs them for 1 new text"):
        model.predict(new)
    found = model.predict(new, features=features)
    assert found.loc[0, ["lower", "prediction", "upper"]].tolist() == [3.5, 4.5, 9]


class Shifted(GlobalMean):
    """It inherits `to_arrays`, which knows nothing of its shift."""

    slug, shift = "shifted", 0

    def fit(self, train, context):
        super().fit(train, context)
        self.shift = 9

    def predict(self, pairs):
        return super().predict(pairs) + self.shift


def test_a_model_that_would_come_back_changed_is_not_saved(tmp_path):
    model = perspectivist.fit(small_panel(), algorithm=Shifted)
    with pytest.warns(UserWarning, match="1 of 1 predictions were off the scale"):
        assert model.predict([("x", "y")])["prediction"].tolist() == [5]
    with pytest.raises(PerspectivistError, match="predicts otherwise"):
        model.save(tmp_path / "model")
    with pytest.raises(InputError, match="cannot be saved"):
        perspectivist.fit(small_panel(), algorithm=Constant).save(tmp_path / "model")
    assert not [*tmp_path.iterdir()]
    suite = type("Suite", (AlgorithmTests,), {"algorithm": Shifted})()
    with pytest.raises(AssertionError, match="to_arrays"):
        suite.test_it_is_the_same_once_saved_if_it_can_be()


def test_arrays_keep_their_strings_and_nothing_is_pickled():
    arrays = {"names": pd.Index(["é\0", "007", ""]), "one": "x", "grid": [[1.5, 2]], "none": []}
    stored = encoded(arrays)
    assert {cells.dtype.kind for cells in stored.values()} == {"u", "f"}
    assert {name: cells.tolist() for name, cells in decoded(stored).items()} == arrays | {
        "names": ["é\0", "007", ""]
    }
    for value in ({"a": 1}, [1, "a"], [[1], [1, 2]], None):
        with pytest.raises(PerspectivistError, match="no array of numbers or of strings"):
            encoded({"value": value})


@pytest.mark.parametrize(
    "column", [pytest.param("prediction", marks=pytest.mark.thorough), "label"]
)
@pytest.mark.filterwarnings("ignore:One folder's known ratings")
@pytest.mark.usefixtures("_no_page")
def test_score_takes_back_the_rows_that_tasks_asked(column, tmp_path, monkeypatch):
    monkeypatch.setattr("perspectivist.api.results.write_report", lambda *_, **__: None)
    panel = small_panel(texts=30)
    fields = pd.DataFrame({"label": "x", "text": panel.texts.names}, panel.texts.names)
    people = pd.DataFrame({"id": "7", "seed": "y"}, panel.annotators.names, dtype="str")
    panel = replace(panel, fields=fields, attributes=people)
    run = perspectivist.run(panel, algorithms="global-mean", seeds=2, out=tmp_path / "run")
    perspectivist.tasks(run, out=tmp_path / "tasks", examples=2)
    said = {}
    for file in (tmp_path / "tasks").rglob("asked.jsonl"):
        rows = [json.loads(line) for line in file.read_text().splitlines()]
        for row in rows:
            row[column] = row["examples"][0]["rating"] if row["examples"] else 3
            said[row["seed"], row["text_id"], row["annotator"]] = row[column]
        file.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    scored = perspectivist.score(run, tmp_path / "tasks", name="llm").predictions
    scored = scored[scored["algorithm"] == "llm"].set_index(["seed", "text_id", "annotator"])
    assert scored["predicted_rating"].to_dict() == said


@pytest.mark.thorough
@pytest.mark.usefixtures("_no_page")
def test_a_network_that_cannot_be_saved_predicts_as_in_a_run(tmp_path):
    given_split(tmp_path)
    options = {"multitask": {"encoder": save_tiny(tmp_path / "tiny", "bert"), "epochs": 2}}
    train, how = tmp_path / "train.csv", {"dev": tmp_path / "dev.csv", "options": options}
    run = perspectivist.run(
        train, test=tmp_path / "test.csv", algorithms="multitask-bert", out=tmp_path / "run", **how
    )
    model = perspectivist.fit(train, algorithm="multitask-bert", **how)
    found = model.predict(tmp_path / "blind.csv", match_wording=False)
    found = found.astype({"id": str}).sort_values(["id", "annotator"])
    np.testing.assert_allclose(found["prediction"], run.predictions["prediction"], atol=1e-4)
