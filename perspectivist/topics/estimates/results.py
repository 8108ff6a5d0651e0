"""The stored estimates of one question, and how their figures are written."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.measures.estimates.quantities import MEAN
from perspectivist.measures.estimates.question import ALL, GROUP, Status
from perspectivist.reporting.numbers import number
from perspectivist.reporting.provenance import titles
from perspectivist.reporting.rounding import GroupColumns
from perspectivist.runs.tables.estimates import CHECKS, ESTIMATES, SAMPLES
from perspectivist.stats.estimate import Estimate
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.result import Run, manifest_of, once_per_run, rows_if_any

Row = Mapping[Any, Any]
_OF_MEMBERS = GroupColumns(intervals={"estimate": ("low", "high")})
# What else a group's row holds of its members' ratings, or of which texts they rated.
_WITHHELD = ["humans_only", "humans_low", "humans_high", "worth", "rated"]


@dataclass(frozen=True, eq=False)
class Results:
    """What was estimated of one question.

    Attributes:
        title: What sentences call it.
        about: Its row of `SAMPLES`.
        rows, checks: Its rows of `ESTIMATES`, as they may be shown, and of `CHECKS`.
        rounding: What a table with groups adds to its caption.
    """

    title: str
    about: Row
    rows: pd.DataFrame
    checks: pd.DataFrame
    rounding: str = ""

    @cached_property
    def overall(self) -> pd.DataFrame:
        """The rows for all the texts and the whole panel."""
        return self.rows[self.rows["slice"].isna()]

    @cached_property
    def lead(self) -> Row:
        """The row that the report leads with."""
        return self._leading(self.overall).to_dict("records")[0]

    @cached_property
    def slices(self) -> pd.DataFrame:
        """The same for each slice."""
        return self._leading(self.rows[self.rows["slice"].notna()])

    @property
    def status(self) -> Status:
        return Status(self.lead["status"])

    @property
    def judges(self) -> list[str]:
        return [*self.overall["judge"][self.overall["judge"] != ALL].unique()]

    def spec(self, quantity: str) -> str:
        """The format of a quantity. A mean has three digits of the scale's width."""
        if quantity != MEAN:
            return ".1%"
        digits = 2 - int(np.floor(np.log10(self.about["scale_high"] - self.about["scale_low"])))
        return f".{max(digits, 0)}f"

    def shown(self, row: Row, column: str) -> str:
        return number(row[column], self.spec(row["quantity"]))

    def _leading(self, rows: pd.DataFrame) -> pd.DataFrame:
        quantity = str(self.about["quantity"])
        return rows[(rows["judge"] == ALL) & (rows["quantity"] == quantity)]


@once_per_run
def results_of(run: Run) -> list[Results]:
    """Each question's estimates. A folder of an earlier release has none."""
    estimates, checks = rows_if_any(run, ESTIMATES), rows_if_any(run, CHECKS)
    names, results = titles(manifest_of(run)), []
    for about in rows_if_any(run, SAMPLES).to_dict("records"):
        rows, own_checks = (t[t["dataset"] == about["dataset"]] for t in (estimates, checks))
        rows, rounding = _disclosed(rows, about, run)
        results.append(Results(names[about["dataset"]], about, rows, own_checks, rounding))
    return results


def _disclosed(rows: pd.DataFrame, about: Row, run: Run) -> tuple[pd.DataFrame, str]:
    """Exact means would tell who has an attribute. A faction's members are no secret."""
    is_group = rows["slice_of"] == GROUP
    if not is_group.any() or Disclosure.of(run).is_private:
        return rows, ""
    disclosure, groups = Disclosure.of(run), rows[is_group]
    # Rounding mirrors the upper margin, so that must be the wider of the two.
    margin = np.maximum(groups["high"] - groups["estimate"], groups["estimate"] - groups["low"])
    shown = disclosure.groups(groups.assign(high=groups["estimate"] + margin), _OF_MEMBERS)
    least, most = np.array([bounds_of(about, quantity) for quantity in shown["quantity"]]).T
    bounded = {name: shown[name].clip(least, most) for name in _OF_MEMBERS.figures}
    shown = shown.assign(**bounded).drop(columns=_WITHHELD)
    caption = disclosure.caption(has_blanks=shown["estimate"].hasnans)
    return pd.concat([rows[~is_group], shown]), caption


def bounds_of(about: Row, quantity: str) -> tuple[float, float]:
    """The least and the most that a quantity can be, given a row of `SAMPLES`."""
    return (about["scale_low"], about["scale_high"]) if quantity == MEAN else (0, 1)


def estimate_in(row: Row) -> Estimate:
    """The corrected figure of a row."""
    return Estimate(row["estimate"], row["low"], row["high"])


def humans_in(row: Row) -> Estimate:
    """What the humans' ratings give by themselves."""
    return Estimate(row["humans_only"], row["humans_low"], row["humans_high"])


def called(quantity: str) -> str:
    """A quantity within a sentence."""
    return "mean rating" if quantity == MEAN else f"share of “{quantity}”"
