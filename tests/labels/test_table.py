from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist import InputError
from perspectivist.data.categories import Categories
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import from_columns
from perspectivist.data.scale import Scale
from perspectivist.data.simulate import simulate_panel
from perspectivist.measures.labels.budget import MODELLED, PLAIN, budget

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ORIGIN = Origin(name="panel", family="panel")


def whole_panel(texts=300, people=30, offsets=1.0):
    rng = np.random.default_rng(0)
    opinions = rng.normal(size=(texts, 1)) + offsets * rng.normal(size=people)
    return np.clip(np.round(3 + opinions + rng.normal(scale=0.6, size=opinions.shape)), 1, 5)


def ratings_of(table, scale=None, kept=None):
    """A table of texts × annotators as ratings of items without a wording."""
    order = np.random.default_rng(1).random(table.shape).argsort(axis=1)
    text, who = np.nonzero(order < (kept or table.shape[1]))
    items, names = [f"{n:04}" for n in text], [f"p{n:02}" for n in who]
    return from_columns(
        [""] * len(text), names, table[text, who], scale or Scale(1, 5), ORIGIN, items=items
    )


def crowd(careless=4):
    rng = np.random.default_rng(0)
    truth, skill = rng.integers(3, size=400), np.r_[[0.8] * 4, [0.0] * careless]
    guesses = rng.integers(3, size=(400, len(skill)))
    return truth, np.where(rng.random(guesses.shape) < skill, truth[:, None], guesses)


def test_three_ratings_give_the_panels_mean_better_than_their_average_and_within_the_interval():
    table = whole_panel()
    found = perspectivist.labels(few := ratings_of(table, kept=3))
    plain, mean = few.texts.sums(few.values) / 3, table.mean(axis=1)
    assert ((found["mean"] - mean) ** 2).mean() < 0.5 * ((plain - mean) ** 2).mean()
    assert 0.84 < ((found["lower"] <= mean) & (mean <= found["upper"])).mean() < 0.97
    shares = found.filter(like="p_").to_numpy()
    assert shares @ np.arange(1, 6) == pytest.approx(found["mean"].to_numpy())


def test_a_text_that_everyone_rated_has_their_votes_and_no_doubt():
    table = whole_panel(40, 7, offsets=0.3)
    found = perspectivist.labels(ratings_of(table))
    assert [*found["label"]] == [*np.median(table, axis=1)]
    assert [*found["p_3"]] == pytest.approx((table == 3).mean(axis=1))
    assert [*found["lower"]] == [*found["upper"]] == pytest.approx(table.mean(axis=1))


def test_a_flagged_rater_counts_for_little_and_is_named():
    honest = whole_panel(120, 6, offsets=0.2)
    with pytest.warns(UserWarning, match="'p06'"):
        found = perspectivist.labels(ratings_of(np.c_[honest, np.full(120, 5)]), real_names=True)
    assert np.abs(found["mean"] - honest.mean(axis=1)).max() < 0.1


def test_careless_raters_do_not_hide_the_truth():
    truth, table = crowd()
    found = perspectivist.labels(ratings_of(table, Categories.of("abc")), target="truth")
    majority = pd.DataFrame(table).mode(axis=1)[0]
    accuracy = (found["label"] == np.array([*"abc"])[truth]).mean()
    assert accuracy > 0.96 > (majority == truth).mean()
    assert found["confidence"].mean() == pytest.approx(accuracy, abs=0.03)
    assert [*found] == ["item", "text", "ratings", "label", "confidence", "p_a", "p_b", "p_c"]


@pytest.mark.parametrize("target", ["panel", "truth"])
def test_renaming_categories_changes_no_label(target):
    table = crowd(careless=1)[1][:80]
    first = perspectivist.labels(ratings_of(table, Categories.of("abc"), 3), target=target)
    second = perspectivist.labels(ratings_of(2 - table, Categories.of("xyz"), 3), target=target)
    assert [*first["p_a"]] == pytest.approx([*second["p_z"]])
    assert [*first["label"].map({"a": "z", "b": "y", "c": "x"})] == [*second["label"]]


