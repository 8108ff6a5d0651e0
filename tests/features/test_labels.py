"""`labels` and `next` on the texts that only the features know."""

import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.analyses.labels import notes
from perspectivist.measures.labels.handover import Handover
from perspectivist.measures.labels.shift import of_another_kind, shifted_features
from perspectivist.measures.labels.unrated import UnratedLabels
from perspectivist.measures.purchases.gains import FirstRatings
from tests.features.simulated import project, scored, topics
from tests.panels import ratings_of


def labelled(rows, features, **options):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always", UserWarning)
        table = perspectivist.labels(rows, features=features, **options)
    return table.set_index("item"), " ".join(str(each.message) for each in said)


@pytest.mark.thorough
def test_unrated_texts_get_a_label_and_an_interval_that_holds_the_panels_mean():
    every, rated, features = project(texts=400, per_text=4)
    table, said = labelled(rated, features[["item", "humour"]].join(features["quality"].round()))
    unrated, hidden = table.query("ratings == 0"), every.drop(rated.index)
    assert [*unrated.index] == [*features["item"][80:]]
    assert unrated.drop(columns="confidence").notna().all(axis=None)
    assert unrated["confidence"].notna().mean() > 0.97
    means = hidden.groupby("item")["rating"].mean()
    assert 0.86 < means.between(unrated["lower"], unrated["upper"]).mean() < 0.98
    assert (unrated["upper"] - unrated["lower"]).mean() < 1.5
    agreement = (hidden["rating"] == hidden["item"].map(unrated["label"])).mean()
    assert agreement == pytest.approx(unrated["confidence"].mean(), abs=0.05)
    assert "Nothing can be left to the judge at 90% agreement" in said
    assert "unlike the rated" not in said


@pytest.mark.thorough
@pytest.mark.parametrize("target", ["panel", "truth"])
def test_the_texts_that_are_left_to_the_judge_agree_with_people_nine_times_in_ten(target):
    every, rated, features = topics()
    table, said = labelled(rated, features, target=target)
    count, threshold = re.search(r"(\d+) of 200 can be left.*? of ([\d.]+) or more", said).groups()
    sure = table.query(f"ratings == 0 and confidence >= {threshold}")
    assert 90 < len(sure) == int(count) < 170
    hidden = every[every["item"].isin(sure.index)]
    assert (hidden["rating"] == hidden["item"].map(sure["label"])).mean() > 0.9


@pytest.mark.thorough
def test_next_sends_the_doubtful_texts_to_people():
    _, rated, features = topics()
    bought = perspectivist.next_ratings(rated, 50, features=features)
    assert bought["item"].is_unique
    assert not bought["item"].isin(rated["item"]).any()
    assert bought["item"].map(features.set_index("item")["answer"]).str.startswith("maybe").all()
    assert bought["reason"].str.contains("its features give a confidence").all()
    assert "can be left to the judge" in " ".join(bought.attrs["notes"])


@pytest.mark.thorough
def test_without_ids_the_unrated_texts_come_back_by_their_wording_and_in_the_files_words():
    _, rated, features = project()
    rows, features = (each.rename(columns={"item": "text"}) for each in (rated, features))
    rows = rows.assign(rating=np.where(rows["rating"] > 3, "yes", "no"))
    table = labelled(rows, features)[0].query("ratings == 0").merge(features, on="text")
    assert len(table) == 40
    assert {*table.query("quality > 1.2")["label"]} == {"yes"}
    assert {*table.query("quality < -0.5")["label"]} == {"no"}


@pytest.mark.thorough
def test_texts_of_a_topic_that_nobody_rated_have_a_label_and_no_confidence():
    _, rated, features = topics()
    table, said = labelled(rated, features.assign(topic=["old"] * 300 + ["new"] * 100))
    assert table["label"].notna().all()
    assert table["confidence"].isna().tolist() == [False] * 300 + [True] * 100
    assert "unlike the rated ones in 'topic'" in said


def left_to_the_judge(table, said):
    found = re.search(r"([\d,]+) of [\d,]+ can be left.*? of ([\d.]+) or more", said)
    sure = table.query(f"ratings == 0 and confidence >= {found[2] if found else 2}")
    assert len(sure) == (int(found[1].replace(",", "")) if found else 0)
    return sure


def test_a_text_with_no_answer_or_a_far_one_is_not_left_to_the_judge():
    rows, features, _ = scored(texts=400, sharpness=6, bias=4)
    features.loc[300:319, "score"] = features.loc[320:339, "noise"] = np.nan
    features.loc[340:344, "score"] = 50
    table, said = labelled(rows[:300], features)
    assert [*np.flatnonzero(table["confidence"][300:].isna())] == [*range(20), *range(40, 45)]
    assert "features of 5 unrated texts have a new answer, or lie far outside" in said
    assert "For 20 unrated texts, a feature that matters is missing" in said
    assert len(left_to_the_judge(table, said)) > 40


