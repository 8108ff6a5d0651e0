"""The kinds of texts, and the bounds of a leaning, on votes that can be counted by hand."""

import numpy as np
import pytest

from perspectivist.measures.annotators.profiles import assess, profile_annotators
from perspectivist.measures.texts.kinds import agreed_within, describe_texts
from tests.panels import ratings_of


def voting(*votes, scale=(0, 1)):
    rows = [
        (f"t{text}", f"a{(text + 3 * turn) % 11}", int(vote))
        for text, own in enumerate(votes)
        for turn, vote in enumerate(own)
    ]
    return ratings_of(rows, scale)


def kinds(ratings):
    found = assess(ratings, 0)
    everyone = np.ones(ratings.annotators.count, bool)
    return describe_texts(ratings, found.profiles, everyone)["kind"].value_counts().to_dict()


@pytest.mark.parametrize("disputes", [2, 40])
def test_two_who_agree_are_agreement_where_that_ended_the_rating(disputes):
    found = kinds(voting(*["00", "11"] * 50, *["010", "101"] * disputes))
    assert (found["agreed"], "too few" in found) == (100, False)


def test_two_votes_are_otherwise_too_few():
    found = kinds(voting(*["00", "11", "01"] * 30, *["010", "111"] * 30))
    assert (found["agreed"], found["too few"]) == (30, 90)


@pytest.mark.parametrize(("votes", "reach"), [("01", 0), ("012", 0), ("0123", 0), ("01234", 1)])
def test_near_answers_count_from_five_points(votes, reach):
    assert agreed_within(voting(votes, scale=(0, len(votes) - 1))) == reach


def test_a_leaning_stays_within_the_width_of_the_scale():
    rows = [
        (f"t{text}", f"a{who}", 1 if text < 30 else -1) for text in range(40) for who in range(6)
    ]
    rows += [(f"t{text}", "low", vote) for text, vote in enumerate([-1, -1, -1, 0])]
    low = assess(ratings_of(rows, (-1, 1)), 0).profiles.set_index("annotator").loc["low"]
    assert -2 == low["leaning_low"] < low["leaning"] < low["leaning_high"] < 0


def test_the_kinds_of_texts_by_hand():
    votes = {
        "agreed": [1, 2, 2, 1, 2, 5],
        "divided": [1, 1, 1, 5, 5, 4],
        "too few": [1, 5],
        "unclear": [1, 5, 3, 1, 5, 3],
    }
    ratings = ratings_of((t, f"a{n}", v) for t, own in votes.items() for n, v in enumerate(own))
    people = profile_annotators(ratings, 0).assign(faction=[1, 1, 1, 2, 2, 2], leans="")
    texts = describe_texts(ratings, people, np.ones(6, bool))
    assert texts["kind"].tolist() == [*votes]
    assert texts["votes"].tolist()[1:3] == ["1: 3, 4: 1, 5: 2", "1: 1, 5: 1"]
    assert texts["spread"][2] == 1
