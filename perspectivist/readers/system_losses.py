"""The judges' answers that a ranking cannot use, and whether leaving them out tilts it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from perspectivist.data.scale import Scale
from perspectivist.errors import InputError, counted, quote
from perspectivist.readers.columns.names import called
from perspectivist.readers.options import option
from perspectivist.readers.table import Table
from perspectivist.stats.significance import LEVEL

PLACE = "(human|final|overall|model|system|output)?(rank(ing)?|place|placing|position)"
_GRADE = ".*(score|rating|grade)"


def require_one_direction(table: Table, of_humans: Sequence[str]) -> None:
    """Refuse a judge's scores beside the humans' ranks, or the reverse: they run opposite ways."""
    own = [name for name in table.headings if name not in of_humans]
    places, grades = called(table.headings, PLACE), called(own, _GRADE)
    if called(of_humans, PLACE):
        contrary = [] if places else grades
    else:
        contrary = [] if called(table.headings, _GRADE) else called(own, "rank(ing)?")
    if contrary and len(of_humans) == 1:
        raise InputError(
            f"The humans gave {quote(of_humans[0])}, and {table.title} has {quote(contrary[0])}: "
            "the best is the lowest in one, and the highest in the other. Give the humans' answer "
            "for each of the judge's: on three points, --judge-labels 1=3,2=2,3=1. If both run the "
            "same way, head them alike."
        )


def require_usable(answers: pd.DataFrame) -> None:
    """Refuse judges of whose answers none can be read."""
    given = answers[answers["status"] != "missing"]
    if len(given) and not (given["status"] == "answered").any():
        first = given.iloc[0]
        raise InputError(
            f"No answer of {quote(first['judge'])} is one of the humans', such as "
            f"{quote(first['answer'])}. Say what each means with --judge-labels or, for pairs, "
            "write first, tie and second."
        )


def require_known_scale(answers: pd.DataFrame, scale: Scale) -> None:
    """Refuse judges' numbers just beyond a scale that is only the range of the humans' ratings.

    They may be the worst or the best ratings. A far one, such as 99 or -1, marks a failure.
    """
    lowest = scale.low - scale.width if scale.low < 0 else max(scale.low - 2 * scale.width, 0)
    is_near = answers["value"].between(lowest, scale.high + 2 * scale.width)
    beyond = answers[is_near & (answers["status"] == "off scale")]
    if beyond.empty:
        return
    judge = beyond["judge"].iloc[0]
    values = beyond["value"][beyond["judge"] == judge]
    wider = Scale(min(scale.low, beyond["value"].min()), max(scale.high, beyond["value"].max()))
    raise InputError(
        f"The humans' ratings run from {scale.low:g} to {scale.high:g}, and {quote(judge)} gave "
        f"{counted(len(values), 'answer')} beyond that, such as {values.iloc[0]:g}. If those are "
        f"ratings, state the scale, such as {option('--scale', str(wider))}\nIf they mark "
        f"failures, leave them out with {option('--scale', str(scale))}"
    )


def uneven_losses(rows: pd.DataFrame, systems: pd.Index) -> dict[str, str]:
    """A warning for each source whose share of lost answers differs by system, by a χ² test.

    Args:
        rows: As `Contest.answers`, with a `value` of NaN where an answer is lost.
        systems: The names.
    """
    warnings = {}
    losing = rows["source"][rows["value"].isna()].unique()
    for source, own in rows[rows["source"].isin(losing)].groupby("source"):
        about = own.filter(like="system_").to_numpy()
        is_lost = np.repeat(own["value"].isna().to_numpy(), about.shape[1])
        by_system = pd.Series(is_lost).groupby(about.ravel())
        shares, overall = by_system.mean(), is_lost.mean()
        spread = (by_system.size() * (shares - overall) ** 2).sum()
        if spread > 0 and chdtrc(len(shares) - 1, spread / (overall * (1 - overall))) < LEVEL:
            least, *_, most = systems[shares.sort_values(kind="stable").index]
            warnings[str(source)] = (
                f"Do not trust the ranking by “{source}”: it leaves out {shares.max():.0%} of its "
                f"answers about “{most}”, and {shares.min():.0%} of those about “{least}”."
            )
    return warnings
