"""From a source to its datasets."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings, from_columns
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError
from perspectivist.readers.options import ReadOptions


@dataclass(frozen=True, eq=False)
class Reading:
    """What a source holds: a dataset for each question."""

    datasets: tuple[Ratings, ...]


def read_source(source: Any, options: ReadOptions) -> Reading:
    """Read a long table of `text`, `annotator` and `rating`."""
    name = "ratings"
    try:
        if not isinstance(source, pd.DataFrame):
            path = Path(source[0] if isinstance(source, list) else source)
            name, parquet = path.stem, path.suffix == ".parquet"
            source = pd.read_parquet(path) if parquet else pd.read_csv(path, dtype=str)
        values = source["rating"].astype(float)
        texts, annotators = source["text"].astype(str), source["annotator"].astype(str)
    except (KeyError, ValueError) as error:
        raise InputError(f"Expected the columns text, annotator and rating: {error}") from None
    scale = Scale(*(options.scale or (values.min(), values.max())))
    origin = Origin(name=name, family=name)
    return Reading((from_columns(texts, annotators, values, scale, origin),))
