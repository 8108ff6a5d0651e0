"""Whether the datasets' own metrics agree with the verdict on a lead in squared error."""

from typing import NamedTuple

import pandas as pd

from perspectivist.errors import counted
from perspectivist.evaluation.scores import HIGHER_IS_BETTER
from perspectivist.measures.hypotheses.summary import Comparison, Summary
from perspectivist.reporting.leads import called, chance_lead, real_leads
from perspectivist.stats.significance import LEVEL

METRIC_NAMES = {
    "nmse": "NMSE",
    "accuracy": "accuracy",
    "macro_f1": "macro-F1",
    "error_rate": "error rate",
    "absolute_distance": "absolute distance",
    "cross_entropy": "cross-entropy",
    "manhattan": "Manhattan",
    "wasserstein": "Wasserstein",
}

_MOST_P_VALUES = 4


class SecondOpinion(NamedTuple):
    """Where the own metrics say otherwise than the NMSE.

    Attributes:
        words: A sentence on that. It is empty if they agree.
        overturns: Whether a lead that is real in NMSE shows on no dataset's own metric.
    """

    words: str = ""
    overturns: bool = False


def second_opinion(summary: Summary, tests: pd.DataFrame) -> SecondOpinion:
    """On the real lead that the fewest datasets show, or on a doubtful one that all of them show.

    Args:
        summary: Has the leads in NMSE, pooled over the datasets.
        tests: The rows of `metric_comparisons` on each task's own metric.
    """
    doubts = []
    for lead in real_leads(summary):
        own = _tests_of(lead, tests)
        if not own["is_ahead"].all():
            doubts.append((int(own["is_ahead"].sum()), _words(summary, lead, own)))
    if doubts:
        shown, words = min(doubts, key=lambda doubt: doubt[0])
        return SecondOpinion(words, overturns=shown == 0)
    doubtful = chance_lead(summary)
    if doubtful:
        own = _tests_of(doubtful, tests)
        if len(own) and own["is_ahead"].all():
            return SecondOpinion(_words(summary, doubtful, own))
    return SecondOpinion()


def _tests_of(lead: Comparison, tests: pd.DataFrame) -> pd.DataFrame:
    """A pair's tests, with whether the leader `is_ahead` or `is_behind` beyond chance."""
    own = tests[(tests["algorithm"] == lead.better) & (tests["against"] == lead.worse)]
    own = own.dropna(subset="p")
    errors = own["difference"].mask(own["metric"].isin(HIGHER_IS_BETTER), -own["difference"])
    is_clear = own["p"] < LEVEL
    return own.assign(is_ahead=is_clear & (errors < 0), is_behind=is_clear & (errors > 0))


def _words(summary: Summary, lead: Comparison, tests: pd.DataFrame) -> str:
    better, worse = called(summary, lead.better), called(summary, lead.worse)
    by_finding = {
        "cannot be told from": tests[~tests["is_ahead"] & ~tests["is_behind"]],
        "is behind": tests[tests["is_behind"]],
    }
    if tests["is_ahead"].all():
        by_finding = {"is clearly ahead of": tests}
    findings = ", and ".join(
        f"{finding} {worse}{_where(rows, len(tests))}"
        for finding, rows in by_finding.items()
        if len(rows)
    )
    metrics = " or ".join(METRIC_NAMES[metric] for metric in tests["metric"].unique())
    whose = "the dataset's" if len(tests) == 1 else "each dataset's"
    return f"But by {whose} own metric, {metrics}, {better} {findings}."


def _where(tests: pd.DataFrame, datasets: int) -> str:
    words = ""
    if datasets > 1:
        words = f" on {len(tests)} of {counted(datasets, 'dataset')}"
    if len(tests) <= _MOST_P_VALUES:
        words += f" (p = {', '.join(f'{p:.2g}' for p in tests['p'])})"
    return words
