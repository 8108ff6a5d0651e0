"""What describes a dataset's annotators and texts: their attributes, and their fields.

They are stored apart from the shards, so that changing them redoes only the trials of algorithms
that read them.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from perspectivist.data.ratings import Ratings
from perspectivist.io.files import read_frame, write_frame
from perspectivist.runs.folder import DESCRIPTIONS, RunFolder
from perspectivist.runs.parts import key_of

_NAMES = "perspectivist.name"


def descriptions_of(ratings: Ratings) -> dict[str, pd.DataFrame]:
    """A dataset's descriptions, each under a key that covers its content."""
    found = {}
    for kind, keys in (("attributes", ratings.annotators), ("fields", ratings.texts)):
        if (table := getattr(ratings, kind)) is not None:
            rows = table.reindex(keys.names).reset_index(names=_NAMES)
            digest = int(pd.util.hash_pandas_object(rows, index=False).sum())
            found[f"{kind}-{key_of([*rows], digest)}"] = rows
    return found


def store_descriptions(folder: RunFolder, descriptions: dict[str, pd.DataFrame]) -> None:
    """Write those that the folder lacks."""
    for key, rows in descriptions.items():
        path = folder.part(DESCRIPTIONS, key)
        if not path.exists():
            write_frame(path, rows)


def has_attributes(keys: Iterable[str]) -> bool:
    """Whether a shard's descriptions include the annotators' attributes."""
    return any(key.startswith("attributes-") for key in keys)


def attributes_in(folder: RunFolder, keys: Iterable[str]) -> pd.DataFrame | None:
    """The annotators' attributes among a shard's descriptions, if it has any."""
    return next((_read(folder, key) for key in keys if key.startswith("attributes-")), None)


def described(ratings: Ratings, folder: RunFolder, keys: Iterable[str]) -> Ratings:
    """A shard's ratings with the stored descriptions of these keys."""
    tables: dict[str, Any] = {key.partition("-")[0]: _read(folder, key) for key in keys}
    return replace(ratings, **tables)


def _read(folder: RunFolder, key: str) -> pd.DataFrame:
    return read_frame(folder.part(DESCRIPTIONS, key)).set_index(_NAMES).rename_axis(None)
