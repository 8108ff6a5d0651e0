"""Whether some groups of annotators are served worse, and whether disagreement accounts for it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.measures.hypotheses.summary import Gap, GroupFindings
from perspectivist.stats.multiple_testing import holm
from perspectivist.stats.significance import LEVEL, t_test

_TRIAL = ["dataset", "algorithm"]
_DISAGREEMENT = ["z_disagreement", "z_distance"]


def group_errors(errors: pd.DataFrame, levels: pd.DataFrame, smallest: int) -> pd.DataFrame:
    """A row for each dataset, algorithm and group of at least `smallest` tested annotators.

    `gap` is the group's NMSE less that of the attribute's other groups, and `adjusted_gap` is the
    same among people who disagree equally. Annotators are the independent units. P-values are
    two-sided, and Holm-adjusted over all groups and datasets of one algorithm.

    Args:
        errors: The per-annotator table.
        levels: `dataset`, `annotator`, `attribute` and `level`.
        smallest: Smaller groups are left out.
    """
    by_person = errors.assign(squared=errors["nmse"] * errors["n_test"]).groupby(
        [*_TRIAL, "annotator"]
    )
    people = by_person[["squared", "n_test"]].sum().join(by_person[_DISAGREEMENT].mean())
    people = people.assign(nmse=people["squared"] / people["n_test"]).reset_index().merge(levels)
    people = people[
        people.groupby([*_TRIAL, "attribute", "level"])["nmse"].transform("size") >= smallest
    ]
    found = [
        {"dataset": dataset, "algorithm": algorithm, "attribute": attribute} | figures
        for (dataset, algorithm, attribute), rows in people.groupby([*_TRIAL, "attribute"])
        if rows["level"].nunique() > 1
        for figures in _each_against_the_rest(rows)
    ]
    table = pd.DataFrame(found)
    for name in ("gap_p", "adjusted_gap_p") if found else ():
        table[name] = table.groupby("algorithm")[name].transform(holm)
    return table


def judged(groups: pd.DataFrame, algorithm: str) -> pd.DataFrame:
    """One algorithm's rows, with whether each group is served `worse`, and if that `remains`."""
    own = groups[groups["algorithm"] == algorithm]
    worse = (own["gap"] > 0) & (own["gap_p"] < LEVEL)
    remains = worse & (own["adjusted_gap"] > 0) & (own["adjusted_gap_p"] < LEVEL)
    return own.assign(worse=worse, remains=remains)


def served_worse(groups: pd.DataFrame, algorithm: str) -> GroupFindings:
    """The groups whose error under one algorithm is higher, after Holm's adjustment."""
    own = judged(groups, algorithm)
    worse = own[own["worse"]].sort_values("gap", ascending=False)
    gaps = map(Gap.model_validate, worse[[*Gap.model_fields]].to_dict("records"))
    compared = len(own.drop_duplicates(["attribute", "level"]))
    return GroupFindings(algorithm=algorithm, compared=compared, worse=tuple(gaps))


def _each_against_the_rest(rows: pd.DataFrame) -> Iterator[dict[str, object]]:
    """Each level's NMSE and both gaps, with their intervals and the gaps' p-values."""
    nmse, weights = rows["nmse"].to_numpy(float), rows["n_test"].to_numpy(float)
    one, disagreement = np.ones((len(rows), 1)), rows[_DISAGREEMENT].to_numpy(float)
    for level in sorted(rows["level"].unique()):
        member = (rows["level"] == level).to_numpy()
        size = int(member.sum())
        # The smaller side decides how well the variance is known.
        freedom = min(size, len(rows) - size) - 1
        fits = {
            "nmse": (*_last_term(one[member], nmse[member], weights[member]), size - 1),
            "gap": (*_last_term(np.c_[one, member], nmse, weights), freedom),
            "adjusted_gap": (*_last_term(np.c_[one, disagreement, member], nmse, weights), freedom),
        }
        found: dict[str, float] = {"annotators": size}
        for name, fit in fits.items():
            (low, high), p = t_test(*fit)
            found |= {name: fit[0], f"{name}_low": low, f"{name}_high": high, f"{name}_p": p}
        del found["nmse_p"]
        yield {"level": level, **found, "nmse_low": float(np.maximum(found["nmse_low"], 0))}


def _last_term(x: FloatArray, y: FloatArray, weights: FloatArray) -> tuple[float, float]:
    """The last term's coefficient by weighted least squares, and its HC3 standard error."""
    from statsmodels.regression.linear_model import WLS

    known = ~np.isnan(x).any(axis=1)
    x, y, weights = x[known], y[known], weights[known]
    # On yes or no, both measures of disagreement are one, but for rounding that WLS would fit.
    ranks = [np.linalg.matrix_rank(x[:, : n + 1], rtol=1e-6) for n in range(x.shape[1])]
    if not (is_new := np.diff(ranks, prepend=0) > 0)[-1]:
        return np.nan, np.nan
    fit = WLS(y, x[:, is_new], weights, hasconst=True).fit()
    leverage = np.einsum("ij,ji->i", fit.model.wexog, fit.model.pinv_wexog)
    return fit.params[-1], (fit.HC3_se[-1] or np.nan) if leverage.max() < 1 - 1e-9 else np.nan
