"""The statistics of a study's errors, which the topics on models and hypotheses share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import pandas as pd
import pyarrow as pa

from perspectivist.data.splits import Split
from perspectivist.evaluation.dev import REFIT_ON_DEV
from perspectivist.gathering import Tasks
from perspectivist.measures.errors import fairness
from perspectivist.measures.errors.per_dataset import DatasetStatistics, Predictions, statistics_of
from perspectivist.measures.groups.errors import group_errors, served_worse
from perspectivist.measures.hypotheses.design import KEY
from perspectivist.measures.hypotheses.study import analyse
from perspectivist.measures.hypotheses.summary import Summary
from perspectivist.measures.screening import Silence
from perspectivist.reporting.silences import nothing_to_tell
from perspectivist.runs.folder import TRIALS, RunFolder
from perspectivist.runs.manifest import (
    REPEATS_RATINGS,
    SCORED_COLUMNS,
    TUNED_ON_SCORED,
    DatasetRecord,
    Manifest,
    TrialRecord,
)
from perspectivist.runs.parts import read_table
from perspectivist.runs.shards import read_split
from perspectivist.runs.tables.panel import ATTRIBUTES, NOTES
from perspectivist.runs.trials import read_predictions
from perspectivist.study.trials import Trials

_NO_FOCUS = "The focus, {}, has no trial that is done, so the report is about the best algorithm."
_UNTESTED_GROUPS = "Groups with fewer than {} annotators who have a test rating are hidden."


@dataclass(frozen=True, eq=False)
class ErrorStatistics:
    """The summary, and the rows of `ERRORS`, `SERVED`, `CONSTANTS` and `GROUP_ERRORS`."""

    summary: Summary
    errors: pd.DataFrame
    served: pd.DataFrame
    constants: pd.DataFrame
    groups: pd.DataFrame


def error_statistics(trials: Trials, seed: int | None = None) -> ErrorStatistics:
    """Compute them from the stored trials. `seed` replaces the study's own in the bootstrap."""
    manifest = trials.manifest
    datasets: list[DatasetStatistics] = trials.gather(_tasks(trials.folder, manifest))
    silences = {each.dataset: trials.silences[each.dataset] for each in datasets}
    telling = [name for name, silence in silences.items() if silence is None]
    errors = _errors(trials, datasets)

    why_not = nothing_to_tell(silences)
    # Beside other datasets, positions in a row would be pooled with their people.
    positions = [name for name, silence in silences.items() if silence is Silence.POSITIONS]
    summary = analyse(
        errors,
        manifest.config["seed"] if seed is None else seed,
        trials.gather,
        halves=[half for dataset in datasets for half in dataset.halves],
        by_text=pd.concat(dataset.by_text for dataset in datasets),
        withheld="" if telling else why_not,
        without_people=positions if telling else (),
    )
    unseen = fmean(dataset.unseen_texts for dataset in datasets)
    summary = summary.model_copy(update={"nothing_to_tell": why_not, "unseen_texts": unseen})
    summary = _with_focus(summary, manifest).warned(*trials.table(NOTES)["note"])

    levels = trials.table(ATTRIBUTES)
    summary, groups = _with_groups(
        summary, errors, levels[levels["dataset"].isin(telling)], manifest
    )
    served = pd.concat((dataset.served for dataset in datasets), ignore_index=True)
    served["p_worse"] = served["p_worse"].where(served["dataset"].isin(telling))
    constants = pd.concat((dataset.constants for dataset in datasets), ignore_index=True)
    return ErrorStatistics(summary, errors, served, constants, groups)


def _tasks(folder: RunFolder, manifest: Manifest) -> Tasks:
    """A task for each dataset with a trial that is done. It returns the dataset's statistics."""
    by_dataset: dict[str, list[TrialRecord]] = {}
    for trial in sorted(manifest.with_status("done"), key=lambda trial: trial.dataset):
        by_dataset.setdefault(trial.dataset, []).append(trial)
    refit_on_dev = manifest.config.get("refit_on_dev", False)
    return [
        partial(
            _of_dataset, folder, [d for d in manifest.datasets if d.name == name], own, refit_on_dev
        )
        for name, own in by_dataset.items()
    ]


def _of_dataset(
    folder: RunFolder,
    shards: Sequence[DatasetRecord],
    trials: Sequence[TrialRecord],
    refit_on_dev: bool,
) -> DatasetStatistics:
    def seeds() -> Iterator[tuple[int, Split, Predictions]]:
        for shard in sorted(shards, key=lambda shard: shard.seed):
            own = sorted((t for t in trials if t.seed == shard.seed), key=lambda t: t.algorithm)
            if own:
                scale = shard.rating_scale()
                predictions = {
                    (t.algorithm, t.algorithm_family): read_predictions(folder, t, scale)
                    for t in own
                }
                yield shard.seed, read_split(folder, shard), predictions

    return statistics_of(seeds(), refit_on_dev)


def _errors(trials: Trials, datasets: Sequence[DatasetStatistics]) -> pd.DataFrame:
    done = trials.manifest.with_status("done")
    parts = (read_table(trials.folder.part(TRIALS, trial.trial_id)) for trial in done)
    errors = pa.concat_tables(parts).sort_by([(name, "ascending") for name in KEY]).to_pandas()
    distances = pd.concat(dataset.distances for dataset in datasets)
    errors = errors.merge(distances, how="left").assign(split=trials.manifest.config["split"])
    return pd.merge(errors, _sources(done), how="left")


def _sources(trials: Sequence[TrialRecord]) -> pd.DataFrame:
    """What each trial's model learnt from."""
    rows = [(trial.dataset, trial.algorithm, trial.seed, _learnt_from(trial)) for trial in trials]
    return pd.DataFrame(rows, columns=["dataset", "algorithm", "seed", fairness.LEARNT_FROM])


def _learnt_from(trial: TrialRecord) -> str:
    if trial.is_scored and REPEATS_RATINGS in trial.details:
        return fairness.PERHAPS_TEST
    if TUNED_ON_SCORED in trial.details:
        return fairness.CHOSEN_ON_SCORED
    if REFIT_ON_DEV not in trial.details:
        return fairness.TRAIN
    # An earlier release stored `no` for every scored model, without having asked.
    if trial.is_scored and SCORED_COLUMNS not in trial.details:
        return fairness.PERHAPS_DEV
    stated = {"no": fairness.TRAIN, "yes": fairness.TRAIN_AND_DEV}
    return stated.get(str(trial.details[REFIT_ON_DEV]), fairness.PERHAPS_DEV)


def _with_focus(summary: Summary, manifest: Manifest) -> Summary:
    focus = manifest.config.get("focus")
    if focus and focus not in manifest.algorithms():
        return summary.warned(_NO_FOCUS.format(focus))
    return summary.model_copy(update={"focus": focus})


def _with_groups(
    summary: Summary, errors: pd.DataFrame, levels: pd.DataFrame, manifest: Manifest
) -> tuple[Summary, pd.DataFrame]:
    if levels.empty:
        return summary, pd.DataFrame()
    smallest, group = manifest.config["min_group"], ["dataset", "attribute", "level"]
    groups = group_errors(errors, levels, smallest)
    if groups.empty or len(groups.drop_duplicates(group)) < len(levels.drop_duplicates(group)):
        summary = summary.warned(_UNTESTED_GROUPS.format(smallest))
    if groups.empty:
        return summary, groups
    subject = summary.subject or min(groups["algorithm"])
    return summary.model_copy(update={"groups": served_worse(groups, subject)}), groups
