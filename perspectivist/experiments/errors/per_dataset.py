"""The statistics that need one dataset's ratings and predictions, not just its errors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Split
from perspectivist.evaluation.baselines import constant_scores, unseen_text_share
from perspectivist.evaluation.behaviour import distance_scores
from perspectivist.evaluation.fitting import one_order_of_sums
from perspectivist.inference.dependence import documents
from perspectivist.inference.halves import Half, halves_of
from perspectivist.inference.personal import NOTHING, evidence, verdicts_of
from perspectivist.inference.served import error_estimates
from perspectivist.inference.signal import STRICT_LEVEL, p_of_agreement, why_nothing_to_tell
from perspectivist.runs.descriptions import described
from perspectivist.runs.folder import RATINGS, RunFolder
from perspectivist.runs.manifest import Manifest, TrialRecord
from perspectivist.runs.shards import read_shard
from perspectivist.runs.trials import read_predictions
from perspectivist.tasks import Tasks

SERVED, CONSTANTS = "annotator_intervals", "constant_labels"

_JUDGE = "chorus"
# Errors are summed over groups of texts, so that their table does not grow with the dataset.
_TEXT_GROUPS = 1000

# Each algorithm's predictions of one split's test ratings, by its name and its family.
Predictions = Mapping[tuple[str, str], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class DatasetStatistics:
    """One dataset's statistics over all seeds. Halves and verdicts need cross-fitting.

    Attributes:
        distances: Each annotator's disagreement by distance.
        by_text: Each trial's `nmse` and `n_test` for each group of texts.
        served: The `error_estimates` of each algorithm and annotator.
        nothing_to_tell: Why the ratings say nothing about their annotators, if so.
        constants: The `constant_scores` under each seed.
        unseen_texts: The share of the test ratings whose text had no rating to learn from.
    """

    dataset: str
    distances: pd.DataFrame
    by_text: pd.DataFrame
    served: pd.DataFrame
    halves: list[Half]
    verdicts: pd.DataFrame | None
    nothing_to_tell: str
    constants: pd.DataFrame
    unseen_texts: float


def statistics_tasks(folder: RunFolder, manifest: Manifest) -> Tasks:
    """A task for each dataset with a trial that is done. It returns the dataset's statistics."""
    by_dataset: dict[str, list[TrialRecord]] = {}
    for trial in sorted(manifest.with_status("done"), key=lambda trial: trial.dataset):
        by_dataset.setdefault(trial.dataset, []).append(trial)
    descriptions = {each.name: each.descriptions for each in manifest.datasets}
    refit_on_dev = manifest.config.get("refit_on_dev", False)
    return [
        partial(_from_folder, folder, trials, descriptions[name], refit_on_dev)
        for name, trials in by_dataset.items()
    ]


def _from_folder(
    folder: RunFolder,
    trials: Sequence[TrialRecord],
    descriptions: Sequence[str],
    refit_on_dev: bool,
) -> DatasetStatistics:
    def stored(seed: int) -> tuple[int, Split, Predictions]:
        own = sorted((each for each in trials if each.seed == seed), key=lambda t: t.algorithm)
        split = read_shard(folder.part(RATINGS, own[0].shard))
        split = replace(split, ratings=described(split.ratings, folder, descriptions))
        columns = ["prediction", "blind"] if split.is_cross_fitted else []
        found = {
            (each.algorithm, each.algorithm_family): read_predictions(
                folder, each, split.ratings.scale, columns
            )
            for each in own
        }
        return seed, split, found

    return statistics_of(map(stored, sorted({trial.seed for trial in trials})), refit_on_dev)


