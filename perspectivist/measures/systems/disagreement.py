"""Where two sources clearly rank systems otherwise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.measures.systems.scores import Scores
from perspectivist.stats.multiple_testing import holm
from perspectivist.stats.significance import LEVEL, NO_VARIANCE


@dataclass(frozen=True, eq=False)
class Disagreement:
    """A source beside its reference, on the systems that both of them link.

    Attributes:
        pairs: How many pairs of systems both put in an order.
        same_order: The share of those in the same order; NaN without any.
        tested: How many systems have the intervals that a test needs.
        moved: A row for each `system` that clearly moves: its `rank` and `reference_rank` among
            those systems, its adjusted `p`, and the `rival` with which it most clearly swaps.
    """

    pairs: int
    same_order: float
    tested: int
    moved: pd.DataFrame

    @property
    def p(self) -> float:
        """The least of the moved systems' p-values, or 1 if none moved."""
        return float(self.moved["p"].min()) if len(self.moved) else 1.0


def disagreement(
    source: Sequence[Scores], reference: Sequence[Scores], comparisons: int = 1
) -> Disagreement:
    """Find the systems that clearly move. Each must pass two tests.

    1. Its standardised score differs, with Holm's correction for the systems and Bonferroni's for
       the `comparisons`. A source that is only more decisive spreads all its scores, and that is
       no disagreement.
    2. It swaps places with some rival, and each source is sure of its own order at 5%. A wider or
       narrower lead is no disagreement either.
    """
    parts, pairs, same = [], 0, 0
    for own, theirs in _common_sets(source, reference):
        agreement = np.sign(own.leads) * np.sign(theirs.leads)
        pairs += int(np.count_nonzero(agreement)) // 2
        same += int(np.count_nonzero(agreement > 0)) // 2
        gaps, p = _gap_test(own, theirs)
        is_swapped = (agreement < 0) & (own.leads * gaps[:, None] > 0)
        swap_p = np.where(is_swapped, np.maximum(own.p_values, theirs.p_values), 1)
        swap_p = np.nan_to_num(swap_p, nan=1)
        columns = {
            "system": own.systems,
            "rank": own.ranks,
            "reference_rank": theirs.ranks,
            "p": p,
            "rival": own.systems[swap_p.argmin(axis=1)],
            "swap_p": swap_p.min(axis=1),
        }
        parts.append(pd.DataFrame(columns))
    if not parts:
        return Disagreement(0, np.nan, 0, pd.DataFrame())
    rows = pd.concat(parts, ignore_index=True)
    rows["p"] = (holm(rows["p"]) * comparisons).clip(max=1)
    moved = rows[(rows["p"] < LEVEL) & (rows["swap_p"] < LEVEL)].drop(columns="swap_p")
    share = same / pairs if pairs else np.nan
    return Disagreement(pairs, share, int(rows["p"].count()), moved.sort_values("p"))


class _Subset:
    """Some of a linked set's systems, by their `places` in it."""

    def __init__(self, scores: Scores, places: IntArray) -> None:
        self.covariance, self.places = scores.covariance, places
        self.systems = scores.systems[places]
        self.centred = scores.values[places] - scores.values[places].mean()
        self.leads = scores.leads[np.ix_(places, places)]
        self.p_values = scores.p_values[np.ix_(places, places)]
        self.ranks = 1 + (self.leads < 0).sum(axis=1)


def _common_sets(
    source: Sequence[Scores], reference: Sequence[Scores]
) -> Iterator[tuple[_Subset, _Subset]]:
    def places(sets: Sequence[Scores]) -> pd.DataFrame:
        rows = [
            (system, number, place)
            for number, scores in enumerate(sets)
            for place, system in enumerate(scores.systems)
        ]
        return pd.DataFrame(rows, columns=["system", "set", "place"])

    both = places(source).merge(places(reference), on="system", suffixes=("", "_reference"))
    for _, rows in both.groupby(["set", "set_reference"]):
        if len(rows) > 1:
            yield (
                _Subset(source[rows["set"].iloc[0]], rows["place"].to_numpy()),
                _Subset(
                    reference[rows["set_reference"].iloc[0]], rows["place_reference"].to_numpy()
                ),
            )


def _gap_test(own: _Subset, theirs: _Subset) -> tuple[FloatArray, FloatArray]:
    """Each gap θ/s − θ′/s′, where s is the spread of a source's scores, and its t-test's p.

    The test is paired: what a cluster does to both sources cancels.
    """
    if not (own.leads.any() and theirs.leads.any()):
        return np.zeros(len(own.systems)), np.full(len(own.systems), np.nan)
    spread, their_spread = own.centred.std(), theirs.centred.std()
    errors, freedom = own.covariance.of_centred(own.places)
    their_errors, their_freedom = theirs.covariance.of_centred(theirs.places)
    shared = own.covariance.shared_with(theirs.covariance, own.places, theirs.places)
    variance = (errors / spread) ** 2 + (their_errors / their_spread) ** 2
    variance = np.maximum(variance - 2 * shared / (spread * their_spread), NO_VARIANCE)
    gaps = own.centred / spread - theirs.centred / their_spread
    return gaps, 2 * stdtr(np.minimum(freedom, their_freedom), -np.abs(gaps) / np.sqrt(variance))
