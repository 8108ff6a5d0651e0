"""Collecting an analysis's tidy tables, and what it had to leave out."""

from collections.abc import Iterable

import pandas as pd

from perspectivist.errors import listing

NOTES = "notes"


class Tables:
    """Tables by name. A note that holds for several questions is said once."""

    def __init__(self, questions: int, column: str = "question") -> None:
        self._questions, self._column = questions, column
        self._parts: dict[str, list[pd.DataFrame]] = {}
        self._notes: dict[str, list[str]] = {}

    def add(self, name: str, table: pd.DataFrame, question: str | None = None) -> None:
        """Add rows, if there are any."""
        if len(table):
            labels = {} if question is None else {self._column: question}
            self._parts.setdefault(name, []).append(table.assign(**labels)[[*labels, *table]])

    def note(self, notes: str | Iterable[str], question: str | None = None) -> None:
        """Add reservations about one question, or about all."""
        for note in [notes] if isinstance(notes, str) else notes:
            self._notes.setdefault(note, []).extend(filter(None, [question]))

    def get(self, name: str) -> pd.DataFrame:
        """The rows so far of a table that has some."""
        return pd.concat(self._parts[name], ignore_index=True)

    def done(self) -> dict[str, pd.DataFrame]:
        """Every table that has rows, `NOTES` among them."""
        notes = [
            f"For {listing(about)}: {note}" if 0 < len(about) < self._questions else note
            for note, about in self._notes.items()
        ]
        self.add(NOTES, pd.DataFrame({"note": notes}))
        return {name: self.get(name) for name in self._parts}

    def files(self) -> dict[str, pd.DataFrame]:
        """The same, by the names of their files."""
        return {f"{name}.parquet": table for name, table in self.done().items()}
