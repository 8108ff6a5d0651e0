"""A study in MLflow: a parent run, and a child for each trial that ran."""

import json
import math
import time
from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import pandas as pd
import pyarrow.parquet as pq
from mlflow.entities import Metric, Param
from mlflow.entities import Run as MlflowRun
from mlflow.utils.mlflow_tags import MLFLOW_LOGGED_ARTIFACTS, MLFLOW_PARENT_RUN_ID

from perspectivist.errors import PerspectivistError
from perspectivist.evaluation.scores import METRICS
from perspectivist.measures.hypotheses.summary import Summary
from perspectivist.reporting.findings import H1, H2, verdicts
from perspectivist.runs.folder import SUMMARY, TRIALS, RunFolder
from perspectivist.runs.manifest import FORMAT, MAIN_JOB, Manifest, Status, TrialRecord
from perspectivist.runs.parts import key_of, read_table
from perspectivist.study.result import Run, manifest_of, summary_if_any
from ray_jobs.tracking import entries
from ray_jobs.tracking.address import is_web, without_login
from ray_jobs.tracking.experiment import in_folder, on_server
from ray_jobs.tracking.links import Links, saved_view

_TABLE = "annotator_errors"
# What `log_table` would add, in three more queries, so that MLflow's pages show it as a table.
_TABLE_TAG = json.dumps([{"path": f"{_TABLE}.json", "type": "table"}])
_STUDY, _TRIAL, _CONCLUSION = "study_id", "trial_id", "conclusion"


