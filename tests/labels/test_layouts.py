"""Labels with a row for each text, and preferences for a reward model."""

import pandas as pd
import pytest

import perspectivist
from perspectivist.analyses.labels import notes
from perspectivist.analyses.labels.table import label_texts
from perspectivist.errors import InputError
from perspectivist.readers.reading import read_all
from perspectivist.testing import simulate_project


def test_check_boxes_get_one_row_for_each_text():
    datasets = simulate_project("tick-all-that-apply").read()
    long, wide = (label_texts(datasets, layout=each).table for each in ("long", "wide"))
    assert len(wide) == long["item"].nunique()
    for question, own in long.set_index("item").groupby("question"):
        theirs = wide.set_index("item").loc[own.index]
        assert theirs[question].tolist() == own["label"].tolist()
        assert theirs[f"{question}: p_1"].tolist() == own["p_1"].tolist()


def test_a_pair_has_its_prompt_and_its_winner_whichever_side_it_was_shown_on():
    votes = [
        ("2+2?", "four", "five", "a"),
        ("2+2?", "five", "four", "b"),
        ("2+2?", "four", "five", "a"),
        *[("Hi", "Go away", "Hello", "b")] * 2,
        ("Hi", "Go away", "Hello", "a"),
        *[("Yes?", "yes", "yep", "tie")] * 3,
    ]
    rows = pd.DataFrame(votes, columns=["question", "answer_a", "answer_b", "winner"])
    found = label_texts(read_all(rows.assign(annotator=[*"xyz"] * 3)), layout="pairs")
    assert found.table[["prompt", "chosen", "rejected", "ratings"]].to_numpy().tolist() == [
        ["2+2?", "four", "five", 3],
        ["Hi", "Hello", "Go away", 3],
    ]
    assert "Left out 1 of 3 pairs, in which no side clearly wins." in found.warnings


def test_each_ids_pair_agrees_with_its_label():
    datasets = simulate_project("swapped-pairs").read()
    long, pairs = (label_texts(datasets, layout=each).table for each in ("long", "pairs"))
    both, (first, second) = long.merge(pairs, on="item"), datasets[0].as_written.sides
    assert len(both) == len(pairs) > 0
    assert both["chosen"].equals(both[first].where(both["rating"] == 0, both[second]))
    assert both["confidence_y"].between(0.55, 1).all()


def test_the_side_with_most_votes_wins_and_a_split_vote_is_no_preference():
    votes = {"lost": [1, 2, 3, 5, 5], "split": [1, 1, 7, 7]}
    rows = [(q, "A", "B", f"r{n}", vote) for q in votes for n, vote in enumerate(votes[q])]
    table = pd.DataFrame(rows, columns=["question", "answer_a", "answer_b", "annotator", "rating"])
    datasets = read_all(table, scale=(1, 7), sides=["answer_a", "answer_b"])
    pairs = label_texts(datasets, layout="pairs").table
    assert pairs[["prompt", "chosen"]].to_numpy().tolist() == [["lost", "A"]]


def test_a_question_that_lacks_a_text_keeps_whole_numbers():
    rows = simulate_project("tidy").table
    both = pd.concat([rows.assign(q="all"), rows[:30].assign(q="some")])
    wide = label_texts(read_all(both, question="q"), layout="wide").table
    assert (wide["some: ratings"].sum(), wide["some: ratings"].dtype) == (30, int)
    assert wide["some"].dtype != float


@pytest.mark.parametrize(("layout", "message"), [("pairs", "--sides"), ("tall", "is no layout")])
def test_a_layout_that_does_not_suit_is_refused(layout, message):
    with pytest.raises(InputError, match=message):
        label_texts(simulate_project("tidy").read(), layout=layout)


def test_the_notes_say_only_what_happened():
    assert [*notes.on_pairs(0, 5, 0)] == []
    assert next(notes.on_pairs(0, 5, 2)).endswith("leaves out 2 more.")
    assert "--target truth uses them" in next(notes.on_gold(3, is_used=False))


def test_no_preference_is_taught_that_the_votes_lack(tmp_path):
    """The first side nearly always wins, so a model prefers it even where nobody did."""
    votes = [["a", "a", "a"]] * 60 + [["tie", "tie"], ["b"], ["a", "tie", "tie"], ["a", "b"]] * 3
    rows = [
        (f"Q{pair}", "- Yes", "No", f"r{(pair + n) % 9}", vote)
        for pair, own in enumerate(votes)
        for n, vote in enumerate(own)
    ]
    table = pd.DataFrame(rows, columns=["prompt", "answer_a", "answer_b", "annotator", "winner"])
    table.to_csv(tmp_path / "votes.csv", index=False)
    for _ in range(2):
        with pytest.warns(UserWarning, match="."):
            perspectivist.labels(tmp_path, layout="pairs", out=tmp_path / "pairs.jsonl")
    pairs = pd.read_json(tmp_path / "pairs.jsonl", lines=True)
    firsts = pairs[pairs["chosen"] == "- Yes"]
    assert {*firsts["prompt"]} == {f"Q{pair}" for pair in range(60)}
    assert firsts[["votes_chosen", "votes_rejected"]].drop_duplicates().to_numpy().tolist() == [
        [3, 0]
    ]
