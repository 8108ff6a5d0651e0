"""The main job: each annotator's error, and whether disagreement or sparsity explains it."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from perspectivist.algorithms.registry import DEFAULT, IN_PAPER
from perspectivist.data.cleaning import noise_floors
from perspectivist.data.ratings import TEST, Ratings
from perspectivist.data.splits import Splitter, cross_fits
from perspectivist.data.splitters import Given
from perspectivist.errors import InputError, listing
from perspectivist.experiments.errors import overview, report
from perspectivist.experiments.errors.overview import ATTRIBUTES, REPEATS
from perspectivist.experiments.errors.per_dataset import (
    SERVED,
    DatasetStatistics,
    statistics_tasks,
)
from perspectivist.inference import personal
from perspectivist.inference.design import KEY
from perspectivist.inference.group_errors import group_errors, served_worse
from perspectivist.inference.signal import nothing_to_tell
from perspectivist.inference.study import analyse
from perspectivist.inference.summary import Summary
from perspectivist.io.files import read_frame
from perspectivist.people.attributes import Groups
from perspectivist.runs.folder import (
    ERRORS,
    GROUP_ERRORS,
    METRICS,
    SUMMARY,
    TRIALS,
    VERDICTS,
    RunFolder,
)
from perspectivist.runs.manifest import MAIN_JOB, Manifest
from perspectivist.runs.parts import read_table
from perspectivist.runs.profiles import with_pseudonyms
from perspectivist.study.analysis import NOTES, Analysis, Outputs, Tables
from perspectivist.study.config import Settings
from perspectivist.study.result import Run, manifest_of, summary_of
from perspectivist.tasks import Gather, in_turn

_METRICS_CSV = f"{METRICS}.csv"
FROM_TRIALS = (ERRORS, SERVED, VERDICTS, GROUP_ERRORS, METRICS, _METRICS_CSV, SUMMARY)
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

    def conclude(self, folder: RunFolder, manifest: Manifest, gather: Gather) -> Outputs:
        of_trials = statistics_tasks(folder, manifest)
        # Scoring a model, or changing the focus, leaves what the ratings alone show.
        is_known = folder.output(overview.HISTOGRAMS).exists()
        found = gather([*of_trials, *([] if is_known else overview.tasks(folder, manifest))])
        statistics, overviews = found[: len(of_trials)], found[len(of_trials) :]
        summary, tables = summarise(folder, manifest, manifest.config["seed"], statistics, gather)
        tables |= dict.fromkeys((METRICS, _METRICS_CSV), manifest.scores())
        outputs = {**overview.together(overviews), **tables, SUMMARY: summary}
        return with_pseudonyms(outputs, folder, manifest)

    @classmethod
    def migrate(cls, run: Run) -> Outputs:
        folder, manifest, summary = RunFolder(run.path), manifest_of(run), summary_of(run)
        if not summary or (folder.output(SERVED).exists() and summary.focus == _focus(manifest)):
            return {}
        return cls().conclude(folder, manifest, in_turn)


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
    halves = [half for each in statistics for half in each.halves]
    by_text = pd.concat(each.by_text for each in statistics)
    reasons = {each.dataset: each.nothing_to_tell for each in statistics}
    nothing, telling = nothing_to_tell(reasons), [name for name in reasons if not reasons[name]]
    summary = analyse(errors, seed, gather, halves, by_text, "" if telling else nothing)
    summary = summary.model_copy(update={"nothing_to_tell": nothing, "focus": _focus(manifest)})
    if (wanted := manifest.config.get("focus")) != summary.focus:
        summary = summary.warned(_NO_FOCUS.format(wanted))

    served = pd.concat((each.served for each in statistics), ignore_index=True)
    tables = {ERRORS: errors, SERVED: served}
    if cross_fits(manifest.config["split"]):
        summary = _with_verdicts(summary, tables, statistics, folder)
    if folder.output(NOTES).exists():
        summary = summary.warned(*read_frame(folder.output(NOTES))["note"])
    if telling and folder.output(ATTRIBUTES).exists():
        levels = read_frame(folder.output(ATTRIBUTES))
        levels = levels[levels["dataset"].isin(telling)]
        summary = _with_groups(summary, tables, levels, manifest.config["min_group"])
    return summary, tables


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
