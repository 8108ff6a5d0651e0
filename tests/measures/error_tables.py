"""Made-up per-annotator tables."""

import numpy as np
import pandas as pd

FAMILIES = {"one": "first", "two": "first", "three": "second", "four": "third"}


def errors_table(datasets=6, annotators=25, seed=0):
    rng, parts = np.random.default_rng(seed), []
    for dataset in range(datasets):
        people = pd.DataFrame(
            rng.normal(size=(annotators, 3)),
            columns=["z_disagreement", "z_sparsity", "z_log_test_count"],
        ).assign(
            annotator=[f"a{j}" for j in range(annotators)], n_test=rng.integers(1, 9, annotators)
        )
        shared = 1 + 0.02 * people["z_disagreement"] + rng.normal(0, 0.05, annotators)
        parts += [
            people.assign(
                dataset=f"d{dataset}",
                dataset_family=f"f{max(dataset, 1)}",
                algorithm=algorithm,
                algorithm_family=family,
                nmse=shared + rng.random() + rng.normal(0, 0.02, annotators),
            )
            for algorithm, family in FAMILIES.items()
        ]
    return pd.concat(parts, ignore_index=True).assign(
        seed=0, partial=False, simulated=False, variant=""
    )
