"""LeWiDi's submission files: a line `ID<tab>[…]` for each item.

`NAME_pe.tsv` lists a label for each annotator, and `NAME_soft.tsv` a share for each rating. Where
an answer may hold several labels, a line has one such list for each label, in alphabetical order.
"""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from perspectivist.arrays import FloatArray
from perspectivist.data.categories import Categories
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError, quote
from perspectivist.io.paths import local_copy
from perspectivist.readers.cells import column, tidy_ids
from perspectivist.readers.formats.archives import File, Unpacker
from perspectivist.readers.formats.delimited import as_utf8
from perspectivist.readers.ledger import Ledger

LABELS, SHARES = "pe", "soft"

_PART = re.compile(r"(?:^|[_-])(train|dev|test)(?:[_-]clear)?$", re.IGNORECASE)
_NAME = re.compile(rf"(.+)_({LABELS}|{SHARES})\.tsv", re.IGNORECASE)
# A spreadsheet may save it with quotation marks, or with another separator.
_LINE = re.compile(r"""\s*"?([^\t"\[]+?)"?\s*[\t,; ]\s*"?(\[[-+\d\s.,eE'"\[\]]*\])"?[\s,;]*""")
_SNIFFED_BYTES, _SNIFFED_LINES = 100_000, 3


@dataclass(frozen=True, eq=False)
class SubmissionFile:
    """One of a dataset's two files.

    Attributes:
        title: Its name, quoted for a message.
        name: The NAME in it.
        kind: `LABELS` or `SHARES`.
        lists: Each id's numbers: a list, or a row for each label.
    """

    title: str
    name: str
    kind: str
    lists: dict[str, FloatArray]


def file_names(name: str) -> tuple[str, str]:
    """Those of the labels and of the shares."""
    return f"{name}_{LABELS}.tsv", f"{name}_{SHARES}.tsv"


def dataset_and_part(name: str) -> tuple[str, str]:
    """`CSC` and `test` for the NAME `CSC_test`. The part is empty if the name tells none."""
    match = _PART.search(name)
    return (name[: match.start()], match[1].lower()) if match else (name, "")


def listed_ratings(scale: Scale, levels: FloatArray | None) -> FloatArray:
    """The ratings that a list of shares is over. A scale from 1 is listed from an unused 0.

    Raises:
        InputError: If the ratings, whose `levels` these are, are not whole numbers.
    """
    remedy = "Use a table of predictions, such as predictions.csv."
    if isinstance(scale, Categories):
        raise InputError(f"LeWiDi's files hold points of a scale, and not categories. {remedy}")
    if levels is None or (levels % 1).any():
        raise InputError(f"LeWiDi's files hold whole numbers, and these ratings are not. {remedy}")
    return np.arange(0 if scale.low == 1 else scale.low, scale.high + 1, dtype=np.float64)


def read_submission(source: Any) -> list[SubmissionFile]:
    """The submission in a file, a folder, a ZIP or a list of those. Empty if they hold none.

    Raises:
        InputError: If a line is not an id and a list of numbers, or an id has two.
    """
    places = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(place, str | os.PathLike) for place in places):
        return []
    paths = [*dict.fromkeys(path for place in places for path in _paths(local_copy(place)))]
    unpacker = Unpacker(Ledger())
    files = {
        path: [*unpacker.files(path)] for path in paths if path.suffix.lower() in (".tsv", ".zip")
    }
    if not any(_has_lists(file) for unpacked in files.values() for file in unpacked):
        return []
    return [_read(file) for path in paths for file in files.get(path) or unpacker.files(path)]


def _paths(place: Path) -> Iterator[Path]:
    if not place.is_dir():
        yield place.absolute()
        return
    for path in sorted(place.absolute().rglob("*")):
        if path.is_file() and _NAME.fullmatch(path.name) and not path.name.startswith("."):
            yield path


def _has_lists(file: File) -> bool:
    """Whether it starts as a submission does. A table of predictions may have such a name too."""
    if not file.path.lower().endswith(".tsv"):
        return False
    start = file.data[:_SNIFFED_BYTES].replace(b"\0", b"").decode("ascii", "ignore")
    lines = [line for line in start.splitlines() if line.strip()][:_SNIFFED_LINES]
    if _NAME.fullmatch(file.path) and lines and re.match(r"[^\t]+\t\"?\[", lines[0]):
        return True
    return any(map(_LINE.fullmatch, lines))


def _read(file: File) -> SubmissionFile:
    title, named = quote(file.path), _NAME.fullmatch(PurePosixPath(file.path).name)
    if named is None:
        raise InputError(
            f"The name of {title} does not say what it holds. Call LeWiDi's labels NAME_pe.tsv "
            "and its shares NAME_soft.tsv, and score other tables apart from those."
        )
    text = as_utf8(file, None, Ledger()).decode()
    lines = [
        _parsed(line, f"Line {number} of {title}")
        for number, line in enumerate(text.splitlines(), 1)
        if line.strip(" \t,;")
    ]
    ids = tidy_ids(column(item for item, _ in lines))
    if ids.duplicated().any():
        twice = quote(ids[ids.duplicated()].iloc[0])
        raise InputError(f"{title} has several lines for the id {twice}. Keep one.")
    lists = dict(zip(ids, (numbers for _, numbers in lines), strict=True))
    return SubmissionFile(title, named[1], named[2].lower(), lists)


def _parsed(line: str, place: str) -> tuple[str, FloatArray]:
    match = _LINE.fullmatch(line)
    try:
        if match is None:
            raise ValueError(line)
        numbers = np.array(json.loads(re.sub("['\"]", "", match[2])), np.float64)
        if not np.isfinite(numbers).all():
            raise ValueError(line)
    except (ValueError, OverflowError, RecursionError):
        raise InputError(
            f"{place} is not an id, a tab and a list of numbers, or of equally long lists: "
            f"{quote(line)}. Write it like 17<tab>[0, 1, 1], and leave out any header."
        ) from None
    return match[1], numbers
