"""Which judge is best: each one's loss, and a paired test of each two.

The advantage probability counts draws, so a judge that answers 3.4 in place of 3 loses duels while
it comes nearer to the humans. The mean loss is a proper score: calibration can only improve it.
"""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import bdtr

from perspectivist.arrays import FloatArray
from perspectivist.measures.judges.bench import Bench
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.multiple_testing import holm
from perspectivist.stats.significance import t_test


def losses_of(bench: Bench, judge: FloatArray) -> FloatArray:
    """The judge's loss on each rating. None is above that of the worst answer on the scale.

    That is what a missing or unreadable answer gets.
    """
    losses, scale = bench.loss(bench.charged(judge)), bench.ratings.scale
    if bench.is_exact:
        return losses
    values = bench.ratings.values
    worst = np.maximum(values - scale.low, scale.high - values) ** 2
    capped: FloatArray = np.fmin(losses, worst)
    return capped


def paired_differences(bench: Bench, losses: Mapping[str, FloatArray]) -> pd.DataFrame:
    """Each two judges, the better `first`, with its `lead` in mean loss and the test of that.

    Where answers match or differ and each text has one rating, `only_first` and `only_second` count
    the texts that one of them alone got right, and `mcnemar_p` is McNemar's exact test. It is the
    test unless the texts come in groups. `p` has Holm's correction.
    """
    has_one_rating = bench.is_exact and not bench.others.any()
    rows = []
    for first, second in combinations(sorted(losses, key=lambda name: losses[name].mean()), 2):
        leads = losses[second] - losses[first]
        lead, p = _mean_lead(bench, leads)
        row = {"first": first, "second": second, **lead.columns("lead"), "p": p}
        if has_one_rating:
            won, lost = int((leads > 0).sum()), int((leads < 0).sum())
            row |= {"only_first": won, "only_second": lost, "mcnemar_p": sign_test(won, lost)}
            if bench.clusters is None:
                row["p"] = row["mcnemar_p"]
        rows.append(row)
    pairs = pd.DataFrame(rows)
    return pairs.assign(p=holm(pairs["p"])) if rows else pairs


def _mean_lead(bench: Bench, leads: FloatArray) -> tuple[Estimate, float]:
    """The mean of n paired differences, with its cluster-robust t-test.

    With G texts or groups, and s the sum of one's differences less their mean, the variance is
    Σs² / n² · G / (G − 1), on G − 1 degrees of freedom. If the judges differ on only k of them, no
    p-value is below that of k tosses of a coin that all fall alike.
    """
    mean = float(leads.mean())
    sums = np.bincount(bench.unit, leads - mean)
    if len(sums) < 2:
        return Estimate(mean), 1.0
    error = np.sqrt((sums**2).sum() * len(sums) / (len(sums) - 1)) / len(leads)
    interval, p = t_test(mean, error, len(sums) - 1)
    differing = np.count_nonzero(np.bincount(bench.unit, leads))
    return Estimate(mean, *interval), max(p, sign_test(int(differing), 0))


def sign_test(first: int, second: int) -> float:
    """The two-sided exact p-value of two counts that are equally likely."""
    return min(1.0, 2 * float(bdtr(min(first, second), first + second, 0.5)))
