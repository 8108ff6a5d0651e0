"""What a user's file calls its texts and answers, so that results can be joined back to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.data.scale import Words

ID, TIDIED = "@id", "@tidied"


@dataclass(frozen=True, eq=False)
class AsWritten:
    """What reading took away from a file's rows. No analysis depends on it.

    Attributes:
        item_column: The heading of the file's own ids, if it has any.
        sides: The two fields of a text between which the ratings state a preference.
        spellings: The answer that was written for each value, if the answers were not their values.
        entries: Only if the file lists some text in several ways, or under another id than its
            name: a row for each way, with its `key` in `texts.names`, its own `id` (blank if it
            has none) and whether its sides are `mirrored`.
        unrated: A listing of the items that have no rating.
        untidy: A listing of each way in which the file writes those texts that reading tidied.

    A listing has the columns `ID` (blank if there is none) and `TIDIED`, the wording as it was
    read. They are followed by what the file has: `text`, or each field of a text that has several.
    """

    item_column: str = ""
    sides: tuple[str, ...] = ()
    spellings: Words = ()
    entries: pd.DataFrame | None = None
    unrated: pd.DataFrame | None = None
    untidy: pd.DataFrame | None = None


def spelt(values: FloatArray, spellings: Words, levels: FloatArray | None) -> "pd.Series[Any]":
    """Labels as a file writes them: in its words or codes, and as 4 if the `levels` are whole."""
    labels = pd.Series(values)
    if spellings:
        words = dict(spellings)
        labels = labels.map({value: words.get(value, f"{value:g}") for value in labels.unique()})
        are_codes = pd.Series([*words.values()]).str.fullmatch(r"0|-?[1-9]\d{0,8}").all()
        is_whole = not np.any(values % 1)
        return labels.astype("int64" if are_codes and is_whole else "str")
    if levels is not None and not np.any(levels % 1) and not np.any(values % 1):
        return labels.astype("int64")
    return labels


def are_three_words(spellings: Words) -> bool:
    """Whether the answers are like negative, neutral, positive, whose label is the most probable.

    The median of a split vote would be the middle word, which is the least likely answer.
    """
    return len(spellings) == 3


def typed_ids(ids: "pd.Series[str]") -> "pd.Series[Any]":
    """Ids as pandas would read them from the user's file, so that a merge finds equal types."""
    are_numbers = ids.str.fullmatch(r"0|-?[1-9]\d{0,17}|-?[1-8]\d{18}").all()
    return ids.astype("int64") if are_numbers else ids


def with_sides_exchanged(fields: pd.DataFrame, sides: Sequence[str], rows: Any) -> pd.DataFrame:
    """The fields of some pairs, the other way round in the rows that a mask marks."""
    first, second = (fields[name] for name in sides)
    return fields.assign(**{sides[0]: first.mask(rows, second), sides[1]: second.mask(rows, first)})


def in_one_order(
    fields: pd.DataFrame, sides: Sequence[str]
) -> tuple["pd.Series[str]", "pd.Series[bool]"]:
    """A wording of each pair that is the same in both orders, and which pairs it turns."""
    is_turned = fields[sides[0]] > fields[sides[1]]
    return wording_of(with_sides_exchanged(fields, sides, is_turned)), is_turned


def wording_of(fields: pd.DataFrame) -> "pd.Series[str]":
    """Each row's fields, joined by line breaks."""
    columns = (fields[name] for name in fields.columns)
    wording: pd.Series[str] = reduce(lambda joined, part: joined + "\n" + part, columns)
    return wording.str.strip()
