"""The main job: each annotator's error, and whether disagreement or sparsity explains it."""

from collections.abc import Sequence
from statistics import fmean

import pandas as pd
import pyarrow as pa

from perspectivist.algorithms.registry import DEFAULT, IN_PAPER
from perspectivist.data.cleaning import noise_floors
from perspectivist.data.ratings import TEST, Ratings
from perspectivist.data.splits import Splitter, cross_fits
from perspectivist.data.splitters import Given
from perspectivist.errors import InputError, listing
from perspectivist.evaluation.dev import REFIT_ON_DEV
from perspectivist.experiments.errors import overview, report
from perspectivist.experiments.errors.overview import ATTRIBUTES, REPEATS
from perspectivist.experiments.errors.per_dataset import (
    CONSTANTS,
    SERVED,
    DatasetStatistics,
    statistics_tasks,
)
from perspectivist.experiments.outside.given import REPEATS_RATINGS
from perspectivist.inference import fairness, personal
from perspectivist.inference.design import KEY
from perspectivist.inference.group_errors import group_errors, served_worse
from perspectivist.inference.signal import nothing_to_tell
from perspectivist.inference.study import analyse
from perspectivist.inference.summary import REVISION, Summary
from perspectivist.io.files import read_frame
from perspectivist.people.attributes import Groups
from perspectivist.runs.corrections import SCORED_COLUMNS
from perspectivist.runs.folder import (
    ERRORS,
    GROUP_ERRORS,
    METRICS,
    SUMMARY,
    TRIALS,
    VERDICTS,
    RunFolder,
)
from perspectivist.runs.manifest import MAIN_JOB, Manifest, TrialRecord
from perspectivist.runs.parts import read_table
from perspectivist.runs.profiles import with_pseudonyms
from perspectivist.study.analysis import NOTES, Analysis, Outputs, Tables
from perspectivist.study.config import Settings
from perspectivist.study.result import Run, manifest_of, summary_of
from perspectivist.tasks import Gather, in_turn

_METRICS_CSV = f"{METRICS}.csv"
FROM_TRIALS = (ERRORS, SERVED, VERDICTS, GROUP_ERRORS, CONSTANTS, METRICS, _METRICS_CSV, SUMMARY)
_NO_FOCUS = "The focus, {}, has no trial that is done, so the report is about the best algorithm."
_UNTESTED_GROUPS = "Groups with fewer than {} annotators who have a test rating are hidden."


class Errors(Analysis):
    """A trial for each dataset, algorithm and seed, and the statistics of their errors."""

    name = MAIN_JOB
    title = "Whom do the models predict well?"
    outputs = (REPEATS, ATTRIBUTES, NOTES, *overview.TABLES, *FROM_TRIALS)
    findings = staticmethod(report.findings)
    brief = staticmethod(report.brief)
    notes = staticmethod(report.notes)
    sections = staticmethod(report.sections)
    methods = staticmethod(report.methods)

    def algorithms(self, settings: Settings) -> tuple[str, ...]:
        return IN_PAPER if settings.study else DEFAULT

    def splitter(self, settings: Settings, datasets: Sequence[Ratings]) -> Splitter:
        as_published = settings.study or all(each.origin.in_catalogue for each in datasets)
        supplied = {each.origin.name: each.parts for each in datasets if each.parts is not None}
        name = settings.split or (
            Given.name if supplied else "paper" if as_published else "crossfit"
        )
        if name != Given.name and (tested := [n for n, parts in supplied.items() if TEST in parts]):
            raise InputError(
                f"{listing(tested)} came with a split, and the {name} split would train on its "
                "test ratings. Use --split given, or read the training ratings alone."
            )
        splitter = Splitter.named(name, settings.known or 0)
        if settings.known is not None and not splitter.holds_out_annotators:
            raise InputError("--known belongs to --split new-annotators. Add that, or drop it.")
        return splitter

    def describe(self, settings: Settings, datasets: Sequence[Ratings]) -> Tables:
        tables = Tables(len(datasets), "dataset")
        for ratings in datasets:
            tables.add(REPEATS, noise_floors(ratings), name := ratings.origin.name)
            if ratings.attributes is not None:
                groups = Groups.of(ratings.attributes, ratings.annotators.names, settings.min_group)
                tables.add(ATTRIBUTES, groups.long(), name)
                tables.note(groups.notes, name)
                tables.hidden_groups += groups.hidden
        return tables

    def conclude(
        self, folder: RunFolder, manifest: Manifest, gather: Gather, *, afresh: bool = False
    ) -> Outputs:
        """Scoring a model, or a new focus, leaves what the ratings alone show, unless `afresh`."""
        tasks = [*statistics_tasks(folder, manifest)]
        datasets = len(tasks)
        afresh = afresh or not folder.output(overview.HISTOGRAMS).exists()
        if afresh:
            tasks += overview.tasks(folder, manifest)
        found = gather(tasks)
        statistics, of_ratings = found[:datasets], overview.together(found[datasets:])
        if afresh:
            # A stored table that has no rows any more must not stay as it is.
            stored = (name for name in overview.TABLES if folder.output(name).exists())
            of_ratings = {name: read_frame(folder.output(name))[:0] for name in stored} | of_ratings
        seed = manifest.config["seed"]
        summary, tables = summarise(folder, manifest, seed, statistics, gather)
        tables |= dict.fromkeys((METRICS, _METRICS_CSV), manifest.scores())
        return with_pseudonyms({**of_ratings, **tables, SUMMARY: summary}, folder, manifest)

    @classmethod
    def migrate(cls, run: Run) -> Outputs:
        manifest, summary = manifest_of(run), summary_of(run)
        if not summary or (not is_outdated(run) and summary.focus == _focus(manifest)):
            return {}
        return cls().conclude(RunFolder(run.path), manifest, in_turn, afresh=is_outdated(run))


