"""Equal seeds give the trial ids and the numbers that the first release gave, on a simulated panel."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.panels import small_panel

RELEASED = Path(__file__).parents[1] / "fixtures" / "released-numbers.json"
QUICK = "--set kmf.epochs=2 --set ncf.widths=4 --set ncf.epochs=2"
ERRORS = {"annotator_errors": ["nmse", "z_disagreement", "distance"], "predictions": ["prediction"]}
# A command, and the columns to compare in each of its tables.
CASES = {
    "run --serial --algorithms mean,bias,chorus": ERRORS | {"annotator_intervals": ["nmse_shrunk"]},
    f"run --serial --split paper --algorithms kmf,ncf,text-logistic {QUICK}": ERRORS,
    "run --serial --split new-texts --algorithms bias": ERRORS,
    "run --serial --split new-annotators --known 3 --algorithms bias": ERRORS,
    "withhold --serial --kept 0,5 --algorithms bias": {"withholding": ["nmse", "nmse_full"]},
    "annotators": {"annotators": ["human_bias"], "pairs": ["kappa", "tau"], "alpha": ["alpha"]},
    "groups --serial --seeds 1 --attribute side --threshold 3": {
        "odds_ratios": ["odds_ratio"],
        "classifiers": ["balanced_accuracy"],
    },
}


def stored(out, table):
    rows = pd.read_parquet(next(out.glob(f"{table}*")))
    # The first release estimated these for the best algorithm alone.
    return rows[rows["algorithm"] == "chorus"] if table == "annotator_intervals" else rows


def measured(cli, command, folder):
    rows, out = small_panel().to_pandas(), folder / "out"
    sides = np.where(rows["annotator"].str[-1].astype(int) % 2, "left", "right")
    rows.assign(side=sides).to_csv(folder / "panel.csv", index=False)
    assert cli(*command.split(), folder / "panel.csv", "--out", out).status == 0
    sums = {
        f"{table}.{column}": float((stored(out, table)[column] ** 2).sum())
        for table, columns in CASES[command].items()
        for column in columns
    }
    return {"trial_ids": sorted(each.stem for each in out.glob("trials/*")), "squares": sums}


@pytest.mark.thorough
@pytest.mark.parametrize("command", CASES)
def test_nothing_has_moved(command, cli, tmp_path):
    found, released = measured(cli, command, tmp_path), json.loads(RELEASED.read_text())[command]
    assert found["trial_ids"] == released["trial_ids"]
    assert found["squares"] == pytest.approx(released["squares"], rel=1e-4)
