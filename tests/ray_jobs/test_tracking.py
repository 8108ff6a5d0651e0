import pandas as pd
import pytest

import perspectivist
from ray_jobs import RayExecutor
from tests.panels import small_panel
from tests.stand_ins import named

pytestmark = pytest.mark.usefixtures("cluster")


@pytest.fixture
def tracked(monkeypatch):
    """Reads a run folder's MLflow: the client, the parent, and the children by trial id."""
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    from mlflow import MlflowClient

    def read(folder):
        client = MlflowClient(f"sqlite:///{folder}/mlflow.db")
        runs = client.search_runs([client.get_experiment_by_name("perspectivist").experiment_id])
        (parent,) = (run for run in runs if "mlflow.parentRunId" not in run.data.tags)
        children = {run.data.tags["trial_id"]: run for run in runs if run is not parent}
        assert len(children) == len(runs) - 1
        assert {run.data.tags["mlflow.parentRunId"] for run in children.values()} == {
            parent.info.run_id
        }
        return client, parent, children

    return read


def test_each_trial_is_one_child_however_often_the_run_is_repeated(tracked, tmp_path):
    def run(algorithms, executor):
        out = tmp_path / "run"
        return perspectivist.run(small_panel(), out=out, algorithms=algorithms, executor=executor)

    run("mean", None)  # Serial trials reach MLflow once a run on Ray finds them.
    first = run(f"mean,bias,{named('Raising')}", RayExecutor())
    client, parent, children = tracked(first.path)
    assert children.keys() == set(first.trials["trial_id"])
    assert parent.data.metrics["trials_failed"] == 1
    for trial in first.trials.itertuples():
        child = children[trial.trial_id]
        assert child.info.status == {"done": "FINISHED", "failed": "FAILED"}[trial.status]
        assert (child.data.params["algorithm"], child.data.params["seed"]) == (trial.algorithm, "0")
        if trial.status == "done":
            assert child.data.metrics["nmse"] == trial.nmse
            table = client.download_artifacts(
                child.info.run_id, "annotator_errors.parquet", tmp_path
            )
            shown = client.load_table(
                child.info.experiment_id, "annotator_errors.json", [child.info.run_id]
            )
            assert len(shown) == child.data.metrics["test_annotators"]
            expected = first.annotator_errors.query("algorithm == @trial.algorithm")
            assert pd.read_parquet(table)["nmse"].tolist() == expected["nmse"].tolist()

    second = run("mean,bias", RayExecutor())
    _, same_parent, kept = tracked(second.path)
    assert (same_parent.info.run_id, same_parent.info.status) == (parent.info.run_id, "FINISHED")
    assert {key: each.info.run_id for key, each in kept.items()} == {
        key: children[key].info.run_id for key in second.trials["trial_id"]
    }
