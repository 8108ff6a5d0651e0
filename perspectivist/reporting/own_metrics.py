"""Whether the datasets' own metrics bear out a lead in squared error."""

from typing import NamedTuple

import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.errors.standings import as_error
from perspectivist.measures.hypotheses.summary import Comparison, Summary
from perspectivist.reporting.leads import called, real_leads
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


class Doubt(NamedTuple):
    """A sentence on a lead that some dataset's own metric does not show, and whether any does."""

    words: str = ""
    is_shown_anywhere: bool = True


def doubt_on_lead(summary: Summary, tests: pd.DataFrame) -> Doubt:
    """On the real lead in NMSE that the fewest datasets show, if some dataset does not.

    Args:
        summary: Has the leads, pooled over the datasets.
        tests: The rows of `metric_comparisons` on each task's own metric.
    """
    doubts = []
    for lead in real_leads(summary):
        own = tests[(tests["algorithm"] == lead.better) & (tests["against"] == lead.worse)]
        own = own.dropna(subset="p")
        scores = zip(own["difference"], own["metric"], strict=True)
        is_ahead = [as_error(difference, metric) < 0 for difference, metric in scores]
        own = own.assign(is_ahead=is_ahead, is_clear=own["p"] < LEVEL).astype({"is_ahead": bool})
        shown = int((own["is_ahead"] & own["is_clear"]).sum())
        if shown < len(own):
            doubts.append((shown, _words(summary, lead, own)))
    if not doubts:
        return Doubt()
    shown, words = min(doubts, key=lambda doubt: doubt[0])
    return Doubt(words, shown > 0)


def _words(summary: Summary, lead: Comparison, tests: pd.DataFrame) -> str:
    better, worse = called(summary, lead.better), called(summary, lead.worse)
    metrics = " or ".join(METRIC_NAMES[metric] for metric in tests["metric"].unique())
    unclear, behind = tests[~tests["is_clear"]], tests[tests["is_clear"] & ~tests["is_ahead"]]
    findings = []
    if len(unclear):
        findings.append(f"cannot be told from {worse}{_where(unclear, len(tests))}")
    if len(behind):
        findings.append(f"is behind {worse}{_where(behind, len(tests))}")
    whose = "the dataset's" if len(tests) == 1 else "each dataset's"
    return f"But by {whose} own metric, {metrics}, {better} {', and '.join(findings)}."


def _where(tests: pd.DataFrame, datasets: int) -> str:
    words = ""
    if datasets > 1:
        words = f" on {len(tests)} of {counted(datasets, 'dataset')}"
    if len(tests) <= _MOST_P_VALUES:
        words += f" (p = {', '.join(f'{p:.2g}' for p in tests['p'])})"
    return words
