"""The most that a source may hold. Each limit is far above any real export."""

from dataclasses import dataclass

from perspectivist.errors import InputError, quote


@dataclass(frozen=True)
class Limit:
    """An upper bound, what it counts, and what to do about a file that passes it."""

    most: int
    unit: str
    remedy: str

    def check(self, amount: int, name: str) -> None:
        """Refuse the file `name` if the amount is too large."""
        if amount > self.most:
            raise self.refusal(name)

    def refusal(self, name: str) -> InputError:
        """The error for a file that passes this limit."""
        return InputError(
            f"{quote(name)} is past the limit of {self.most:,} {self.unit}. {self.remedy}"
        )


_SMALLER = "Keep only the columns and rows that you need."

FILE_BYTES = Limit(2_000_000_000, "bytes in a file", _SMALLER)
UNPACKED_BYTES = Limit(2_000_000_000, "unpacked bytes", _SMALLER)
PACKING_RATIO = Limit(200, "unpacked bytes per packed byte", "If you trust it, unpack it first.")
RATIO_APPLIES_FROM = 64_000_000
ARCHIVE_DEPTH = Limit(3, "archives inside one another", "Unpack it first.")
FILES = Limit(100_000, "files", "Name the files that hold ratings.")
JSON_DEPTH = Limit(50, "levels of nesting", "Save the ratings as flat records.")
FIELD_LENGTH = Limit(1_000_000, "characters in a field", "Shorten it, or close its quotation mark.")
COLUMNS = Limit(20_000, "columns", "Save a row for each rating: text, annotator, rating.")
CELLS = Limit(200_000_000, "cells", _SMALLER)
BATCHES = Limit(1_000, "batches", "Choose larger ones with --batch, such as --batch month.")
QUESTIONS = Limit(1_000, "questions", "Check --question and --rating, or choose with --where.")
