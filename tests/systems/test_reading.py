"""Each answer reaches the right system, whatever the layout, or is counted or refused."""

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.systems import read_contests
from tests.systems import simulated

SIDES = ["left", "right"]
OTHER_SIDE = {"left": "right", "right": "left"}


def contest(humans, judges=None, systems=SIDES, reading=None, **options):
    how = ReadOptions.checked(**reading or {})
    (found,) = read_contests(humans, judges, how, systems=systems, **options).by_dataset.values()
    return found


def shown(found, source="humans"):
    """Each answer as (the first system, the second, the first's share)."""
    rows = found.answers[found.answers["source"] == source]
    names = (found.systems[rows[column]] for column in ("system_0", "system_1"))
    return sorted(zip(*names, rows["value"], strict=True))


def written(rows):
    shares = rows["winner"].map({"left": 1, "tie": 0.5, "right": 0})
    return sorted(zip(rows["left"], rows["right"], shares, strict=True))


def turned(rows, which):
    other = rows.rename(columns=OTHER_SIDE).assign(winner=rows["winner"].replace(OTHER_SIDE))
    return pd.concat([rows[~which], other[which]]).sort_index()


@pytest.fixture(scope="module")
def votes():
    rows = simulated.comparisons(np.random.default_rng(0), np.linspace(-1, 1, 8), 6, 9, 8)
    rows.loc[::7, "value"] = 0.5
    pairs = np.sort(rows[SIDES], axis=1) @ [8, 1] + 64 * rows["prompt"]
    return simulated.as_written(rows[rows["id"] == rows.groupby(pairs)["id"].transform("min")])


def with_outputs(rows):
    outputs = {
        f"response_{letter}": rows[side] + " says " + rows[side].str[-1].map(lambda n: "a" * int(n))
        for letter, side in zip("ab", SIDES, strict=True)
    }
    return rows.assign(**outputs).rename(columns={"left": "model_a", "right": "model_b"})


@pytest.mark.parametrize(
    ("has_ids", "has_outputs", "has_judge"),
    [(True, True, True), (False, True, True), (True, False, True), (False, False, False)],
)
def test_pairs_in_both_orders_come_back_as_they_were_shown(votes, has_ids, has_outputs, has_judge):
    rng = np.random.default_rng(1)
    judge = votes.drop_duplicates("id").drop(columns="worker").assign(judge="gpt")
    humans = votes[votes["id"] % 5 > 0]
    both = [turned(rows, rng.random(len(rows)) < 0.4) for rows in (humans, judge)]
    files = [with_outputs(rows) if has_outputs else rows for rows in both]
    files = [rows if has_ids else rows.drop(columns="id") for rows in files]
    systems = ["model_a", "model_b"] if has_outputs else SIDES
    found = contest(files[0], files[1] if has_judge else None, systems)
    assert shown(found) == written(both[0])
    assert shown(found, "gpt") == (written(both[1]) if has_judge else [])
    assert (found.cluster, found.answers["cluster"].nunique()) == ("'prompt'", 6)
    if has_outputs:
        rows = found.answers
        assert (
            (rows["length_0"] > rows["length_1"]) == (rows["system_0"] > rows["system_1"])
        ).all()


@pytest.mark.parametrize("raters", [[], ["worker"]])
def test_a_bare_list_of_winners_counts_every_row(votes, raters):
    rows = votes[[*SIDES, *raters, "winner"]]
    assert shown(contest(rows)) == written(votes)
    assert "each row" in read_contests(rows, None, ReadOptions(), systems=SIDES).notes[0]


def test_a_pair_of_systems_is_one_text_if_each_rater_saw_it_once(votes):
    rows = votes[votes["prompt"] == 0]
    found = contest(rows.drop(columns=["id", "prompt"]))
    assert found.answers["text"].nunique() == rows["id"].nunique()


def test_a_system_is_never_the_default_cluster_but_a_shared_id_is(votes):
    assert contest(votes.drop(columns="prompt")).cluster == ""
    assert contest(votes.assign(id=votes["prompt"]).drop(columns="prompt")).cluster == "'id'"
    assert contest(votes, cluster="none").cluster == ""


def test_two_systems_with_one_output_both_keep_their_ratings():
    rows = pd.DataFrame(
        [(f"q{n}", model, "yes", "ann", score) for n in range(6) for model, score in ("a1", "b5")],
        columns=["prompt", "model", "response", "annotator", "score"],
    )
    found = contest(rows, systems=["model"])
    assert found.answers.groupby("system_0")["value"].agg(["mean", "size"]).values.tolist() == [
        [1, 6],
        [5, 6],
    ]