def is_outdated(run: Run) -> bool:
    """Whether an earlier release drew a finished run's conclusions."""
    summary = summary_of(run)
    return summary is not None and summary.revision < REVISION


def _focus(manifest: Manifest) -> str | None:
    return name if (name := manifest.config.get("focus")) in manifest.algorithms() else None


def summarise(
    folder: RunFolder,
    manifest: Manifest,
    seed: int,
    statistics: Sequence[DatasetStatistics],
    gather: Gather = in_turn,
) -> tuple[Summary, dict[str, pd.DataFrame]]:
    """Compute the summary and the tables, by name, from the results of `statistics_tasks`."""
    done = manifest.with_status("done")
    parts = (read_table(folder.part(TRIALS, trial.trial_id)) for trial in done)
    errors = pa.concat_tables(parts).sort_by([(name, "ascending") for name in KEY]).to_pandas()
    distances = pd.concat(each.distances for each in statistics)
    errors = errors.merge(distances, how="left").assign(split=manifest.config["split"])
    errors = errors.merge(_sources(done), how="left")
    halves = [half for each in statistics for half in each.halves]
    by_text = pd.concat(each.by_text for each in statistics)
    reasons = {each.dataset: each.nothing_to_tell for each in statistics}
    nothing, telling = nothing_to_tell(reasons), [name for name in reasons if not reasons[name]]
    # Beside other datasets, positions in a row would be pooled with their people.
    positional = {each.name for each in manifest.datasets if each.positional}
    withheld = "" if telling else nothing
    summary = analyse(
        errors, seed, gather, halves, by_text, withheld, positional if telling else ()
    )
    unseen = fmean(each.unseen_texts for each in statistics)
    summary = summary.model_copy(
        update={"nothing_to_tell": nothing, "focus": _focus(manifest), "unseen_texts": unseen}
    )
    if manifest.config.get("focus") != summary.focus:
        summary = summary.warned(_NO_FOCUS.format(manifest.config["focus"]))

    served = pd.concat((each.served for each in statistics), ignore_index=True)
    constants = pd.concat((each.constants for each in statistics), ignore_index=True)
    tables = {ERRORS: errors, SERVED: served, CONSTANTS: constants}
    if cross_fits(manifest.config["split"]):
        summary = _with_verdicts(summary, tables, statistics, folder)
    if folder.output(NOTES).exists():
        summary = summary.warned(*read_frame(folder.output(NOTES))["note"])
    if telling and folder.output(ATTRIBUTES).exists():
        levels = read_frame(folder.output(ATTRIBUTES))
        levels = levels[levels["dataset"].isin(telling)]
        summary = _with_groups(summary, tables, levels, manifest.config["min_group"])
    return summary, tables


def _sources(trials: Sequence[TrialRecord]) -> pd.DataFrame:
    """What each trial's model learnt from."""
    rows = [(each.dataset, each.algorithm, each.seed, _learnt_from(each)) for each in trials]
    return pd.DataFrame(rows, columns=["dataset", "algorithm", "seed", fairness.LEARNT_FROM])


def _learnt_from(trial: TrialRecord) -> str:
    if trial.is_scored and REPEATS_RATINGS in trial.details:
        return fairness.PERHAPS_TEST
    if REFIT_ON_DEV not in trial.details:
        return fairness.TRAIN
    # An earlier release stored `no` for every scored model, without having asked.
    if trial.is_scored and SCORED_COLUMNS not in trial.details:
        return fairness.PERHAPS_DEV
    stated = {"no": fairness.TRAIN, "yes": fairness.TRAIN_AND_DEV}
    return stated.get(str(trial.details[REFIT_ON_DEV]), fairness.PERHAPS_DEV)


def _with_verdicts(
    summary: Summary,
    tables: dict[str, pd.DataFrame],
    statistics: Sequence[DatasetStatistics],
    folder: RunFolder,
) -> Summary:
    if not (found := [each.verdicts for each in statistics if each.verdicts is not None]):
        return summary
    verdicts = pd.concat(found, ignore_index=True)
    if folder.output(REPEATS).exists():
        verdicts = verdicts.merge(read_frame(folder.output(REPEATS)), how="left")
    else:
        verdicts = verdicts.assign(repeats=0, floor=float("nan"))
    tables[VERDICTS] = verdicts.fillna({"repeats": 0}).astype({"repeats": int})
    families = tables[ERRORS][["dataset", "dataset_family"]].drop_duplicates()
    counts = personal.head_count(verdicts.merge(families))
    return summary.model_copy(update={"verdicts": counts})


def _with_groups(
    summary: Summary, tables: dict[str, pd.DataFrame], levels: pd.DataFrame, smallest: int
) -> Summary:
    found, group = (
        group_errors(tables[ERRORS], levels, smallest),
        ["dataset", "attribute", "level"],
    )
    if found.empty or len(found.drop_duplicates(group)) < len(levels.drop_duplicates(group)):
        summary = summary.warned(_UNTESTED_GROUPS.format(smallest))
    if found.empty:
        return summary
    tables[GROUP_ERRORS] = found
    subject = summary.subject or min(found["algorithm"])
    return summary.model_copy(update={"groups": served_worse(found, subject)})
