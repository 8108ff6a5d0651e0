from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perspectivist.algorithms.registry import choose
from perspectivist.data.splits import Split, Splitter
from perspectivist.evaluation.behaviour import (
    behaviour,
    disagreements,
    distances,
    per_annotator,
    z_scores,
)
from perspectivist.evaluation.fitting import fit_and_predict
from perspectivist.evaluation.metrics import interval_metrics
from perspectivist.evaluation.trial import Workplace, evaluate
from tests.panels import panels, paper_split, ratings_of, rows_of, small_panel
from tests.stand_ins import Constant

QUICK = choose(["mean", "bias", "kmf"], {"kmf": {"epochs": 4}})


def test_behaviour_by_hand():
    rows = [
        ("x", "a", 1),
        ("x", "b", 1),
        ("x", "c", 2),
        ("y", "a", 3),
        ("y", "b", 4),
        ("z", "d", 5),
    ]
    table = behaviour(
        Split(
            ratings_of([*rows, ("zz", "d", 1)]), np.array([-1] * 6 + [0]), Splitter.named("paper")
        )
    )
    assert table["disagreement"].tolist() == pytest.approx([0.75, 0.75, 1, np.nan], nan_ok=True)
    assert table["sparsity"].tolist() == [0.5, 0.5, 0.75, 0.75]
    assert table["z_sparsity"].tolist() == [-1, -1, 1, 1]
    assert table["z_disagreement"]["c"] == pytest.approx(2**0.5)


@given(panels())
def test_disagreement_matches_its_definition(ratings):
    rows, expected = rows_of(ratings), []
    for annotator in ratings.annotators.names:
        own = [(text, rating) for text, who, rating in rows if who == annotator]
        differ = [
            [r != mine for t, w, r in rows if t == text and w != annotator] for text, mine in own
        ]
        shares = [np.mean(each) for each in differ if each]
        expected.append(np.mean(shares) if shares else np.nan)
    assert per_annotator(ratings.annotators, disagreements(ratings)) == pytest.approx(
        expected, nan_ok=True
    )


@given(panels())
def test_distance_matches_its_definition(ratings):
    rows = rows_of(ratings)
    gaps = [
        [abs(r - mine) / 4 for t, w, r in rows if t == text and w != who]
        for text, who, mine in rows
    ]
    expected = [np.mean(each) if each else np.nan for each in gaps]
    assert distances(ratings) == pytest.approx(expected, nan_ok=True)


def test_a_column_that_is_constant_but_for_rounding_scores_zero():
    assert z_scores(np.array([0.1 + 0.2, 0.3, 0.3])).tolist() == [0, 0, 0]


def test_errors_are_clipped_and_normalised_by_the_scales_width():
    class High(Constant):
        def predict(self, pairs):
            return np.full(len(pairs), 99.0)

    rows = [(t, a, r) for t, r in zip("xyz", (3, 5, 7), strict=True) for a in "ab"]
    fold = np.array([0, -1, 0, -1, -1, 0])
    found = evaluate(
        Split(ratings_of(rows, (3, 7)), fold, Splitter.named("paper")), choose([High], {})[0], 0
    )
    assert found.predictions["prediction"].tolist() == [7, 7, 7]
    assert found.errors["nmse"].tolist() == [(16 + 4) / 2 / 16, 0]
    assert found.errors["n_test"].tolist() == [2, 1]
    assert found.errors["z_log_test_count"].tolist() == pytest.approx([1, -1])


@pytest.mark.parametrize("choice", QUICK, ids=lambda choice: choice.slug)
@settings(max_examples=10)
@given(ratings=panels(), seed=st.integers(0, 99))
def test_changing_test_ratings_changes_no_prediction(choice, ratings, seed):
    made = paper_split(ratings, seed)
    changed = replace(
        ratings, values=np.where(made.is_test, ratings.values % 5 + 1, ratings.values)
    )
    before, after = (evaluate(paper_split(each, seed), choice, seed) for each in (ratings, changed))
    assert before.predictions["prediction"].equals(after.predictions["prediction"])
    assert before.errors["disagreement"].equals(after.errors["disagreement"])
    assert (before.predictions["rating"] != after.predictions["rating"]).all()


SPLITTERS = [
    Splitter.named("paper"),
    Splitter.named("crossfit"),
    Splitter.named("new-texts"),
    Splitter.named("new-annotators"),
    Splitter.named("new-annotators", 5),
]


@pytest.mark.parametrize("splitter", SPLITTERS, ids=str)
def test_test_ratings_reach_no_part_of_chorus(splitter):
    """Features, stacking and calibration all show in the predictions, intervals or distributions."""
    ratings, (chorus,) = small_panel(texts=60), choose(["chorus"], {})
    tested = splitter.split(ratings, 0).fold == 0
    changed = replace(ratings, values=np.where(tested, ratings.values % 5 + 1, ratings.values))

    def answers(each):
        fold = next(splitter.split(each, 0).folds())
        pairs, context = each.pairs.take(fold.tested), Workplace().context(0, "", 0, 1)
        return fit_and_predict(chorus, fold.train, pairs, context, np.arange(1.0, 6))

    before, after = answers(ratings), answers(changed)
    assert {"prediction", "blind", "lower", "upper"} < set(before.columns)
    assert before.columns.equals(after.columns)
    assert (before.by_text == after.by_text).all()


def test_under_cross_fitting_a_rating_moves_only_the_other_folds():
    ratings, (bias,) = small_panel(), choose(["bias"], {})
    made = Splitter.named("crossfit").split(ratings, 0)
    changed = replace(ratings, values=np.where(made.fold == 3, 6 - ratings.values, ratings.values))
    before, after = (
        evaluate(replace(made, ratings=each), bias, 0).predictions for each in (ratings, changed)
    )
    moved = (before["prediction"] != after["prediction"]).groupby(before["fold"]).any()
    assert moved.tolist() == [True, True, True, False, True]


def test_coverage_by_hand():
    ratings = ratings_of(
        [("x", "a", 1), ("x", "b", 1), ("x", "c", 4), ("y", "a", 2), ("y", "b", 3)]
    )
    found = interval_metrics(ratings, np.array([0, 2, 3]), [1, 1, 2], [3, 3, 2])
    assert found == pytest.approx(
        {"coverage": 2 / 3, "interval_width": 1 / 3, "coverage_off_mode": 0}
    )
