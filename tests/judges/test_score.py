"""`score` on the files that people have: a prediction per text, words and probabilities."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import DEV, TEST, TRAIN
from perspectivist.data.splits import Splitter
from tests.judges.planted import planted


@pytest.fixture
def scored(cli, tmp_path, monkeypatch):
    """Start a run of these ratings, and return a function that scores a table in it."""
    for module in ("studying", "results"):
        monkeypatch.setattr(f"perspectivist.api.{module}.write_report", lambda *_, **__: None)

    def start(ratings, **options):
        perspectivist.run(ratings, out=tmp_path / "run", algorithms="global-mean", **options)

        def score(table):
            table.to_csv(tmp_path / "llm.csv", index=False)
            outcome = cli("score", tmp_path / "run", tmp_path / "llm.csv", "--name", "llm")
            if outcome.status:
                return outcome.err
            return (
                perspectivist.open_run(tmp_path / "run").trials.set_index("algorithm").nmse["llm"]
            )

        return score

    return start


def panel(categories=0):
    found = planted(0, texts=40, per_text=4, categories=categories)
    return found.ratings, found.judges["first"], pd.DataFrame({"text": found.ratings.texts.names})


def test_one_prediction_per_text_is_scored_on_the_test_ratings_alone(scored, tmp_path):
    ratings, judge, texts = panel()
    parts = np.array([TRAIN, TRAIN, DEV, TEST])[ratings.texts.codes % 4]
    score = scored(replace(ratings, parts=parts), split="given")
    errors = ((judge[ratings.texts.codes] - ratings.values) / 4) ** 2
    assert score(texts.assign(prediction=judge)[::-1]) == pytest.approx(
        errors[parts == TEST].mean()
    )
    manifest = json.loads((tmp_path / "run" / "manifest.json").read_text())
    assert manifest["config"]["focus"] == "llm"
    assert "30 texts without a test rating were ignored" in manifest["trials"][-1]["warnings"][0]
    assert "1 text missing" in score(texts.assign(prediction=judge)[:-1])
    twice = pd.concat([texts.assign(prediction=3), texts[-1:].assign(prediction=4)])
    assert "1 text given more than once" in score(twice)


@pytest.mark.parametrize("names", ["cat dog eel", "7 3 1", "yes no", "no yes"])
def test_words_and_probabilities_get_their_brier_score(names, scored):
    names = names.split()
    ratings, judge, texts = panel(len(names))
    ratings = replace(ratings, scale=Categories.of(names))
    score, of_rating = scored(ratings, split="new-texts"), ratings.texts.codes
    tested = Splitter.named("new-texts").split(ratings, 0).is_test
    words = np.char.upper(np.array(names))[judge.astype(int)]
    wrong = judge[of_rating] != ratings.values
    assert score(texts.assign(prediction=words)) == pytest.approx(wrong[tested].mean())
    shares = np.random.default_rng(0).dirichlet(np.ones(len(names)), len(texts))
    brier = ((shares[of_rating] - np.eye(len(names))[ratings.values.astype(int)]) ** 2).sum(1) / 2
    table = texts.join(pd.DataFrame(shares, columns=names).add_prefix("p_").iloc[:, ::-1])
    assert score(table) == pytest.approx(brier[tested].mean())
    assert "add up to 1" in score(table.assign(**{f"p_{names[0]}": 2}))
    assert "do not each name one answer" in score(table.assign(p_fox=0))
    assert "'fox' in row" in score(texts.assign(prediction="fox"))


def test_probabilities_on_an_ordered_scale_predict_their_mean_for_each_item(scored):
    ratings = perspectivist.read(
        panel()[0].to_pandas().assign(id=lambda t: "i" + t.text), item="id"
    )
    table = pd.DataFrame({"id": ratings.texts.names, "p_1": 0.25, "p_5": 0.75})
    assert scored(ratings)(table) == pytest.approx((((ratings.values - 4) / 4) ** 2).mean())


def test_a_removed_model_leaves_no_trace(scored, cli, tmp_path):
    ratings, judge, texts = panel()
    score, folder = scored(ratings), tmp_path / "run"
    before = perspectivist.open_run(folder).summary
    score(texts.assign(prediction=judge))
    assert "It has 'llm'" in cli("score", folder, "--remove", "global-mean").err
    assert cli("score", folder, "--remove", "llm").status == 0
    assert perspectivist.open_run(folder).summary == before
    resumed = perspectivist.run(ratings, out=folder, algorithms="global-mean")
    assert set(resumed.predictions["algorithm"]) == {"global-mean"}
    assert cli("score", folder).status == 2
