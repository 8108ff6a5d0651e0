"""A study in MLflow: a parent run, and a child for each trial that ran."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import pyarrow as pa
import pyarrow.parquet as pq
from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.entities import Run as MlflowRun
from mlflow.exceptions import MlflowException
from mlflow.utils.mlflow_tags import MLFLOW_LOGGED_ARTIFACTS, MLFLOW_PARENT_RUN_ID

from perspectivist.inference.summary import Summary
from perspectivist.reporting.findings import H1, H2, verdicts
from perspectivist.runs.folder import SUMMARY, TRIALS, RunFolder
from perspectivist.runs.manifest import FORMAT, MAIN_JOB, Manifest, Status, TrialRecord
from perspectivist.runs.parts import key_of, read_table
from perspectivist.study.result import Run, manifest_of, summary_of
from ray_jobs.tracking.tracker import own_database

_TABLE = "annotator_errors"
# What `log_table` would add, in three more queries, so that MLflow's pages show it as a table.
_TABLE_TAG = {MLFLOW_LOGGED_ARTIFACTS: json.dumps([{"path": f"{_TABLE}.json", "type": "table"}])}
_SHOWN = ["annotator", "nmse", "n_test", "disagreement", "sparsity"]
_ARTIFACTS = "mlflow-artifacts"
_EXPERIMENT = "perspectivist"
# MLflow refuses other characters in a name, and what a path would normalise away.
_UNFIT_FOR_A_NAME = re.compile(r"[^\w.:/ -]|/(?=[./]|$)")
_OF_MODELS = {"mlflow.experimentKind": "custom_model_development"}
_STUDY, _TRIAL, _CONCLUSION = "study_id", "trial_id", "conclusion"


class Store:
    """Makes MLflow match the run folder. Repeating a call logs nothing twice."""

    def __init__(self, folder: RunFolder, uri: str | None, manifest: Manifest) -> None:
        self._folder = folder
        self._study_id = manifest.run_id
        self._datasets = {dataset.name: dataset for dataset in manifest.datasets}
        self._client = MlflowClient(uri or own_database(folder))
        self.experiment = self._find_experiment(is_ours=uri is None)
        runs: dict[str | None, MlflowRun] = {}
        for run in sorted(self._existing(), key=lambda run: run.info.status == "RUNNING"):
            # A request that timed out and was sent again leaves an empty twin.
            if runs.setdefault(run.data.tags.get(_TRIAL), run) is not run:
                self._client.delete_run(run.info.run_id)
        self._parent = runs.pop(None) if None in runs else self._create(folder.path.name, {})
        self._conclusion = self._parent.data.tags.get(_CONCLUSION)
        self._children = {key: (run.info.run_id, run.info.status) for key, run in runs.items()}

    def record(self, trial: TrialRecord) -> None:
        """Log a trial, in place of a failed or half-logged attempt at it."""
        if trial.status == "skipped":
            return
        if earlier := self._children.get(trial.trial_id):
            if earlier[1] == "FINISHED" and trial.status == "done":
                return
            self._client.delete_run(earlier[0])
        dataset = self._datasets[trial.dataset]
        tags = {MLFLOW_PARENT_RUN_ID: self._parent.info.run_id, _TRIAL: trial.trial_id}
        said = {"reason": trial.reason, "partial": dataset.partial, "warnings": trial.warnings}
        tags |= {name: _text(value) for name, value in said.items() if value}
        tags |= _TABLE_TAG if trial.status == "done" else {}
        name = f"{trial.label} on {dataset.label}, {trial.case}"
        run_id = self._create(name, tags, trial.seconds).info.run_id

        params = trial.model_dump(include={"dataset", "algorithm", "algorithm_family", "seed"})
        params |= {"dataset_family": dataset.family, "simulated": dataset.simulated}
        params |= {"partial": bool(dataset.partial), **trial.condition}
        params |= {f"option.{name}": value for name, value in trial.options.items()}
        # Named to sort after `dataset`: MLflow's comparison plots the first three parameters.
        params |= {f"selected.{name}": value for name, value in trial.details.items()}
        self._log(
            run_id, trial.metrics | trial.model_dump(include={"seconds", "gpu_share"}), params
        )
        if trial.status == "done":
            errors = read_table(self._folder.part(TRIALS, trial.trial_id))
            _log_annotator_errors(self._client, run_id, errors)
        status = "FINISHED" if trial.status == "done" else "FAILED"
        self._client.set_terminated(run_id, status)
        self._children[trial.trial_id] = run_id, status

    def run_id(self, trial: TrialRecord) -> str:
        """MLflow's id of a trial that was logged."""
        return str(self._children[trial.trial_id][0])

    def reopen(self, manifest: Manifest) -> None:
        """Withdraw an earlier conclusion, which must not outlast a run that is interrupted."""
        if self._conclusion:
            self._match(manifest, None)

    def finish(self, run: Run) -> None:
        """Add trials that ran unseen, retire superseded ones, and conclude the parent."""
        self._match(manifest_of(run), summary_of(run))

    def _match(self, manifest: Manifest, summary: Summary | None) -> None:
        current = {each.trial_id: each for each in manifest.trials if each.status != "skipped"}
        for trial_id, trial in current.items():
            if trial.status == "done" or trial_id not in self._children:
                self.record(trial)
        for superseded in self._children.keys() - current.keys():
            self._client.delete_run(self._children.pop(superseded)[0])
        # MLflow deletes no artifact, so a summary that is gone is replaced by `null`.
        files = {FORMAT.file: manifest.model_dump_json(indent=1)}
        if manifest.experiment == MAIN_JOB:
            files[SUMMARY] = summary.model_dump_json(indent=2) if summary else "null"
        if self._conclusion != key_of(files):
            self._conclude(manifest, summary, files)
            self._client.set_tag(self._parent.info.run_id, _CONCLUSION, key_of(files))
            self._conclusion = key_of(files)

    def _conclude(
        self, manifest: Manifest, summary: Summary | None, files: Mapping[str, str]
    ) -> None:
        run_id = self._parent.info.run_id
        # Tags, since parameters cannot change and a study can grow.
        for name in ("algorithms", "seed", "seeds", "split"):
            self._client.set_tag(run_id, name, _text(manifest.config[name]))
        statuses = get_args(Status)
        metrics = {f"trials_{each}": float(len(manifest.with_status(each))) for each in statuses}
        answers = dict.fromkeys([H1.label, H2.label] * (SUMMARY in files), "")
        for verdict in verdicts(summary) if summary else ():
            answers[verdict.hypothesis.label] = verdict.answer
            if found := verdict.estimate:
                metrics[f"beta_{verdict.hypothesis.term}"] = found.coef
                metrics[f"beta_{verdict.hypothesis.term}_se"] = found.se_small_sample or found.se
        for name, answer in answers.items():
            self._client.set_tag(run_id, name, answer)
        # MLflow deletes no metric, so one that no longer has a value becomes NaN.
        earlier = self._client.get_run(run_id).data.metrics
        gone = {name: math.nan for name in earlier if name.startswith("beta_")}
        self._log(run_id, gone | metrics, {})
        for name, content in files.items():
            self._client.log_text(run_id, content + "\n", name)
        status = "FAILED" if metrics["trials_failed"] else "FINISHED"
        self._client.update_run(run_id, "RUNNING")
        if manifest.complete:
            self._client.set_terminated(run_id, status)

    def _find_experiment(self, *, is_ours: bool) -> str:
        # Left alone, MLflow would keep artifacts under the current directory.
        artifacts = (self._folder.on_disk / _ARTIFACTS).as_uri() if is_ours else None
        earlier = self._client.get_experiment_by_name(_EXPERIMENT) if is_ours else None
        if earlier and earlier.artifact_location != artifacts:
            # The folder has moved, and MLflow cannot change its absolute paths. The study is logged
            # anew, and the earlier copy stays for whatever the user added to it.
            name = f"{_EXPERIMENT} before move {earlier.experiment_id}"
            self._client.rename_experiment(earlier.experiment_id, name)
        try:
            return str(self._client.create_experiment(_EXPERIMENT, artifacts, _OF_MODELS))
        except MlflowException:
            if existing := self._client.get_experiment_by_name(_EXPERIMENT):
                return str(existing.experiment_id)
            raise

    def _existing(self) -> Iterator[MlflowRun]:
        ours, token = f"tags.{_STUDY} = '{self._study_id}'", None
        while True:
            page = self._client.search_runs([self.experiment], ours, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def _create(self, name: str, tags: dict[str, str], seconds_ago: float = 0.0) -> MlflowRun:
        started = round(1000 * (time.time() - seconds_ago))
        tags = tags | {_STUDY: self._study_id}
        return self._client.create_run(self.experiment, started, tags, name)

    def _log(self, run_id: str, metrics: Mapping[str, float], params: Mapping[str, Any]) -> None:
        now = round(1000 * time.time())
        named = {_UNFIT_FOR_A_NAME.sub("_", name)[:250]: _text(v) for name, v in params.items()}
        self._client.log_batch(
            run_id,
            [Metric(name, value, now, 0) for name, value in metrics.items()],
            [Param(name, text) for name, text in named.items()],
        )


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _log_annotator_errors(client: MlflowClient, run_id: str, errors: pa.Table) -> None:
    """Log the table twice: Parquet keeps it exactly, and MLflow's pages can show JSON."""
    rows = [*zip(*errors.select(_SHOWN).to_pydict().values(), strict=True)]
    with TemporaryDirectory() as scratch:
        pq.write_table(errors, Path(scratch, f"{_TABLE}.parquet"))
        Path(scratch, f"{_TABLE}.json").write_text(json.dumps({"columns": _SHOWN, "data": rows}))
        client.log_artifacts(run_id, scratch)
