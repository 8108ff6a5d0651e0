"""The statistics that need one dataset's ratings and predictions, not just its errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perspectivist.data.splits import Split
from perspectivist.evaluation.behaviour import distance_scores
from perspectivist.evaluation.fitting import one_order_of_sums
from perspectivist.inference.halves import Half, halves_of
from perspectivist.inference.personal import evidence, verdicts_of
from perspectivist.runs.folder import PREDICTIONS, RATINGS, RunFolder
from perspectivist.runs.manifest import TrialRecord
from perspectivist.runs.parts import read_table
from perspectivist.runs.shards import read_shard

_JUDGE = "chorus"


@dataclass(frozen=True, eq=False)
class DatasetStatistics:
    """One dataset's statistics over all seeds. Halves and verdicts need cross-fitting."""

    distances: pd.DataFrame
    halves: list[Half]
    verdicts: pd.DataFrame | None


def dataset_statistics(folder: RunFolder, trials: Sequence[TrialRecord]) -> DatasetStatistics:
    """Compute the statistics of one dataset from its finished trials."""
    dataset, distances, halves = trials[0].dataset, [], []
    by_algorithm: dict[str, list[pd.DataFrame]] = {}
    for seed in sorted({trial.seed for trial in trials}):
        own = sorted((each for each in trials if each.seed == seed), key=lambda t: t.algorithm)
        split = read_shard(folder.part(RATINGS, own[0].shard))
        scores = distance_scores(split).reset_index(names="annotator")
        distances.append(scores.assign(dataset=dataset, seed=seed))
        if not split.is_cross_fitted:
            continue
        ratings, found = split.ratings, {each.algorithm: _predictions(folder, each) for each in own}
        predicted = np.column_stack([each["prediction"] for each in found.values()])
        losses = ratings.scale.loss(ratings.values[:, None], predicted)
        families = {each.algorithm: each.algorithm_family for each in own}
        with one_order_of_sums():
            halves += halves_of(ratings, losses, families, seed)
        if judges := [name for name, each in found.items() if each["blind"].notna().all()]:
            judge = _preferred(judges)
            by_algorithm.setdefault(judge, []).append(_evidence(split, found[judge]))
    verdicts = _verdicts(dataset, by_algorithm) if by_algorithm else None
    return DatasetStatistics(pd.concat(distances), halves, verdicts)


def _predictions(folder: RunFolder, trial: TrialRecord) -> pd.DataFrame:
    part = folder.part(PREDICTIONS, trial.trial_id)
    predictions: pd.DataFrame = read_table(part, columns=["prediction", "blind"]).to_pandas()
    return predictions


def _preferred(algorithms: Sequence[str]) -> str:
    """Pick the algorithm for verdicts by name, so that test ratings select no model."""
    return _JUDGE if _JUDGE in algorithms else min(algorithms)


def _evidence(split: Split, found: pd.DataFrame) -> pd.DataFrame:
    rows = evidence(split, found["prediction"].to_numpy(), found["blind"].to_numpy())
    keys = split.ratings.texts, split.ratings.annotators
    return rows.set_index([pd.CategoricalIndex(each.to_pandas()) for each in keys])


def _verdicts(dataset: str, by_algorithm: dict[str, list[pd.DataFrame]]) -> pd.DataFrame:
    algorithm = _preferred([*by_algorithm])
    rows, *other_seeds = by_algorithm[algorithm]
    if other_seeds:
        # A rating counts once, however many seeds predicted it.
        rows = pd.concat([rows, *other_seeds]).groupby(level=[0, 1]).mean()
    table = verdicts_of(rows.reset_index(drop=True), rows.index.get_level_values(1))
    return table.assign(dataset=dataset, algorithm=algorithm)[["dataset", "algorithm", *table]]