def test_what_is_left_out_is_counted(votes):
    judge = votes.drop_duplicates("id").drop(columns="worker").assign(judge="gpt")
    judge.iloc[-1, judge.columns.get_loc("winner")] = "I cannot say"
    rows = votes.copy()
    rows.loc[rows["id"] == 0, "left"] = ""
    rows.loc[rows["id"] == 1, "left"] = rows["right"]
    found = contest(rows, judge[judge["id"] > 1])
    said = " ".join(found.notes)
    assert "'gpt' leaves out 1 of its" in said
    assert "3 answers whose system is blank" in said
    assert "3 answers on a system against itself" in said
    assert len(shown(found)) == len(votes) - 6


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"system": ["lefty", "right"]}, "no column 'lefty'. Did you mean 'left'"),
        ({"system": [*SIDES, "id"]}, "given 3 times"),
        ({"system": ["left", "left"]}, "'left' is named twice"),
        ({"system": ["right", "left"]}, "second side first"),
        ({"system": "left"}, "Give --system twice"),
        ({"cluster": "right"}, "'right' is named twice"),
        ({"cluster": "topic"}, "no column 'topic'"),
        ({"length": "id"}, "once for each --system"),
        ({"high_wins": "id"}, "Name one of 'left', 'right'"),
        ({"high_wins": "left"}, "name their side"),
        ({"system": "left", "high_wins": "left"}, "is for pairs"),
        ({"lowest_first": True}, "is for single outputs"),
        ({"judge_labels": "1=left"}, "needs judges"),
        ({"labels": {"model 3": 0, "model 4": 1}}, "need no --labels"),
    ],
)
def test_options_that_do_not_fit_are_refused(votes, tmp_path, options, said):
    with pytest.raises(perspectivist.InputError, match=said):
        perspectivist.rank(votes, out=tmp_path / "out", **{"system": SIDES} | options)
    assert not (tmp_path / "out").exists()


def test_winners_may_be_named_beside_columns_that_are_headed_as_a_pair(votes):
    names = votes["winner"].case_when([(votes["winner"] == side, votes[side]) for side in SIDES])
    rows = votes.assign(winner=names)
    assert shown(contest(rows)) == written(votes)
    with pytest.raises(perspectivist.InputError, match="names the winning system"):
        contest(rows.rename(columns={"left": "old", "right": "new"}), systems=["old", "new"])


def in_words(rows, words):
    return rows.assign(
        winner=rows["winner"].map(dict(zip(["left", "tie", "right"], words, strict=True)))
    )


@pytest.mark.parametrize(
    ("words", "side", "reading"),
    [
        ((1, 0.5, 0), "left", {"scale": "0:1"}),
        ((-1, 0, 1), "right", {}),
        (("win", "tie", "loss"), "left", {"labels": "win=1,tie=0.5,loss=0"}),
        (("win", "tie", "loss"), "left", {"labels": "loss,tie,win"}),
        (("worse", "same", "better"), "right", {}),
    ],
)
def test_answers_that_may_be_about_either_side_need_to_be_told(votes, words, side, reading):
    rows = turned(votes, votes.index % 3 == 0)
    with pytest.raises(perspectivist.InputError, match=f"--high-wins {side}"):
        contest(in_words(rows, words), reading=reading)
    judge = turned(votes, votes.index % 2 == 0).drop_duplicates("id").drop(columns="worker")
    found = contest(
        in_words(rows, words),
        in_words(judge, words).assign(judge="gpt"),
        reading=reading,
        high_wins=side,
    )
    assert (shown(found), shown(found, "gpt")) == (written(rows), written(judge))
    assert found.remarks["humans"].startswith(f"“{words[0]}” means that 'left' won")


def test_a_heading_or_labels_may_say_that_one_is_the_first_side(votes):
    rows = in_words(votes, (1, 0.5, 0))
    assert shown(contest(rows.rename(columns={"winner": "left_wins"}))) == written(votes)
    assert shown(contest(rows, reading={"labels": "1=0,0.5=1,0=2"})) == written(votes)
    rows["winner"] = np.linspace(0.1, 0.9, len(rows))
    found = contest(rows, high_wins="left")
    assert sorted(found.answers["value"]) == pytest.approx([*rows["winner"]])
    assert [each[:2] for each in shown(found) if each[2] < 0.101] == [tuple(rows[SIDES].iloc[0])]


def test_systems_against_the_files_order_need_confirming_unless_answers_name_them(votes):
    rows, systems = votes.rename(columns={"left": "new", "right": "old"}), ["old", "new"]
    with pytest.raises(perspectivist.InputError, match="--sides old --sides new"):
        contest(rows, systems=systems)
    assert contest(rows, systems=systems, reading={"sides": systems})
    found = contest(in_words(rows, ("new", "tie", "old")), systems=systems)
    assert shown(found) == written(turned(votes, votes.index >= 0))


def test_marks_for_each_side_and_columns_of_winners_and_losers_are_read(votes):
    marks = pd.get_dummies(votes, columns=["winner"], dtype=int)
    assert shown(contest(marks)) == written(votes)
    rows = turned(votes, votes["winner"] == "right").query("winner == 'left'")
    pairs = rows[["prompt", *SIDES]].set_axis(["prompt", "winner", "loser"], axis=1)
    assert shown(contest(pairs, systems=["winner", "loser"])) == written(rows)


