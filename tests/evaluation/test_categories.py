from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss

import perspectivist
from perspectivist.algorithms.registry import choose
from perspectivist.data.categories import Categories
from perspectivist.data.cleaning import clean
from perspectivist.data.ratings import from_columns, in_order
from perspectivist.data.scale import Scale
from perspectivist.data.simulate import simulate_panel
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.trial import evaluate

ALGORITHMS = ["global-mean", "example-mean", "user-mean", "bias", "chorus"]
PANEL = simulate_panel(texts=60, annotators=10, per_text=5)


def worded(words, ratings=PANEL):
    """The panel, with a word for each of its five ratings."""
    names, codes = np.unique(words, return_inverse=True)
    values = codes[ratings.values.astype(int) - 1].astype(float)
    return in_order(replace(ratings, values=values, scale=Categories.of(map(str, names))))


def evaluated(ratings, algorithm):
    (choice,) = choose([algorithm], {})
    return evaluate(Splitter.named("crossfit").split(clean(ratings, 0), 0), choice, 0)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_loss_is_half_the_brier_score(algorithm):
    rows = (found := evaluated(worded([*"abcde"]), algorithm)).predictions
    brier = brier_score_loss(rows["rating"], np.stack(rows["probabilities"]), scale_by_half=True)
    assert found.metrics["nmse"] == pytest.approx(brier)
    assert found.metrics["accuracy"] == pytest.approx(
        (rows["label"] == rows["predicted_label"]).mean()
    )


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_renaming_the_categories_changes_nothing(algorithm):
    first, second = (evaluated(worded([*words]), algorithm) for words in ("abcde", "zbyam"))
    assert first.metrics == pytest.approx(second.metrics, rel=1e-9)
    renamed = first.predictions["predicted_label"].map(dict(zip("abcde", "zbyam", strict=True)))
    assert [*renamed] == [*second.predictions["predicted_label"]]


def test_renaming_keeps_the_same_one_of_repeated_ratings():
    rows = PANEL.to_pandas()
    rows = pd.concat([rows, rows.assign(rating=rows["rating"] % 5 + 1)])
    twice = from_columns(rows["text"], rows["annotator"], rows["rating"], PANEL.scale, PANEL.origin)
    first, second = (clean(worded([*words], twice), 0).to_pandas() for words in ("abcde", "edcba"))
    assert (first["rating"] == 4 - second["rating"]).all()


@pytest.mark.thorough
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("words", ["aabbb", "bbaaa"])
def test_two_categories_give_the_numbers_of_a_scale_from_0_to_1(algorithm, words):
    binary = replace(PANEL, values=(PANEL.values > 2) * 1.0, scale=Scale(0, 1))
    found, expected = (evaluated(each, algorithm) for each in (worded([*words]), binary))
    assert found.metrics == pytest.approx(expected.metrics, rel=1e-5)
    second = found.predictions["prediction"]
    assert [*(second if words[0] == "a" else 1 - second)] == pytest.approx(
        [*expected.predictions["prediction"]], abs=1e-5
    )


@pytest.mark.thorough
def test_a_run_keeps_the_words_and_skips_what_needs_an_order(tmp_path):
    other = replace(PANEL, origin=PANEL.origin.model_copy(update={"name": "graded"}))
    run = perspectivist.run(
        [worded([*"abcde"]), other], out=tmp_path, algorithms="bias,kmf", options={"kmf.epochs": 1}
    )
    (reason,) = run.trials.query("status != 'done'")["reason"]
    assert "needs ordered ratings" in reason
    for rows in (run.ratings, run.predictions):
        assert {*rows["label"].dropna()} == {*"abcde"}
        assert rows.query("dataset == 'graded'")["label"].isna().all()
