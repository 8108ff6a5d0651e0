"""The statistics that need one dataset's ratings and predictions, not just its errors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Split
from perspectivist.evaluation.behaviour import distance_scores
from perspectivist.evaluation.fitting import one_order_of_sums
from perspectivist.inference.halves import Half, halves_of
from perspectivist.inference.personal import NOTHING, evidence, verdicts_of
from perspectivist.inference.signal import STRICT_LEVEL, p_of_offsets, why_nothing_to_tell
from perspectivist.runs.folder import PREDICTIONS, RATINGS, RunFolder
from perspectivist.runs.manifest import TrialRecord
from perspectivist.runs.parts import read_table
from perspectivist.runs.shards import read_shard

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
        nothing_to_tell: Why the ratings say nothing about their annotators, if so.
    """

    distances: pd.DataFrame
    by_text: pd.DataFrame
    halves: list[Half]
    verdicts: pd.DataFrame | None
    nothing_to_tell: str


def dataset_statistics(folder: RunFolder, trials: Sequence[TrialRecord]) -> DatasetStatistics:
    """Compute the statistics of one dataset from its finished trials."""

    def stored(seed: int) -> tuple[int, Split, Predictions]:
        own = sorted((each for each in trials if each.seed == seed), key=lambda t: t.algorithm)
        split = read_shard(folder.part(RATINGS, own[0].shard))
        columns = ["prediction", "blind"] if split.is_cross_fitted else ["prediction"]
        return (
            seed,
            split,
            {
                (each.algorithm, each.algorithm_family): read_table(
                    folder.part(PREDICTIONS, each.trial_id), columns=columns
                ).to_pandas()
                for each in own
            },
        )

    return statistics_of(map(stored, sorted({trial.seed for trial in trials})))


def statistics_of(seeds: Iterable[tuple[int, Split, Predictions]]) -> DatasetStatistics:
    """The statistics of one dataset, from the split and the predictions of each seed."""
    distances, by_text, halves, reasons = [], [], [], []
    by_algorithm: dict[str, list[pd.DataFrame]] = {}
    for seed, split, found in seeds:
        ratings, families = split.ratings, dict(found.keys())
        labels: dict[str, str | int] = {"dataset": ratings.origin.name, "seed": seed}
        distances.append(distance_scores(split).reset_index(names="annotator").assign(**labels))
        test = ratings if split.is_cross_fitted else split.test()
        predicted = np.column_stack([each["prediction"] for each in found.values()])
        losses = ratings.scale.loss(test.values[:, None], predicted)
        by_text.append(
            errors_by_text(test, pd.DataFrame(losses, columns=[*families])).assign(**labels)
        )
        reasons.append(why_nothing_to_tell(ratings, test.values, losses))
        if not split.is_cross_fitted:
            continue
        with one_order_of_sums():
            halves += halves_of(ratings, losses, families, seed)
        if judges := {
            name: each for (name, _), each in found.items() if each["blind"].notna().all()
        }:
            judge = _preferred([*judges])
            by_algorithm.setdefault(judge, []).append(_evidence(split, judges[judge]))
    verdicts = _verdicts(ratings, by_algorithm, reasons[0]) if by_algorithm else None
    return DatasetStatistics(pd.concat(distances), pd.concat(by_text), halves, verdicts, reasons[0])


def errors_by_text(test: Ratings, losses: pd.DataFrame) -> pd.DataFrame:
    """The mean of each algorithm's column of losses, over each group of the test texts."""
    group = pd.util.hash_array(test.texts.names.to_numpy()) % _TEXT_GROUPS
    groups = losses.groupby(group[test.texts.codes])
    wide = groups.mean().assign(n_test=groups.size()).reset_index(names="text")
    long = wide.melt(["text", "n_test"], var_name="algorithm", value_name="nmse")
    return long.assign(dataset_family=test.origin.family)


def _preferred(algorithms: Sequence[str]) -> str:
    """Pick the algorithm for verdicts by name, so that test ratings select no model."""
    return _JUDGE if _JUDGE in algorithms else min(algorithms)


def _evidence(split: Split, found: pd.DataFrame) -> pd.DataFrame:
    rows = evidence(split, found["prediction"].to_numpy(), found["blind"].to_numpy())
    keys = split.ratings.texts, split.ratings.annotators
    return rows.set_index([pd.CategoricalIndex(each.to_pandas()) for each in keys])


def _verdicts(
    ratings: Ratings, by_algorithm: dict[str, list[pd.DataFrame]], nothing_to_tell: str
) -> pd.DataFrame:
    algorithm = _preferred([*by_algorithm])
    rows, *other_seeds = by_algorithm[algorithm]
    if other_seeds:
        # A rating counts once, however many seeds predicted it.
        rows = pd.concat([rows, *other_seeds]).groupby(level=[0, 1]).mean()
    agree = p_of_offsets(ratings.values, ratings.texts, ratings.annotators) < STRICT_LEVEL
    table = verdicts_of(rows.reset_index(drop=True), rows.index.get_level_values(1), agree=agree)
    if nothing_to_tell:
        table["verdict"] = NOTHING
    labels = {"dataset": ratings.origin.name, "algorithm": algorithm}
    return table.assign(**labels)[[*labels, *table]]