@pytest.mark.parametrize("judges", [["Judge"], ["judge_1", "judge_2"]])
def test_one_labellers_sheet_is_both_the_ratings_and_the_features(judges):
    rows, features, _ = scored(texts=80, sharpness=6)
    said, given = np.where(features["score"] > 0, "yes", "no"), rows["rating"][:60]
    sheet = rows[["item"]].assign(
        human=given.map({0: "no", 1: "yes"}), **dict.fromkeys(judges, said)
    )
    table, _ = labelled(sheet, sheet)
    assert table["ratings"].tolist() == [1] * 60 + [0] * 20
    assert table["label"].tolist() == [*sheet["human"][:60], *said[60:]]


def test_an_unrated_text_gets_a_whole_row():
    _, rated, features = project(texts=41, rated=40)
    table, _ = labelled(rated, features)
    assert table["ratings"].tolist() == [3] * 40 + [0]
    assert table.notna().all(axis=None)


def test_with_too_few_rated_texts_the_others_stay_blank():
    _, rated, features = project(texts=30, rated=12)
    table, said = labelled(rated, features)
    assert table["label"].isna().tolist() == [False] * 12 + [True] * 18
    assert "Nothing can be said of 18 unrated texts" in said


def test_a_lucky_few_are_not_enough_to_leave_anything_to_the_judge():
    def handover(right, wrong):
        values = [1] * right + [2] * wrong
        ratings = ratings_of([(f"{at:03}", "ann", value) for at, value in enumerate(values)])
        return Handover.of(ratings, np.ones(len(values)), np.where(ratings.values == 1, 0.9, 0.5))

    assert handover(10, 40).threshold is None
    found = handover(60, 40)
    assert (found.threshold, found.share, found.of_share, found.agreement) == (0.51, 0.6, 1, 0.6)
    assert found.of_usual == pytest.approx(0.6)
    assert found.for_final_model(np.linspace(0.5, 0.995, 100)).threshold == 0.7
    assert found.for_final_model(np.full(100, 0.4)).threshold == 0.51


def test_nothing_is_left_to_a_useless_judge_however_usual_one_answer_is():
    rows, features, _ = scored(texts=400, sharpness=0, bias=4)
    table, said = labelled(rows[:300], features.assign(score=1, noise=1))
    assert "these labels do not rest on its answers" in said
    assert left_to_the_judge(table, said).empty


def test_features_in_which_the_unrated_texts_differ_are_named():
    rated = pd.DataFrame({"size": range(100), "same": range(100), "topic": [*"ab"] * 50})
    unrated = rated.assign(size=rated["size"] + 40, topic=[*"ac"] * 50)
    assert shifted_features(rated, unrated) == ["size", "topic"]
    assert shifted_features(rated[::20], unrated[::20]) == []
    assert unrated["size"][of_another_kind(rated, unrated, ["size"])].min() == 124


def test_first_ratings_go_to_unknown_then_doubtful_texts_and_sure_ones_wait():
    gains = FirstRatings(np.array([0, 0.4, 0.7, 0.9]), np.array([False, False, False, True]))
    np.testing.assert_allclose(gains.after(np.ones((4, 1), int))[:, 0], [9, 8.6, 8.3, 0.05])


def test_the_notes_say_what_the_check_could_not():
    one = np.ones(1)
    lucky = Handover(30, 0.7, 0.7, 1.0, 0.5)
    row = pd.Index(["a"]), one[None], np.zeros(1, int), one, one, one
    found = UnratedLabels(*row, lucky, 0.9, True, (), one < 0, one < 0)

    def said(**changes):
        return " ".join(notes.on_unrated(replace(found, **changes), 1, "truth"))

    assert "too few to rule out luck" in said()
    assert "unlike the rated ones in 'size'" in said(shifted=["size"])
    assert "`confidence` is blank" in said(is_unchecked=one > 0)
    assert "a feature that matters is missing" in said(is_incomplete=one > 0)
    assert "surest fifth of the held-out texts it is 80%." in said(
        handover=replace(lucky, of_surest=0.8)
    )
    assert "1 of 1 can be left to the judge" in said(handover=replace(lucky, threshold=0.9))
    assert "would agree 95% of the time" in said(
        handover=replace(lucky, threshold=0.9, of_usual=0.95)
    )
    assert "rests on any wording" in said(uses_features=False)
    assert "held 90% of the mean ratings" in said(handover=None)
    assert "needs votes" in next(iter(notes.on_features_in_pairs(has_features=True)))
