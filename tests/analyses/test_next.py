"""`next`: which ratings to buy, and from whom."""

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.errors import InputError
from perspectivist.measures.purchases.gains import LessNoise, MoreAccuracy, _independent, best_order
from perspectivist.testing import DESIGNS, simulate_project
from tests.weekly import weekly


def bought(rows, count, **options):
    return perspectivist.next_ratings(rows, count, item="item", **options)


def said(table):
    return " ".join(table.attrs["notes"])


@pytest.mark.parametrize("target", ["panel", "truth"])
@pytest.mark.parametrize(
    "design",
    [
        each if each in ("tidy", "one-rating") else pytest.param(each, marks=pytest.mark.thorough)
        for each in DESIGNS
    ],
)
def test_every_design_gets_new_pairs_or_is_told_that_there_are_none(design, target):
    project = simulate_project(design, target=target)
    rows, ask = project.table, perspectivist.next_ratings
    if len(rows) == rows["item"].nunique() * rows["annotator"].nunique():
        with pytest.raises(InputError, match="can give only 0 more"):
            ask(rows, 50, target=target, **project.options)
        return
    table = ask(rows, 50, target=target, **project.options)
    pairs = pd.concat([rows, table])[["item", "annotator"]].drop_duplicates()
    assert len(pairs) == len(rows.drop_duplicates(["item", "annotator"])) + 50
    assert {*table["item"]} <= {*rows["item"]}
    assert {*table["annotator"]} <= {*rows["annotator"]}


def test_nobody_is_asked_whose_work_is_in_doubt():
    careless = simulate_project("careless-raters", "ordered")
    table = bought(careless.table, 600)
    assert {*careless.table["annotator"]} - {*table["annotator"]} == {*careless.planted}
    assert "Passed over: 3 annotators" in said(table)
    assert {*bought(weekly("random"), 300)["annotator"]} == {f"rater-{n}" for n in range(2, 8)}


def test_a_budget_that_cannot_be_spent_names_the_one_that_can():
    rows = simulate_project("tidy").table[:90]
    room = 30 * rows["annotator"].nunique() - 90
    with pytest.raises(InputError, match=f"Ask for at most {room}"):
        bought(rows, room + 1)
    assert not bought(rows, room).duplicated(["item", "annotator"]).any()


@pytest.mark.parametrize(("count", "options"), [(0, {}), (2.5, {}), (5, {"target": "best"})])
def test_bad_options_are_refused(count, options):
    with pytest.raises(InputError, match=r"whole number|no target"):
        bought(simulate_project("tidy").table, count, **options)


def test_opinions_go_to_the_texts_with_fewest_ratings_and_unrated_ones_first():
    rows = simulate_project("tenth-rated-thrice", "ordered").table
    rows = pd.concat([rows, pd.DataFrame([{"item": "new", "text": "not rated yet"}])])
    table = bought(rows, 902)
    sizes = rows.groupby("item")["rating"].count()
    assert (table["item"][0], table["reason"][0]) == ("new", "it has no rating that counts")
    assert {*sizes[table["item"]]} == {0, 1}
    assert sizes.add(table["item"].value_counts(), fill_value=0).min() == 2
    # From 900 + 100 / 3 to 900 / 2 + 100 / 3.
    assert f"plain averages by {1 - (1450 / 2800) ** 0.5:.1%}" in said(table)


def test_teams_are_linked():
    rows = simulate_project("two-teams", "ordered").table
    table = bought(rows, 100)
    team = rows.groupby("item")["annotator"].first() < "rater-10"
    crosses = team[table["item"]].to_numpy() != (table["annotator"] < "rater-10")
    assert crosses[:20].all()
    assert "link teams that share no text: 20 ratings" in said(table)


def test_a_newcomer_gets_enough_shared_texts_and_who_has_left_gets_few():
    rows = weekly("steady", each=60)
    rows = rows[(rows["annotator"] != "rater-7") | (rows["batch"] < 5)].copy()
    rows.loc[rows.index[-2], "annotator"] = "newcomer"
    loads = bought(rows, 200)["annotator"].value_counts()
    assert loads["newcomer"] == 19
    assert loads.get("rater-7", 0) <= 2 < 20 < loads["rater-0"]


