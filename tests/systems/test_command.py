"""What `rank` stores and says."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.topics.systems.findings import answers
from perspectivist.topics.systems.results import rankings_of
from tests.systems import simulated
from tests.systems.test_statistics import by_evalica, games

SIDES = ["left", "right"]
FLAGS = "--system", "left", "--system", "right"
TRUE = np.linspace(-1.5, 1.5, 5)


@pytest.fixture
def said(cli, tmp_path):
    """All that the command prints of some tables, and its page."""

    def run(tables, *flags):
        for name, rows in tables.items():
            rows.to_csv(tmp_path / f"{name}.csv", index=False)
        files = (tmp_path / f"{name}.csv" for name in tables)
        outcome = cli("rank", *files, *flags, "--verbose", "--out", tmp_path / "out")
        assert outcome.status == 0, outcome.err
        return " ".join((outcome.out + (tmp_path / "out" / "report.html").read_text()).split())

    return run


def as_judge(rng, rows, strengths, first=0.0, longer=0.0):
    pairs = rows.drop_duplicates("id").drop(columns="worker")
    leads = strengths[pairs["left"]] - strengths[pairs["right"]] + first
    leads += longer * np.sign(pairs["size_x"] - pairs["size_y"]).to_numpy()
    return simulated.as_written(pairs.assign(value=simulated.votes_for(rng, leads)))


def test_judges_that_disagree_or_are_biased_are_named(said, tmp_path):
    rng = np.random.default_rng(0)
    rows = simulated.comparisons(rng, np.r_[TRUE[:-1], 3], 30, 8, 14, spread=0.2)
    rows["size_x"], rows["size_y"] = rng.integers(50, 500, (2, 420))[:, rows["id"]]
    tables = {
        "humans": simulated.as_written(rows),
        "fair": as_judge(rng, rows, TRUE),
        "contrary": as_judge(rng, rows, -TRUE, first=1, longer=1),
        "brief": as_judge(rng, rows, TRUE)[:1],
    }
    words = said(tables, *FLAGS, "--length", "size_x", "--length", "size_y")
    for expected in (
        "Report “model 4” as first",
        "Beside the humans, “contrary” clearly moves 4 systems",
        "no evidence that “fair” would move",
        "cannot tell for “brief”",
        "With “contrary”, the side shown first wins 6",
        "With “contrary”, the longer side wins 6",
        "Have every pair judged in both orders",
        "8 raters and 30 values of 'prompt'",
    ):
        assert expected in words
    assert "With “fair”" not in words
    stored = pd.read_parquet(tmp_path / "out" / "systems.parquet").query("source == 'humans'")
    assert [*stored.sort_values("system")["score"]] == pytest.approx([*by_evalica(rows)])
    (ranking,) = rankings_of(perspectivist.open_run(tmp_path / "out"))
    for judge, opening in {"fair": "There is no evidence", "contrary": "Yes."}.items():
        moves = ranking.moves[ranking.moves["source"] == judge]
        alone = replace(ranking, sources=ranking.sources.loc[["humans", judge]], moves=moves)
        answer = [*answers([alone])][3].words
        assert answer.startswith(opening)
        assert ("no evidence" in answer) == (judge == "fair")


def test_a_bias_is_told_by_the_side_that_wins(said):
    rng = np.random.default_rng(0)
    rows = simulated.comparisons(rng, TRUE, 30, 3, 14, spread=0.2)
    rows["size_x"], rows["size_y"] = rng.integers(50, 500, (2, 420))[:, rows["id"]]
    tables = {"humans": simulated.as_written(rows), "terse": as_judge(rng, rows, TRUE, longer=-1)}
    words = said(tables, *FLAGS, "--length", "size_x", "--length", "size_y")
    assert "With “terse”, the shorter side wins 6" in words


@pytest.fixture(scope="module")
def divided():
    """Ratings by two teams with opposite tastes, and by two guests."""
    rng = np.random.default_rng(1)
    rows = simulated.ratings(rng, np.zeros(4), 12, 14, 14, spread=0.3)
    team = np.select([rows["worker"] < 7, rows["worker"] < 12], ["north", "south"], "guests")
    tastes = np.where(team == "north", 1, -1) * (rows["system"] - 1.5)
    return rows.assign(
        team=team,
        desk=np.array(["x", "y", "z"])[rows["worker"] % 3],
        value=(4 + rows["value"] + tastes).round().clip(1, 7),
        system="model " + rows["system"].astype(str),
        worker="person-" + rows["worker"].astype(str),
    ).rename(columns={"value": "rating"})


@pytest.mark.parametrize("is_private", [False, True])
def test_factions_and_groups_rank_apart_and_small_groups_are_hidden(
    divided, said, tmp_path, is_private
):
    flags = "--system", "system", "--attribute", "team", "--attribute", "desk", "--min-group", "4"
    words = said({"humans": divided}, *flags, *(["--real-names"] if is_private else []))
    stored = pd.read_parquet(tmp_path / "out" / "systems.parquet")
    best = stored[stored["rank"] == 1].set_index("source")["system"]
    assert (best["team = north"], best["team = south"]) == ("model 3", "model 0")
    assert {best["faction 1"], best["faction 2"]} == {"model 0", "model 3"}
    north = divided[divided["team"] == "north"].groupby("system")["rating"].mean()
    scores = stored[stored["source"] == "team = north"].set_index("system")["score"]
    assert scores.to_dict() == pytest.approx(north.to_dict())
    assert "Beside faction 1, faction 2 clearly moves" in words
    assert "Say whose ranking you publish" in words
    assert "the other groups" in words
    assert ("The ranking by team = north" in words) == is_private
    page = (tmp_path / "out" / "report.html").read_text()
    assert "guests" not in page + " ".join(stored["source"])
    assert "person-" not in page


def test_unlinked_and_unbeaten_systems_are_told(said):
    rows = games((0, 1, 1, 9), (1, 2, 1, 6), (1, 2, 0, 4), (3, 4, 1, 4), (3, 4, 0, 4))
    rows["prompt"] = np.where(rows["left"] == 3, 9, rows["id"] % 5)
    words = said({"humans": simulated.as_written(rows)}, *FLAGS, "--item", "id")
    for expected in (
        "5 systems fall into 2 sets",
        "would place “model 0” went one way",
        "or more",
        "one value of 'prompt' in 1 linked set",
        "hold for that person alone",
        "nobody to compare",
        "cannot tell the effect of position",
        "No lengths are known",
    ):
        assert expected in words


def test_each_question_has_its_own_ranking_and_length_bias(said):
    rng = np.random.default_rng(2)
    rows = simulated.ratings(rng, np.r_[0, 0, 0, 0, 0, -3], 30, 4, spread=0.3)
    sizes = rng.integers(2, 60, 180)[rows["id"]]
    rows = rows.assign(
        response=[f"{n} " + "word " * size for n, size in zip(rows["id"], sizes, strict=True)],
        fluent=rows["value"] + np.log2(sizes),
        true=rng.integers(1, 6, len(rows)),
        system="model " + rows["system"].astype(str),
    )
    rows.loc[rows["id"] == 0, "system"] = "rare"
    flags = "--system", "system", "--rating", "fluent", "--rating", "true", "--cluster", "none"
    words = said({"humans": rows.drop(columns="value")}, *flags)
    for expected in (
        "“fluent”: Which system is best?",
        "a system's rating changes by +1.0",
        "Of the systems with an interval: None of the 6 systems is clearly ahead",
        "no evidence that length matters",
        "to give “rare” an interval",
        "take the texts for independent",
    ):
        assert expected in words


def test_json_is_the_table_and_the_report_can_be_made_again(cli, tmp_path):
    rows = simulated.comparisons(np.random.default_rng(3), np.linspace(-1, 1, 12), 6, 12, 60)
    rows.loc[rows["worker"] == 0, "value"] = 1
    simulated.as_written(rows).to_csv(source := tmp_path / "votes.csv", index=False)
    outcome = cli("rank", source, *FLAGS, "--json", "--out", out := tmp_path / "out")
    stored = pd.read_parquet(out / "systems.parquet")
    pd.testing.assert_frame_equal(pd.DataFrame(json.loads(outcome.out)), stored)
    assert "only 6 values of 'prompt'" in outcome.err
    assert "Flagged as worth a look: 1 annotator" in perspectivist.report(out).read_text()
    narrower = perspectivist.rank(source, system=SIDES, cluster="none", out=out)
    assert narrower["low"].mean() > stored["low"].mean()


def single(rows):
    return pd.DataFrame(rows, columns=["prompt", "model", "annotator", "rating"])


def test_shared_prompts_decide_the_order_and_one_rating_takes_no_headline(said):
    rows = [(n, "A", who, 4 - n % 2) for n in range(8) for who in "xy"]
    rows += [(n, "B", who, 5 - n % 2 if n < 8 else 1) for n in range(24) for who in "xy"]
    words = said({"humans": single([*rows, (99, "Z", "x", 5)])}, "--system", "model")
    for expected in (
        "Of the systems with an interval: “B” is clearly first",
        "clearly, of those with an interval",
        "Higher is taken for better",
        "so their means are adjusted",
        "holds only if theirs are equally hard",
        "Only 2 people rated",
    ):
        assert expected in words


def test_places_put_the_lowest_first_and_a_judges_uneven_losses_are_told(said, tmp_path):
    rows = [(n, model, "x", 1 + 2 * k + n % 2) for n in range(20) for k, model in enumerate("AB")]
    rows = single(rows).assign(response=lambda own: ["a" * 2**place for place in own["rating"]])
    rows["gpt"] = rows["rating"].astype(str).mask(rows.index % 4 == 0, "no idea")
    rows = rows.rename(columns={"rating": "rank"})
    options = "--system", "model", "--rating", "rank", "--judges", "gpt", "--length", "response"
    words = said({"humans": rows}, *options)
    for expected in (
        "“A” is clearly first. Lower is taken for better",
        "changes by +1.00",
        "leaves out 50% of its answers about “A”, and 0% of those about “B”",
    ):
        assert expected in words
    best = pd.read_parquet(tmp_path / "out" / "systems.parquet").iloc[0]
    assert best["low"] < best["score"] == 1.5 < best["high"]


def test_means_in_another_order_than_within_prompts_are_told(said):
    cells = [(0, "A", "wxyz", 4), (1, "A", "w", 1), (0, "B", "w", 5), (1, "B", "wxyz", 2)]
    rows = [(n, model, who, rating) for n, model, people, rating in cells for who in people]
    assert "never called clear" in said({"humans": single(rows)}, "--system", "model")


def test_chosen_and_rejected_have_no_positions_and_one_vote_names_no_winner(said):
    rows = pd.DataFrame({"chosen_model": ["a", "a"], "rejected_model": ["b", "c"]})
    words = said({"humans": rows}, "--system", "chosen_model", "--system", "rejected_model")
    assert "cannot tell which system is first" in words
    assert "does not say which side was shown first" in words


@pytest.mark.thorough
@pytest.mark.usefixtures("_no_page")
def test_llmfao_by_the_crowd_and_by_each_judge_is_ranked_as_by_evalica(data_dir, tmp_path):
    files = [data_dir / f"llmfao/{who}crowd-comparisons.csv" for who in ("", "gpt3-", "gpt4-")]
    found = perspectivist.rank(files[0], files[1:], system=SIDES, out=tmp_path)
    for source, file in zip(["humans", files[1].stem, files[2].stem], files, strict=True):
        rows = pd.read_csv(file)
        expected = by_evalica(
            rows.assign(value=rows["winner"].map({"left": 1, "tie": 0.5, "right": 0}))
        )
        scores = found[found["source"] == source].set_index("system")["score"]
        assert scores.to_dict() == pytest.approx(expected.to_dict())
