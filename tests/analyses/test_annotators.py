"""`annotators`, from a file to its tables."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from benchmarks.planted import one_view, with_careless, with_minority
from perspectivist.io.files import write_frame
from perspectivist.measures.annotators.profiles import profile_annotators
from perspectivist.measures.screening import Silence
from perspectivist.reporting.silences import nothing_to_tell
from perspectivist.study.subject import Subject
from perspectivist.testing import simulate_project
from perspectivist.topics.factions import Factions
from tests.analyses.conftest import assert_same_tables, tables_in
from tests.panels import panel_file, small_panel

WORDS = ["fine", "iffy", "nasty", "very offensive"]


@pytest.fixture(scope="module")
def divided():
    ratings = one_view(0, people=24, texts=300, per_text=10, cuts=(-0.8, 0, 0.8), offsets=0.4)
    ratings, members = with_minority(ratings, 0.3, 0.4, 0)
    constant = ratings.annotators.codes == np.setdiff1d(np.arange(24), members)[0]
    return replace(ratings, values=np.where(constant, 4, ratings.values)), members


def test_attributes_describe_only_a_faction_that_is_large_enough(divided):
    ratings, members = divided
    side = np.where(np.isin(np.arange(24), members), "east", "west")
    ratings = replace(ratings, attributes=pd.DataFrame({"side": side}, ratings.annotators.names))
    _, found = (output.rows for output in Factions().measure(Subject(ratings)))
    assert found[["faction", "level"]].to_numpy().tolist() == [[1, "west"], [2, "east"]]
    _, found = (output.rows for output in Factions().measure(Subject(ratings, min_group=8)))
    assert found.empty


def test_the_command_tells_a_data_lead_who_and_which(analysed, divided, tmp_path):
    ratings, members = divided
    rows = ratings.to_pandas()
    rows["insult"] = rows.pop("rating").map(dict(enumerate(WORDS, 1)))
    flags = "--rating", "insult", "--labels", ",".join(WORDS)
    printed, found = analysed("annotators", rows, *flags)
    printed, people = " ".join(printed.split()), found["annotator_profiles"]
    assert people["faction"].eq(2).fillna(False).to_numpy().nonzero()[0].tolist() == sorted(members)
    (flagged,) = people.query("flag == 'constant'")["pseudonym"]
    for words in (
        "On “insult”, a single rating is not a dependable label",
        f"{flagged} gave “very offensive” in 100% of",
        "Is anyone harsh or lenient?",
        "There are 2 factions, of 16 and 7 annotators",
    ):
        assert words in printed
    page = (tmp_path / "annotators" / "report.html").read_text()
    assert "Texts that divide the factions" in page
    assert not [who for who in people["annotator"] if who in printed]
    assert {"controversy", "raters", "kind", "votes", "spread"} <= {*found["texts"]}


def test_categories_leave_out_what_needs_an_order(analysed, cli, tmp_path):
    rows = with_careless(one_view(0, categories=3, people=12, texts=150), 1, 0)[0].to_pandas()
    printed, found = analysed("annotators", rows[["text", "annotator", "label"]])
    assert "categories without an order" in printed
    assert "higher or lower" not in printed
    assert found["annotators"]["human_bias"].isna().all()
    assert found["pairs"]["tau"].isna().all()
    assert found["pairs"]["kappa"].notna().all()
    assert sorted(found["annotator_profiles"]["flag"])[:1] == ["constant"]
    refused = cli("annotators", tmp_path / "ratings.csv", "--threshold", 1, "--out", tmp_path / "t")
    assert (refused.status, "needs an order" in refused.err) == (2, True)


@pytest.mark.thorough
def test_many_questions_are_summed_up(analysed):
    rows = small_panel().to_pandas()
    rows = rows.assign(**{f"q{n}": (rows["rating"] + n // 3).clip(upper=5) for n in range(4)})
    printed, found = analysed("annotators", rows, "--rating", "q*")
    assert "Over 4 questions" in printed
    assert found["annotator_profiles"]["dataset"].nunique() == 4


@pytest.mark.thorough
def test_the_python_function_keeps_repeats(tmp_path):
    rows = small_panel().to_pandas().assign(time=1)
    rows = pd.concat([rows, rows[:40].assign(time=0, rating=3)])
    ratings = perspectivist.read(rows, time="time")
    run = perspectivist.annotators(ratings, out=tmp_path / "out")
    assert len(run.annotator_profiles) == 30
    assert run.texts["ratings"].sum() == len(ratings)
    assert len(pd.read_parquet(tmp_path / "out" / "repeats.parquet")) == 40
    pd.testing.assert_series_equal(
        run.annotator_profiles["leaning"], profile_annotators(ratings, 0)["leaning"]
    )


@pytest.mark.thorough
def test_a_folder_without_profiles_gains_them_with_its_report(analysed, cli, tmp_path):
    _, before = analysed("annotators", small_panel().to_pandas())
    folder = tmp_path / "annotators"
    for name in ("panels", "annotator_profiles", "text_votes"):
        (folder / f"{name}.parquet").unlink()
    write_frame(folder / "texts.parquet", before["texts"][["question", "item", "controversy"]])
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format_version": 3}))
    assert cli("report", folder, "--overwrite").status == 0
    for name in ("annotator_profiles", "texts"):
        pd.testing.assert_frame_equal(pd.read_parquet(folder / f"{name}.parquet"), before[name])


@pytest.mark.thorough
def test_it_says_what_it_left_out_and_row_order_changes_nothing(analysed, tmp_path):
    printed, first = analysed("annotators", panel_file(tmp_path / "panel.csv"))
    for need in (
        "texts rated twice",
        "see --time",
        "see --attributes",
        "without a shared text",
        "undefined for some pairs",
    ):
        assert need in printed
    assert "simulated-0" not in (tmp_path / "annotators" / "report.html").read_text()
    _, second = analysed("annotators", panel_file(tmp_path / "panel.csv", shuffle=1))
    # Pseudonyms come from a hash of the file.
    assert_same_tables(first, second, but=["pseudonym"])
    assert len(first["selection"]) == 12


@pytest.mark.thorough
def test_constant_raters_and_people_who_share_nothing_are_named(analysed):
    rows = small_panel().to_pandas()
    rows.loc[rows["annotator"] == "simulated-000", "rating"] = 3
    printed, found = analysed("annotators", rows)
    assert "one rating throughout have no τ: 1." in printed
    assert found["pairs"].query("first == 'simulated-000'")["tau"].isna().all()
    printed, found = analysed("annotators", rows.drop_duplicates("text"))
    assert "No pair of annotators shares a text" in printed
    assert found["pairs"].empty
    assert found["alpha"].empty


@pytest.mark.thorough
def test_rounds_give_agreement_with_oneself(analysed, data_dir):
    flags = (
        "--where",
        "task=sentiment",
        "--labels",
        "Negative,Neither,Positive",
        "--time",
        "round",
        "--text",
        "item",
        "--rating",
        "label",
    )
    printed, found = analysed("annotators", data_dir / "hwu-consistency" / "labels.csv", *flags)
    assert found["questions"][["repeats", "self_strict"]].iloc[0].tolist() == [800, 581 / 800]
    assert "They need dates" in printed


def test_someone_elses_folder_is_left_alone(cli, tmp_path):
    outcome = cli("annotators", panel_file(tmp_path / "panel.csv"), "--out", tmp_path)
    assert (outcome.status, [each.name for each in tmp_path.iterdir()]) == (2, ["panel.csv"])


@pytest.mark.thorough
def test_a_stated_scale_is_not_doubted(cli, tmp_path):
    source = panel_file(tmp_path / "panel.csv")
    bare = cli("annotators", source, "--verbose", "--out", tmp_path / "bare")
    stated = cli("annotators", source, "--verbose", "--scale", "1:5", "--out", tmp_path / "stated")
    assert "codes for categories" in " ".join(bare.out.split())
    assert "codes for categories" not in " ".join(stated.out.split())


def test_positions_get_their_agreement_and_nothing_about_people(analysed):
    rows = simulate_project("tidy", "ordered").table.sort_values(["item", "rating"])
    rows["position"] = "rater" + (rows.groupby("item").cumcount() + 1).astype(str)
    printed, tables = analysed(
        "annotators", rows.pivot(index="text", columns="position", values="rating").reset_index()
    )
    assert "Krippendorff" in printed
    assert "nothing to tell about the raters" in " ".join(printed.split())
    assert not any(each in printed for each in ("careless", "higher or lower", "differently"))
    assert tables["annotator_profiles"]["leaning"].isna().all()
    assert tables["annotators"]["human_bias"].isna().all()
    assert tables["pairs"].empty
    assert "about 'a': the columns" in nothing_to_tell({"a": Silence.POSITIONS, "b": None})


@pytest.mark.thorough
def test_repeats_are_told_apart_by_day(analysed, tmp_path):
    first = simulate_project("tidy", "ordered").table.assign(time="2024-03-01 09:00")
    again = first.query("rating == 3")
    same_day = again[:7].assign(time="2024-03-01 15:00")
    next_day = again[7:12].assign(time="2024-03-02 09:00", rating=4)
    analysed("annotators", pd.concat([first, same_day, next_day]))
    shown = pd.read_csv(tmp_path / "annotators/tables/repeats-by-day.csv", index_col="Repeated on")
    assert shown.loc["the same day", ["Lower", "Equal", "Higher"]].tolist() == [0, 7, 0]
    assert shown.loc["another day", ["Lower", "Equal", "Higher"]].tolist() == [0, 0, 5]


def test_ratings_that_were_read_keep_their_times_repeats_and_abstentions(
    analysed, tmp_path, monkeypatch
):
    rows = small_panel(texts=60).to_pandas()
    rows["when"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(len(rows)), "min")
    again = rows[:20].assign(when=rows["when"] + pd.Timedelta(days=1), rating=3)
    rows.loc[100:109, "rating"] = -1
    flags = "--time", "when", "--labels", "-1=skip", "--scale", "1:5"
    _, of_command = analysed("annotators", pd.concat([rows, again]), *flags)
    question = of_command["questions"].squeeze()
    assert (question["repeats"], question["no_decision_share"]) == (20, 10 / len(rows))
    assert of_command["repeats_by_day"][["lower", "equal", "higher"]].sum(axis=None) == 20
    assert len(of_command["back_saturation"])

    file, options = tmp_path / "ratings.csv", {"time": "when", "labels": "-1=skip", "scale": "1:5"}
    monkeypatch.setattr("perspectivist.api.studying.write_report", lambda *_, **__: None)
    perspectivist.annotators(file, out=tmp_path / "file", **options)
    perspectivist.annotators(perspectivist.read(file, **options), out=tmp_path / "read")
    for name in ("file", "read"):
        assert_same_tables(tables_in(tmp_path / name), of_command)
