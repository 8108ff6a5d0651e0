"""The declared columns of a stored table. Every table is checked against its own when written."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import pandas as pd

Kind = Literal["text", "number", "count", "truth"]

# The type of each kind without gaps, and with them.
_DTYPES = {
    "text": ("str", "str"),
    "number": ("float64", "float64"),
    "count": ("int64", "Int64"),
    "truth": ("bool", "boolean"),
}


@dataclass(frozen=True)
class Column:
    """One column. If it `is_optional`, a writer may leave it out, and it is then stored as null."""

    kind: Kind
    meaning: str
    is_optional: bool = False


@dataclass(frozen=True)
class Schema:
    """A table, stored as NAME.parquet. It equals its copy that comes back from a worker.

    Attributes:
        meaning: What a row is, for the reference.
        joined_by: If several topics each give some of a row's columns, those that identify it.
    """

    name: str
    meaning: str
    columns: Mapping[str, Column] = field(hash=False)
    joined_by: tuple[str, ...] = ()

    def empty(self) -> pd.DataFrame:
        """The table without rows."""
        return self.checked(pd.DataFrame(columns=[*self.columns]))

    def checked(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows with exactly the declared columns, in their order and of their types.

        Raises:
            TypeError: If a column is undeclared, missing or of another kind. That is our fault.
        """
        undeclared = [name for name in rows if name not in self.columns]
        missing = [
            name
            for name, column in self.columns.items()
            if name not in rows and not column.is_optional
        ]
        if undeclared or missing:
            raise TypeError(f"{self.name} has the undeclared {undeclared}, and lacks {missing}.")
        rows = rows.reindex(columns=[*self.columns]).reset_index(drop=True)
        return pd.DataFrame({name: self._typed(name, rows[name]) for name in self.columns})

    def _typed(self, name: str, values: pd.Series) -> pd.Series:
        column = self.columns[name]
        if column.kind == "text" and isinstance(values.dtype, pd.CategoricalDtype):
            return values  # It is stored as text, and takes far less memory.
        holds_text = pd.api.types.infer_dtype(values, skipna=True) == "string"
        if holds_text != (column.kind == "text") and values.notna().any():
            raise TypeError(f"{self.name}.{name} is declared as {column.kind}: {values.dtype}.")
        whole, with_gaps = _DTYPES[column.kind]
        dtype = with_gaps if column.is_optional or values.hasnans else whole
        return values.astype(pd.api.types.pandas_dtype(dtype))


def text(meaning: str) -> Column:
    """A column of words."""
    return Column("text", meaning)


def number(meaning: str) -> Column:
    """A column of real numbers."""
    return Column("number", meaning)


def count(meaning: str) -> Column:
    """A column of whole numbers."""
    return Column("count", meaning)


def truth(meaning: str) -> Column:
    """A column of true and false."""
    return Column("truth", meaning)


def estimate(name: str, meaning: str, bounds: str | None = None) -> dict[str, Column]:
    """The three columns of `Estimate.columns`."""
    return {
        name: number(meaning),
        f"{bounds or name}_low": number(f"The lower end of the 95% interval of `{name}`."),
        f"{bounds or name}_high": number("Its upper end."),
    }


def optional(columns: Mapping[str, Column]) -> dict[str, Column]:
    """These columns, for where they apply."""
    return {name: replace(column, is_optional=True) for name, column in columns.items()}


DATASET = {"dataset": text("The dataset's name.")}
QUESTION = {**DATASET, "question": text("Its short name: the question's, without the file's.")}
ANNOTATOR = {"annotator": text("The annotator's id, as in your file.")}
ITEM = {"item": text("The text's id, or its wording if it has none.")}
GROUP = {"attribute": text("An attribute of the annotators."), "level": text("One of its values.")}