def statistics_of(
    seeds: Iterable[tuple[int, Split, Predictions]], refit_on_dev: bool = False
) -> DatasetStatistics:
    """The statistics of one dataset, from the split and the predictions of each seed."""
    distances, by_text, by_pair, halves, reasons = [], [], [], [], []
    constants, unseen_texts = [], []
    by_algorithm: dict[str, list[pd.DataFrame]] = {}
    for seed, split, found in seeds:
        ratings, families = split.ratings, dict(found.keys())
        labels: dict[str, str | int] = {"dataset": ratings.origin.name, "seed": seed}
        distances.append(distance_scores(split).reset_index(names="annotator").assign(**labels))
        test = ratings if split.is_cross_fitted else split.test()
        losses = np.column_stack([each["loss"] for each in found.values()])
        named = pd.DataFrame(losses, columns=[*families])
        by_text.append(errors_by_text(test, named).assign(**labels))
        by_pair.append(_by_pair(named, test))
        reasons.append(why_nothing_to_tell(ratings, test.values, losses))
        constants.append(constant_scores(split, refit_on_dev).assign(**labels))
        unseen_texts.append(unseen_text_share(split, refit_on_dev))
        if not split.is_cross_fitted:
            continue
        with one_order_of_sums():
            halves += halves_of(ratings, losses, families, seed)
        if judges := {
            name: each for (name, _), each in found.items() if each["blind_loss"].notna().all()
        }:
            judge = _preferred([*judges])
            rows = evidence(split, judges[judge])
            by_algorithm.setdefault(judge, []).append(_by_pair(rows, ratings))
    verdicts = _verdicts(ratings, by_algorithm, reasons[0]) if by_algorithm else None
    return DatasetStatistics(
        dataset=ratings.origin.name,
        distances=pd.concat(distances),
        by_text=pd.concat(by_text),
        served=_served(by_pair, reasons[0]).assign(dataset=ratings.origin.name),
        halves=halves,
        verdicts=verdicts,
        nothing_to_tell=reasons[0],
        constants=pd.concat(constants),
        unseen_texts=float(np.mean(unseen_texts)),
    )


def errors_by_text(test: Ratings, losses: pd.DataFrame) -> pd.DataFrame:
    """The mean of each algorithm's column of losses, over each group of the test texts.

    Texts about one document are in one group. `unit` says which of the two is independent.
    """
    document = documents(test)
    units = document or test.texts
    group = pd.util.hash_array(units.names.to_numpy()) % _TEXT_GROUPS
    groups = losses.groupby(group[units.codes])
    wide = groups.mean().assign(n_test=groups.size()).reset_index(names="text")
    long = wide.melt(["text", "n_test"], var_name="algorithm", value_name="nmse")
    return long.assign(dataset_family=test.origin.family, unit="documents" if document else "texts")


def _preferred(algorithms: Sequence[str]) -> str:
    """Pick the algorithm for verdicts by name, so that test ratings select no model."""
    return _JUDGE if _JUDGE in algorithms else min(algorithms)


def _by_pair(rows: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
    keys = ratings.texts, ratings.annotators
    return rows.set_index([pd.CategoricalIndex(each.to_pandas()) for each in keys])


def _each_rating_once(seeds: Sequence[pd.DataFrame]) -> tuple[pd.DataFrame, pd.Index]:
    """Each rating's mean over the seeds that predicted it, and its annotator."""
    rows = pd.concat(seeds).groupby(level=[0, 1]).mean() if seeds[1:] else seeds[0]
    return rows.reset_index(drop=True), rows.index.get_level_values(1)


def _served(losses: Sequence[pd.DataFrame], nothing_to_tell: str) -> pd.DataFrame:
    rows, annotator = _each_rating_once(losses)
    found = {
        name: error_estimates(column.dropna(), annotator[column.notna()])
        for name, column in rows.items()
    }
    table = pd.concat(found, names=["algorithm", "annotator"]).reset_index()
    table = table.astype({"annotator": "str"})
    return table.assign(p_worse=np.nan) if nothing_to_tell else table


def _verdicts(
    ratings: Ratings, by_algorithm: dict[str, list[pd.DataFrame]], nothing_to_tell: str
) -> pd.DataFrame:
    algorithm = _preferred([*by_algorithm])
    agree = p_of_agreement(ratings) < STRICT_LEVEL
    table = verdicts_of(*_each_rating_once(by_algorithm[algorithm]), agree=agree)
    if nothing_to_tell:
        table["verdict"] = NOTHING
    labels = {"dataset": ratings.origin.name, "algorithm": algorithm}
    return table.assign(**labels)[[*labels, *table]]