@pytest.mark.parametrize("target", ["panel", "truth"])
def test_whoever_is_left_out_has_no_say_and_no_text_is_lost(target):
    table = whole_panel(60, 5)
    ratings = ratings_of(table, kept=2)
    alone = (ratings.texts.codes > 0) | (ratings.annotators.codes == ratings.annotators.codes[0])
    ratings, who = ratings.take(alone), ratings.annotators.names[ratings.annotators.codes[0]]
    theirs = ratings.annotators.names[ratings.annotators.codes] == who
    changed = replace(ratings, values=np.where(theirs, 6 - ratings.values, ratings.values))
    with pytest.warns(UserWarning, match="No rating is left of 1 text"):
        first, second = (
            perspectivist.labels(r, target=target, without=who) for r in (ratings, changed)
        )
    pd.testing.assert_frame_equal(first, second)
    assert len(first) == 60


def test_a_continuous_scale_has_a_mean_and_no_truth():
    table = whole_panel(40, 6)
    ratings = ratings_of(table + np.random.default_rng(0).random(table.shape), Scale(1, 6), 3)
    found = perspectivist.labels(ratings)
    assert (found["lower"] < found["label"]).all()
    assert not found.columns.str.startswith("p_").any()
    with pytest.raises(InputError, match="--target panel"):
        perspectivist.labels(ratings, target="truth")


def test_the_command_writes_each_question_and_keeps_text_as_text(cli, tmp_path):
    rows = pd.DataFrame({"text": np.repeat(["=1+1", "naïve", "c"], 3), "annotator": [*"xyz"] * 3})
    rows.assign(tone=[1, 2, 3] * 3, wit=[0, 0, 1] * 3).to_csv(
        source := tmp_path / "in.csv", index=False
    )
    asked = ["labels", source, "--rating", "tone", "--rating", "wit", "--out"]
    assert cli(*asked, tmp_path / "out.csv").status == 0
    found = pd.read_csv(tmp_path / "out.csv")
    assert found.groupby("question")["label"].mean().to_dict() == {"tone": 2, "wit": 0}
    assert {*found["text"]} == {"'=1+1", "naïve", "c"}
    assert "files that are read" in cli(*asked, source).err
    assert ".csv or .parquet" in cli(*asked, tmp_path / "out.xlsx").err
    assert "no annotator 'w'" in cli(*asked, tmp_path / "out.csv", "--without", "w").err


@pytest.mark.thorough
def test_the_budget_curve_gives_the_errors_that_thinning_does():
    table = whole_panel(900, 200)
    curve = budget(ratings_of(table, kept=6), 0).set_index(["method", "raters"])["error"]
    few, mean = ratings_of(table, kept=3), table.mean(axis=1)
    labels = {
        "plain": few.texts.sums(few.values) / 3,
        "modelled": perspectivist.labels(few)["mean"],
    }
    for method, label in labels.items():
        assert curve[method, 3] == pytest.approx((((label - mean) / 4) ** 2).mean(), rel=0.3)


def test_no_budget_is_drawn_without_disagreement_or_overlap():
    assert budget(ratings_of(np.tile(whole_panel(50, 1), 4)), 0).empty
    assert budget(ratings_of(whole_panel(50, 4), kept=1), 0).empty


@pytest.mark.filterwarnings("ignore")
def test_many_votes_have_a_confidence_beside_single_ones_that_were_not_followed_up():
    rng = np.random.default_rng(0)
    rows = [(f"alone {text}", text % 12, 1) for text in range(100)]
    rows += [(f"busy {text}", who, rng.integers(2)) for text, who in np.ndindex(40, 12)]
    table = pd.DataFrame(rows, columns=["text", "annotator", "rating"])
    found = perspectivist.labels(perspectivist.read(table))
    assert found["confidence"].notna().tolist() == (found["ratings"] == 12).tolist()


def test_a_label_of_the_whole_panel_is_as_uncertain_as_its_plain_mean():
    rows = budget(simulate_panel(texts=60, annotators=10, per_text=10), 0).query("raters >= 10")
    plain, modelled = (rows[rows["method"] == each] for each in (PLAIN, MODELLED))
    bounds = ["error", "ci_low", "ci_high"]
    assert modelled[bounds].to_numpy() == pytest.approx(plain[bounds].to_numpy())
