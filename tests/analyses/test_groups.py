"""`groups`, from a file to its tables."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

import perspectivist
from perspectivist.runs.tables.groups import ODDS
from perspectivist.study.result import table_of
from tests.analyses.conftest import assert_same_tables, tables_in
from tests.measures.group_ratings import panel, table

ATTRIBUTES = "--attribute", "side", "--attribute", "hand"


@pytest.mark.thorough
@pytest.mark.filterwarnings("ignore:ks_2samp")
def test_a_planted_effect_is_found_where_it_is_and_nowhere_else(analysed):
    rows = panel(5)
    printed, found = analysed(
        "groups",
        rows,
        *ATTRIBUTES,
        "--seeds",
        5,
        "--category",
        "kind",
        "--batch",
        "wave",
        "--reference",
        "side=east",
    )
    odds = found["odds_ratios"].set_index("level")
    assert "1 of 2 comparisons went beyond chance. For side: west" in printed
    assert odds["ci_low_clustered"]["west"] > 2
    assert odds["ci_low_clustered"]["left"] < 1 < odds["ci_high_clustered"]["left"]
    cells = found["classifiers"].set_index(["trained_on", "tested_on"])["balanced_accuracy"]
    assert cells["east", "east"] > cells["west", "east"]
    assert cells["west", "west"] > cells["east", "west"]
    by_seed = (
        found["classifier_seeds"]
        .query("tested_on == '(everyone)'")
        .groupby("trained_on")["balanced_accuracy"]
    )
    expected = ks_2samp(by_seed.get_group("east"), by_seed.get_group("west")).pvalue
    assert found["classifier_tests"].set_index("attribute")["p"]["side"] == expected
    assert (found["ensemble"]["attribute"] == "(intersection)").sum() == 4

    share = rows.groupby(["kind", "text"])["rating"].mean()
    unalike = (2 * share * (1 - share)).round(12)
    categories = found["categories"].set_index(["first", "second"])
    assert categories["ks"]["greeting", "swearing"] == pytest.approx(
        ks_2samp(unalike["greeting"], unalike["swearing"]).statistic
    )
    majority, without = (
        each.groupby("text")["rating"].mean() > 0.5 for each in (rows, rows.query("wave != 0"))
    )
    assert found["batch_labels"]["majorities_changed"][0] == (majority != without).sum()
    assert found["batches"]["raters"].min() == 2


@pytest.mark.thorough
def test_opposed_groups_need_classifiers_of_their_own(analysed):
    rows = panel(0).assign(rating=lambda t: t["rating"] ^ (t["side"] == "west"))
    printed = " ".join(analysed("groups", rows, "--attribute", "side", "--seeds", 5)[0].split())
    assert "of its own? In 2 comparisons" in printed
    assert "better beyond chance in 2" in printed


def test_coincidence_of_two_questions(analysed):
    rows = (
        panel(0)
        .query("text.str.len() < 17")
        .assign(own=lambda t: t["rating"], others=lambda t: t["rating"] ^ (t["side"] == "west"))
    )
    _, found = analysed(
        "groups", rows, "--attribute", "side", "--rating", "own", "--rating", "others", "--seeds", 1
    )
    assert found["coincidence"]["coincidence"].tolist() == [1, 0]


@pytest.mark.thorough
@pytest.mark.parametrize(("command", "table"), [("groups", "odds_ratios"), ("run", "group_errors")])
def test_missing_annotators_and_a_level_of_two_are_counted_and_hidden(
    command, table, analysed, tmp_path
):
    rows = panel(0)
    people = rows.drop_duplicates("annotator")[["annotator", "side"]][3:].reset_index(drop=True)
    people.loc[:1, "side"] = "north"
    people.to_csv(attributes := tmp_path / "people.csv", index=False)
    quick = "--seeds", 1, "--algorithms", "bias" if command == "run" else "text-logistic"
    printed, found = analysed(command, rows.iloc[:, :3], "--attributes", attributes, *quick)
    assert "'side' is missing for 3 annotators" in printed
    assert "fewer than 5 annotators are hidden: 1." in printed
    assert "north" not in printed + (tmp_path / command / "report.html").read_text()
    assert len(found[table])
    assert not any("north" in set(each.get("level", ())) for each in found.values())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "Nothing is known of the annotators"),
        (("--attributes", "doubled.csv"), "occurs again"),
        ((*ATTRIBUTES, "--min-group", "30"), "no groups to compare"),
        ((*ATTRIBUTES, "--reference", "side=south"), "'side=east'"),
        ((*ATTRIBUTES, "--threshold", "1"), "does not divide the scale"),
        ((*ATTRIBUTES, "--category", "sort"), "no column 'sort' for --category"),
    ],
)
def test_bad_input(flags, message, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel(0).to_csv("a.csv", index=False)
    (tmp_path / "doubled.csv").write_text("annotator,side\np1,east\np1,west\n")
    outcome = cli("groups", "a.csv", "--serial", *flags, "--out", "out")
    assert (outcome.status, (tmp_path / "out").exists()) == (2, False)
    assert message in outcome.err


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("path", "flags"),
    [
        ("popquorn/offensiveness/raw_data.csv", "--rating offensiveness --attribute gender"),
        ("sbic/SBIC.v2.dev.csv", "--rating offensiveYN --attribute annotatorGender"),
    ],
)
def test_on_real_data_the_control_beats_chance(path, flags, analysed, data_dir):
    _, found = analysed("groups", data_dir / path, *flags.split(), "--seeds", 2)
    assert found["odds_ratios"]["odds_ratio"].between(0.3, 3).all()
    control = found["classifiers"].query("trained_on == tested_on == '(everyone)'")
    assert control["balanced_accuracy"].item() > 0.55


@pytest.mark.thorough
def test_a_group_that_only_disagrees_more_is_served_worse_for_that_reason(tmp_path):
    rows = panel(0, people=60)
    careless = (rows["side"] == "west") & (np.random.default_rng(0).random(len(rows)) < 0.5)
    rows.loc[careless, "rating"] = np.random.default_rng(1).integers(2, size=careless.sum())
    run = perspectivist.run(
        perspectivist.read(rows, attribute=["side", "hand"]),
        out=tmp_path,
        algorithms="example-mean",
    )
    (worse,) = run.summary["groups"]["worse"]
    west = run.group_errors.set_index("level").loc["west"]
    assert worse["level"] == "west"
    assert abs(west["adjusted_gap"]) < west["gap"] / 4
    assert "side = west" in run._repr_html_()


@pytest.mark.thorough
def test_the_function_gives_the_commands_odds_and_run_says_the_same(analysed, tmp_path):
    printed, found = analysed("groups", panel(5), *ATTRIBUTES, "--seeds", 1)
    ratings = perspectivist.read(tmp_path / "ratings.csv", attribute=["side", "hand"])
    odds = perspectivist.groups(ratings, out=tmp_path / "python", seeds=1)
    pd.testing.assert_frame_equal(odds, found["odds_ratios"])
    (claim,) = re.findall(r"For side: .* times as high \(.*?\)", printed)
    in_run, _ = analysed("run", panel(5), *ATTRIBUTES, "--algorithms", "bias")
    assert claim.partition(" are ")[2] in in_run
    with pytest.raises(perspectivist.InputError, match="Nothing is known of the annotators"):
        perspectivist.groups(panel(5), out=tmp_path / "table")


@pytest.mark.thorough
def test_no_bound_of_an_accuracy_leaves_its_range(analysed, tmp_path):
    _, found = analysed("groups", panel(0, people=12), "--attribute", "side", "--seeds", 2)
    assert found["ensemble"]["ensemble_ci"].max() > 0.5
    for name in ("ensemble", "classifiers"):
        bounds = pd.read_csv(tmp_path / "groups" / "tables" / f"{name}.csv").filter(regex="rom$|o$")
        assert 0 <= bounds.min(axis=None) < bounds.max(axis=None) == 1


@pytest.mark.thorough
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
    pd.testing.assert_frame_equal(table_of(run, ODDS), of_groups)


@pytest.mark.usefixtures("_no_page")
@pytest.mark.parametrize("questions", [["rating"], ["rating", "kind"]])
def test_stored_odds_without_the_test_on_the_same_texts_get_it(questions, tmp_path):
    rows = table().assign(kind=lambda t: t["rating"].map(dict(enumerate("xppqrr"))))
    ratings = perspectivist.read_all(rows, attribute="side", rating=questions)
    fresh = perspectivist.groups(ratings, out=tmp_path, seeds=1)
    earlier = fresh.drop(columns=["dataset", "p_same_texts", "nothing_to_tell"])
    earlier.to_parquet(tmp_path / "odds_ratios.parquet")
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"format_version": 3}))
    perspectivist.report(tmp_path, overwrite=True)
    pd.testing.assert_frame_equal(table_of(perspectivist.open_run(tmp_path), ODDS), fresh)


def test_the_function_and_the_command_compare_the_same_categories_and_batches(
    analysed, tmp_path, request
):
    rows = table().assign(kind=lambda t: t["text"].str.len(), wave=lambda t: t["age"] % 3)
    flags = "--attribute", "side", "--category", "kind", "--batch", "wave", "--seeds", 1
    _, of_command = analysed("groups", rows, *flags)
    assert all(len(of_command[name]) for name in ("categories", "category_odds_ratios", "batches", "batch_labels"))  # fmt: skip
    request.getfixturevalue("_no_page")
    options = {"attribute": "side", "category": "kind", "batch": "wave", "seeds": 1}
    perspectivist.groups(tmp_path / "ratings.csv", out=tmp_path / "file", **options)
    assert_same_tables(tables_in(tmp_path / "file"), of_command)
    perspectivist.groups(rows, out=tmp_path / "table", **options)
    assert_same_tables(tables_in(tmp_path / "table"), of_command, but=("dataset", "question"))
