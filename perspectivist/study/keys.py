"""Reading the key to the pseudonyms of another folder, so that a new one continues it."""

from pathlib import Path

import pandas as pd

from perspectivist.errors import InputError
from perspectivist.io.paths import locate
from perspectivist.io.spreadsheets import as_written
from perspectivist.readers.cells import tidy_ids
from perspectivist.readers.formats.load import load_table
from perspectivist.runs.folder import PSEUDONYMS, RunFolder
from perspectivist.runs.pseudonyms import stored_key


def read_key(path: Path) -> "pd.Series[str]":
    """The pseudonym of each id, from a run folder or from a table such as its `pseudonyms.csv`.

    Raises:
        InputError: If it is no key, or gives one name to two people or two to one.
    """
    place, remedy = locate(path), f"Give --pseudonyms a run folder, or its {PSEUDONYMS}."
    if place.is_dir():
        key = stored_key(RunFolder(place))
        if key.empty:
            raise InputError(f"{place} holds no key to pseudonyms. {remedy}")
        return key
    table = load_table(path)
    if not table.has("pseudonym", "annotator"):
        raise InputError(f"{place} lacks the columns `pseudonym` and `annotator`. {remedy}")
    rows = pd.DataFrame(
        {
            "pseudonym": table.get("pseudonym").str.strip().str.upper(),
            "annotator": tidy_ids(as_written(table.get("annotator"))),
        }
    ).drop_duplicates()
    is_faulty = ~rows["pseudonym"].str.fullmatch(r"A\d+") | (rows["annotator"] == "")
    is_faulty |= rows["pseudonym"].duplicated() | rows["annotator"].duplicated()
    if is_faulty.any():
        raise InputError(
            f"Correct {table.place(is_faulty.index[is_faulty][0])}: each person needs one "
            "pseudonym such as A123456, which is theirs alone."
        )
    return pd.Series(rows["pseudonym"].array, rows["annotator"].array)
