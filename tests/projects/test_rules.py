"""On every ordinary design, labels are never worse than the plain answer, and earn their certainty."""

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist import InputError
from perspectivist.analyses.labels.table import label_texts
from perspectivist.testing import DESIGNS, broken_rules, score_labels, simulate_project

pytestmark = pytest.mark.thorough

EVERY = [(design, scale) for design, scales in DESIGNS.items() for scale in scales]


@pytest.mark.parametrize("target", ["panel", "truth"])
@pytest.mark.parametrize(("design", "scale"), EVERY)
def test_labels_keep_the_rules(design, scale, target):
    scores = []
    # Truth labels are quick, and their ties need more draws to even out.
    for seed in range({"panel": 2, "truth": 5}[target]):
        project = simulate_project(design, scale, target=target, seed=seed)
        found = label_texts(project.read(), target, seed=seed)
        scores.append(score_labels(project, found.table, target))
        assert "Overruled the plain" in found.notes[-1]
    assert broken_rules(scores) == [], pd.DataFrame(scores).mean()


def test_bad_labels_break_every_rule():
    project = simulate_project("tidy", "ordered")
    good = label_texts(project.read()).table
    turned = 6 - good["mean"]
    bad = good.assign(
        label=6 - good["label"], mean=turned, lower=turned, upper=turned, confidence=1
    )
    rules = broken_rules([score_labels(project, bad)])
    assert rules == ["error", "order", "accuracy", "coverage", "confidence"]
    with pytest.raises(ValueError, match="3 items of the project have no label"):
        score_labels(project, good[3:])


def test_the_plain_answer_is_scored_as_pandas_would():
    project = simulate_project("tidy", "ordered", target="truth")
    by_item = project.table.groupby("item")["rating"]
    right = project.truth.set_index("item")["answer"] + 1
    modes = pd.Series([np.mean(own.mode() == right[item]) for item, own in by_item])
    scores = score_labels(project, label_texts(project.read(), "truth").table, "truth")
    assert scores["plain_error"] == pytest.approx(((by_item.mean() - right) ** 2).mean())
    assert scores["plain_order"] == pytest.approx(by_item.mean().corr(right))
    assert scores["plain_accuracy"] == pytest.approx(modes.mean())


def test_equal_seeds_give_equal_projects_and_a_wrong_name_is_refused():
    first, again, other = (simulate_project("tie-breaker", seed=seed).table for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    with pytest.raises(InputError, match="is no design"):
        simulate_project("tidyy")
    with pytest.raises(InputError, match="has no scale 'ordered'"):
        simulate_project("rare-label", "ordered")


@pytest.mark.parametrize("scale", ["yes/no", "ordered", "categories"])
@pytest.mark.parametrize(
    "design", ["one-rating", "one-rating-in-piles", "tie-breaker", "two-teams", "two-teams-bridged"]
)
def test_a_fitted_model_orders_the_texts_as_their_ratings_do(design, scale):
    project = simulate_project(design, scale)
    (ratings,) = project.read()
    rows = perspectivist.fit(ratings).complete()
    if scale == "categories":
        shares = rows.groupby("item")[[f"p_{each}" for each in project.answers]].mean().to_numpy()
        ours, plain, aim = shares, project.votes / project.votes.sum(1)[:, None], project.panel
    else:
        steps = np.arange(len(project.answers))
        ours = rows.groupby("item")["prediction"].mean().to_numpy() - ratings.scale.low
        plain, aim = project.votes @ steps / project.votes.sum(axis=1), project.panel @ steps
    order, plain_order = (np.corrcoef(each.ravel(), aim.ravel())[0, 1] for each in (ours, plain))
    assert order > plain_order - 0.03
    assert ((ours - aim) ** 2).mean() < 1.05 * ((plain - aim) ** 2).mean()


def test_a_run_predicts_second_ratings_from_a_single_first_one(tmp_path):
    table = simulate_project("tidy", "ordered").table
    is_first = table.sample(frac=1, random_state=0).groupby("item").cumcount() == 0
    table = table.assign(part=is_first.map({True: "train", False: "test"}))
    ratings = perspectivist.read(table, split_column="part")
    run = perspectivist.run(ratings, out=tmp_path, algorithms="example-mean,global-mean,chorus")
    errors = run.metrics.query("metric == 'nmse'").set_index("algorithm")["value"]
    assert errors.idxmin() == "chorus"
