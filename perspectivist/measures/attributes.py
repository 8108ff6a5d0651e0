"""Annotators' attributes as numeric traits, and as groups large enough to stay anonymous."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.errors import counted, quote
from perspectivist.readers.values.numbers import plain_numbers

# Numbers with no more values than this are codes of groups.
_MOST_CODES = 5
_MOST_LEVELS = 30


def traits_of(attributes: pd.DataFrame, fewest_values: int = 3) -> pd.DataFrame:
    """The attributes that are numbers wherever they are known."""
    numbers = attributes.apply(lambda each: plain_numbers(each.fillna("")))
    is_trait = (numbers.isna() == attributes.isna()).all() & (numbers.nunique() >= fewest_values)
    return numbers.loc[:, is_trait]


@dataclass(frozen=True, eq=False)
class Groups:
    """The groups into which the annotators' attributes divide them.

    Attributes:
        levels: Each annotator's level of each attribute; NaN if unknown or too small to show.
        traits: The attributes that are quantities. Each is cut at its median into two levels.
        hidden: The levels that are too small. Even their names could identify someone.
        notes: What was left out, and why.
    """

    levels: pd.DataFrame
    traits: pd.DataFrame
    hidden: tuple[str, ...]
    notes: tuple[str, ...]

    @classmethod
    def of(cls, attributes: pd.DataFrame, annotators: pd.Index, smallest: int) -> Self:
        attributes = attributes.reindex(annotators)
        traits, levels, notes = traits_of(attributes, _MOST_CODES + 1), {}, []
        hidden: list[str] = []
        for name, values in attributes.items():
            found = _halves(traits[name]) if name in traits else values
            sizes = found.value_counts().sort_index()
            shown = sizes.index[sizes >= smallest]
            if not 2 <= len(shown) <= _MOST_LEVELS:
                notes.append(
                    f"The attribute {quote(name)} is not compared. That needs 2 to {_MOST_LEVELS} "
                    f"levels with {smallest} annotators each. Of its {len(sizes):,}, "
                    f"{len(shown):,} have that many."
                )
                continue
            levels[name] = found.where(found.isin(shown))
            if small := [f"{name} = {each}" for each in sizes.index.difference(shown)]:
                hidden += small
                notes.append(
                    f"Of {quote(name)}, {counted(len(small), 'level')} with fewer than {smallest} "
                    "annotators cannot be shown."
                )
            if unknown := int(found.isna().sum()):
                notes.append(
                    f"The attribute {quote(name)} is missing for {counted(unknown, 'annotator')}."
                )
        table = pd.DataFrame(levels, annotators)
        return cls(
            table, traits[traits.columns.intersection(table.columns)], tuple(hidden), tuple(notes)
        )

    def members(self) -> dict[tuple[str, str], pd.Index]:
        """The annotators of each attribute and level."""
        return {
            (str(name), str(level)): people.index
            for name, levels in self.levels.items()
            for level, people in levels.groupby(levels)
        }

    def long(self) -> pd.DataFrame:
        """`annotator`, `attribute` and `level`, for every level that is shown."""
        wide = self.levels.rename_axis(index=None, columns=None).melt(
            ignore_index=False, var_name="@name", value_name="@level"
        )
        return wide.dropna().set_axis(["attribute", "level"], axis=1).reset_index(names="annotator")


def _halves(trait: "pd.Series[float]") -> pd.Series:
    middle = trait.median()
    halves = pd.Series(
        np.where(trait > middle, f"above {middle:g}", f"up to {middle:g}"), trait.index
    )
    return halves.where(trait.notna())
