"""What a refusal offers works when it is pasted into a shell, and gives the right reading."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from perspectivist import read
from tests.conftest import shared_folder

FLAG = r"""--[a-z]+ (?:'[^']*'|"'"|[^\s'])+"""
TEXTS = [f"Sentence number {n}." for n in range(24)]


def offers(message):
    """Each run of options that a message gives to be pasted, as a shell would split it."""
    runs = re.findall(rf"(?:[Pp]ass|with|such as|example|:) ({FLAG}(?: {FLAG})*)", message)
    return [shlex.split(run) for run in runs]


def long(*answers):
    rows = [(TEXTS[n // 2], f"p{n % 2}", answer) for n, answer in enumerate(answers)]
    return pd.DataFrame(rows, columns=["text", "annotator", "rating"]).to_csv(index=False)


@pytest.fixture
def follow(cli, write, tmp_path):
    """The table that results when a refusal's last offer is added to the command."""

    def pasted(content, *arguments, offer=-1):
        command = "convert", write(content), *arguments, "--out", tmp_path / "out.parquet"
        refusal = cli(*command)
        assert refusal.status == 2
        result = cli(*command, *offers(refusal.err)[offer])
        assert result.status == 0, result.err
        return pd.read_parquet(tmp_path / "out.parquet")

    return pasted


TANGLED = 'it\'s so tangled, and so "long" ($HOME!), that no meaning is left\nin it whatsoever'


@pytest.mark.parametrize(
    ("answers", "ratings"),
    [
        (("model_b", "tie", "model_a", "tie (bothbad)"), [2, 1, 0, 1]),
        (("positive", "mixed", "negative", "neutral"), [2, 0, 1]),
        (("Offensive", "Not offensive", "offensive"), [1, 0, 1]),
    ],
)  # fmt: skip
def test_the_offer_of_an_order_for_categories(answers, ratings, cli, write):
    path = write(long(*answers))
    (offer,) = offers(" ".join(json.loads(cli("inspect", path, "--json").out)["notes"]))
    assert read(path, labels=offer[1]).values.tolist() == ratings


@pytest.mark.parametrize(
    ("answers", "arguments", "ratings"),
    [
        (("sport", "art", "news", "Art"), ("--scale", "1:3"), [2, 0, 1, 0]),
        (("plain", "x=1, maybe", "wordy"), ("--labels", "plain,wordy"), [0, 1]),
        (("plain", TANGLED, "wordy", "?"), ("--labels", "plain,wordy"), [0, 1]),
        (("plain", TANGLED, "wordy"), ("--labels", "plain=0,wordy=1"), [0, 1]),
        ((1, 2, 3, 4, 5, -1), (), [1, 2, 3, 4, 5]),
        ((1, 2, 3, 4, 5, 9), (), [1, 2, 3, 4, 5]),
        ((1, 2, 3, 4, 5, 6, 7, 9), (), [1, 2, 3, 4, 5, 6, 7]),
        ((1, 2, 3, 4, 5, 8, 9), (), [1, 2, 3, 4, 5]),
        ((1, 2, 3, 4, 5, -9, 99), (), [1, 2, 3, 4, 5]),
        ((1, 2, 3, 4, 5, 55), (), [1, 2, 3, 4, 5]),
        ((0, 1, 9), (), [0, 1]),
        ((0, 3, 10, 7, -1), (), [0, 3, 10, 7]),
        ((0, 35.5, 99, 100, -999), (), [0, 35.5, 99, 100]),
        ((1, 5, 7, -2), ("--scale", "1:5"), [1, 5]),
        (("1,234", "12,345"), (), [1.234, 12.345]),
    ],
)  # fmt: skip
def test_the_offer_for_answers_without_a_number(answers, arguments, ratings, follow):
    assert follow(long(*answers), *arguments)["rating"].tolist() == ratings


@pytest.mark.parametrize("answers", [("bad", "good", "purple"), ("cat", "dog", "fish")])
def test_an_unknown_order_is_never_offered(answers, cli, write):
    (note,) = json.loads(cli("inspect", write(long(*answers)), "--json").out)["notes"]
    assert "--labels, lowest first" in note
    assert not offers(note)


def table(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


A, B, C = np.random.default_rng(0).integers(1, 5, (3, 24)).tolist()
MEAN = [round(sum(row) / 3, 2) for row in zip(A, B, C, strict=True)]
MODE = [max(row, key=row.count) for row in zip(A, B, C, strict=True)]
PEOPLE = {"Ann O'Neil": A, "Bo": B, "Cy": C}
SURVEY = {"annotator": [f"p{n}" for n in range(24)], "One.": A, "Two.": B, "Three.": C}
AS_SURVEY = "--format", "survey"


@pytest.mark.parametrize(
    ("content", "arguments", "counts"),
    [
        (table(text=TEXTS, Reward=A, batch=B, gold=MODE, **PEOPLE), (), (24, 3, 72)),
        (table(text=TEXTS, **{f"P{n}x": A[n:] + A[:n] for n in range(14)}), (), (24, 14, 336)),
        (table(text=TEXTS, season=A, vote_1=A, vote_2=B), (), (24, 2, 48)),
        (table(text=TEXTS, **PEOPLE, z=MEAN), ("--annotator", "*"), (24, 3, 72)),
        (table(text=TEXTS, **PEOPLE, z=MODE), ("--annotator", "*"), (24, 3, 72)),
        (table(text=TEXTS, **PEOPLE, words=range(9, 33)), ("--annotator", "*"), (24, 3, 72)),
        (table(blurb=TEXTS, **PEOPLE), ("--annotator", "*"), (24, 3, 72)),
        (table(**SURVEY, heft=range(24), age=A), AS_SURVEY, (3, 24, 72)),
        (table(**SURVEY, heft=range(24)), (*AS_SURVEY, "--rating", "*"), (3, 24, 72)),
        (table(**SURVEY, version=A), (*AS_SURVEY, "--rating", "*"), (3, 24, 72)),
        (table(**SURVEY, hand=["left", "right"] * 12), (*AS_SURVEY, "--rating", "*"), (3, 24, 72)),
        (table(premise=["a b", "a b"], claim=["c d", "e f"], annotator="x", rating=[1, 2]), (), (2, 1, 2)),
        (table(text=["a", "b"], worker="x", user=["y", "z"], rating=[1, 2]), (), (2, 1, 2)),
        ({"it's": [{"text": "a", "annotator": "x", "rating": 1}], "b": [{"text": "b"}]}, (), (1, 1, 1)),
    ],
)  # fmt: skip
def test_the_offer_for_columns(content, arguments, counts, follow):
    found = follow(content, *arguments)
    assert (found["text"].nunique(), found["annotator"].nunique(), len(found)) == counts


def test_the_offer_for_a_question_is_no_metadata(follow):
    content = table(
        _channel=["a", "b"] * 3, _trust=0.5, lead_time=range(6), words=[5, 5, 7, 7, 9, 9],
        text=sorted(TEXTS[:3] * 2), worker=["x", "y"] * 3, **{"it's clear": A[:6], "rude": B[:6]},
    )  # fmt: skip
    assert follow(content)["rating"].tolist() == A[:6]


def test_the_offers_for_ratings_keyed_twice(follow):
    content = {f"k{n}": {"ann": a, "bob": b} for n, (a, b) in enumerate(zip(A, B, strict=True))}
    assert set(follow(content, offer=0)["item"]) == {"ann", "bob"}
    assert set(follow(content, offer=1)["annotator"]) == {"ann", "bob"}


def test_the_offers_for_coded_preferences(follow):
    content = table(prompt="Why?", response1="a", response2="b", rater=[*"xyz"], label=[0, 1, 2])
    assert follow(content, offer=0)["rating"].tolist() == [1, 0, 2]
    sides = "--sides", "response1", "--sides", "response2"
    assert follow(content.replace("x,0", "x,3"), *sides)["rating"].tolist() == [3, 1, 2]


def test_the_offer_for_dates(follow):
    content = "text,annotator,rating,date\nt,a,1,01/02/2024\nt,a,0,02/01/2024\n"
    assert follow(content, offer=-1)["rating"].tolist() == [1]


def test_the_shared_cases(cli):
    folder = shared_folder("cases")
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        command = "inspect", folder / name, "--json", *case["args"]
        result = cli(*command)
        if "refused" in case:
            assert (result.status, case["refused"] in result.err) == (2, True), name
            assert all(cli(*command, *offer).status == 0 for offer in offers(result.err)), name
        else:
            wanted = {count: case[count] for count in ("texts", "annotators", "ratings")}
            assert wanted.items() <= json.loads(result.out).items(), name


def test_a_row_for_each_respondent_is_offered_as_a_survey(follow):
    table = follow("participant,Q1,Q2\nann,1,2\nbob,3,2\n", "--rating", "Q*")
    expected = [("Q1", "ann", 1), ("Q1", "bob", 3), ("Q2", "ann", 2), ("Q2", "bob", 2)]
    assert [*table[["text", "annotator", "rating"]].itertuples(False, None)] == expected
