"""The folder that `annotators` writes."""

import json
from collections.abc import Mapping
from uuid import uuid4

import pandas as pd

from perspectivist.errors import InputError, listing
from perspectivist.experiments.annotators.measures import TABLES
from perspectivist.io.files import contents, write_frame, write_text
from perspectivist.io.paths import Location, require_reachable

_ABOUT = "about.json"
_HEADER = {"format": "perspectivist-annotators", "format_version": 1}
_PAIR_COLUMNS = {"question": "str", "first": "str", "second": "str", "kappa": "f8", "tau": "f8"}


def identity(folder: Location) -> str:
    """The id of an earlier analysis in this folder, or a new one.

    Raises:
        InputError: If it holds anything else.
    """
    require_reachable(folder)
    if not folder.exists():
        return uuid4().hex
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a new or empty folder.")
    try:
        about = json.loads((folder / _ABOUT).read_bytes())
        if about["format"] == _HEADER["format"]:
            return f"{int(about['id'], 16):032x}"
    except (OSError, ValueError, KeyError, TypeError):
        pass
    if names := contents(folder):
        raise InputError(
            f"{folder} holds {listing(names)}. Nothing was changed. "
            "Give --out a new or empty folder."
        )
    return uuid4().hex


def write_tables(folder: Location, analysis_id: str, tables: Mapping[str, pd.DataFrame]) -> None:
    """Write the tables in place of an earlier analysis's. That of pairs exists even if empty."""
    write_text(folder / _ABOUT, json.dumps(_HEADER | {"id": analysis_id}) + "\n")
    empty = {"pairs": pd.DataFrame(columns=[*_PAIR_COLUMNS]).astype(_PAIR_COLUMNS)}
    for name in TABLES:
        if (table := (empty | dict(tables)).get(name)) is None:
            (folder / f"{name}.parquet").unlink(missing_ok=True)
        else:
            write_frame(folder / f"{name}.parquet", table)