def test_a_faction_gets_its_voice_on_divided_texts():
    rows = weekly("minority", raters=8, per_text=4, each=80)
    table = bought(rows, 30)
    voiced = table[table["reason"].str.contains("faction")]
    assert len(voiced) == 30
    assert {*voiced["annotator"]} == {"rater-0", "rater-1"}
    assert not rows["item"][rows["annotator"] < "rater-2"].isin(voiced["item"]).any()


def test_truth_goes_to_doubtful_texts_without_gold_and_to_the_more_accurate():
    project = simulate_project("tidy", "categories", target="truth")
    rows, right = project.table, project.truth.set_index("item")["answer"]
    rows["key"] = rows["item"].map(right[:100].map(dict(enumerate(project.answers))))
    table = bought(rows, 200, target="truth", gold="key")
    assert rows.groupby("item")["rating"].nunique()[table["item"]].min() > 1
    assert not table["item"].isin(right.index[:100]).any()
    is_right = rows["rating"] == rows["item"].map(right.map(dict(enumerate(project.answers))))
    accuracy = is_right.groupby(rows["annotator"]).mean()
    assert accuracy[table["annotator"]].mean() > accuracy.mean() + 0.02


def test_several_questions_share_one_row_for_each_text_and_rater():
    project = simulate_project("tick-all-that-apply")
    table = perspectivist.next_ratings(project.table, 40, **project.options)
    assert len(table.drop_duplicates(["item", "annotator"])) == 40


def test_the_command_writes_the_users_ids_and_may_write_them_again(cli, tmp_path):
    rows = weekly("steady", each=30).rename(columns={"item": "task_id"})
    rows.to_csv(source := tmp_path / "export.csv", index=False)
    command = "next", source, "--ratings", 10, "--out", tmp_path / "next.csv"
    assert [cli(*command).status, (outcome := cli(*command)).status] == [0, 0]
    assert "spreading as many evenly" in outcome.out
    table = pd.read_csv(tmp_path / "next.csv")
    assert [*table] == ["item", "text", "task_id", "annotator", "reason"]
    assert len(table.merge(rows[["task_id"]].drop_duplicates())) == 10
    assert "--overwrite" in cli("labels", source, "--out", tmp_path / "next.csv").err


def test_the_gain_in_accuracy_is_that_of_a_simulation():
    rng, sizes, separation = np.random.default_rng(0), np.array([2.0]), 3.0
    gains = MoreAccuracy(sizes, np.array([0.7]), np.array([[0.3]]), np.array([[separation]]))
    variance = separation * (_independent(sizes + 3) - _independent(sizes))
    is_leading = rng.random(400_000) < 0.7
    odds = np.log(0.7 / 0.3) + rng.normal(np.where(is_leading, 1, -1) * variance / 2, variance**0.5)
    expected = np.mean((odds > 0) == is_leading) - 0.7
    assert gains.after(np.array([[0, 3]]))[0] == pytest.approx([0, expected], abs=0.003)


def test_no_text_gets_more_than_it_has_room_for():
    order = best_order(LessNoise(np.array([1.0, 5, 2])), np.array([1, 40, 0]), 41, np.zeros(3))
    assert order.tolist() == [0, *[1] * 40]


def test_a_rater_of_unknown_reliability_leaves_the_choice_of_people_intact():
    rows = simulate_project("tidy", "categories", target="truth").table
    rows = pd.concat([rows, rows[:1].assign(item="lone", text="rated once", annotator="alone")])
    table = bought(rows, 100, target="truth")
    pairs = pd.concat([rows, table])[["item", "annotator"]]
    assert not pairs.duplicated().any()
    assert table["annotator"].nunique() > 1


def test_a_discount_spreads_what_would_go_to_one_text():
    gains, room, ties = LessNoise(np.array([1.0, 3.0])), np.array([5, 5]), np.zeros(2)
    assert best_order(gains, room, 2, ties).tolist() == [0, 0]
    assert best_order(gains, room, 2, ties, 0.4).tolist() == [0, 1]


def test_a_stray_voter_is_no_team_to_link():
    rows = weekly("steady", each=20).drop(columns="batch")
    stray = pd.DataFrame({"item": [9000], "annotator": "stray", "rating": 3})
    assert "link teams" not in said(bought(pd.concat([rows, stray]), 200))
