"""In plain words: which judge is best, and whether the next can be told apart from it."""

import pandas as pd

from perspectivist.errors import counted, quote
from perspectivist.measures.judges.signoff import YES
from perspectivist.runs.tables import judges as tables
from perspectivist.stats.significance import LEVEL
from perspectivist.topics.judges.results import Results, Row, in_words
from perspectivist.topics.judges.verdicts import best_of

_MOST_COUNTED = 3


def on_ranking(found: Results) -> str:
    """The judge that leads, its loss, and those that cannot be told apart from it."""
    if not found.rows(tables.PAIRS):
        return ""
    best = _leader(found)
    said = on_rivals(found)
    if any(row["answered"] and (row["missing"] or row["off_scale"]) for row in found.judges):
        said += " A missing or unreadable answer counts as the worst here."
    if found.about["constant_loss"] <= best["loss"]:
        said += (
            f" But always answering {quote(found.about['constant'])} would do as well: "
            f"{found.shown(found.about['constant_loss'])}."
        )
    return said


def advice(found: Results) -> str:
    """What follows for the choice of a judge, as a title. A yes counts for more than a lead."""
    if not found.rows(tables.PAIRS) or _leader(found) is not best_of(found):
        return ""
    best = _leader(found)
    step = "Go on with" if best["verdict"] == YES else "Work on"
    if _rivals(found, is_behind=False):
        return f"{step} {best['judge']}, though its lead is not clear"
    return f"{step} {best['judge']}, which is clearly the best judge"


def on_rivals(found: Results) -> str:
    """The leader's loss, and which judges are clearly behind it."""
    best = _leader(found)
    said = [
        f"{best['judge']} leads" + ("." if best["verdict"] == YES else ", but is not approved.")
    ]
    if pd.notna(best["loss"]):
        closeness = "matches {} of the ratings" if found.is_exact else "has an RMSE of {}"
        said.append(f"It {closeness.format(found.shown(best['loss']))}.")
    level, behind = _rivals(found, is_behind=False), _rivals(found, is_behind=True)
    if level:
        said.append(f"It cannot be told apart from {in_words(level)}.")
    if behind:
        said.append(f"It is clearly ahead of {in_words(behind)}.")
    return " ".join(said)


def on_each_rival(found: Results) -> list[str]:
    """Beside one human, the texts that only one of two judges gets right, and the paired test."""
    pairs = found.rows(tables.PAIRS)
    said: list[str] = []
    for pair in pairs[: min(_MOST_COUNTED, len(found.judges) - 1)]:
        if pd.isna(pair["mcnemar_p"]):
            continue
        words = (
            f"{pair['first']} alone is right on {counted(int(pair['only_first']), 'text')}, and "
            f"{pair['second']} alone on {int(pair['only_second']):,}: McNemar's p = "
            f"{pair['mcnemar_p']:.2g}"
        )
        allowed = []
        if found.about["clusters"]:
            allowed.append(f"the texts' {found.about['clusters']:,} groups")
        if len(pairs) > 1:
            allowed.append(f"{len(pairs):,} comparisons")
        if allowed:
            words += f". Allowing for {in_words(allowed)}, p = {pair['p']:.2g}"
        said.append(f"{words}.")
    return said


def _leader(found: Results) -> Row:
    return found.rows(tables.JUDGES, judge=found.rows(tables.PAIRS)[0]["first"])[0]


def _rivals(found: Results, *, is_behind: bool) -> list[str]:
    pairs = found.rows(tables.PAIRS, first=_leader(found)["judge"])
    return [pair["second"] for pair in pairs if (pair["p"] < LEVEL) == is_behind]
