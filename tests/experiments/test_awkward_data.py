"""Data at the edge of what an analysis needs gets a result or a clear error, and never a traceback."""

import numpy as np
import pandas as pd
import pytest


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


AWKWARD = {
    "one annotator": table(60, 1, anything),
    "one text": table(1, 30, anything),
    "twenty ratings": table(10, 2, anything),
    "one value": table(50, 10, lambda *_: 3),
    "perfect agreement": table(50, 10, lambda _, text, __: 1 + text % 5),
    "constant raters": table(50, 10, lambda _, __, person: 1 + person % 5),
    "continuous": table(50, 10, lambda rng, *_: rng.uniform(1, 5)),
    "no overlap": table(100, 10, anything).query("index % 10 == index // 10 % 10"),
}
COMMANDS = [
    "run --serial --algorithms example-mean,chorus",
    "run --serial --algorithms bias --split new-texts",
    "run --serial --algorithms bias --split new-annotators",
    "withhold --serial --algorithms user-mean --kept 0,1",
    "annotators",
    "groups --serial --seeds 2",
    "fit",
]


@pytest.mark.parametrize("name", AWKWARD)
def test_every_command_copes(name, cli, tmp_path):
    AWKWARD[name].to_csv(source := tmp_path / "ratings.csv", index=False)
    for number, command in enumerate(COMMANDS):
        outcome = cli(*command.split(), source, "--scale", "1:5", "--out", tmp_path / str(number))
        assert outcome.status == 0 or (outcome.status, outcome.err.count("\n")) == (2, 1), (
            command,
            outcome.err,
        )
        assert "nan" not in outcome.out.replace(str(tmp_path), "").lower(), (command, outcome.out)
