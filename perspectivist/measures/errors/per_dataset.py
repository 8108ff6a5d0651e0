"""The statistics that need one dataset's ratings and predictions, not just its errors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Split
from perspectivist.evaluation.baselines import constant_scores, unseen_text_share
from perspectivist.evaluation.behaviour import distance_scores
from perspectivist.evaluation.fitting import limit_blas_threads
from perspectivist.measures.designs import documents
from perspectivist.measures.errors.served import error_estimates
from perspectivist.measures.hypotheses.halves import Half, halves_of

# Errors are summed over groups of texts, so that their table does not grow with the dataset.
_TEXT_GROUPS = 1000

# Each algorithm's predictions of one split's test ratings, by its name and its family.
Predictions = Mapping[tuple[str, str], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class DatasetStatistics:
    """One dataset's statistics over all seeds. Halves need cross-fitting.

    Attributes:
        distances: Each annotator's disagreement by distance.
        by_text: Each trial's `nmse` and `n_test` for each group of texts.
        served: The `error_estimates` of each algorithm and annotator.
        constants: The `constant_scores` under each seed.
        unseen_texts: The share of the test ratings whose text had no rating to learn from.
    """

    dataset: str
    distances: pd.DataFrame
    by_text: pd.DataFrame
    served: pd.DataFrame
    halves: list[Half]
    constants: pd.DataFrame
    unseen_texts: float


def statistics_of(
    seeds: Iterable[tuple[int, Split, Predictions]], refit_on_dev: bool = False
) -> DatasetStatistics:
    """The statistics of one dataset, from the split and the predictions of each seed."""
    distances, by_text, by_pair, blind_by_pair, halves = [], [], [], [], []
    constants, unseen_texts = [], []
    for seed, split, predictions in seeds:
        ratings, families = split.ratings, dict(predictions.keys())
        labels: dict[str, str | int] = {"dataset": ratings.origin.name, "seed": seed}
        distances.append(distance_scores(split).reset_index(names="annotator").assign(**labels))
        test = ratings if split.is_cross_fitted else split.test()
        losses = _side_by_side(predictions, "loss")
        # Only cross-fitting predicts each rating without its annotator too.
        if split.is_cross_fitted:
            blind = _side_by_side(predictions, "blind_loss")
        else:
            blind = pd.DataFrame(np.nan, losses.index, losses.columns)
        by_text.append(errors_by_text(test, losses).assign(**labels))
        by_pair.append(_by_pair(losses, test))
        blind_by_pair.append(_by_pair(blind, test))
        constants.append(constant_scores(split, refit_on_dev).assign(**labels))
        unseen_texts.append(unseen_text_share(split, refit_on_dev))
        if split.is_cross_fitted:
            with limit_blas_threads():
                halves += halves_of(ratings, losses.to_numpy(), families, seed)
    return DatasetStatistics(
        dataset=ratings.origin.name,
        distances=pd.concat(distances),
        by_text=pd.concat(by_text),
        served=_served(by_pair, blind_by_pair).assign(dataset=ratings.origin.name),
        halves=halves,
        constants=pd.concat(constants),
        unseen_texts=float(np.mean(unseen_texts)),
    )


def _side_by_side(predictions: Predictions, column: str) -> pd.DataFrame:
    """A row for each test rating, and a column for each algorithm."""
    values = np.column_stack([rows[column] for rows in predictions.values()])
    return pd.DataFrame(values, columns=[name for name, _ in predictions])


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


def _by_pair(rows: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
    keys = ratings.texts, ratings.annotators
    return rows.set_index([pd.CategoricalIndex(each.to_pandas()) for each in keys])


def _each_rating_once(seeds: Sequence[pd.DataFrame]) -> tuple[pd.DataFrame, pd.Index]:
    """Each rating's mean over the seeds that predicted it, and its annotator."""
    rows = pd.concat(seeds).groupby(level=[0, 1]).mean() if len(seeds) > 1 else seeds[0]
    return rows.reset_index(drop=True), rows.index.get_level_values(1)


def _served(losses: Sequence[pd.DataFrame], blind_losses: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Each algorithm's `error_estimates`, and what knowing the annotator takes off the error."""
    rows, annotator = _each_rating_once(losses)
    blind = _each_rating_once(blind_losses)[0].groupby(annotator, observed=True).mean()
    estimates = {}
    for algorithm, column in rows.items():
        people = error_estimates(column.dropna(), annotator[column.notna()])
        people["nmse_blind"] = blind[algorithm]
        removed = 1 - people["nmse"] / people["nmse_blind"].where(people["nmse_blind"] > 0)
        estimates[algorithm] = people.assign(removed=removed.mask(people["nmse_blind"] == 0, 0))
    table = pd.concat(estimates, names=["algorithm", "annotator"]).reset_index()
    return table.astype({"annotator": "str"})
