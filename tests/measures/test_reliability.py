"""Gold answers, and the figure by which annotators are ranked."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

import perspectivist
from perspectivist.study.subject import Subject
from perspectivist.testing import simulate_project
from tests.weekly import weekly


def profiles(rows, target=None, **reading):
    return Subject(perspectivist.read(rows, **reading)).profiles(target).set_index("annotator")


def with_gold(project, share=1.0):
    right = project.truth.set_index("item")["answer"].map(dict(enumerate(project.answers)))
    right = right.where(np.arange(len(right)) < share * len(right))
    return project.table.assign(key=project.table["item"].map(right))


def true_accuracy(project):
    rows = with_gold(project)
    return (rows["rating"] == rows["key"]).groupby(rows["annotator"]).mean()


def test_gold_accuracy_is_a_plain_share_with_jeffreys_interval():
    rows = with_gold(simulate_project("tidy", "categories", target="truth"), 0.4)
    found, known = profiles(rows, gold="key"), rows.dropna()
    right = (known["rating"] == known["key"]).groupby(known["annotator"]).agg(["sum", "size"])
    np.testing.assert_array_equal(found["gold_items"], right["size"])
    np.testing.assert_allclose(found["gold_accuracy"], right["sum"] / right["size"])
    low, _ = proportion_confint(right["sum"], right["size"], method="jeffreys")
    np.testing.assert_allclose(found["gold_low"], low)
    assert not found["gold_fails"].any()


def test_someone_who_is_mostly_wrong_is_not_said_to_lean():
    rows = with_gold(simulate_project("tidy", "yes/no", target="truth"))
    is_theirs = (rows["annotator"] == "rater-00") & (np.arange(len(rows)) % 7 > 0)
    rows.loc[is_theirs, "rating"] = "yes"
    assert profiles(rows.drop(columns="key")).loc["rater-00", "leans"] == "higher"
    found = profiles(rows, gold="key")
    assert (found.loc["rater-00", "leans"], [*found.index[found["gold_fails"]]]) == (
        "",
        ["rater-00"],
    )


def test_a_faction_that_is_wrong_against_gold_is_none():
    rows = weekly("minority", "categories", raters=8, per_text=5, each=60)
    assert profiles(rows)["faction"].nunique() == 2
    majority = (
        rows[rows["annotator"] > "rater-1"].groupby("item")["rating"].agg(lambda r: r.mode()[0])
    )
    found = profiles(rows.assign(key=rows["item"].map(majority)), gold="key")
    assert found["faction"].isna().all()


@pytest.mark.parametrize("scale", ["yes/no", "categories"])
def test_accuracy_is_estimated_without_gold_and_is_exact_with_it(scale):
    project = simulate_project("careless-raters", scale, target="truth")
    found, truth = profiles(project.table), true_accuracy(project)
    assert {*found["reliability_of"]} == {"accuracy"}
    assert found["reliability"].corr(truth, method="spearman") > 0.8
    assert truth.between(found["reliability_low"], found["reliability_high"]).mean() >= 0.85
    np.testing.assert_allclose(
        profiles(with_gold(project), gold="key")["reliability"], truth, atol=0.01
    )


@pytest.mark.parametrize("scale", ["ordered", "categories"])
def test_a_minority_is_as_reliable_as_the_rest_and_a_random_rater_is_not(scale):
    rows = weekly("minority", scale, raters=8, per_text=5, skill=0.8)
    is_careless = rows["annotator"] == "rater-7"
    rows.loc[is_careless, "rating"] = np.random.default_rng(0).permutation(
        rows["rating"][is_careless]
    )
    found = profiles(rows)
    assert {*found["reliability_of"]} == {"following"}
    assert found["reliability"][:2].min() > found["reliability"][2:7].min() - 0.1
    assert found.loc["rater-7", "reliability_high"] < found["reliability_low"][:7].min()


def test_a_leaning_costs_nothing_and_few_fellow_raters_cost_nothing():
    rng, text, who = np.random.default_rng(0), *np.divmod(np.arange(1500 * 6), 6)
    values = rng.normal(size=1500)[text] + 0.75 * rng.normal(size=len(text)) + 1.5 * (who == 0)
    rows = pd.DataFrame(
        {"item": text, "annotator": who, "rating": (1.5 * values).round().clip(-5, 5)}
    )
    pairs = rows[rng.random((1500, 6)).argsort(axis=1).ravel() < 2]
    # The true correlation is 1 / √(1 + 0.75²).
    for some in (rows, pairs):
        np.testing.assert_allclose(profiles(some, scale="-5:5")["reliability"], 0.8, atol=0.08)


def test_the_target_overrides_what_reliability_measures():
    rows = simulate_project("tidy", "yes/no").table
    kinds = [
        profiles(rows, target)["reliability_of"].iloc[0] for target in (None, "panel", "truth")
    ]
    assert kinds == ["accuracy", "following", "accuracy"]


def test_everyone_gets_a_figure_and_the_unknown_a_wide_interval():
    rows = simulate_project("tidy", "ordered").table
    rows.loc[0, "annotator"] = "newcomer"
    found = profiles(rows)
    assert found["reliability"].notna().all()
    assert found.loc["newcomer", ["reliability_low", "reliability_high"]].tolist() == [-1, 1]


def test_without_overlap_only_gold_can_tell():
    project = simulate_project("one-rating", "yes/no", target="truth")
    assert profiles(project.table)["reliability"].isna().all()
    found = profiles(with_gold(project, 0.5), gold="key")
    np.testing.assert_allclose(found["reliability"], found["gold_accuracy"], atol=0.01)


def test_on_a_fine_scale_an_answer_near_the_gold_is_right():
    rows = pd.DataFrame({"item": range(4), "annotator": "a", "rating": [0.5, 48.0, 65.0, 99.5]})
    found = profiles(rows.assign(key=[np.nan, 50, 50, 100]), gold="key", scale="0:100")
    assert found["gold_accuracy"].item() == pytest.approx(2 / 3)


@pytest.mark.parametrize("design", ["one-expert", "tie-breaker", "one-rating"])
def test_gold_anchors_the_true_labels(design):
    project = simulate_project(design, "categories", target="truth")
    rows = with_gold(project, 0.25)
    right = with_gold(project).groupby("item")["key"].first()
    with pytest.warns(UserWarning, match="Overruled|plain votes"):
        labels = perspectivist.labels(rows, gold="key", item="item", target="truth").set_index(
            "item"
        )
    is_gold = rows.groupby("item")["key"].first().notna()
    assert (labels["label"] == right)[is_gold].all()
    assert (labels["confidence"][is_gold] == 1).all()
    assert labels["ratings"].sum() == len(rows)


def test_gold_teaches_whom_to_trust_on_the_other_texts():
    rng, right = np.random.default_rng(0), np.random.default_rng(1).integers(3, size=600)
    # Three raters share their mistakes, so without gold they outvote the two who are right.
    shared = np.where(rng.random(600) < 0.5, (right + 1) % 3, right)
    answers = np.c_[right, right, shared, shared, shared]
    answers = np.where(
        rng.random(answers.shape) < 0.25, rng.integers(3, size=answers.shape), answers
    )
    item, who = np.divmod(np.arange(3000), 5)
    rows = pd.DataFrame({"item": item, "annotator": who, "rating": answers.ravel()})
    rows["key"] = pd.Series(right[item]).where(item < 150)
    with pytest.warns(UserWarning, match="Overruled|plain votes"):
        plain, anchored = (
            perspectivist.labels(rows, target="truth", scale="categories", **options).sort_values(
                "item"
            )["label"]
            for options in ({"ignore": "key"}, {"gold": "key"})
        )
    plain, anchored = ((each.astype(int) == right)[300:].mean() for each in (plain, anchored))
    assert anchored > plain + 0.1


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["dog", "product"])
def test_real_crowds_are_ranked_by_their_accuracy(name, data_dir):
    folder = data_dir / "crowd-gold" / name
    estimated = profiles(folder / "answers.csv")["reliability"]
    truth = profiles(folder / "answers.csv", gold=folder / "truth.csv")["gold_accuracy"]
    assert estimated.corr(truth, method="spearman") >= 0.8


@pytest.mark.parametrize(
    ("strays", "kind"),
    [((0.1, 0.01), "accuracy"), ((0.04, 0.04), "following"), ((0.01, 0.1), "following")],
)
def test_numbers_in_two_families_of_a_doubtful_order_are_ranked_as_codes(strays, kind):
    """0 and 1 are confused, and so are 2 and 3. `strays` are how often 0 and 1 pass for 2."""
    rng, (text, who) = np.random.default_rng(0), np.indices((800, 6)).reshape(2, -1)
    right = rng.integers(4, size=800)[text]
    answers = right ^ (rng.random(len(text)) < 0.25)
    is_astray = rng.random(len(text)) < np.r_[strays, 0, 0][right]
    rows = pd.DataFrame({"item": text, "annotator": who, "label": np.where(is_astray, 2, answers)})
    assert {*profiles(rows)["reliability_of"]} == {kind}
    assert {*profiles(rows, scale="0:3")["reliability_of"]} == {"following"}
