"""`labels` names people as a report on the same file does, and guesses nobody."""

import re

import pandas as pd
import pytest

import perspectivist
from perspectivist import InputError
from perspectivist.analyses.labels.table import label_texts
from perspectivist.runs.pseudonyms import annotators_named
from perspectivist.testing import simulate_project


@pytest.fixture
def source(tmp_path):
    simulate_project("copies").table.to_csv(path := tmp_path / "ratings.csv", index=False)
    return path


def test_the_pseudonyms_are_the_reports_and_leave_that_person_out(source, cli, tmp_path):
    assert cli("annotators", source, "--out", tmp_path / "people").status == 0
    people = pd.read_parquet(tmp_path / "people/annotator_profiles.parquet").set_index("annotator")
    assert people["copies"]["rater-05"] == people["pseudonym"]["rater-03"]
    asked = ["labels", source, "--out", tmp_path / "labels.csv"]
    printed = cli(*asked).out
    assert re.findall(r"A\d{6}", printed) == [*people["pseudonym"][3:]]
    assert "rater-" not in printed
    assert "'rater-05'" in cli(*asked, "--real-names").out

    tables = []
    for name in ("rater-00", people["pseudonym"]["rater-00"].lower()):
        assert cli(*asked, "--without", name).status == 0
        tables.append(pd.read_csv(tmp_path / "labels.csv"))
    pd.testing.assert_frame_equal(*tables)
    assert (tables[0]["ratings"] == 5).all()


@pytest.mark.parametrize("name", ["A123456", "rater-0"])
def test_a_near_miss_suggests_nobody(name, source, cli, tmp_path):
    outcome = cli("labels", source, "--out", tmp_path / "labels.csv", "--without", name)
    assert outcome.status == 2
    assert re.findall(r"A\d{6}|rater-\d+", outcome.err) == [name]


def test_a_name_that_fits_two_people_is_refused():
    with pytest.raises(InputError, match="the pseudonym of another"):
        annotators_named(["A1"], pd.Series({"A1": "A2", "bo": "A1"}), "--without")


@pytest.mark.thorough
def test_ratings_without_a_file_have_the_pseudonyms_of_their_run(tmp_path):
    (ratings,) = simulate_project("copies").read()
    ratings = ratings.take(ratings.values >= 0)
    names = perspectivist.annotators(ratings, out=tmp_path).annotator_profiles["pseudonym"]
    assert re.findall(r"A\d{6}", label_texts([ratings]).notes[0]) == [*names[3:]]


@pytest.mark.thorough
def test_where_options_change_the_pseudonyms_the_refusal_says_so(cli, tmp_path):
    rows = [(item, f"p{who}", (item + who % 2) % 3, 1) for item in range(30) for who in range(4)]
    votes = pd.DataFrame([*rows, (0, "p0", 2, 2)], columns=["item", "annotator", "rating", "time"])
    votes.to_csv(source := tmp_path / "votes.csv", index=False)
    wordings = pd.DataFrame({"item": range(30), "text": [f"Text {n}." for n in range(30)]})
    wordings.to_csv(texts := tmp_path / "texts.csv", index=False)
    assert cli("annotators", source, "--texts", texts, "--out", tmp_path / "people").status == 0
    name = pd.read_csv(tmp_path / "people/pseudonyms.csv")["pseudonym"][0]
    asked = ["labels", source, "--out", tmp_path / "labels.csv", "--without", name]
    assert "read with the same options" in " ".join(cli(*asked).err.split())
    assert cli(*asked, "--texts", texts).status == 0
