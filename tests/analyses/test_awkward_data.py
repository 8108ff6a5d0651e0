"""Data at the edge of what an analysis needs gets a result or a clear error, and never a traceback."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.measures.screening import Silence
from perspectivist.reporting.silences import REASONS


def table(texts, people, rating):
    rng = np.random.default_rng(0)
    rows = [
        (f"text {t}", f"p{p}", rating(rng, t, p), "ab"[p % 2], 20 + p)
        for t in range(texts)
        for p in range(people)
    ]
    return pd.DataFrame(rows, columns=["text", "annotator", "rating", "gender", "age"])


def anything(rng, *_):
    return rng.integers(1, 6)


# Each table, and why it has nothing to tell, if so.
AWKWARD = {
    "one annotator": (table(60, 1, anything), Silence.ONE_ANNOTATOR),
    "one text": (table(1, 30, anything), None),
    "twenty ratings": (table(10, 2, anything), Silence.AT_RANDOM),
    "one value": (table(50, 10, lambda *_: 3), Silence.ONE_VALUE),
    "perfect agreement": (table(50, 10, lambda _, text, __: 1 + text % 5), Silence.UNANIMOUS),
    "constant raters": (table(50, 10, lambda _, __, person: 1 + person % 5), None),
    "continuous": (table(50, 10, lambda rng, *_: rng.uniform(1, 5)), Silence.AT_RANDOM),
    "no overlap": (
        table(100, 10, anything).query("index % 10 == index // 10 % 10"),
        Silence.NO_OVERLAP,
    ),
}
# Each command, and how many trials it does.
COMMANDS = {
    "crossfit": ("run --serial --algorithms example-mean,chorus", 2),
    "new-texts": ("run --serial --algorithms bias --split new-texts", 1),
    "new-annotators": ("run --serial --algorithms bias --split new-annotators", 1),
    "withhold": ("withhold --serial --algorithms user-mean --kept 0,1", 5),
    "annotators": ("annotators", 0),
    "groups": ("groups --serial --seeds 2", 10),
    "fit": ("fit", None),
}
# Every other case must succeed.
REFUSED = {
    ("one annotator", "new-annotators"): "too few annotators to split",
    ("one annotator", "withhold"): "one annotator gave every rating",
    ("one annotator", "groups"): "one annotator gave every rating",
    ("one text", "crossfit"): "each of its 30 annotators gave one",
    ("one text", "new-texts"): "each of its 30 annotators gave one",
    ("one text", "withhold"): "each of its 30 annotators gave one",
    ("one text", "groups"): "each of its 30 annotators gave one",
    ("twenty ratings", "groups"): "There are no groups to compare",
}


@pytest.fixture
def outcome(data, command, cli, tmp_path):
    source = tmp_path / "ratings.csv"
    AWKWARD[data][0].to_csv(source, index=False)
    return cli(*COMMANDS[command][0].split(), source, "--scale", "1:5", "--out", tmp_path / "out")


@pytest.mark.parametrize(("data", "command"), REFUSED)
def test_what_cannot_be_done_is_refused_in_one_line(data, command, outcome, tmp_path):
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert REFUSED[data, command] in outcome.err
    assert not (tmp_path / "out").exists()


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("data", "command"), [case for case in product(AWKWARD, COMMANDS) if case not in REFUSED]
)
def test_all_else_gets_a_result(data, command, outcome, tmp_path):
    assert outcome.status == 0, outcome.err
    printed = " ".join(outcome.out.replace(str(tmp_path), "").split())
    assert "nan" not in printed.lower()
    if command == "fit":
        assert "Saved the model" in printed
        assert (tmp_path / "out" / "model.json").exists()
        return
    trials = perspectivist.open_run(tmp_path / "out").trials
    assert trials["status"].tolist() == ["done"] * COMMANDS[command][1]
    assert (tmp_path / "out" / "report.html").exists()
    _, silence = AWKWARD[data]
    if silence is None:
        assert "nothing to tell" not in printed
    else:
        assert f"There is nothing to tell: {REASONS[silence]}." in printed
