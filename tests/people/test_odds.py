"""The odds of groups: one result under every command, and no claim that the texts explain."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import perspectivist
from perspectivist.analyses.groups import CompareGroups
from perspectivist.measures.attributes import Groups
from perspectivist.measures.groups import odds
from perspectivist.measures.groups.logistic import even_cut
from perspectivist.measures.groups.same_texts import SameTexts
from perspectivist.study.result import table_of
from perspectivist.testing import simulate_project


def table(points=5, lean=0.8, seed=0, texts=45):
    """Twenty raters. Those of the west rate higher by `lean`."""
    rng = np.random.default_rng(seed)
    text, who = np.nonzero(rng.random((texts, 20)) < 0.5)
    value = rng.normal(size=texts)[text] + lean * (who % 2) + rng.normal(0, 0.6, len(text))
    return pd.DataFrame(
        {
            "text": [f"text {n}" for n in text],
            "annotator": [f"p{n}" for n in who],
            "rating": (value * points / 5 + (points + 1) / 2).round().clip(1, points).astype(int),
            "side": np.array(["east", "west"])[who % 2],
            "age": 20 + who,
        }
    )


def odds_of(rows, attribute="side", question="q", **options):
    ratings = perspectivist.read(rows, attribute=attribute, **options)
    groups = Groups.of(ratings.attributes, ratings.annotators.names, 5)
    found, notes = odds.by_attribute(ratings, groups, odds.Outcomes.of(ratings), {})
    return odds.adjusted(found.assign(question=question)), notes


def teams(design, seed=0):
    rows = simulate_project(design, "ordered", seed=seed).table
    return rows.assign(side=np.where(rows["annotator"] < "rater-10", "east", "west"))


@pytest.fixture
def _no_page(monkeypatch):
    monkeypatch.setattr("perspectivist.writing.write_report", lambda *_, **__: None)


@pytest.mark.usefixtures("_no_page")
@pytest.mark.parametrize(
    "rows",
    [
        table(5),
        table(7),
        pd.concat([table(5), table(5).assign(rating=3)[::9]]),
        table(5).assign(rating=lambda t: t["rating"].map(dict(enumerate("xpqrst")))),
        table(5).assign(rating=lambda t: np.random.default_rng(0).integers(1, 6, len(t))),
    ],
    ids=["1 to 5", "1 to 7", "repeats", "categories", "random"],
)
def test_run_and_groups_give_the_same_odds(rows, tmp_path):
    ratings = perspectivist.read(rows, attribute=["side", "age"], rating="rating")
    of_groups = perspectivist.groups(ratings, out=tmp_path / "groups", seeds=1)
    run = perspectivist.run(ratings, out=tmp_path / "run", algorithms="global-mean")
    pd.testing.assert_frame_equal(table_of(run, odds.ODDS)[[*of_groups]], of_groups)


@pytest.mark.parametrize(
    ("counts", "cut"), [([1, 2, 3, 4, 2], 3), ([9, 1, 1, 1, 1], 1), ([0, 0, 1, 2, 9], 4)]
)
def test_the_default_cut_divides_the_ratings_most_evenly(counts, cut):
    assert even_cut(np.repeat([1.0, 2, 3, 4, 5], counts)) == cut


def test_the_estimate_on_the_same_texts_is_that_of_statsmodels():
    rows = table().assign(yes=lambda t: (t["rating"] > 3) * 1.0, west=lambda t: t["side"] == "west")
    codes = (pd.factorize(rows[name])[0] for name in ("text", "annotator"))
    design = SameTexts(*codes, np.c_[rows["west"], ~rows["west"], rows["age"] / 40])
    fit = smf.ols("yes ~ west + I(age / 40) + C(text)", rows).fit()
    estimates = [
        design.test(rows["yes"].to_numpy(), np.array(c))[0] for c in ([1, -1, 0], [0, 0, 1])
    ]
    assert estimates == pytest.approx(fit.params[["west[T.True]", "I(age / 40)"]].tolist())
    assert np.isnan(design.test(rows["yes"].to_numpy(), np.array([1.0, 0, 0]))).all()
    assert design.test(np.ones(len(rows)), np.array([1.0, -1, 0])) == (0, 1)


@pytest.mark.parametrize("design", ["two-teams", "two-teams-bridged"])
def test_a_teams_texts_do_not_pass_for_its_leaning(design):
    found = pd.concat(odds_of(teams(design, seed), rating="rating")[0] for seed in range(20))
    assert (found["on_all_texts"] < 0.05).all()
    assert (found["adjusted"] < 0.05).sum() <= 2
    answer = odds.answer(found[found["adjusted"] > 0.05][:1])
    assert answer.startswith("This data cannot tell. The odds differ for 'side: ")
    assert "may only have been dealt different texts" in answer


def test_a_true_leaning_is_still_claimed():
    found = pd.concat(odds_of(table(seed=seed))[0] for seed in range(10))
    assert (found["adjusted"] < 0.05).sum() == (found["on_all_texts"] < 0.05).sum() >= 9
    assert odds.answer(found[:1]).startswith("1 of 1 comparison went beyond chance. For side: ")


def test_without_a_difference_the_answer_names_what_was_compared():
    found, _ = odds_of(table(lean=0))
    assert odds.answer(found) == (
        "There is no evidence that any does, in 1 comparison of the odds of a rating above 2."
    )
    both = pd.concat([found, found.assign(question="other", outcome="“yes”")])
    assert odds.answer(both).endswith("in 2 comparisons of their odds.")
    assert odds.numbers("n", both, "").caption.startswith("The odds of each outcome, with")
    assert "p is that test's" in odds.numbers("n", found, "").caption


def test_ratings_with_nothing_to_tell_get_odds_and_no_finding():
    found, _ = odds_of(table(lean=3).assign(text=lambda t: t["text"] + t["annotator"]))
    assert (found["odds_ratio"].notna().all(), odds.answer(found)) == (True, "")


def test_figures_name_the_reference_if_there_is_one():
    (by_side,), (by_age,) = ([*odds.figures(odds_of(table(), a)[0])] for a in ("side", "age"))
    assert "on “q”, against " in by_side.caption
    assert "on “q”. Each 95% interval" in by_age.caption


def test_a_table_of_an_early_format_gets_numbers_and_no_tests():
    early = odds_of(table())[0][["question", "attribute", "level", "reference", "odds_ratio"]]
    assert not [*odds.figures(odds.adjusted(early))]
    assert odds.numbers("n", odds.adjusted(early), "").caption == (
        "The odds of a positive rating, with the other attributes held equal."
    )


@pytest.mark.parametrize(
    ("low", "high", "outcome"), [(1, 2, "a rating of 2"), ("no", "yes", "“yes”")]
)
def test_two_points_name_the_higher(low, high, outcome):
    found, _ = odds_of(table().assign(rating=lambda t: np.where(t["rating"] > 3, high, low)))
    assert found["outcome"].tolist() == [outcome]


def test_notes_say_what_the_odds_leave_out():
    rows = table().assign(rating=lambda t: np.where(t["side"] == "west", "cat", "dog"))
    rows.loc[:3, "rating"] = "eel"
    rows.loc[rows["annotator"] == "p0", "side"] = ""
    found, notes = odds_of(rows)
    assert found["p_same_texts"].isna().all()
    assert notes[0] == "Categories under 5% of the ratings get no odds: 'eel'."
    assert notes[1].startswith("For “cat”: Perfect separation")
    assert notes[-1].startswith("The odds ratios leave out 1 annotator")


def test_a_level_of_one_outcome_gets_no_test_beside_others_that_do():
    rows = table().assign(side=lambda t: np.array([*"abc"])[t["age"] % 3])
    rows.loc[rows["side"] == "c", "rating"] = 1
    found = odds_of(rows)[0].set_index("level")["p_same_texts"]
    assert (np.isnan(found["c"]), found.notna().sum()) == (True, 1)


@pytest.mark.usefixtures("_no_page")
@pytest.mark.parametrize("questions", [["rating"], ["rating", "kind"]])
def test_stored_odds_without_the_test_on_the_same_texts_get_it(questions, tmp_path):
    rows = table().assign(kind=lambda t: t["rating"].map(dict(enumerate("xppqrr"))))
    ratings = perspectivist.read_all(rows, attribute="side", rating=questions)
    fresh = perspectivist.groups(ratings, out=tmp_path, seeds=1)
    assert not CompareGroups.migrate(perspectivist.open_run(tmp_path))
    earlier = fresh.drop(columns=["p_same_texts", "nothing_to_tell"])
    earlier.to_parquet(tmp_path / "odds_ratios.parquet")
    migrated = CompareGroups.migrate(perspectivist.open_run(tmp_path))[odds.ODDS]
    pd.testing.assert_frame_equal(migrated, fresh, check_dtype=False)
