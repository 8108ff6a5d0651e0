"""Telling our own results from other files, and whether one was edited since we wrote it.

A Parquet file shows both in its footer. A text file cannot, so its checksum is kept beside it.
"""

import csv
import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from io import StringIO
from pathlib import Path
from typing import Literal, Self, get_args

import pyarrow as pa
import pyarrow.parquet as pq

from perspectivist.io.files import write_text
from perspectivist.io.paths import Location

Kind = Literal["ratings", "labels", "predictions", "purchases"]

CHECKSUMS = ".*.perspectivist"
_KINDS: tuple[Kind, ...] = get_args(Kind)
_TABLES = {".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls"}
_TABLES |= {".ods", ".zip", ".gz", ".bz2", ".xz"}
# The file that declares a folder of ours, and its `format`.
_FOLDERS = {"manifest.json": "perspectivist-run", "model.json": "perspectivist-model"}
_OF_LABELS = {"item", "text", "ratings", "label", "confidence"}
_OF_PURCHASES = {"item", "text", "annotator", "reason"}
_ALSO_OF_LABELS = {"question", "mean", "lower", "upper"}
_LONGEST_HEADER = 100_000


@dataclass(frozen=True)
class Checksums:
    """A hidden JSON file with the SHA-256 of the text files that we wrote, by their names."""

    file: Location

    @classmethod
    def beside(cls, result: Location) -> Self:
        """The record of a single file."""
        return cls(result.with_name(CHECKSUMS.replace("*", result.name)))

    @cached_property
    def known(self) -> dict[str, list[str]]:
        """The checksums that each file may have. A record that is absent or damaged has none."""
        try:
            known = json.loads(self.file.read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return {}
        return known if isinstance(known, dict) else {}

    def match(self, name: str, content: bytes) -> bool:
        """Whether this is what we wrote under that name."""
        return _checksum(content) in self.known.get(name, ())

    def announce(self, contents: Mapping[str, bytes]) -> None:
        """Record files before they are written. The last checksum stays, in case that fails."""
        for name, content in contents.items():
            self.known[name] = [*self.known.get(name, [])[-1:], _checksum(content)]
        write_text(self.file, json.dumps(self.known, indent=1))

    def forget(self, names: Collection[str]) -> None:
        """Drop the records of files that were removed."""
        if recorded := self.known.keys() & names:
            for name in recorded:
                del self.known[name]
            write_text(self.file, json.dumps(self.known, indent=1))


def mark(kind: Kind) -> str:
    """The key in a Parquet file's metadata that says which kind of result it is."""
    return f"perspectivist-{kind}"


def kind_of(file: Path) -> Kind | None:
    """Which of our single-file results this is, edited or not. None for any other file."""
    if file.suffix.lower() == ".jsonl":
        return "labels" if Checksums.beside(file).known else None
    if file.suffix.lower() == ".csv":
        record = Checksums.beside(file)
        content = file.read_bytes() if record.known else b""
        if record.match(file.name, content):
            return kind_in_csv(content)
        columns = _csv_header(file)
    elif footer := _footer(file):
        for kind in _KINDS:
            if mark(kind).encode() in (footer.metadata or {}):
                return kind
        columns = footer.schema.names
    else:
        return None
    # Other programs drop the mark, and earlier releases wrote none.
    if _OF_LABELS.issubset(columns):
        return "labels"
    return "predictions" if "unseen_text" in columns else None


def kind_in_csv(content: bytes) -> Kind:
    """Which result a CSV file of ours is."""
    header = content[:_LONGEST_HEADER].decode("utf-8-sig", errors="replace")
    columns = next(csv.reader(StringIO(header, newline="")), [])
    if "unseen_text" in columns:
        return "predictions"
    is_purchase = _OF_PURCHASES.issubset(columns) and not _OF_LABELS.issubset(columns)
    return "purchases" if is_purchase else "labels"


def is_as_written(file: Path) -> bool:
    """Whether a Parquet file, or a CSV file of labels, is as we wrote it."""
    if file.suffix.lower() != ".csv":
        return _is_from_our_writer(_footer(file))
    record, content = Checksums.beside(file), file.read_bytes()
    if record.known:
        return record.match(file.name, content)
    return _are_unedited_labels(content)


def is_cut_short(file: Path) -> bool:
    """Whether a file is empty, or Parquet that lost its footer. Nothing can be read from it."""
    with file.open("rb") as content:
        start = content.read(4)
    return not start or (start == b"PAR1" and not _footer(file))


def results_among(files: Collection[Path], folder: Path) -> set[Path]:
    """Those of a folder's files that are our own results, and so no source of ratings.

    These are labels, predictions and converted ratings, and all that lies in a run or a model
    below the folder. Where the folder has no other table, its converted ratings are what the user
    wants read or, failing those, its predictions.
    """
    inner = [file.parent for file in files if file.parent != folder and _declares_folder(file)]
    results = {file for file in files if any(file.is_relative_to(each) for each in inner)}
    kinds = {file: kind_of(file) for file in _visible_tables({*files} - results, folder)}
    if None in kinds.values():
        wanted: set[Kind | None] = {None}
    else:
        wanted = {"ratings"} if "ratings" in kinds.values() else {"predictions"}
    return results | {file for file, kind in kinds.items() if kind not in wanted}


def _visible_tables(files: Iterable[Path], folder: Path) -> list[Path]:
    return [
        file
        for file in files
        if file.suffix.lower() in _TABLES or file.name.isdigit()
        if not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]


def _declares_folder(file: Path) -> bool:
    if file.name not in _FOLDERS:
        return False
    try:
        header = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(header, dict) and header.get("format") == _FOLDERS[file.name]


def _checksum(content: bytes) -> str:
    return sha256(content).hexdigest()


def _footer(file: Path) -> pq.FileMetaData | None:
    try:
        with file.open("rb") as content:
            return pq.read_metadata(content) if content.read(4) == b"PAR1" else None
    except (OSError, pa.ArrowException):
        return None


def _is_from_our_writer(footer: pq.FileMetaData | None) -> bool:
    """Every release writes Zstandard with Arrow and no stored schema, as no default does."""
    if footer is None or not str(footer.created_by).startswith("parquet-cpp-arrow"):
        return False
    if not all(key.startswith(b"perspectivist") for key in footer.metadata or ()):
        return False
    if not footer.num_row_groups or not footer.num_columns:
        return True
    return bool(footer.row_group(0).column(0).compression == "ZSTD")


def _csv_header(file: Path) -> list[str]:
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as text:
            return next(csv.reader([text.readline(_LONGEST_HEADER)]), [])
    except (OSError, csv.Error):
        return []


def _are_unedited_labels(content: bytes) -> bool:
    """Whether labels without a checksum have our line ends, our columns and our choice of label.

    We give the label's own probability as `confidence`, so a label changed by hand shows.
    """
    text = content.decode("utf-8-sig", errors="replace")
    rows = csv.DictReader(StringIO(text, newline=""))
    try:
        columns = {name for name in rows.fieldnames or () if not name.startswith("p_")}
        if not text.endswith("\r\n") or columns - _ALSO_OF_LABELS != _OF_LABELS:
            return False
        return all(map(_has_its_probability, rows))
    except csv.Error:
        return False


def _has_its_probability(row: Mapping[str, str]) -> bool:
    if not row["confidence"]:
        return row["label"] == row.get("mean")  # The scale is continuous.
    # A label may be written as 3.0 beside `p_3`, and has an apostrophe if it starts with a minus.
    label = (row["label"] or "").removeprefix("'")
    own = row.get(f"p_{label}") or row.get(f"p_{label.removesuffix('.0')}")
    return own in (None, row["confidence"])
