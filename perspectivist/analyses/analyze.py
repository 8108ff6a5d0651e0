"""`analyze`: the statistics alone, from a per-annotator table or from the run that made it."""

from pathlib import Path

import pandas as pd

from perspectivist.errors import InputError, listing, quote
from perspectivist.io.paths import locate
from perspectivist.measures.errors.fairness import LEARNT_FROM, PERHAPS_DEV, SOURCES, TRAIN
from perspectivist.measures.hypotheses.design import KEY
from perspectivist.measures.hypotheses.study import analyse
from perspectivist.measures.hypotheses.summary import Summary
from perspectivist.readers.cells import tidy_texts
from perspectivist.readers.columns.names import key
from perspectivist.readers.formats.load import load_table
from perspectivist.readers.values.numbers import plain_numbers
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.tables.models import ERRORS
from perspectivist.study.config import GIVEN
from perspectivist.study.refresh import trials_in
from perspectivist.study.result import manifest_of, open_run, stored
from perspectivist.topics.attributes import Attributes
from perspectivist.topics.screening import Screening
from perspectivist.topics.statistics import error_statistics

_NAMES = ("dataset", "dataset_family", "algorithm", "algorithm_family", "annotator")
_NUMBERS = ("nmse", "n_test", "z_disagreement", "z_sparsity", "z_log_test_count")
_FLAGS = ("partial", "simulated")
_OPTIONAL = ("seed", "variant", "split", "z_distance", "sparsity", LEARNT_FROM)
_UNDEFINED = ("", "na", "nan", "null", "none")


def read_errors(path: Path) -> pd.DataFrame:
    """Read a per-annotator table from any file that holds a table."""
    table = load_table(path)
    known = {key(column): column for column in (*_NAMES, *_NUMBERS, *_FLAGS, *_OPTIONAL)}
    found = {known[key(name)]: table[name] for name in table.names if key(name) in known}
    return validate(pd.DataFrame(found), table.title)


def validate(cells: pd.DataFrame, name: str) -> pd.DataFrame:
    """Check and convert the columns that the analysis needs. Optional ones may be absent.

    Args:
        cells: A table of text.
        name: What messages call it.
    """
    if missing := [column for column in (*_NAMES, *_NUMBERS) if column not in cells]:
        raise InputError(
            f"{name} is not a per-annotator table: it has no column {listing(missing)}. "
            "Pass a run's annotator_errors.parquet, or a table with its columns."
        )
    if cells.empty:
        raise InputError(f"{name} has no rows. Pass a run's annotator_errors.parquet.")
    cells = cells.reset_index(drop=True)
    table = pd.DataFrame({column: _names(cells[column], name) for column in _NAMES})
    table["seed"] = _numbers(cells["seed"], name) if "seed" in cells else 0
    for column in _NUMBERS:
        table[column] = _numbers(cells[column], name)
    for flag in _FLAGS:
        table[flag] = _words(cells[flag]).isin(["true", "1"]) if flag in cells else False
    table["variant"] = cells.get("variant", "")
    table["split"] = _words(cells["split"]) if "split" in cells else ""
    table[LEARNT_FROM] = _learnt_from(cells, table["split"], name)
    for column in cells.columns.intersection(["z_distance", "sparsity"]):
        table[column] = _numbers(cells[column], name)
    _refuse(table["nmse"] < 0, cells["nmse"], name, "a number of 0 or more")
    _refuse(table["n_test"] < 1, cells["n_test"], name, "a count of 1 or more")
    _refuse(table["n_test"] % 1 > 0, cells["n_test"], name, "a count without thousands marks")
    _require_consistent(table, name)
    return table


def _learnt_from(cells: pd.DataFrame, split: pd.Series, name: str) -> "pd.Series[str]":
    if LEARNT_FROM not in cells:
        return pd.Series(TRAIN, split.index).mask(split == GIVEN, PERHAPS_DEV)
    sources = _words(cells[LEARNT_FROM])
    _refuse(~sources.isin(SOURCES), cells[LEARNT_FROM], name, f"one of {listing(SOURCES)}")
    return sources


def _words(column: pd.Series) -> "pd.Series[str]":
    return column.astype("str").fillna("").str.strip().str.lower()


def _names(column: pd.Series, name: str) -> "pd.Series[str]":
    _refuse(_words(column) == "", column, name, "a name")
    return tidy_texts(column.astype("str"))


def _numbers(column: pd.Series, name: str) -> "pd.Series[float]":
    numbers = pd.Series(plain_numbers(column))
    wrong = numbers.isna()
    if column.name in ("z_disagreement", "z_distance", "sparsity"):
        wrong &= ~_words(column).isin(_UNDEFINED)
    _refuse(wrong, column, name, "a number")
    return numbers


def _refuse(wrong: "pd.Series[bool]", column: pd.Series, name: str, wanted: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"{name} has {quote(column[row])} in row {row + 1} of the column {column.name}, "
            f"which needs {wanted}. Correct it."
        )


def _require_consistent(table: pd.DataFrame, name: str) -> None:
    repeated = table.duplicated(list(KEY))
    if repeated.any():
        raise InputError(
            f"Row {repeated.argmax() + 1} of {name} repeats an earlier row's dataset, algorithm, "
            "seed and annotator. Remove it, or tell the rows apart with a seed column."
        )
    for member in ("dataset", "algorithm"):
        families = table.groupby(member)[f"{member}_family"].nunique()
        if families.max() > 1:
            raise InputError(
                f"{name} puts the {member} {quote(families.idxmax())} in several families. "
                f"Give it one {member}_family."
            )


def reanalyse(path: Path, seed: int | None) -> Summary:
    """Analyse a table. One that lies in its run folder also gets the tests that need the run."""
    place = locate(path)
    if place.is_dir() and RunFolder(place).read_manifest():
        place = stored(open_run(place), ERRORS)
    errors, folder = read_errors(Path(str(place))), RunFolder(place.parent)
    seed = abs(int(errors["seed"].min())) if seed is None else seed
    if place == folder.output(ERRORS) and folder.read_manifest():
        manifest = manifest_of(open_run(folder.path))
        trials = trials_in(folder, manifest, [Screening(), Attributes()])
        return error_statistics(trials, seed).summary
    return analyse(errors, seed)