class Store:
    """Makes MLflow match the run folder, once it is opened. Repeating a call logs nothing twice.

    Attributes:
        notes: What the user should be told.
    """

    def __init__(self, folder: RunFolder, uri: str | None) -> None:
        self.notes: list[str] = []
        self._folder = folder
        self._uri = uri
        self._refusal: Exception | None = None

    def open(self, manifest: Manifest) -> None:
        """Find what is logged of the study, and withdraw a conclusion that is to be redone."""
        self._study_id = manifest.run_id
        self._datasets = {dataset.name: dataset for dataset in manifest.datasets}
        self._client, self._experiment = (
            on_server(self._uri, self.notes) if self._uri else in_folder(self._folder, self.notes)
        )
        runs: dict[str | None, MlflowRun] = {}
        for run in sorted(self._existing(), key=lambda run: run.info.status == "RUNNING"):
            # A request that timed out and was sent again leaves an empty twin.
            if runs.setdefault(run.data.tags.get(_TRIAL), run) is not run:
                self._client.delete_run(run.info.run_id)
        parent = runs.pop(None) if None in runs else self._create(self._folder.path.name, {})
        self._parent, self._conclusion = parent.info.run_id, parent.data.tags.get(_CONCLUSION)
        self._children = {key: (run.info.run_id, run.info.status) for key, run in runs.items()}
        self._logged = {key: {*run.data.metrics} for key, run in runs.items()}
        self._with_tables = {k for k, r in runs.items() if MLFLOW_LOGGED_ARTIFACTS in r.data.tags}
        for run in runs.values():
            if run.data.tags.get(MLFLOW_PARENT_RUN_ID) != self._parent:
                self._client.set_tag(run.info.run_id, MLFLOW_PARENT_RUN_ID, self._parent)
        if self._conclusion and not manifest.complete:
            self._match(manifest, None, manifest.scores())

    def record(self, trial: TrialRecord) -> None:
        """Log a trial, in place of a failed or half-logged attempt at it."""
        if trial.status == "skipped":
            return
        run_id, status = self._children.get(trial.trial_id, (None, None))
        # MLflow deletes no metric, so a run that has a withdrawn one is replaced.
        withdrawn = self._logged.pop(trial.trial_id, set()) & ({*METRICS} - {*trial.metrics})
        if withdrawn or (status, trial.status) != ("FINISHED", "done"):
            if run_id:
                self._client.delete_run(run_id)
            self._with_tables.discard(trial.trial_id)
            run_id = self._add(trial)
        lacks_table = trial.trial_id not in self._with_tables and not trial.is_candidate
        if trial.status == "done" and lacks_table:
            errors = read_table(self._folder.part(TRIALS, trial.trial_id))
            exact = BytesIO()
            pq.write_table(errors, exact)
            shown = entries.shown_table(errors).encode()
            if self._upload(
                run_id, {f"{_TABLE}.parquet": exact.getvalue(), f"{_TABLE}.json": shown}
            ):
                self._client.set_tag(run_id, MLFLOW_LOGGED_ARTIFACTS, _TABLE_TAG)
                self._with_tables.add(trial.trial_id)

    def finish(self, run: Run) -> None:
        """Add trials that ran unseen, retire superseded ones, and conclude the parent.

        Raises:
            PerspectivistError: If all else is logged, but the artifacts could not be stored.
        """
        manifest = manifest_of(run)
        self._match(manifest, summary_if_any(run), run.metrics)
        if self._uri and is_web(self._uri):
            self.notes.append(f"MLflow: {self.links(without_login(self._uri), manifest).short}")
        if self._refusal:
            cause = f"The metrics are there, but no artifacts: {self._refusal}"
            raise PerspectivistError(cause) from self._refusal

    def links(self, address: str, manifest: Manifest) -> Links:
        """The study's pages on a server that shows this store."""
        done = sorted(manifest.with_status("done"), key=lambda trial: trial.seed)
        trials = [self._children[each.trial_id][0] for each in done]
        searches: dict[str, list[str]] = {}
        for candidate in manifest.candidates:
            if candidate.status == "done":
                search = searches.setdefault(f"{candidate.algorithm} on {candidate.dataset}", [])
                search.append(self._children[candidate.trial_id][0])
        return Links(address, self._experiment, self._parent, trials, searches)

    def _add(self, trial: TrialRecord) -> str:
        dataset = self._datasets[trial.dataset]
        tags = {MLFLOW_PARENT_RUN_ID: self._parent, _TRIAL: trial.trial_id}
        said = {"reason": trial.reason, "partial": dataset.partial, "warnings": trial.warnings}
        tags |= {name: entries.as_text(value) for name, value in said.items() if value}
        name = f"{trial.label} on {dataset.label}, {trial.case}"
        run_id: str = self._create(name, tags, trial.seconds).info.run_id
        self._log(run_id, entries.metrics(trial), entries.parameters(trial, dataset))
        status = "FINISHED" if trial.status == "done" else "FAILED"
        self._client.set_terminated(run_id, status)
        self._children[trial.trial_id] = run_id, status
        return run_id

    def _match(self, manifest: Manifest, summary: Summary | None, scores: pd.DataFrame) -> None:
        ended = (*manifest.candidates, *manifest.trials)
        current = {each.trial_id: each for each in ended if each.status != "skipped"}
        for trial_id, trial in current.items():
            if trial.status == "done" or trial_id not in self._children:
                self.record(trial)
        for superseded in self._children.keys() - current.keys():
            self._client.delete_run(self._children.pop(superseded)[0])
        # MLflow deletes no artifact, so a summary that is gone is replaced by `null`.
        files = {FORMAT.file: manifest.model_dump_json(indent=1)}
        if manifest.experiment == MAIN_JOB:
            files[SUMMARY] = summary.model_dump_json(indent=2) if summary else "null"
            files["metrics.csv"] = scores.to_csv(index=False).rstrip()
        if self._conclusion != key_of(files):
            self._conclude(manifest, summary)
            stored = self._upload(self._parent, {k: f"{v}\n".encode() for k, v in files.items()})
            self._conclusion = key_of(files) if stored else "without artifacts"
            self._client.set_tag(self._parent, _CONCLUSION, self._conclusion)

    def _conclude(self, manifest: Manifest, summary: Summary | None) -> None:
        run_id = self._parent
        self._client.set_experiment_tag(self._experiment, *saved_view(run_id))
        # Tags, since parameters cannot change and a study can grow.
        for name in ("algorithms", "seed", "seeds", "split"):
            self._client.set_tag(run_id, name, entries.as_text(manifest.config[name]))
        statuses = get_args(Status)
        metrics = {f"trials_{each}": float(len(manifest.with_status(each))) for each in statuses}
        answers = {H1.label: "", H2.label: ""} if manifest.experiment == MAIN_JOB else {}
        for verdict in verdicts(summary) if summary else ():
            answers[verdict.hypothesis.label] = verdict.answer
            if found := verdict.coefficient:
                metrics[f"beta_{verdict.hypothesis.term}"] = found.coef
                metrics[f"beta_{verdict.hypothesis.term}_se"] = found.se_small_sample or found.se
        for name, answer in answers.items():
            self._client.set_tag(run_id, name, answer)
        # MLflow deletes no metric, so one that no longer has a value becomes NaN.
        earlier = self._client.get_run(run_id).data.metrics
        gone = {name: math.nan for name in earlier if name.startswith("beta_")}
        self._log(run_id, gone | metrics, {})
        status = "FAILED" if metrics["trials_failed"] else "FINISHED"
        self._client.update_run(run_id, "RUNNING")
        if manifest.complete:
            self._client.set_terminated(run_id, status)

    def _upload(self, run_id: str, files: Mapping[str, bytes]) -> bool:
        """Store artifacts, unless their storage refuses: it has credentials of its own."""
        if not self._refusal:
            with TemporaryDirectory() as scratch:
                for name, content in files.items():
                    Path(scratch, name).write_bytes(content)
                try:
                    self._client.log_artifacts(run_id, scratch)
                except Exception as error:
                    self._refusal = error
        return not self._refusal

    def _existing(self) -> Iterator[MlflowRun]:
        ours, token = f"tags.{_STUDY} = '{self._study_id}'", None
        while True:
            page = self._client.search_runs([self._experiment], ours, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def _create(self, name: str, tags: dict[str, str], seconds_ago: float = 0.0) -> MlflowRun:
        started = round(1000 * (time.time() - seconds_ago))
        tags = tags | {_STUDY: self._study_id}
        return self._client.create_run(self._experiment, started, tags, name)

    def _log(self, run_id: str, metrics: Mapping[str, float], params: Mapping[str, str]) -> None:
        now = round(1000 * time.time())
        self._client.log_batch(
            run_id,
            [Metric(name, value, now, 0) for name, value in metrics.items()],
            [Param(name, text) for name, text in params.items()],
        )
