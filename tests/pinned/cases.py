"""Small simulated inputs, the commands that are run on them, and the tables that are pinned.

`python -m tests.pinned.cases` writes the pins again. Read its diff: each line is a changed result.
"""

import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

from perspectivist.cli import main
from tests.judges.planted import planted

PINS = Path(__file__).parent / "tables"
PANEL = ["annotator_profiles", "panels", "alpha"]
# By each case's name: its command, which writes to `out`, and its tables.
CASES = {
    "flags": ("annotators careless.csv --scale 1:5", [*PANEL, "budget"]),
    "factions": (
        "annotators factions.csv --attribute age --attribute side --time when",
        [*PANEL, "texts", "text_votes", "faction_attributes", "annotators", "questions", "pairs", "repeats", "selection", "trait_bias"],
    ),
    "categories": ("annotators categories.csv", PANEL),
    "panel-labels": ("labels careless.csv --scale 1:5", ["labels"]),
    "true-labels": ("labels categories.csv --target truth", ["labels"]),
    "judges": (
        "judge factions.csv judges.csv --attribute side",
        ["judges", "judge_questions", "judge_annotators", "judge_agreement", "judge_pairs", "judge_groups", "judge_recall", "judge_consensus"],
    ),
    "run": (
        "run factions.csv --serial --algorithms example-mean,bias --attribute side",
        ["annotator_errors", "annotator_intervals", "metrics", "group_errors", "odds_ratios", "histograms"],
    ),
    "withhold": ("withhold factions.csv --serial --algorithms bias --kept 0,5", ["withholding"]),
    "groups": (
        "groups factions.csv --serial --seeds 2 --attribute side --category kind",
        ["odds_ratios", "category_odds_ratios", "groups", "categories", "classifiers", "ensemble"],
    ),
}  # fmt: skip


def write_inputs(folder):
    """Two factions with attributes, times, repeats and judges; careless raters; and categories."""
    rng = np.random.default_rng(0)
    found = planted(0, (7, 5), texts=120, per_text=8, parting=0.6)
    rows = found.ratings.to_pandas()
    who, text = found.ratings.annotators.codes, found.ratings.texts.codes
    rows["side"] = np.where(found.faction[who], "west", "east")
    rows["age"] = rng.integers(20, 60, 12)[who]
    rows["kind"] = np.where(text % 3, "post", "reply")
    rows["when"] = rng.permutation(len(rows))
    again = rows.sample(12, random_state=0).assign(when=lambda t: t["when"] + len(rows))
    again["rating"] = (again["rating"] + rng.integers(-1, 2, 12)).clip(1, 5)
    pd.concat([rows, again]).to_csv(folder / "factions.csv", index=False)
    judges = {name: found.judges[name] for name in ("first", "even")}
    answers = pd.DataFrame({"text": found.ratings.texts.names, **judges})
    answers.melt("text", var_name="judge", value_name="rating").to_csv(
        folder / "judges.csv", index=False
    )

    ratings = planted(1, (7, 7), texts=140, per_text=10, parting=0).ratings
    who, values = ratings.annotators.codes, ratings.values
    careless = [np.full(len(who), 2), rng.integers(1, 6, len(who)), 6 - values]
    values = np.select([who == 0, who == 1, who == 2], careless, values)
    replace(ratings, values=values).to_pandas().to_csv(folder / "careless.csv", index=False)

    rows = planted(2, (5, 4), texts=80, per_text=6, categories=3).ratings.to_pandas()
    rows.drop(columns="rating").to_csv(folder / "categories.csv", index=False)


def tables_of(case, folder):
    """Run a case in an empty folder, and return its pinned tables by name."""
    command, names = CASES[case]
    write_inputs(folder)
    (folder / "out").mkdir()
    out = "out/labels.parquet" if command.startswith("labels") else "out"
    with chdir(folder), pytest.raises(SystemExit) as stop:
        main([*command.split(), "--out", out])
    assert not stop.value.code, case
    return {name: pd.read_parquet(folder / "out" / f"{name}.parquet") for name in names}


def as_pinned(table):
    return table.to_csv(index=False, float_format="%.6g")


if __name__ == "__main__":
    shutil.rmtree(PINS, ignore_errors=True)
    for case in CASES:
        (PINS / case).mkdir(parents=True)
        with TemporaryDirectory() as scratch:
            for name, table in tables_of(case, Path(scratch)).items():
                (PINS / case / f"{name}.csv").write_text(as_pinned(table))
