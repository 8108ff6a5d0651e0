"""Features reach the workers."""

import pandas as pd
import pytest

import perspectivist
from ray_jobs import RayExecutor
from tests.features.simulated import project

pytestmark = [pytest.mark.thorough, pytest.mark.usefixtures("cluster", "_no_page")]


def test_a_trial_on_ray_has_the_features_that_it_has_in_this_process(tmp_path):
    rows, _, features = project()
    rows.to_csv(tmp_path / "ratings.csv", index=False)
    study = {"features": features, "algorithms": "chorus", "split": "new-texts"}
    here, there = (
        perspectivist.run(tmp_path / "ratings.csv", out=tmp_path / name, executor=executor, **study)
        for name, executor in (("here", None), ("there", RayExecutor()))
    )
    pd.testing.assert_series_equal(here.predictions["prediction"], there.predictions["prediction"])
    assert ((there.predictions["prediction"] - there.predictions["rating"]) ** 2).mean() < 0.36
