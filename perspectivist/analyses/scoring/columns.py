"""The columns in which a file gives an outside model's answers."""

from dataclasses import dataclass
from typing import Self

from perspectivist.errors import InputError, listing
from perspectivist.readers.table import Table


@dataclass(frozen=True)
class AnswerColumns:
    """The names of the columns that hold answers. A column that is all blank is not there.

    Attributes:
        prediction: A number on the scale, or a label's word.
        label: A point of the scale: `predicted_label`, or else `label`.
        probabilities: A `p_VALUE` for each answer.
    """

    prediction: str | None
    label: str | None
    probabilities: tuple[str, ...]

    @classmethod
    def of(cls, table: Table) -> Self:
        """Find the columns.

        Raises:
            InputError: If there is none.
        """

        def filled(name: str | None) -> str | None:
            return name if name and (table[name].str.strip() != "").any() else None

        columns = cls(
            filled(table.find("prediction")),
            filled(table.find("predicted_label")) or filled(table.find("label")),
            tuple(filter(filled, table.starting("p_"))),
        )
        if not columns.names:
            raise InputError(
                f"{table.title} has no column 'prediction' or 'label' with answers in it, nor a "
                "column p_VALUE for the probability of each answer. Its columns are "
                f"{listing(table.headings)}."
            )
        return columns

    @property
    def names(self) -> list[str]:
        return [*filter(None, (self.prediction, self.label)), *self.probabilities]
