"""A small study to disturb, and what must hold once it has ended."""

import os
import sys
from collections import Counter
from unittest.mock import patch

import perspectivist
from ray_jobs import RayExecutor
from tests.panels import assert_same_results, panel_file
from tests.servers import until
from tests.stand_ins import named


def tracked(folder, uri=None):
    """A run's MLflow: the client, the parent, and the children by trial id. None is doubled."""
    with patch.dict(os.environ, MLFLOW_DISABLE_TELEMETRY="true"):
        from mlflow import MlflowClient

    client = MlflowClient(uri or f"sqlite:///{folder}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("perspectivist").experiment_id])
    (parent,) = (run for run in runs if "mlflow.parentRunId" not in run.data.tags)
    children = {run.data.tags["trial_id"]: run for run in runs if run is not parent}
    assert len(children) == len(runs) - 1
    assert {run.data.tags["mlflow.parentRunId"] for run in children.values()} == {
        parent.info.run_id
    }
    return client, parent, children


class Study:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "run"
        self.source = panel_file(folder / "panel.csv")
        self.algorithms, self.seeds = named("Gated"), 5
        (folder / "fits").touch()

    def run(self, **executor):
        return self._run(self.out, self.folder, RayExecutor(**executor))

    def command(self, *more):
        study = (
            "--algorithms",
            self.algorithms,
            "--seeds",
            self.seeds,
            "--split",
            "paper",
            "--out",
            self.out,
        )
        return [
            *map(
                str,
                (
                    sys.executable,
                    "-m",
                    "perspectivist",
                    "run",
                    self.source,
                    *study,
                    "--set",
                    f"gated.folder={self.folder}",
                    *more,
                ),
            )
        ]

    def cluster_file(self):
        """A cluster whose autoscaler may start nodes of one CPU."""
        types = "{small: {resources: {CPU: 1}}}"
        (file := self.folder / "cluster.yaml").write_text(
            f"{{available_node_types: {types}, head_node_type: none}}"
        )
        return file

    def hold(self):
        """Let two trials finish, and keep the others waiting."""
        (self.folder / "hold").touch()

    def held(self, workers=1):
        """The ids of the waiting processes, once every finished fit is stored."""
        until(lambda: len(list(self.folder.glob("waiting-*"))) >= workers)
        until(lambda: len(list(self.out.glob("trials/*.parquet"))) == len(self.fits()))
        return [int(each.name.partition("-")[2]) for each in self.folder.glob("waiting-*")]

    def release(self):
        (self.folder / "hold").unlink(missing_ok=True)

    def fits(self):
        return (self.folder / "fits").read_text().split()

    def assert_undisturbed(self, run, *, redone=0, uri=None):
        """The numbers of a quiet run, no trial lost or redone, and each in MLflow once."""
        (quiet := self.folder / "quiet").mkdir()
        assert_same_results(run, self._run(quiet / "run", quiet, None))
        assert set(run.trials["status"]) == {"done"}
        assert sum(times - 1 for times in Counter(self.fits()).values()) == redone
        children = tracked(self.out, uri)[2]
        logged = {
            key: (each.info.status, each.data.metrics["nmse"]) for key, each in children.items()
        }
        assert logged == {
            each.trial_id: ("FINISHED", each.nmse) for each in run.trials.itertuples()
        }

    def _run(self, out, notes, executor):
        study = {
            "algorithms": self.algorithms,
            "seeds": self.seeds,
            "split": "paper",
            "executor": executor,
        }
        return perspectivist.run(
            self.source, out=out, options={"gated.folder": str(notes)}, **study
        )
