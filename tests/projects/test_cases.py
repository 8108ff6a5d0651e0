"""One draw of each ordinary design, made by another hand, and real panels that were thinned."""

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.analyses.labels.table import label_texts
from tests.conftest import shared_folder

pytestmark = pytest.mark.thorough


@pytest.fixture(scope="module")
def projects():
    return shared_folder("cases") / "projects"


def labelled(path, target="panel"):
    found = label_texts([perspectivist.read(path)], target, real_names=True)
    return found.table, " ".join(found.notes)


def test_a_reversed_rater_is_flagged_under_every_command(projects, cli, tmp_path):
    source = projects / "one-reversed.csv"
    for command in (["annotators"], ["run", "--serial", "--algorithms", "mean"]):
        out = tmp_path / command[0]
        assert "(1 reversed)" in cli(*command, source, "--verbose", "--out", out).out
        assert cli("report", out).status == 0
        assert "fall as the others" in (out / "report.html").read_text()


@pytest.mark.parametrize("name", ["two-teams", "two-teams-bridged"])
def test_a_teams_texts_do_not_pass_for_its_leaning(name, projects):
    table, notes = labelled(projects / f"{name}.csv")
    rows = table.merge(pd.read_csv(projects / "two-teams.truth.csv"))
    assert np.sqrt(((rows["mean"] - rows["true"]) ** 2).mean()) < 0.30
    assert rows.groupby("block")["mean"].mean().tolist() == pytest.approx([1.87, 4.17], abs=0.06)
    assert rows["true"].between(rows["lower"], rows["upper"]).mean() > 0.85
    assert ("share no texts" in notes) == (name == "two-teams")


@pytest.mark.parametrize("target", ["panel", "truth"])
def test_a_lone_rating_is_the_label(target, projects):
    table, notes = labelled(projects / "one-rating-each.csv", target)
    rows = table.merge(pd.read_csv(projects / "one-rating-each.csv"))
    assert (rows["label"] == rows["rating"]).all()
    assert rows["confidence"].isna().all()
    assert "Too few texts have a second rating" in notes


def test_those_who_paste_are_named_and_count_once(projects):
    table, notes = labelled(projects / "three-paste.csv", "truth")
    rows = table.merge(pd.read_csv(projects / "three-paste.truth.csv"))
    assert "'paste1', 'paste2' and 'paste3' look like copies" in notes
    assert (rows["label"] == rows["true"]).mean() > 0.93


def test_a_minority_of_two_keeps_its_weight(projects):
    _, notes = labelled(projects / "minority-pair.csv")
    assert "'min0' and 'min1' part from the panel's" in notes
    assert "count for little" not in notes


def test_a_senior_has_the_last_word(projects):
    table, notes = labelled(projects / "tie-breaker.csv", "truth")
    rows = table.merge(pd.read_csv(projects / "tie-breaker.truth.csv"))
    assert (rows["label"] == rows["truth"]).mean() > 0.97
    assert "on 0 of 2,000 texts" in notes


def test_one_real_rating_a_text_keeps_its_order(data_dir):
    rows = pd.read_csv(data_dir / "popquorn/offensiveness/raw_data.csv")
    single = rows.sample(frac=1, random_state=0).drop_duplicates("instance_id")
    ratings = perspectivist.read(single, rating="offensiveness", item="instance_id")
    assert [*label_texts([ratings]).table["mean"]] == [*ratings.values]
    fitted = perspectivist.fit(ratings).complete().groupby("item")["prediction"].mean()
    assert np.corrcoef(fitted, ratings.values)[0, 1] > 0.99


def test_a_set_without_its_disputed_texts_gets_no_budget(data_dir, cli, tmp_path):
    source = data_dir / "dynasent/dynasent-v1.1-round02-dynabench-dev.jsonl"
    printed = " ".join(cli("annotators", source, "--verbose", "--out", tmp_path).out.split())
    assert "The file cannot tell. Texts on which raters disagree" in printed
    assert "as precise as" not in printed


@pytest.mark.parametrize(("name", "least"), [("product", 0.938), ("dog", 0.838)])
def test_real_crowds_keep_the_accuracy_of_dawid_and_skene(name, least, data_dir):
    folder = data_dir / "crowd-gold" / name
    ratings = perspectivist.read(folder / "answers.csv", item="question", scale="categories")
    found = label_texts([ratings], "truth").table.set_index("item")
    is_right = (
        found["label"]
        == pd.read_csv(folder / "truth.csv", dtype=str, index_col=0)["truth"].rename(index=str)[
            found.index
        ]
    )
    is_sure = found["confidence"] > 0.95
    assert is_right.mean() > least
    assert (is_right & is_sure).sum() >= 0.9 * is_sure.sum()
