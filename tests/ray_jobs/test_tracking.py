import shutil

import pandas as pd
import pytest

import perspectivist
from ray_jobs import RayExecutor
from tests.faults import Study, tracked
from tests.measures.group_ratings import panel
from tests.panels import small_panel
from tests.stand_ins import named

pytestmark = [pytest.mark.thorough, pytest.mark.usefixtures("cluster")]


def test_each_trial_is_one_child_however_often_the_run_is_repeated(tmp_path):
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


@pytest.mark.slow
def test_the_database_is_rebuilt_from_the_run_folder(tmp_path):
    study = Study(tmp_path)
    study.run()
    (study.out / "mlflow.db").unlink()
    shutil.rmtree(study.out / "mlflow-artifacts")
    study.assert_undisturbed(study.run())


def test_the_other_experiments_share_the_runner_and_the_tracking(cli, tmp_path):
    panel(2).to_csv(source := tmp_path / "panel.csv", index=False)
    for command, varied, *flags in [
        ("groups", "level", "--attribute", "side", "--seeds", 1),
        ("withhold", "arm", "--algorithms", "user-mean", "--kept", 0),
    ]:
        assert cli(command, source, *flags, "--out", tmp_path / command).status == 0
        children = tracked(tmp_path / command)[2].values()
        assert len({each.data.params.get(varied) for each in children}) == len(children) == 3
