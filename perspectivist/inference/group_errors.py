"""Whether some groups of annotators are served worse, and whether disagreement accounts for it."""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from perspectivist.arrays import FloatArray
from perspectivist.inference.design import invert
from perspectivist.inference.regression import holm
from perspectivist.inference.summary import LEVEL, Gap, GroupFindings

_TRIAL = ["dataset", "algorithm"]
_DISAGREEMENT = ["z_disagreement", "z_distance"]


def group_errors(errors: pd.DataFrame, levels: pd.DataFrame, smallest: int) -> pd.DataFrame:
    """A row for each dataset, algorithm and group of at least `smallest` tested annotators.

    `gap` is the group's NMSE less that of the attribute's other groups, and `adjusted_gap` is the
    same among people who disagree equally. Annotators are the independent units. P-values are
    two-sided, and Holm-adjusted over the groups of one dataset and algorithm.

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
        {"dataset": dataset, "algorithm": algorithm, "attribute": attribute, "level": level}
        | _compared(rows, rows["level"] == level)
        for (dataset, algorithm, attribute), rows in people.groupby([*_TRIAL, "attribute"])
        if rows["level"].nunique() > 1
        for level in sorted(rows["level"].unique())
    ]
    table = pd.DataFrame(found)
    for name in ("gap_p", "adjusted_gap_p") if found else ():
        table[name] = table.groupby(_TRIAL)[name].transform(
            lambda p: pd.Series(holm(p.dropna().to_dict()), p.index, float)
        )
    return table


def served_worse(groups: pd.DataFrame, algorithm: str) -> GroupFindings:
    """The gaps above zero that are significant after Holm's adjustment."""
    own = groups[groups["algorithm"] == algorithm]
    own = own.assign(remains=(own["adjusted_gap"] > 0) & (own["adjusted_gap_p"] < LEVEL))
    worse = own[(own["gap"] > 0) & (own["gap_p"] < LEVEL)].sort_values("gap", ascending=False)
    gaps = map(Gap.model_validate, worse[[*Gap.model_fields]].to_dict("records"))
    return GroupFindings(algorithm=algorithm, compared=len(own), worse=tuple(gaps))


def _compared(rows: pd.DataFrame, member: "pd.Series[bool]") -> dict[str, float]:
    rows = rows.assign(member=member.astype(float), one=1.0)
    fits = {
        "nmse": _first_term(rows[member], ["one"]),
        "gap": _first_term(rows, ["member", "one"]),
        "adjusted_gap": _first_term(
            rows.dropna(subset=_DISAGREEMENT), ["member", "one", *_DISAGREEMENT]
        ),
    }
    # The smaller side decides how well the variance is known.
    spare = {"nmse": member.sum() - 1, "gap": min(member.sum(), (~member).sum()) - 1}
    found: dict[str, float] = {"annotators": int(member.sum())}
    for name, (estimate, error) in fits.items():
        freedom = spare.get(name, spare["gap"])
        margin = float(stdtrit(freedom, 0.975)) * error
        found |= {
            name: estimate,
            f"{name}_low": estimate - margin,
            f"{name}_high": estimate + margin,
        }
        if name != "nmse":
            found[f"{name}_p"] = 2 * float(stdtr(freedom, -abs(estimate) / error))
    return found | {"nmse_low": float(np.maximum(found["nmse_low"], 0))}


def _first_term(rows: pd.DataFrame, terms: list[str]) -> tuple[float, float]:
    """Its coefficient by weighted least squares, and its HC3 standard error."""
    x: FloatArray = rows[terms].to_numpy()
    y, weights = rows["nmse"].to_numpy(), rows["n_test"].to_numpy()
    inverse, estimable = invert((x.T * weights) @ x, weights.sum())
    if not estimable[0]:
        return np.nan, np.nan
    hat = inverse @ (x.T * weights)
    coefficients, spare = hat @ y, 1 - np.einsum("ij,ji->i", x, hat)
    left_out = (y - x @ coefficients) / np.where(spare > 1e-9, spare, np.nan)
    return float(coefficients[0]), float(np.linalg.norm(hat[0] * left_out) or np.nan)
