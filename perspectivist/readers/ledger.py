"""What reading chose and what it dropped, collected for the receipt."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import SupportsInt

# In `Ledger.used`: bare whole numbers were taken as ordered.
ASSUMED_ORDER = "@order"
UNREAD = "unread"
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")


@dataclass
class Ledger:
    """What the receipt will say.

    Attributes:
        notes: The choices that were made.
        dropped: The number of rows or cells that were left out, by reason.
        columns: The columns that were read as the text, the rating, and so on.
        used: The options that had an effect, of those that may have none.
        label_set: The questions that are the labels of one answer, which could hold several.
    """

    notes: list[str] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    columns: dict[str, list[str]] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    label_set: set[str] = field(default_factory=set)

    def note(self, choice: str) -> None:
        """Record a choice, once."""
        self.notes[:] = _extended(self.notes, [choice])

    def drop(self, reason: str, rows: SupportsInt) -> None:
        """Count rows or cells that were left out."""
        if rows:
            self.dropped[reason] += int(rows)

    def record_role(self, role: str, columns: Iterable[str]) -> None:
        """Record that some columns were read as the text, the rating, and so on."""
        if found := _extended(self.columns.get(role, []), columns):
            self.columns[role] = found

    def adopt(self, other: "Ledger") -> None:
        """Take over another ledger's notes, and the options that it saw used."""
        self.notes[:] = _extended(self.notes, other.notes)
        self.used |= other.used
        self.label_set |= other.label_set

    def read_after_all(self, column: str, role: str) -> None:
        """Give a role to a column that had none. One that reading added is not shown."""
        self.columns[UNREAD] = [name for name in self.columns.get(UNREAD, []) if name != column]
        if not column.startswith("@"):
            self.record_role(role, [column])


def _extended(entries: list[str], more: Iterable[str]) -> list[str]:
    # A wide sheet may head its columns with emails.
    return [*dict.fromkeys([*entries, *(_EMAIL.sub("(email)", each) for each in more)])]
