"""Which model predicts best, or how well does the one in focus?"""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from perspectivist.measures.errors.gains import with_verdicts
from perspectivist.reporting.blocks import (
    Action,
    Block,
    Headline,
    Plot,
    Section,
    Text,
    answered,
    section,
)
from perspectivist.reporting.leads import called, choice_of_model, on_model
from perspectivist.reporting.provenance import PAPER, scored_part, setup
from perspectivist.runs.manifest import Manifest
from perspectivist.runs.tables.models import (
    COMPARISONS,
    CONSTANTS,
    ERRORS,
    GAINS,
    METRICS,
    PAPER_TABLE,
    POINTS,
)
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.outputs import File, Output, Rows
from perspectivist.study.result import (
    Run,
    manifest_of,
    rows_if_any,
    second_opinion_of,
    summary_of,
    table_of,
)
from perspectivist.study.topic import Method, Need, Topic
from perspectivist.study.trials import Trials
from perspectivist.topics.models.contests import contests
from perspectivist.topics.models.gains import gains_answer, gains_table, on_gains
from perspectivist.topics.models.paper import brief_paper_table, paper_tables
from perspectivist.topics.models.ranking import algorithms, overview, ranking_table
from perspectivist.topics.models.scores import brief_scores, in_units
from perspectivist.topics.statistics import error_statistics

NMSE = "NMSE is the mean squared error on unseen ratings, with the scale's width taken as 1."

_METRICS_CSV = f"{METRICS.name}.csv"
_PAIRED_TESTS = (
    " We compared models on each dataset and metric by a paired jackknife t-test over the texts, "
    "leaving each text out under all seeds at once and adding the variance between seeds."
)


class Models(Topic):
    """Each algorithm's error and the field's metrics, with paired comparisons."""

    name = "models"
    needs = (Need.TRIALS,)
    trial_outputs = (
        ERRORS,
        CONSTANTS,
        METRICS,
        _METRICS_CSV,
        COMPARISONS,
        PAPER_TABLE,
        GAINS,
        POINTS,
    )

    def conclude(self, trials: Trials) -> Iterator[Output]:
        statistics, results = trials.shared(error_statistics), contests(trials)
        means = [result.means for result in results if len(result.means)]
        scores = pd.concat([trials.manifest.scores(), *means], ignore_index=True)
        yield Rows(ERRORS, statistics.errors)
        yield Rows(CONSTANTS, statistics.constants)
        yield Rows(METRICS, scores)
        yield File(_METRICS_CSV, scores)
        for result in results:
            yield Rows(COMPARISONS, result.comparisons)
            yield Rows(PAPER_TABLE, result.cells)
            yield Rows(POINTS, result.points)
        gains = [result.gains for result in results if len(result.gains)]
        if gains:
            yield Rows(GAINS, with_verdicts(pd.concat(gains, ignore_index=True)))

    def answer(self, run: Run) -> Iterator[Block]:
        manifest, summary = manifest_of(run), summary_of(run)
        detail = in_units(manifest, summary, table_of(run, CONSTANTS))
        yield from answered(
            on_model(summary, detail, second_opinion_of(run).words, scored_part(manifest))
        )
        if all(dataset.rating_scale().has_order for dataset in manifest.datasets):
            yield Text(NMSE, "muted")
        else:
            yield Text(f"{NMSE} On categories it is half the Brier score.", "muted")
        gains = rows_if_any(run, GAINS)
        if len(gains):
            yield from gains_answer(manifest, gains, is_fair=_is_fair(run, gains))

    def headlines(self, run: Run) -> Iterator[Headline]:
        summary, part = summary_of(run), scored_part(manifest_of(run)).capitalize()
        for place, (name, errors) in enumerate(summary.algorithms.items(), 1):
            if name == summary.subject:
                detail = f"{called(summary, name)}, ranked {place} of {len(summary.algorithms)}"
                yield Headline(f"{part} error (NMSE)", f"{errors.nmse.mean:.4f}", detail)

    def actions(self, run: Run) -> Iterator[Action]:
        manifest, summary, opinion = manifest_of(run), summary_of(run), second_opinion_of(run)
        action = choice_of_model(summary, scored_part(manifest))
        if action is None:
            return
        if _is_benchmark(manifest) and opinion.overturns:
            best = called(summary, next(iter(summary.algorithms)))
            action = replace(action, title=f"Do not choose {best} on this ranking alone")
        yield replace(action, words=f"{action.words} {opinion.words}".strip())

    def picture(self, run: Run) -> Plot | None:
        return overview(summary_of(run), scored_part(manifest_of(run)))

    def terminal_tables(self, run: Run) -> Iterator[Block]:
        manifest, summary = manifest_of(run), summary_of(run)
        if len(manifest.labels()) > 1:
            yield ranking_table(summary, scored_part(manifest))
        yield from brief_scores(manifest, summary, every_metric=_is_benchmark(manifest))
        if _is_benchmark(manifest) or summary.focus or manifest.config.get("metric"):
            yield from brief_paper_table(manifest, rows_if_any(run, PAPER_TABLE))
            gains = rows_if_any(run, GAINS)
            if len(gains):
                yield Text(on_gains(manifest, gains, is_fair=_is_fair(run, gains)))

    def sections(self, run: Run) -> Iterator[Section]:
        manifest, constants = manifest_of(run), table_of(run, CONSTANTS)
        blocks = algorithms(summary_of(run), manifest, run.annotator_errors, constants)
        yield from section("algorithms", "The models", blocks)
        tables: list[Block] = [*paper_tables(manifest, rows_if_any(run, PAPER_TABLE))]
        gains = rows_if_any(run, GAINS)
        if len(gains) and not Disclosure.of(run).revealed:
            tables.append(gains_table(manifest, gains))
        yield from section("paper", "Tables for a paper", tables)

    def method(self, run: Run) -> Method:
        manifest = manifest_of(run)
        words = setup(manifest)
        if manifest.config.get("refit_on_dev"):
            words += " Every model that we fitted learnt from the dev part too."
        words += (
            " Following Sivakumar et al. (2026), we measured each annotator's mean squared error, "
            "normalised by the squared range of the scale (NMSE)."
        )
        if len(rows_if_any(run, COMPARISONS)):
            words += _PAIRED_TESTS
        return Method(words, (PAPER,))


def _is_benchmark(manifest: Manifest) -> bool:
    return manifest.is_public or manifest.config["split"] == "given"


def _is_fair(run: Run, gains: pd.DataFrame) -> bool:
    """Whether, of the two models, the one that leads never may have learnt from more ratings."""
    pairs = gains[["dataset", "metric", "algorithm", "against"]].drop_duplicates()
    return bool(pairs.merge(run.metric_comparisons)["is_fair"].all())
