"""Cells are strings, and a blank is the empty string. A nested value is held as its JSON."""

import ast
import json
import math
import warnings
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from perspectivist.data.keys import Keys
from perspectivist.readers import limits

if TYPE_CHECKING:
    Cells: TypeAlias = pd.Series[str]
    Mask: TypeAlias = pd.Series[bool]
else:
    Cells = Mask = pd.Series

MISSING = frozenset({"", "-", "–", "—", ".", "n/a", "na", "n.a.", "#n/a", "nan", "null", "<na>"})
TYPESET = "\u00a0‘’“”–—"
# Prolific writes these in place of what a person once answered.
_UNKNOWN = MISSING | {"data_expired", "consent_revoked"}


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
    return as_series(arrow_column(values))


def arrow_column(values: Iterable[Any]) -> pa.ChunkedArray:
    """Any values as a column of cells, in the form that a table holds."""
    cells = [as_cell(value) for value in values]
    try:
        return pa.chunked_array([cells], pa.large_string())
    except UnicodeEncodeError:
        # JSON can hold half of an emoji, which is no character.
        return arrow_column(
            cell.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for cell in cells
        )


def as_series(cells: pa.ChunkedArray) -> Cells:
    """A table's column for pandas, without a copy."""
    series: Cells = pd.Series(cells, dtype="str")
    return series


def as_arrow(cells: Any) -> pa.ChunkedArray:
    """A column of pandas or Arrow in the form that a table holds."""
    cells = pa.array(cells) if isinstance(cells, pd.Series) else cells
    return pa.chunked_array(cells).cast(pa.large_string())


def end_to_end(columns: Iterable[pa.ChunkedArray]) -> pa.ChunkedArray:
    """A table's columns as one."""
    chunks = [chunk for cells in columns for chunk in cells.chunks]
    return pa.chunked_array(chunks, pa.large_string())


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


def recode(keys: Keys, change: Callable[[Cells], Cells]) -> Keys:
    """Change each distinct value once. Values that become equal are merged."""
    before = pd.Series(keys.names)
    after = change(before)
    if after.equals(before):
        return keys
    merged = Keys.encode(after)
    return Keys(merged.names, merged.codes[keys.codes])


def tidy_texts(texts: Cells) -> Cells:
    """Texts without what saving a file changes: outer space, line ends and split accents."""
    texts = texts.str.strip()
    odd = texts.str.contains("[\r\u0300-\u036f\u1100-\u11ff\u3099\u309a]")
    if odd.any():
        texts[odd] = texts[odd].str.replace("\r+\n?", "\n", regex=True).str.normalize("NFC")
    return texts


def as_typed(texts: Cells) -> Cells:
    """Texts with plain spaces, dashes and quotation marks."""
    is_typeset = texts.str.contains(f"[{TYPESET}]")
    plain = texts[is_typeset].str.translate(str.maketrans(TYPESET, " ''\"\"--"))
    return texts.mask(is_typeset, plain)


def tidy_ids(ids: Cells) -> Cells:
    """Ids unpadded and in one Unicode form; `7.0` is `7` unless some id has a true fraction."""
    ids = ids.str.strip()
    if not ids.str.isascii().all():
        ids = ids.str.normalize("NFKC")
    decimals = ids[ids.str.fullmatch(r"-?\d+[.,]\d+")]
    # Three zeros are thousands.
    if len(decimals) and decimals.str.fullmatch(r"-?\d+[.,](0|00|00000*)").all():
        return ids.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
    return ids


def attribute_values(cells: Cells) -> Cells:
    """What cells say of an annotator, with NaN where it is unknown."""
    known = ~folded(cells).isin(_UNKNOWN)
    return tidy_ids(cells.where(known, "")).where(known)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else as_cell(value)


def _literal(cell: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(cell)
