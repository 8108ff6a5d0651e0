"""In plain words: a judge against the least recall and precision that were asked of it."""

import math
from collections.abc import Sequence

import pandas as pd

from perspectivist.errors import counted, listing, quote
from perspectivist.measures.judges.bounds import cases_needed
from perspectivist.measures.judges.signoff import Reason
from perspectivist.reporting.numbers import with_interval
from perspectivist.runs.tables import judges as tables
from perspectivist.stats.estimate import Estimate
from perspectivist.topics.judges.results import Results, Row, in_words

REASONS = (Reason.BELOW_BOUND, Reason.NEAR_BOUND, Reason.WITHIN_BOUNDS)


def reached(found: Results, approved: Sequence[Row]) -> str:
    """What approved judges were shown to reach beside one human, and on which answers."""
    first, names = approved[0], [row["judge"] for row in approved]
    rows = [row for row in found.rows(tables.RECALL) if row["judge"] in names]
    bounded = [row for row in rows if row["bounded"]]
    answers = "every answer"
    if len(bounded) < len(rows):
        ends = dict.fromkeys(quote(row["answer"]) for row in bounded)
        answers = f"the scale's ends, {in_words(ends)}"
    said = (
        f"{in_words(names)} {'is' if len(names) == 1 else 'are'} shown to reach a recall of "
        f"{first['min_recall']:.0%} and a precision of {first['min_precision']:.0%} on {answers}"
    )
    rare = dict.fromkeys(row["unproven"] for row in approved if pd.notna(row["unproven"]))
    if rare:
        said += f", except the rarest, such as {listing(rare)}: they have too few cases"
    return f"{said}. --min-recall and --min-precision set those bounds."


def why(found: Results, row: Row) -> str:
    """The reason for a verdict that rests on the bounds."""
    name = row["judge"]
    if row["reason"] == Reason.WITHIN_BOUNDS:
        return reached(found, [row])
    measure, answer = row["short_in"], quote(row["short_of"])
    share, bound = Estimate.in_row(row, "short"), row[f"min_{measure}"]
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
    if found.about["clusters"]:
        return f"{said} Rate more such texts, from as many sources as you can."
    cases = int(row["short_cases"])
    needed = max(cases_needed(share.value, bound), cases + 1)
    step = 10 ** max(len(str(needed)) - 2, 0)
    needed = math.ceil(needed / step) * step
    return (
        f"{said} At that rate it takes about {needed:,} such texts "
        f"to show it, and there are {cases:,}."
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
