"""Cells are strings, and a blank is the empty string. A nested value is held as its JSON."""

import ast
import json
import math
import warnings
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from perspectivist.data.keys import Keys
from perspectivist.readers import limits

if TYPE_CHECKING:
    Cells: TypeAlias = pd.Series[str]
    Mask: TypeAlias = pd.Series[bool]
else:
    Cells = Mask = pd.Series

MISSING = frozenset({"", "-", "–", "—", ".", "n/a", "na", "n.a.", "#n/a", "nan", "null", "<na>"})
_SAMPLE = 1_000


def as_cell(value: Any) -> str:
    """Any value as a cell. Whole numbers lose the `.0` that spreadsheets give them."""
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, dict | list | tuple | np.ndarray):
        return json.dumps(value, ensure_ascii=False, skipkeys=True, default=_plain)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def column(values: Iterable[Any]) -> Cells:
    """Any values as a column of cells."""
    spelt = [as_cell(value) for value in values]
    try:
        return pd.Series(spelt, dtype="str")
    except UnicodeEncodeError:
        # JSON can hold half of an emoji, which is no character.
        whole = [
            text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for text in spelt
        ]
        return pd.Series(whole, dtype="str")


def nested(cell: str) -> Any:
    """The list or object that a cell spells in JSON or in Python's notation, or else None."""
    cell = cell.strip()
    if cell[:1] + cell[-1:] not in ("[]", "{}"):
        return None
    for parse in (json.loads, _literal):
        try:
            value = parse(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return value if isinstance(value, list | dict) and not too_deep(value) else None
    return None


def objects(value: Any) -> list[dict[str, Any]]:
    """The objects in a list; none if the value is no list."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def too_deep(value: Any) -> bool:
    """Whether a parsed value is nested past the limit."""
    level = [value] if isinstance(value, list | dict) else []
    for _ in range(limits.JSON_DEPTH.most):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        level = [one for some in inside for one in some if isinstance(one, list | dict)]
        if not level:
            return False
    return True


def folded(cells: Cells) -> Cells:
    """Cells without letter case or surrounding space, for comparing with known words."""
    return cells.str.strip().str.lower()


def sample(cells: Cells) -> Cells:
    """Up to about 1,000 distinct, filled cells of a column: the same in any row order."""
    distinct = cells.drop_duplicates().str.strip().sort_values()
    distinct = distinct[~distinct.str.lower().isin(MISSING)]
    return distinct.iloc[:: 1 + len(distinct) // _SAMPLE]


def recode(keys: Keys, change: Callable[[Cells], Cells]) -> Keys:
    """Change each distinct value once. Values that become equal are merged."""
    before = pd.Series(keys.names)
    after = change(before)
    if after.equals(before):
        return keys
    merged = Keys.encode(after)
    return Keys(merged.names, merged.codes[keys.codes])


def tidy_texts(texts: Cells) -> Cells:
    """Texts without the surrounding space and the line ends that saving a file changes."""
    texts = texts.str.strip()
    if texts.str.contains("\r", regex=False).any():
        return texts.str.replace("\r+\n?", "\n", regex=True)
    return texts


def tidy_ids(ids: Cells) -> Cells:
    """Ids unpadded and in one Unicode form; `7.0` is `7` unless some id has a true fraction."""
    ids = ids.str.strip()
    if not ids.str.isascii().all():
        ids = ids.str.normalize("NFKC")
    decimals = ids[ids.str.fullmatch(r"-?\d+[.,]\d+")]
    if len(decimals) and decimals.str.fullmatch(r"-?\d+[.,]0+").all():
        return ids.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
    return ids


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else as_cell(value)


def _literal(cell: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(cell)
