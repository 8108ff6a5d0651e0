"""In plain words: a judge against the least recall and precision that were asked of it."""

import numpy as np
import pandas as pd

from perspectivist.errors import counted, quote
from perspectivist.measures.judges.bounds import cases_needed
from perspectivist.measures.judges.signoff import Reason
from perspectivist.reporting.numbers import with_interval
from perspectivist.runs.tables import judges as tables
from perspectivist.stats.estimate import Estimate
from perspectivist.topics.judges.results import Results, Row

REASONS = (Reason.BELOW_BOUND, Reason.NEAR_BOUND, Reason.WITHIN_BOUNDS)


def asked(row: Row) -> str:
    """The bounds that a judge was held to, beside one human."""
    return (
        f"a recall of {row['min_recall']:.0%} (--min-recall) and a precision of "
        f"{row['min_precision']:.0%} (--min-precision)"
    )


def why(found: Results, row: Row) -> str:
    """The reason for a verdict that rests on the bounds."""
    name = row["judge"]
    if row["reason"] == Reason.WITHIN_BOUNDS:
        return f"{name} is shown to reach {asked(row)}."
    (short,) = found.rows(tables.RECALL, judge=name, answer=row["short_of"])
    measure, answer = row["short_in"], quote(row["short_of"])
    share, bound = Estimate.in_row(short, measure), row[f"min_{measure}"]
    shown = with_interval(share, ".0%")
    if measure == "recall":
        said = f"{name} finds {shown} of the texts that {found.reference} calls {answer}"
    else:
        said = f"{name} is right about {shown} of the texts that it calls {answer}"
    said += f", and --min-{measure} asks for {bound:.0%}."
    if row["reason"] == Reason.BELOW_BOUND:
        return said
    if share.value <= bound:
        return f"{said} That may be chance, but more rated texts are unlikely to bring a yes."
    if found.about["clusters"] or measure != "recall":
        return f"{said} Rate more such texts, from as many sources as you can."
    needed = cases_needed(share.value, bound)
    return (
        f"{said} At that rate it takes about {np.maximum(needed, short['texts'] + 1):,} such texts "
        f"to show it, and there are {short['texts']:,}."
    )


def on_weakest_answer(found: Results, judge: Row) -> str:
    """A judge's lowest recall beside one human, and the answers that a yes leaves open."""
    rows = [row for row in found.rows(tables.RECALL, judge=judge["judge"]) if row["texts"]]
    if not rows:
        return ""
    row = min(rows, key=lambda each: each["recall"])
    said = (
        f"{judge['judge']} does least well on {quote(row['answer'])}: it finds {row['found']:,} of "
        f"{counted(row['texts'], 'text')}, a recall of "
        f"{with_interval(Estimate.in_row(row, 'recall'), '.0%')}"
    )
    if pd.notna(row["precision"]):
        said += f", with a precision of {with_interval(Estimate.in_row(row, 'precision'), '.0%')}"
    return f"{said}."
