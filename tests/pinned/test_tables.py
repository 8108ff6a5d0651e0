"""Flags, factions, labels, judges and each analysis give the pinned results, row by row."""

from io import StringIO

import pandas as pd
import pytest

from tests.pinned.cases import CASES, PINS, as_pinned, tables_of


@pytest.mark.parametrize("case", CASES)
def test_no_row_has_moved(case, tmp_path, monkeypatch):
    monkeypatch.setattr("perspectivist.api.studying.write_report", lambda *_, **__: None)
    for name, table in tables_of(case, tmp_path).items():
        pinned = pd.read_csv(PINS / case / f"{name}.csv")
        found = pd.read_csv(StringIO(as_pinned(table)))
        pd.testing.assert_frame_equal(found, pinned, rtol=1e-4, atol=1e-7, obj=name)


def test_the_pins_hold_the_findings_that_were_planted():
    flags = pd.read_csv(PINS / "flags" / "annotator_profiles.csv")["flag"]
    assert flags.tolist() == ["constant", "random", "reversed", *["none"] * 11]
    factions = pd.read_csv(PINS / "factions" / "annotator_profiles.csv")["faction"]
    assert factions.tolist() == [1] * 7 + [2] * 5
