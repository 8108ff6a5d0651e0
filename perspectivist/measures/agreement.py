"""Agreement between annotators: Krippendorff's α, and Cohen's κ and Kendall's τ-b for each pair.

One sparse product gives the filled cells of all pairs' contingency tables, a block of annotators
at a time. So time and memory follow the pairs that share items, not the annotators squared.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.stats.bootstrap import ClusterBootstrap

_DRAWS = 2000
_MOST_BUNDLES = 2000
_MOST_CATEGORIES = 256
_CELLS_AT_ONCE = 2_000_000


def krippendorff_alpha(
    rows: pd.DataFrame, rng: np.random.Generator | None, *, ordered: bool = True
) -> pd.DataFrame:
    """α = 1 − D_observed / D_expected with its 95% interval, for each `level` of measurement.

    Only items with several ratings count, and α is NaN where undefined. Ordinal α is interval α on
    the ratings' mid-ranks, which the resamples keep.

    Args:
        rows: `item` and `rating`. If they have a `document`, those are resampled in place of the
            items, and the interval is widened by Student's t for their number.
        rng: Without one there is no interval.
        ordered: If not, there is only the nominal level.
    """
    rows = rows[rows.groupby("item")["rating"].transform("size") > 1]
    columns = ["level", "alpha", "ci_low", "ci_high", "items"]
    if rows.empty:
        return pd.DataFrame([], columns=columns)
    item = pd.factorize(rows["item"], sort=True)[0]
    has_documents = "document" in rows
    clusters = pd.factorize(rows["document"], sort=True)[0] if has_documents else item
    bootstrap = ClusterBootstrap(
        clusters,
        rng or np.random.default_rng(0),
        draws=_DRAWS if rng and clusters.max() > 0 else 0,
        most_bundles=_MOST_BUNDLES,
        small_sample=has_documents,
    )
    levels = []
    for level, observed, expected in _disagreements(rows["rating"], item, bootstrap):
        if ordered or level == "nominal":
            alphas = 1 - observed / np.where(expected > 1e-9, expected, np.nan)
            levels.append((level, *bootstrap.estimate(alphas, (-np.inf, 1)), item.max() + 1))
    return pd.DataFrame(levels, columns=columns)


def _disagreements(
    ratings: "pd.Series[float]", item: IntArray, bootstrap: ClusterBootstrap
) -> Iterator[tuple[str, FloatArray, FloatArray]]:
    """Each level's observed and expected disagreement in each draw, times the number of ratings."""
    raters, count = np.bincount(item)[item], bootstrap.total(np.ones(len(item)))
    category, categories = pd.factorize(ratings)
    if len(categories) <= _MOST_CATEGORIES:
        cell = pd.factorize(item * len(categories) + category)[0]
        margins = bootstrap.counts(category, len(categories))
        observed = bootstrap.total((raters - np.bincount(cell)[cell]) / (raters - 1))
        yield "nominal", observed, (count**2 - np.sum(margins**2, axis=1)) / (count - 1)
    for level, scores in (("ordinal", ratings.rank()), ("interval", ratings)):
        values = ((scores - scores.min()) / (np.ptp(scores) or 1)).to_numpy(np.float64)
        gaps = values - np.bincount(item, values)[item] / raters
        observed = bootstrap.total(gaps**2 * raters / (raters - 1))
        squares = bootstrap.total(values**2) - bootstrap.total(values) ** 2 / count
        yield level, observed, squares * count / (count - 1)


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
    """Each pair's κ = (p_observed − p_chance) / (1 − p_chance)."""
    shared = cells.total(cells.count)
    alike = cells.total(np.where(cells.first == cells.second, cells.count, 0))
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