@pytest.mark.parametrize("ids", [[], ["id"]])
def test_several_systems_may_give_the_same_pair_of_outputs(votes, ids):
    rows = with_outputs(votes).drop(columns=ids)
    rows.loc[rows["prompt"] < 3, ["response_a", "response_b"]] = "I cannot help"
    assert shown(contest(rows, systems=["model_a", "model_b"])) == written(votes)


def test_a_name_in_another_letter_case_is_the_same_system(votes):
    rows = votes.copy()
    rows.loc[rows["prompt"] == 0, "left"] = rows["left"].str.upper()
    found = contest(rows)
    assert shown(found) == written(votes)
    assert "differ only in letter case" in found.notes[0]


def test_two_prompts_are_clusters_and_one_is_not(votes):
    rows = votes[votes["prompt"] < 2]
    assert contest(rows).cluster == contest(rows, cluster="prompt").cluster == "'prompt'"
    with pytest.raises(perspectivist.InputError, match="fewer than two values"):
        contest(rows[rows["prompt"] == 0], cluster="prompt")


def test_a_judges_rating_beyond_those_that_humans_gave_needs_the_scale():
    rows = pd.DataFrame({"prompt": np.arange(24) // 2, "model": ["a", "b"] * 12})
    rows = rows.assign(human=[2, 3, 4, 5] * 6, gpt=[1, 4, 5, 4] * 6)
    with pytest.raises(perspectivist.InputError, match="--scale 1:5"):
        contest(rows, systems=["model"], patterns=["gpt"])
    found = contest(rows, None, ["model"], {"scale": "1:5"}, patterns=["gpt"], lowest_first=True)
    assert found.answers.query("source == 'gpt'")["value"].sum() == -rows["gpt"].sum()


def test_labels_that_name_no_side_cannot_be_turned(votes):
    rows = turned(votes, votes.index % 3 == 0)
    rows["winner"] = rows["winner"].replace({"left": "this", "right": "that"})
    with pytest.raises(perspectivist.InputError, match="both orders"):
        contest(rows, reading={"labels": "this,tie,that"})


@pytest.mark.parametrize(
    ("models", "answers", "said"),
    [
        (["a"] * 6, [1, 2, 3] * 2, "fewer than two systems"),
        (["a", "b"] * 3, ["cat", "dog", "fish"] * 2, "no order"),
        ([f"m{n}" for n in range(2001)], [1, 2, 3] * 667, "at most 2,000"),
    ],
)
def test_what_cannot_be_ranked_is_refused(models, answers, said, tmp_path):
    rows = pd.DataFrame({"model": models, "rating": answers, "annotator": "ann"})
    with pytest.raises(perspectivist.InputError, match=said):
        perspectivist.rank(rows.reset_index(names="id"), system="model", out=tmp_path)


def test_a_judges_marks_go_by_its_own_headings(votes):
    rows, marks = votes.rename(columns={"left": "model_a", "right": "model_b"}), votes[["id"]]
    for name, winner in {"model_a": "left", "model_b": "right", "tie": "tie"}.items():
        marks[f"winner_{name}"] = (votes["winner"] == winner).astype(int)
    shares = votes[["id"]].assign(b_wins=votes["winner"].map({"left": 0, "tie": 0.5, "right": 1}))
    for judge in (marks, shares):
        found = contest(rows, judge.drop_duplicates("id"), ["model_a", "model_b"])
        (name,) = {*found.answers["source"]} - {"humans"}
        assert shown(found, name) == written(votes.drop_duplicates("id"))


@pytest.mark.parametrize(("theirs", "own"), [("rank", "score"), ("rating", "rank")])
def test_ranks_beside_scores_are_refused_until_they_are_mapped(theirs, own):
    rows = pd.DataFrame({"id": range(12), "model": [*"abc"] * 4, "annotator": "ann"})
    rows, judge = (
        rows.assign(**{theirs: [1, 2, 3] * 4}),
        rows[["id"]].assign(**{own: [3, 2, 1] * 4}),
    )
    with pytest.raises(perspectivist.InputError, match="the best is the lowest in one"):
        contest(rows, judge, ["model"])
    answers = contest(rows, judge, ["model"], judge_labels="1=3,2=2,3=1").answers
    assert answers.value_counts(["text", "value"]).tolist() == [2] * 12


def test_beside_winners_and_losers_ties_count_and_what_is_unclear_is_refused():
    sides = ["chosen", "rejected"]
    rows = pd.DataFrame({"id": range(4), "chosen": [*"aabb"], "rejected": [*"bcac"]})
    found = contest(rows.assign(tie=[1, 0, 0, 0]), systems=sides)
    assert shown(found) == [("a", "b", 0.5), ("a", "c", 1), ("b", "a", 1), ("b", "c", 1)]
    with pytest.raises(perspectivist.InputError, match="--ignore rating"):
        contest(rows.assign(rating=[1, 2, 4, 5]), systems=sides)
    with pytest.raises(perspectivist.InputError, match="No answer of"):
        contest(rows, rows[["id"]].assign(verdict=["good", "poor"] * 2), sides)
