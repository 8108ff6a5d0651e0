"""The answer to how good the labels are."""

from collections.abc import Sequence

import pandas as pd

from perspectivist.data.collection import Collection
from perspectivist.experiments.panel.results import Panel
from perspectivist.experiments.panel.wording import UNKNOWN
from perspectivist.people.flags import COPIED

# Krippendorff's own thresholds.
RELIABLE, TENTATIVE = 0.8, 0.667

_WORTH_SAYING = 0.015


def of_one(panel: Panel) -> str:
    """Whether a single rating can be relied on, with α and what it rests on."""
    about = panel.about
    if pd.isna(about["ci_low"]):
        return UNKNOWN
    said = [
        f"{_verdict(panel)}. Krippendorff's {about['level']} α is {_alpha(panel)}, where 0 is "
        f"chance, 1 is perfect and {RELIABLE} is usually asked for."
    ]
    if panel.may_be_codes:
        said.append(
            f"That takes the numbers {panel.scale.low:g} to {panel.scale.high:g} as ordered. If "
            f"they are codes for categories, α is {panel.nominal_alpha:z.2f}: pass --scale "
            "categories."
        )
    if pd.notna(about["same"]):
        said.append(
            f"Two raters of a text give the same answer {about['same']:.0%} of the time, against "
            f"{about['same_by_chance']:.0%} by chance."
        )
    if (panel.people["flag"] == COPIED).any():
        said.append("Raters who look like copies of one another count once.")
    if about["alpha_unflagged"] - about["alpha"] >= _WORTH_SAYING:
        said.append(f"Without the flagged annotators, α is {about['alpha_unflagged']:z.2f}.")
    return " ".join(said)


def of_many(panels: Sequence[Panel]) -> str:
    """The range of α over many panels."""
    known = [each for each in panels if pd.notna(each.about["ci_low"])]
    if not known:
        return UNKNOWN
    low, high = (pick(known, key=lambda each: each.about["alpha"]) for pick in (min, max))
    weak = sum(each.about["ci_high"] < TENTATIVE for each in known)
    return (
        f"Krippendorff's α, for which 0 is chance and 1 is perfect, runs from {_alpha(low)} "
        f"on “{low.title}” to {_alpha(high)} on “{high.title}”. On {weak} of {len(known)} "
        f"it is clearly below {TENTATIVE}, so that a single rating is not a dependable label."
    )


def _verdict(panel: Panel) -> str:
    about = panel.about
    if about["ci_high"] < TENTATIVE:
        return "a single rating is not a dependable label"
    if panel.collection == Collection.AGREED_ONLY:
        return (
            "texts on which raters disagree seem to have been left out, so the file cannot tell "
            "how dependable a single rating is"
        )
    if about["ci_low"] < TENTATIVE:
        return "a single rating may or may not be dependable"
    if panel.may_be_codes and panel.nominal_alpha < TENTATIVE:
        return "a single rating is seldom far from another, but often not the same"
    if about["ci_low"] >= RELIABLE:
        return "the annotators agree well, so a single rating is a dependable label"
    return "a single rating is a fair label"


def _alpha(panel: Panel) -> str:
    about = panel.about
    return f"{about['alpha']:z.2f} (95% interval {about['ci_low']:z.2f} to {about['ci_high']:z.2f})"
