"""Which model predicts best, or how well does the one in focus?"""

from collections.abc import Iterator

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
from perspectivist.reporting.provenance import PAPER, setup
from perspectivist.runs.tables.models import CONSTANTS, ERRORS, METRICS
from perspectivist.study.outputs import File, Output, Rows
from perspectivist.study.result import Run, manifest_of, summary_of, table_of
from perspectivist.study.topic import Method, Need, Topic
from perspectivist.study.trials import Trials
from perspectivist.topics.models.ranking import algorithms, overview, ranking_table
from perspectivist.topics.models.scores import brief_scores, in_units
from perspectivist.topics.statistics import error_statistics

NMSE = "NMSE is the mean squared error on unseen ratings, with the scale's width taken as 1."

_METRICS_CSV = f"{METRICS.name}.csv"


class Models(Topic):
    """Each algorithm's error and the field's metrics, with paired comparisons."""

    name = "models"
    needs = (Need.TRIALS,)
    trial_outputs = (ERRORS, CONSTANTS, METRICS, _METRICS_CSV)

    def conclude(self, trials: Trials) -> Iterator[Output]:
        statistics, scores = trials.shared(error_statistics), trials.manifest.scores()
        yield Rows(ERRORS, statistics.errors)
        yield Rows(CONSTANTS, statistics.constants)
        yield Rows(METRICS, scores)
        yield File(_METRICS_CSV, scores)

    def answer(self, run: Run) -> Iterator[Block]:
        manifest, summary = manifest_of(run), summary_of(run)
        yield from answered(
            on_model(summary, in_units(manifest, summary, table_of(run, CONSTANTS)))
        )
        if all(dataset.rating_scale().has_order for dataset in manifest.datasets):
            yield Text(NMSE, "muted")
        else:
            yield Text(f"{NMSE} On categories it is half the Brier score.", "muted")

    def headlines(self, run: Run) -> Iterator[Headline]:
        summary = summary_of(run)
        for place, (name, errors) in enumerate(summary.algorithms.items(), 1):
            if name == summary.subject:
                detail = f"{called(summary, name)}, ranked {place} of {len(summary.algorithms)}"
                yield Headline("Test error (NMSE)", f"{errors.nmse.mean:.4f}", detail)

    def actions(self, run: Run) -> Iterator[Action]:
        return filter(None, [choice_of_model(summary_of(run))])

    def picture(self, run: Run) -> Plot | None:
        return overview(summary_of(run))

    def terminal_tables(self, run: Run) -> Iterator[Block]:
        manifest, summary = manifest_of(run), summary_of(run)
        if len(manifest.labels()) > 1:
            yield ranking_table(summary)
        is_benchmark = manifest.is_public or manifest.config["split"] == "given"
        yield from brief_scores(manifest, summary, every_metric=is_benchmark)

    def sections(self, run: Run) -> Iterator[Section]:
        constants = table_of(run, CONSTANTS)
        blocks = algorithms(summary_of(run), manifest_of(run), run.annotator_errors, constants)
        return section("algorithms", "The models", blocks)

    def method(self, run: Run) -> Method:
        manifest = manifest_of(run)
        words = setup(manifest)
        if manifest.config.get("refit_on_dev"):
            words += " Every model that we fitted learnt from the dev part too."
        words += (
            " Following Sivakumar et al. (2026), we measured each annotator's mean squared error, "
            "normalised by the squared range of the scale (NMSE)."
        )
        return Method(words, (PAPER,))
