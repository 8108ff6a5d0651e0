"""People's own answers beside the others' votes."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kstest

import perspectivist
from perspectivist.measures.annotators.evidence import Evidence
from perspectivist.study.subject import Subject
from tests.weekly import weekly


def evidence_of(rows, seed=0, **columns):
    subject = Subject(perspectivist.read(rows))
    profiles = pd.DataFrame(
        {"flag": "none", "faction": np.nan} | columns, range(rows["annotator"].nunique())
    )
    return Evidence(subject.ratings, subject.details, profiles, None, seed)


def four(ratings, texts=1):
    text, who = np.indices((texts, 4)).reshape(2, -1)
    return pd.DataFrame({"item": text, "annotator": who, "rating": ratings})


def test_votes_leave_out_the_person_and_are_told_by_faction():
    rows = four(["yes", "yes", "no", "yes"])
    assert [*evidence_of(rows).of(np.array([2, 0]))["votes"]] == ["yes ×3", "no ×1, yes ×2"]
    assert [*evidence_of(rows, faction=[1, 1, 2, np.nan]).of(np.array([0, 2, 3]))["votes"]] == [
        "In no faction: yes ×1\nFaction 1 (own): yes ×1\nFaction 2: no ×1",
        "In no faction: yes ×1\nFaction 1: yes ×2",
        "Faction 1: yes ×2\nFaction 2: no ×1",
    ]


def test_on_a_fine_scale_the_others_mean_stands_for_their_votes():
    rows = four(np.arange(40) * 1.5, texts=10)
    assert [*evidence_of(rows).of(np.array([0]))["votes"][:2]] == ["mean 3 of 3", "mean 9 of 3"]


def test_a_flag_rests_on_every_shared_text_and_the_rest_is_a_fair_sample():
    rows = weekly("steady", each=100).drop(columns="batch")
    evidence = evidence_of(rows, flag=["random", *["none"] * 7])
    found, sizes = evidence.of(np.arange(8)), rows["annotator"].value_counts()
    assert found.groupby(["part", "annotator"]).size().to_dict() == {
        ("finding", "rater-0"): sizes["rater-0"],
        **{("sample", f"rater-{n}"): 25 for n in range(1, 8)},
    }
    assert found["out_of"].tolist() == sizes[found["annotator"]].tolist()
    assert len(found.astype({"item": int}).merge(rows)) == len(found)
    items = found.query("part == 'sample'")["item"].astype(int)
    assert kstest(items / rows["item"].max(), "uniform").pvalue > 0.01
    # A person's own page has the sample that the report has.
    assert [*evidence.of(np.array([5]))["item"]] == [
        *found["item"][found["annotator"] == "rater-5"]
    ]


@pytest.mark.parametrize("length", [1, 2000])
def test_a_limit_keeps_the_first_people_and_no_one_takes_it_all(length):
    rows = weekly("steady", each=200, raters=30).drop(columns="batch")
    rows["text"] = rows["item"].astype(str) + "文" * length
    found = evidence_of(rows, flag=["random", *["none"] * 29]).of(np.arange(30), 40_000)
    people = [*dict.fromkeys(found["annotator"])]
    assert people == sorted({*rows["annotator"]})[: len(people)]
    assert 3 < len(people) < 30
    assert len("".join({*found["text"]}).encode()) + 30 * len(found) <= 40_000
    assert 0 < (found["part"] == "finding").sum() < found["out_of"].iloc[0]
