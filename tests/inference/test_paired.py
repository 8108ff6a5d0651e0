import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from perspectivist.inference.paired import paired_comparisons


@pytest.mark.parametrize(("datasets", "people", "unit"), [(1, 25, "annotator"), (8, 3, "dataset")])
def test_it_is_scipys_paired_t_test_over_units_and_not_over_seeds(datasets, people, unit):
    levels = {
        "dataset": range(datasets),
        "annotator": range(people),
        "seed": range(3),
        "algorithm": "ab",
    }
    table = pd.MultiIndex.from_product(map(list, levels.values()), names=[*levels]).to_frame(
        index=False
    )
    table = table.assign(
        dataset_family=table["dataset"], n_test=4, nmse=np.random.default_rng(0).random(len(table))
    )
    (found,) = paired_comparisons(table, ["a", "b"])
    means = table.pivot_table("nmse", unit, "algorithm")
    expected = ttest_rel(means["b"], means["a"])
    assert (*found.ci, found.p) == pytest.approx((*expected.confidence_interval(), expected.pvalue))
    assert found.trials == 3 * datasets
