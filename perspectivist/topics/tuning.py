"""Which options did the search on dev choose?"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.errors import counted
from perspectivist.reporting.blocks import COUNT, ERROR, Block, Section, Table, section
from perspectivist.reporting.own_metrics import METRIC_NAMES
from perspectivist.runs.manifest import CHOSEN_CANDIDATE, TUNED_ON, VARIANT_OF, Manifest
from perspectivist.runs.tables.tuning import TUNING
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run, manifest_of, rows_if_any
from perspectivist.study.topic import Method, Need, Topic
from perspectivist.study.trials import Trials

_COLUMNS = {
    "dataset": ("Dataset", ""),
    "algorithm": ("Variant", ""),
    "tuned": ("Options", ""),
    "metric": ("Metric", ""),
    "value": ("On dev", ERROR),
}
_METHOD = (
    "Every candidate learnt from the training part under the first seed, and was scored on dev. "
    "Only the best was then run under all seeds."
)


class Tuning(Topic):
    """Each candidate's score on dev, and which one the run went on with."""

    name = "tuning"
    needs = (Need.TRIALS,)
    trial_outputs = (TUNING,)

    def conclude(self, trials: Trials) -> Iterator[Output]:
        yield Rows(TUNING, pd.DataFrame(_rows(trials.manifest)))

    def terminal_tables(self, run: Run) -> Iterator[Block]:
        candidates = _shown(run)
        tried = candidates.groupby(["dataset", "algorithm"])["candidate"].transform("size")
        chosen = candidates.assign(tried=tried)[candidates["is_chosen"]]
        if len(chosen):
            columns = _COLUMNS | {"tried": ("Tried", COUNT)}
            yield Table.picked("chosen-options", "What the search on dev chose.", chosen, columns)

    def sections(self, run: Run) -> Iterator[Section]:
        columns = _COLUMNS | {"ci_low": ("From", ERROR), "ci_high": ("To", ERROR)}
        every = Table.picked(
            "candidates",
            "Every candidate, with the 95% interval of its score on dev.",
            _shown(run),
            columns | {"reason": ("Why it did not finish", "")},
            "Every candidate",
        )
        yield from section("tuning", "Tuning", [*self.terminal_tables(run), every])

    def method(self, run: Run) -> Method | None:
        done, candidates = manifest_of(run).with_status("done"), rows_if_any(run, TUNING)
        bases = {t.algorithm: t.details[VARIANT_OF] for t in done if VARIANT_OF in t.details}
        sentences = [f"“{name}” is {base}." for name, base in bases.items()]
        if len(candidates):
            tried = candidates.groupby("algorithm", sort=False)["candidate"].max()
            searches = [f"“{name}” ({counted(n, 'candidate')})" for name, n in tried.items()]
            sentences.append(f"For each dataset we tuned {', '.join(searches)}. {_METHOD}")
        return Method(" ".join(sentences)) if sentences else None


def _shown(run: Run) -> pd.DataFrame:
    """The candidates, taken from the manifest, where a shared report withholds their reasons."""
    manifest = manifest_of(run)
    rows = TUNING.checked(pd.DataFrame(_rows(manifest), columns=[*TUNING.columns]))
    return rows.assign(
        dataset=rows["dataset"].map(manifest.labels()), metric=rows["metric"].map(METRIC_NAMES)
    )


def _rows(manifest: Manifest) -> Iterator[dict[str, Any]]:
    choices = {
        (each.dataset, each.algorithm): each.details for each in manifest.with_status("done")
    }
    for candidate in manifest.candidates:
        choice = choices.get((candidate.dataset, candidate.algorithm), {})
        metric = str(choice.get(TUNED_ON, "nmse"))
        low, high = candidate.intervals.get(metric, (np.nan, np.nan))
        yield {
            "dataset": candidate.dataset,
            "algorithm": candidate.algorithm,
            "candidate": candidate.condition["candidate"],
            "options": json.dumps(candidate.options, ensure_ascii=False),
            "tuned": candidate.variant,
            "metric": metric,
            "value": candidate.metrics.get(metric, np.nan),
            "ci_low": low,
            "ci_high": high,
            "is_chosen": candidate.trial_id == choice.get(CHOSEN_CANDIDATE),
            "reason": candidate.reason or "",
        }
