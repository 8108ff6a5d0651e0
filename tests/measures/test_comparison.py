import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from perspectivist.measures.errors.comparison import paired_comparisons


def table_of(datasets, people):
    levels = {
        "dataset": range(datasets),
        "annotator": range(people),
        "seed": range(3),
        "algorithm": "ab",
    }
    table = pd.MultiIndex.from_product(map(list, levels.values()), names=[*levels]).to_frame(
        index=False
    )
    errors = np.random.default_rng(0).random(len(table)) * np.where(
        table["algorithm"] == "a", 0.8, 1
    )
    return table.assign(dataset_family=table["dataset"], n_test=4, nmse=errors)


def test_over_datasets_it_is_scipys_paired_t_test_of_the_logarithms():
    (found,) = paired_comparisons(table := table_of(8, 3), ["a", "b"])
    logs = np.log(table.pivot_table("nmse", "dataset", "algorithm"))
    expected = ttest_rel(logs["b"], logs["a"])
    assert found.ci == pytest.approx(1 - np.exp(-np.array(expected.confidence_interval())))
    assert (found.p, found.trials) == (pytest.approx(expected.pvalue), 24)


def test_on_one_dataset_it_agrees_with_resampling_the_annotators_and_not_the_seeds():
    (found,) = paired_comparisons(table := table_of(1, 200), ["a", "b"])
    means = table.pivot_table("nmse", "annotator", "algorithm").to_numpy()
    draws = means[np.random.default_rng(0).integers(200, size=(4000, 200))].mean(axis=1)
    assert found.lead == pytest.approx(1 - np.divide(*means.mean(axis=0)))
    assert found.ci == pytest.approx(
        np.quantile(1 - np.divide(*draws.T), [0.025, 0.975]), abs=0.004
    )


def test_a_lead_that_rests_on_a_few_texts_could_be_chance():
    """All 40 annotators rate the same 6 texts, and "a" is far better on one of them."""
    rows = table_of(1, 40).query("seed == 0").merge(pd.DataFrame({"text": range(6)}), how="cross")
    rows["nmse"] = (
        np.where((rows["algorithm"] == "a") & (rows["text"] == 0), 0, 1) + rows["nmse"] / 100
    )
    by_annotator, by_text = (
        rows.groupby(["dataset_family", "dataset", "seed", "algorithm", unit], as_index=False).agg(
            nmse=("nmse", "mean"), n_test=("nmse", "size")
        )
        for unit in ("annotator", "text")
    )
    assert paired_comparisons(by_annotator, ["a", "b"])[0].p < 1e-6
    assert paired_comparisons(by_annotator, ["a", "b"], by_text)[0].p > 0.2
