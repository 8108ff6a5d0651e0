"""The odds of groups: no claim that the texts explain."""

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.measures.groups.odds import adjusted
from perspectivist.study.subject import Subject
from perspectivist.testing import simulate_project
from perspectivist.topics import odds
from tests.measures.group_ratings import table


def odds_of(rows, attribute="side", **options):
    """The topic's odds with their p-values, and its notes."""
    subject = Subject(perspectivist.read(rows, attribute=attribute, **options))
    found, notes = (output.rows for output in odds.Odds().measure(subject))
    found = found.assign(dataset="q", question="q")
    return adjusted(found, found["nothing_to_tell"] == ""), notes["note"].tolist()


def teams(design, seed=0):
    rows = simulate_project(design, "ordered", seed=seed).table
    return rows.assign(side=np.where(rows["annotator"] < "rater-10", "east", "west"))


@pytest.mark.thorough
@pytest.mark.parametrize("design", ["two-teams", "two-teams-bridged"])
def test_a_teams_texts_do_not_pass_for_its_leaning(design):
    found = pd.concat(odds_of(teams(design, seed), rating="rating")[0] for seed in range(20))
    assert (found["on_all_texts"] < 0.05).all()
    assert (found["adjusted"] < 0.05).sum() <= 2
    answer = odds.in_words(found[found["adjusted"] > 0.05][:1])
    assert answer.startswith("This data cannot tell. The odds differ for 'side: ")
    assert "may only have been dealt different texts" in answer


def test_a_true_leaning_is_still_claimed():
    found = pd.concat(odds_of(table(seed=seed))[0] for seed in range(10))
    assert (found["adjusted"] < 0.05).sum() == (found["on_all_texts"] < 0.05).sum() >= 9
    assert odds.in_words(found[:1]).startswith("1 of 1 comparison went beyond chance. For side: ")


def test_without_a_difference_the_answer_names_what_was_compared():
    found, _ = odds_of(table(lean=0))
    assert odds.in_words(found) == (
        "There is no evidence that any does, in 1 comparison of the odds of a rating above 2."
    )
    both = pd.concat([found, found.assign(question="other", outcome="“yes”")])
    assert odds.in_words(both).endswith("in 2 comparisons of their odds.")
    assert odds.numbers("n", both, "").caption.startswith("The odds of each outcome, with")
    assert "p is that test's" in odds.numbers("n", found, "").caption


def test_ratings_with_nothing_to_tell_get_odds_and_no_finding():
    found, _ = odds_of(table(lean=3).assign(text=lambda t: t["text"] + t["annotator"]))
    assert (found["odds_ratio"].notna().all(), odds.in_words(found)) == (True, "")


def test_figures_name_the_reference_if_there_is_one():
    (by_side,), (by_age,) = ([*odds._figures(odds_of(table(), a)[0])] for a in ("side", "age"))
    assert "on “q”, against " in by_side.caption
    assert "on “q”. Each 95% interval" in by_age.caption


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


def test_attributes_whose_levels_are_all_hidden_get_no_odds():
    subject = Subject(perspectivist.read(table(), attribute="side"), min_group=11)
    assert not [*odds.Odds().measure(subject)]


def test_odds_that_the_same_texts_do_not_show_are_not_claimed():
    found, _ = odds_of(table())
    found = adjusted(found.assign(p_same_texts=0.5), pd.Series([True]))
    answer = odds.in_words(found)
    assert answer.startswith("This data cannot tell. The odds differ for 'side: ")
    assert "may only have been dealt different texts" in answer
