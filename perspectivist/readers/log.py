"""What reading chose and what it dropped, collected for the receipt."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import SupportsInt

_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")


@dataclass
class Log:
    """The choices made, the rows dropped by reason, and the columns taken by role."""

    notes: list[str] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    columns: dict[str, list[str]] = field(default_factory=dict)

    def note(self, choice: str) -> None:
        """Record a choice, once."""
        _add(self.notes, choice)

    def drop(self, reason: str, rows: SupportsInt) -> None:
        """Count rows that were left out."""
        if rows:
            self.dropped[reason] += int(rows)

    def took(self, role: str, column: str) -> None:
        """Record that a column was read as the text, the rating, and so on."""
        _add(self.columns.setdefault(role, []), column)


def _add(entries: list[str], entry: str) -> None:
    # A wide sheet may head its columns with emails.
    entry = _EMAIL.sub("(email)", entry)
    if entry not in entries:
        entries.append(entry)
