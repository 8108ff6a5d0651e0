"""What others tell about an annotator: those who share an attribute, and those who rate alike."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from perspectivist.algorithms.chorus.folds import EncodedPairs
from perspectivist.algorithms.chorus.ridge import Single, by_annotator, main_axes
from perspectivist.arrays import FloatArray

_FEWEST_MEMBERS = 3
_MOST_GROUPS = 300
_IMAGINED_MEMBERS = 10.0
_CIRCLES = 8


def groups_of(attributes: pd.DataFrame | None, annotators: "pd.Index[str]") -> tuple[str, ...]:
    """The attributes' values that several of these annotators share, as `attribute=value`."""
    if attributes is None:
        return ()
    sizes = _memberships(attributes, annotators).value_counts(sort=False)
    shared = sizes[(sizes >= _FEWEST_MEMBERS) & (sizes < len(annotators))]
    return tuple(shared.sort_values(ascending=False, kind="stable").index[:_MOST_GROUPS])


def members(
    attributes: pd.DataFrame | None, annotators: "pd.Index[str]", groups: tuple[str, ...]
) -> sparse.csr_array:
    """A row for each annotator, with 1 in the column of each of their groups."""
    if not groups:
        return sparse.csr_array(np.empty((len(annotators), 0), np.float32))
    found = _memberships(attributes, annotators)
    found = found[found.isin(groups)]
    cells = found.index.to_numpy(np.intp), pd.Index(groups).get_indexer(pd.Index(found))
    return sparse.csr_array((np.ones(len(found), "f"), cells), (len(annotators), len(groups)))


def _memberships(attributes: pd.DataFrame | None, annotators: "pd.Index[str]") -> "pd.Series[str]":
    """Each `attribute=value`, by the annotator's position. An age of 34 becomes 3x."""
    found = [pd.Series(dtype="str")]
    if attributes is None:
        return found[0]
    for name, cells in attributes.reindex(annotators).items():
        given = cells.reset_index(drop=True).dropna().astype("str")
        rounded = given.str.replace(r"^([1-9])(\d{1,2})(\.\d*)?$", _first_digit, regex=True)
        found.append(f"{name}=" + rounded[given != ""])
    memberships: pd.Series[str] = pd.concat(found)
    return memberships


def _first_digit(number: re.Match[str]) -> str:
    return number[1] + "x" * len(number[2])


def pooled(pairs: EncodedPairs, traits: FloatArray) -> Single:
    """A ridge regression of annotators' traits on their groups, of shape (groups, traits).

    Args:
        pairs: The rated pairs.
        traits: A row for each annotator.
    """
    if not pairs.groups.shape[1]:
        return np.zeros((0, traits.shape[1]), np.float32)
    rated, first, sizes = np.unique(pairs.annotator, return_index=True, return_counts=True)
    design, weights = pairs.groups[first].toarray(), sizes / (sizes + 5)
    gaps = traits[rated] - traits[rated].mean(axis=0)
    moments = (design.T * weights) @ design + _IMAGINED_MEMBERS * np.eye(design.shape[1])
    return np.linalg.solve(moments, (design.T * weights) @ gaps).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Circles:
    """Whom each annotator follows. A circle is a main axis of how the annotators' ratings vary.

    Attributes:
        leanings: How each circle rated each text.
        ties: How each annotator departs from the panel's prediction with each circle.
    """

    leanings: Single
    ties: Single

    @classmethod
    def of(
        cls, pairs: EncodedPairs, places: FloatArray, residual: FloatArray, shape: tuple[int, int]
    ) -> Self:
        """Learn from ratings and their residuals, leaving each rating out of its own circles."""
        sizes = np.bincount(pairs.annotator, minlength=shape[1])
        level = (np.bincount(pairs.annotator, places, shape[1]) + 3 * places.mean()) / (sizes + 3)
        gaps = ((places - level[pairs.annotator]) / (places.std() + 1e-6)).astype(np.float32)
        table = sparse.csr_array((gaps, (pairs.text, pairs.annotator)), shape=shape)
        axes = main_axes(table, _CIRCLES, np.random.default_rng(0))
        leanings = table @ axes
        others = leanings[pairs.text] - gaps[:, None] * axes[pairs.annotator]
        unit = np.float32(np.sqrt(np.mean(others**2) * _CIRCLES) + 1e-6)
        precision = np.full(len(gaps), 1 / (residual.var() + 1e-9))
        ties = by_annotator(pairs.annotator, shape[1], residual, precision, others / unit)
        return cls(leanings / unit, ties)

    def __call__(self, queries: EncodedPairs) -> Single:
        pull: Single = np.sum(self.leanings[queries.text] * self.ties[queries.annotator], axis=1)
        return pull
