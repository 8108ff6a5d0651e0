"""A file that `convert` wrote gives the judges what the file that it came from gives them."""

import pandas as pd
import pytest

from perspectivist.readers.judges import read_judged
from perspectivist.readers.options import ReadOptions

PAIRS = pd.DataFrame(
    {
        "pair_id": ["p1", "p2", "p3"],
        "question": ["Say it now", "Say it now", "Say it again"],
        "response_a": ["one way", "the other", "in short"],
        "response_b": ["the other", "one way", "at length"],
    }
)
REPLIES = pd.DataFrame(
    {
        "case_id": ["p1", "p2", "p3"],
        "context": ["Who is it", "Who is it", "What is it"],
        "text": ["It is me", "It is you", "It is me"],
    }
)
SINGLE = REPLIES[["case_id"]].assign(claim=["It is me", "It is you", "It is us"])
# The texts, the options that read them, their answers, and the values of those.
KINDS = {
    "pairs": (PAIRS, [], ["A", "B", "tie"], [0, 2, 1]),
    "fields": (REPLIES, ["--text", "context", "--text", "text"], [1, 3, 2], [1, 3, 2]),
    "one text": (SINGLE, ["--text", "claim"], ["no", "yes", "no"], [0, 1, 0]),
    "no wording": (SINGLE[["case_id"]], ["--item", "case_id"], [1, 3, 2], [1, 3, 2]),
}


@pytest.fixture
def converted(cli, tmp_path):
    def convert(table, name, *options):
        raw, out = tmp_path / f"{name}.csv", tmp_path / f"{name}.parquet"
        table.to_csv(raw, index=False)
        outcome = cli("convert", raw, *options, "--out", out)
        assert outcome.status == 0, outcome.err
        return out

    return convert


def rated(texts, answers, people):
    return pd.concat(texts.assign(annotator=who, rating=answers) for who in people)


def values(humans, judges, *patterns):
    (answers,) = read_judged(humans, judges, ReadOptions(), patterns).answers.values()
    assert {*answers["judge"]} == {"gpt"}
    assert not answers["swapped"].any()
    return answers.sort_values("text")["value"].tolist()


@pytest.mark.parametrize(
    ("kind", "columns"),
    [(kind, slice(None)) for kind in KINDS]
    + [(kind, part) for kind in [*KINDS][:3] for part in (slice(1), slice(1, None))],
)
def test_judges_keep_the_headings_of_the_first_file(kind, columns, converted):
    texts, options, answers, expected = KINDS[kind]
    humans = converted(rated(texts, answers, "xy"), "humans", *options)
    judges = texts.iloc[:, columns].assign(gpt=answers)
    assert values(humans, judges[::-1]) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_judges_may_be_converted_too(kind, converted):
    texts, options, answers, expected = KINDS[kind]
    humans = converted(rated(texts, answers, "xy"), "humans", *options)
    assert values(humans, converted(rated(texts, answers, ["gpt"]), "llm", *options)) == expected
    both = converted(rated(texts, answers, ["x", "y", "gpt"]), "both", *options)
    assert values(both, None, "gpt") == expected


def test_only_the_judges_are_converted(converted):
    judges = converted(rated(PAIRS, ["A", "A", "tie"], ["gpt"]), "llm")
    assert values(rated(PAIRS, ["A", "B", "tie"], "xy"), judges) == [0, 0, 1]
