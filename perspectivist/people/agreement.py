"""Agreement between annotators: Krippendorff's α, and Cohen's κ and Kendall's τ-b for each pair.

One sparse product gives the filled cells of all pairs' contingency tables, a block of annotators
at a time. So time and memory follow the pairs that share items, not the annotators squared.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtri, stdtrit

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.seeds import resampled_counts

_DRAWS = 2000
# Items are drawn in groups, so that the cost does not grow with their number.
_MOST_GROUPS = 2000
_MOST_CATEGORIES = 256
_CELLS_AT_ONCE = 2_000_000


def krippendorff_alpha(
    rows: pd.DataFrame, rng: np.random.Generator | None, *, ordered: bool = True
) -> pd.DataFrame:
    """`alpha` with its 95% interval, for each `level` of measurement; NaN where undefined.

    Only items with several ratings count. Ordinal α is interval α on the ratings' mid-ranks, which
    the resamples keep. Ratings that are not `ordered` have only the nominal level, and without
    `rng` there is no interval. If the rows have a `document`, those are resampled in place of the
    items, and the interval is widened by Student's t for their number.
    """
    rows = rows[rows.groupby("item")["rating"].transform("size") > 1]
    found = []
    if len(rows):
        item = pd.factorize(rows["item"], sort=True)[0]
        unit = pd.factorize(rows["document"], sort=True)[0] if "document" in rows else item
        group = (rng.permutation(unit.max() + 1) % _MOST_GROUPS)[unit] if rng else 0 * item
        groups = group.max() + 1
        draws = resampled_counts(groups, _DRAWS, rng) if rng else np.ones((0, 1))
        weights = np.vstack([np.ones(groups), draws], dtype=np.float64)
        for level, observed, expected in _disagreements(rows["rating"], item, group, weights):
            if not ordered and level != "nominal":
                break
            alpha, *resampled = 1 - observed / np.where(expected > 1e-9, expected, np.nan)
            defined = [each for each in resampled if not np.isnan(each)]
            bounds = (
                np.quantile(defined, [0.025, 0.975]) if groups > 1 and defined else [np.nan] * 2
            )
            if "document" in rows and groups > 1:
                stretch = stdtrit(groups - 1, 0.975) / ndtri(0.975) * np.sqrt(groups / (groups - 1))
                bounds = np.minimum(alpha + stretch * (np.array(bounds) - alpha), 1)
            found.append((level, alpha, *bounds, item.max() + 1))
    return pd.DataFrame(found, columns=["level", "alpha", "ci_low", "ci_high", "items"])


def _disagreements(
    ratings: "pd.Series[float]", item: IntArray, group: IntArray, weights: FloatArray
) -> Iterator[tuple[str, FloatArray, FloatArray]]:
    """The observed and the expected disagreement under each row of weights, times the ratings."""

    def total(values: NDArray[np.floating]) -> FloatArray:
        return weights @ np.bincount(group, values)

    raters, count = np.bincount(item)[item], total(np.ones(len(item)))
    category, categories = pd.factorize(ratings)
    if len(categories) <= _MOST_CATEGORIES:
        cell = pd.factorize(item * len(categories) + category)[0]
        margins = weights @ sparse.csr_array((np.ones(len(item)), (group, category))).toarray()
        observed = total((raters - np.bincount(cell)[cell]) / (raters - 1))
        yield "nominal", observed, (count**2 - np.sum(margins**2, axis=1)) / (count - 1)
    for level, scores in (("ordinal", ratings.rank()), ("interval", ratings)):
        values = ((scores - scores.min()) / (np.ptp(scores) or 1)).to_numpy(np.float64)
        gaps: FloatArray = values - np.bincount(item, values)[item] / raters
        squares = np.subtract(total(values**2), total(values) ** 2 / count)
        yield (
            level,
            total(gaps**2 * raters / (raters - 1)),
            squares * count / (count - 1),
        )


@dataclass(frozen=True, eq=False)
class _Cells:
    """The filled cells of many pairs' contingency tables, sorted by pair, `first` and `second`."""

    pairs: int
    pair: IntArray
    first: IntArray
    second: IntArray
    count: FloatArray

    def total(self, values: FloatArray) -> FloatArray:
        return np.bincount(self.pair, values, self.pairs).astype(np.float64)

    def where(self, kept: BoolArray) -> "_Cells":
        columns = (self.pair, self.first, self.second, self.count)
        return _Cells(self.pairs, *(each[kept] for each in columns))  # type: ignore[arg-type]

    def margin(self, levels: IntArray) -> sparse.csr_array:
        """How often one side of each pair gave each level, of shape (pairs, levels)."""
        width = 1 + max(self.first.max(initial=0), self.second.max(initial=0))
        return sparse.csr_array((self.count, (self.pair, levels)), shape=(self.pairs, width))


