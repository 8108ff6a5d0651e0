"""What describes the texts that an algorithm learnt from, to show it them again as they were."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from perspectivist.algorithms.state import Arrays
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Pairs, Ratings


@dataclass(frozen=True, eq=False)
class Descriptions:
    """Each is indexed by the keys of the known texts.

    Attributes:
        wordings: Their wordings, if they are items.
        fields: Their separate parts, if they have several and the algorithm takes descriptions.
        features: Their outside features, if it was given any.
    """

    wordings: "pd.Series[str] | None"
    fields: pd.DataFrame | None
    features: pd.DataFrame | None

    @classmethod
    def of(cls, known: Ratings) -> Self:
        pairs = known.pairs
        wordings = pd.Series(pairs.wordings(), known.texts.names, "str")
        return cls(
            None if known.wording is None else wordings,
            None if known.fields is None else pairs.text_fields(),
            None if known.features is None else pairs.text_features(),
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays, texts: pd.DataFrame) -> Self:
        """The inverse of `to_arrays`. `texts` is a saved model's table, which has the wordings."""
        keys = pd.Index(texts.iloc[:, 0])
        wordings = texts["text"].set_axis(keys) if "item" in texts else None
        return cls(wordings, _table(arrays, "fields", keys), _table(arrays, "features", keys))

    def to_arrays(self) -> dict[str, Any]:
        """The fields and the features. A gap among words is a blank."""
        arrays: dict[str, Any] = {}
        for kind, table in (("fields", self.fields), ("features", self.features)):
            if table is not None:
                arrays[kind] = [*table]
                for number, (_, cells) in enumerate(table.items()):
                    filled = cells if is_numeric_dtype(cells) else cells.astype("str").fillna("")
                    arrays[f"{kind}.{number}"] = filled
        return arrays

    def added_to(self, pairs: Pairs) -> Pairs:
        """The pairs as a run would give them. A known text is described as in the fit."""
        keys = pairs.texts.names
        wordings = pd.Series(pairs.wordings(), keys, "str")
        wording = fields = features = None
        if self.wordings is not None:
            wordings = self.wordings.reindex(keys).fillna(wordings)
            wording = Keys.encode(wordings).take(pairs.texts.codes)
        if self.fields is not None:
            asked = _by_line(wordings, [*self.fields]) if pairs.fields is None else pairs.fields
            fields = _first_of(self.fields, asked).reindex(keys)
        if self.features is not None:
            features = _first_of(self.features, pairs.features).reindex(keys)
        return replace(pairs, wording=wording, fields=fields, features=features)


def _table(arrays: Arrays, kind: str, keys: "pd.Index[str]") -> pd.DataFrame | None:
    if kind not in arrays:
        return None
    columns = {name: arrays[f"{kind}.{number}"] for number, name in enumerate(arrays[kind])}
    table = pd.DataFrame(columns, keys)
    return table.replace("", np.nan) if kind == "features" else table


def _first_of(known: pd.DataFrame, asked: pd.DataFrame | None) -> pd.DataFrame:
    if asked is None:
        return known
    return pd.concat([known, asked.loc[~asked.index.isin(known.index), [*known]]])


def _by_line(wordings: "pd.Series[str]", names: Sequence[str]) -> pd.DataFrame:
    """Texts that come whole have a field on each line. Too few lines fill the last fields."""
    count = len(names)
    lines = [([""] * count + text.split("\n", count - 1))[-count:] for text in wordings]
    return pd.DataFrame(lines, wordings.index, [*names], dtype="str")
