"""A stored table has its declared columns, and a missing one is an error."""

from pkgutil import resolve_name

import pandas as pd
import pytest

import perspectivist
from perspectivist.analyses.annotators import MeasureAnnotators
from perspectivist.registry import ANALYSES
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.pseudonyms import KEY
from perspectivist.runs.schema import Schema, count, number, text
from tests.panels import small_panel

PEOPLE = Schema(
    "people",
    "A person.",
    {"name": text("Who."), "ratings": count("How many."), "mean": number("Of them.")},
)
ROW = {"mean": 2, "name": "ann", "ratings": 3.0}


def test_a_table_is_stored_in_the_order_and_the_types_of_its_schema(tmp_path):
    RunFolder(tmp_path).store({PEOPLE: pd.DataFrame([ROW])})
    types = pd.read_parquet(tmp_path / "people.parquet").dtypes.astype(str)
    assert [*types.items()] == [("name", "str"), ("ratings", "int64"), ("mean", "float64")]
    assert PEOPLE.empty().dtypes.astype(str).equals(types)


@pytest.mark.parametrize(
    ("row", "said"),
    [
        (ROW | {"age": 1}, "undeclared ..age"),
        ({"name": "ann", "mean": 1}, "lacks ..ratings"),
        (ROW | {"mean": "2"}, "mean is declared"),
        (ROW | {"name": 7}, "name is declared"),
    ],
)
def test_other_rows_are_not_written(row, said, tmp_path):
    with pytest.raises(TypeError, match=said):
        RunFolder(tmp_path).store({PEOPLE: pd.DataFrame([row])})
    assert not (tmp_path / "people.parquet").exists()


def test_one_name_has_one_schema():
    schemas = {
        each
        for path in ANALYSES.values()
        for each in resolve_name(path)().outputs
        if isinstance(each, Schema)
    }
    assert len({schema.name for schema in schemas}) == len(schemas) > 30


def test_every_table_is_stored_and_a_missing_one_is_an_error(tmp_path):
    run = perspectivist.annotators(small_panel(), out=tmp_path)
    assert {path.stem for path in tmp_path.glob("*.parquet")} == {
        each.name for each in (*MeasureAnnotators().tables, KEY)
    }
    (tmp_path / "texts.parquet").unlink()
    with pytest.raises(perspectivist.InputError, match="texts"):
        _ = run.texts