def most_pairs(rows: pd.DataFrame) -> int:
    """An upper bound on the pairs that share an item."""
    raters, people = rows.groupby("item").size(), rows["annotator"].nunique()
    return int(min((raters * (raters - 1)).sum(), people * (people - 1)) // 2)


def pair_agreement(rows: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """For each pair that shares an item: `shared`, `kappa`, `kappa_binarised` and `tau`, or NaN.

    Args:
        rows: One for each `item` and `annotator`. A `rating` of NaN is no decision, which is a
            category of its own for κ, and is left out of τ.
        threshold: Ratings above it are one category for the binarised κ, and the others another.
    """
    annotator, names = pd.factorize(rows["annotator"], sort=True)
    level, values = pd.factorize(rows["rating"], sort=True)
    undecided, binary = len(values), np.r_[(values > threshold).astype(np.intp), 2]
    level = np.where(level < 0, undecided, level)
    found = []
    for people, cells in _contingency_tables(pd.factorize(rows["item"])[0], annotator, level):
        coarse = _Cells(
            cells.pairs, cells.pair, binary[cells.first], binary[cells.second], cells.count
        )
        columns = {
            "first": pd.Categorical.from_codes(people // len(names), names),
            "second": pd.Categorical.from_codes(people % len(names), names),
            "shared": cells.total(cells.count).astype(int),
            "kappa": _kappa(cells),
            "kappa_binarised": _kappa(coarse),
            "tau": _tau(cells.where((cells.first < undecided) & (cells.second < undecided))),
        }
        found.append(pd.DataFrame(columns))
    return pd.concat(found, ignore_index=True)


def _contingency_tables(
    item: IntArray, annotator: IntArray, level: IntArray
) -> Iterator[tuple[IntArray, _Cells]]:
    levels, people = level.max() + 1, annotator.max() + 1
    kinds, kind = np.unique(annotator * levels + level, return_inverse=True)
    who, what = np.divmod(kinds, levels)
    given = sparse.csr_array((np.ones(len(item), np.int32), (kind, item)))
    work = np.minimum(np.bincount(kind, np.bincount(item)[item]), len(kinds))
    block = (np.cumsum(np.bincount(who, work)) // _CELLS_AT_ONCE)[who]
    starts = np.flatnonzero(np.diff(block, prepend=-1)).tolist()
    for start, end in zip(starts, [*starts[1:], len(kinds)], strict=True):
        product = (given[start:end] @ given[start:].T).tocoo()
        row, column = product.row + start, product.col + start
        once = who[row] < who[column]
        row, column, count = row[once], column[once], product.data[once]
        both = who[row] * people + who[column]
        order = np.lexsort((what[row] * levels + what[column], both))
        pair, couples = pd.factorize(both[order])
        sides = what[row[order]], what[column[order]]
        yield couples, _Cells(len(couples), pair, *sides, count[order].astype(np.float64))


def _kappa(cells: _Cells) -> FloatArray:
    shared, alike = (
        cells.total(cells.count),
        cells.total(cells.count * (cells.first == cells.second)),
    )
    by_chance = (cells.margin(cells.first) * cells.margin(cells.second)).sum(axis=1)
    return _ratio(shared * alike - by_chance, shared**2 - by_chance)


def _tau(cells: _Cells) -> FloatArray:
    """Each pair's τ-b. Every sum here counts each two items twice."""
    everything = cells.total(cells.count) ** 2
    tied = [(cells.margin(side) ** 2).sum(axis=1) for side in (cells.first, cells.second)]
    untied = everything - tied[0] - tied[1] + cells.total(cells.count**2)
    spread = np.sqrt((everything - tied[0]) * (everything - tied[1]))
    return _ratio(untied - 4 * _discordant(cells), spread)


def _discordant(cells: _Cells) -> FloatArray:
    """The inversions of `second` within each pair, counted by the highest bit that differs."""
    found, bits = np.zeros(cells.pairs), int(cells.second.max(initial=0)).bit_length()
    key, count = cells.pair << bits | cells.second, cells.count
    for bit in reversed(range(bits)):
        order = np.argsort(key >> bit + 1, kind="stable")
        key, count = key[order], count[order]
        high = count * (key >> bit & 1)
        before = np.cumsum(high) - high
        starts = np.diff(key >> bit + 1, prepend=-1) != 0
        before -= np.maximum.accumulate(before * starts)
        found += np.bincount(key >> bits, (count - high) * before, cells.pairs)
    return found


def _ratio(above: FloatArray, below: FloatArray) -> FloatArray:
    return above / np.where(below > 0, below, np.nan)
