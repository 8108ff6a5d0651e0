"""Writing predictions as LeWiDi's two submission files."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.errors import InputError, quote
from perspectivist.io.authorship import Checksums
from perspectivist.io.files import write_bytes
from perspectivist.io.overwriting import Guard
from perspectivist.io.paths import Location, locate, require_reachable, translate_storage_errors
from perspectivist.readers.queries import Queries
from perspectivist.readers.submissions import file_names
from perspectivist.readers.table import stem

# The organisers add this to the name of a test file without ratings, but not to a submission's.
_BLIND = "_clear"
_FILE_SUFFIXES = (".tsv", ".zip", ".csv", ".parquet", ".json", ".jsonl", ".txt", ".xlsx")


@dataclass(frozen=True, eq=False)
class Submitted:
    """One question's answer to each row that was asked: a label, and a row of shares."""

    labels: FloatArray
    shares: FloatArray


@dataclass(frozen=True)
class SubmissionFiles:
    """The file of labels and the file of shares, and the guard on them."""

    places: tuple[Location, ...]
    guard: Guard

    @classmethod
    def claim(cls, out: str | os.PathLike[str], name: str, guard: Guard) -> Self:
        """Check the folder before any work is done.

        Raises:
            InputError: If it is a file, or one of the two files there is not ours to replace.
        """
        folder = locate(out)
        require_reachable(folder)
        if folder.is_file() or folder.suffix.lower() in _FILE_SUFFIXES:
            raise InputError(f"A submission is two files. Name their folder, and not {folder}.")
        if not name or {*name} & {*"/\\"}:
            raise InputError(f"{quote(name)} cannot start a file's name. Give one like CSC_test.")
        files = cls(tuple(folder / file for file in file_names(name)), guard)
        files.require_replaceable()
        return files

    def require_replaceable(self) -> None:
        for place in self.places:
            if place.exists():
                self.guard.require_unread([place])
                record = Checksums.beside(place)
                if not (place.is_file() and record.match(place.name, place.read_bytes())):
                    self.guard.require_asked(place)

    def write(self, rows: pd.DataFrame, answers: Sequence[Submitted]) -> None:
        """Write a line for each item of `listed_rows`, with the answers to each question."""
        labels, shares = [], []
        for item, of_item in rows.reset_index(names="row").groupby("item", sort=False)["row"]:
            at = of_item.to_numpy()
            labels.append(_line(item, [[*map(int, answer.labels[at])] for answer in answers]))
            means = [answer.shares[at].mean(axis=0) for answer in answers]
            shares.append(_line(item, [(mean / mean.sum()).tolist() for mean in means]))
        self.require_replaceable()  # The work since the claim may have taken long.
        for place, lines in zip(self.places, (labels, shares), strict=True):
            content = "".join(lines).encode(errors="backslashreplace")
            with translate_storage_errors(place):
                Checksums.beside(place).announce({place.name: content})
                write_bytes(place, content)


def name_of(pairs: Any) -> str:
    """The NAME of a submission for a test file: `CSC_test` for `CSC_test.json`."""
    if not isinstance(pairs, str | os.PathLike):
        raise InputError("These pairs are in no file to name the submission after. Pass name=.")
    return stem(os.fspath(pairs)).removesuffix(_BLIND)


def listed_rows(asked: Queries) -> pd.DataFrame:
    """Each `item` and `annotator` once, in the file's order, indexed by the row that asks.

    Raises:
        InputError: If the texts have no ids, or an id has two texts.
    """
    if asked.ids is None or (asked.ids == "").any():
        raise InputError(
            "A submission names each text by its id, and not all of these have one. Add the ids, "
            "or name their column with --item."
        )
    rows = pd.DataFrame({"item": asked.ids, "annotator": asked.annotators, "text": asked.texts})
    rows = rows.reset_index(drop=True)
    texts = rows.drop_duplicates(["item", "text"])["item"]
    is_unfit = texts.duplicated() | texts.str.contains(r"[\t\r\n]")
    if is_unfit.any():
        raise InputError(
            f"The id {quote(texts[is_unfit].iloc[0])} has several texts, or a tab or line break in "
            "it. Give each text a plain id of its own."
        )
    return rows[["item", "annotator"]].drop_duplicates()


def _line(item: object, lists: Sequence[Sequence[float]]) -> str:
    return f"{item}\t{json.dumps(lists if len(lists) > 1 else lists[0])}\n"
