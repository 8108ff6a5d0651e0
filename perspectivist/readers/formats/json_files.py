"""JSON and JSONL, in the shapes that programs give a list of records."""

import json
import re
from collections.abc import Iterator
from typing import Any

from perspectivist.errors import InputError, listing, quote
from perspectivist.readers import limits
from perspectivist.readers.cells import objects, too_deep
from perspectivist.readers.columns.names import ANNOTATOR, TEXT, called
from perspectivist.readers.formats.grid import columns_of, tabulate
from perspectivist.readers.formats.nested import from_nested, is_nested
from perspectivist.readers.formats.records import record_columns
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions, option
from perspectivist.readers.table import KEY, Table

# Between values there may be comments, and the fence of a block that was copied from a page.
ASIDES = r"(?:\s|(?://|#|```)[^\n]*+|/\*[^*]*+\*/)*+"
_SPACE = re.compile(f"{ASIDES}(?:\ufeff{ASIDES})?")
_LAST_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*[\]}])', re.DOTALL)


def read_json(data: bytes, path: str, options: ReadOptions, ledger: Ledger) -> Table:
    """Read UTF-8 JSON or JSONL. `--sheet` chooses among several lists of records."""
    values, part = _parse(data.decode(), path, ledger), options.sheet
    if len(values) == 1 and is_nested(values[0], options):
        return from_nested(values[0], path)
    if isinstance(values[0] if len(values) == 1 else None, dict) and part in values[0]:
        ledger.used.add("sheet")
    rows = _records(values[0], path, part) if len(values) == 1 else values
    if rows and all(isinstance(row, list) for row in rows):
        return tabulate(columns_of(rows, path), path, ledger)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict | None):
            raise InputError(
                f"Record {number} of {quote(path)} is {quote(row)}, not an object. Write records "
                'such as {"text": "…", "annotator": "…", "rating": 3}.'
            )
    numbers = [number for number, row in enumerate(rows, 1) if row]
    return Table.of(path, record_columns([row for row in rows if row], path), numbers)


def _parse(text: str, path: str, ledger: Ledger) -> list[Any]:
    try:
        try:
            values = list(_values(text))
        except json.JSONDecodeError:
            # A space takes the comma's place, so that an error's position still holds.
            values = list(_values(_LAST_COMMA.sub(lambda found: found[1] or " ", text)))
            ledger.note(f"Commas before closing brackets were passed over in {quote(path)}.")
    except RecursionError:
        raise limits.JSON_DEPTH.refusal(path) from None
    except ValueError as error:
        raise InputError(
            f"{quote(path)} is not valid JSON: {error}. Correct it there; if the file was cut "
            "off, export it again."
        ) from None
    if any(map(too_deep, values)):
        raise limits.JSON_DEPTH.refusal(path)
    return values


def _values(text: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(object_pairs_hook=_object, strict=False), 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        value, at = decoder.raw_decode(text, space.end())
        yield value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    whole = dict(pairs)
    if len(whole) < len(pairs):
        for key, value in pairs:
            if whole[key] is not value and whole[key] != value:
                raise ValueError(f"an object gives the key {quote(key)} two values")
    return whole


def _records(value: Any, path: str, part: str | None) -> list[Any]:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [value["columns"], *value["data"]]
    if value and all(isinstance(each, dict) for each in value.values()):
        return _keyed(value)
    lists = {key: each for key, each in value.items() if isinstance(each, list)}
    parts = [key for key, each in lists.items() if objects(each)]
    if not parts and lists and len(lists) == len(value) and _equally_long(lists):
        return [list(value), *map(list, zip(*value.values(), strict=True))]
    own = [key for key in value if key not in lists]
    if not parts or called(own, *TEXT, *ANNOTATOR, "data|fields"):
        return [value]
    if part not in parts and len(parts) > 1:
        raise InputError(
            f"{quote(path)} holds several lists of records: {listing(parts)}. Choose, for "
            f"example with {option('--sheet', parts[0])}"
        )
    return lists[part if part in parts else parts[0]]


def _equally_long(lists: dict[str, list[Any]]) -> bool:
    return len({len(each) for each in lists.values()}) == 1


def _keyed(value: dict[str, dict[str, Any]]) -> list[Any]:
    inner = dict.fromkeys(key for each in value.values() for key in each)
    if all(map(str.isdigit, inner)) and called(value, *TEXT, *ANNOTATOR):
        # pandas writes column by column unless it is told otherwise.
        return [{name: cells.get(row) for name, cells in value.items()} for row in inner]
    return [{KEY: key, **record} for key, record in value.items()]
