"""Judges in MLflow: a run for each question and judge, from the history of some folders."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.entities import Metric, Param
from mlflow.entities import Run as MlflowRun
from mlflow.utils.mlflow_tags import MLFLOW_LOGGED_ARTIFACTS

from perspectivist.runs.folder import RunFolder
from perspectivist.runs.tables.judges import PEOPLE
from perspectivist.study.history import current_judging, judgings
from ray_jobs.tracking.experiment import in_folder
from ray_jobs.tracking.judge_entries import JudgeEntry, entries_of
from ray_jobs.tracking.links import JudgeLinks, judges_view

_KEY, _KIND, _LATEST = "result_id", "kind", "latest"
_OURS = f"tags.{_KIND} = 'judge'"
_SHOWN = f"{PEOPLE.name}.json"


class JudgeStore:
    """The database of the folder `home`. Repeating a call logs nothing twice."""

    def __init__(self, home: RunFolder) -> None:
        self._client, self._experiment = in_folder(home, [])
        self._runs: list[str] = []

    def match(self, folders: Sequence[RunFolder]) -> None:
        """Hold a run for each result in these folders' histories, and no other judge's."""
        wanted, latest = _results(folders), _latest(folders)
        logged: dict[str, MlflowRun] = {}
        for run in [*self._existing()]:
            key = run.data.tags.get(_KEY)
            # One that is still running was cut short.
            if key in wanted and key not in logged and run.info.status == "FINISHED":
                logged[key] = run
            else:
                self._client.delete_run(run.info.run_id)
        self._runs = []
        for key, (entry, folder) in wanted.items():
            run = logged.get(key) or self._add(entry)
            tags = {"folder": str(folder.path), _LATEST: "yes" if key in latest else "no"}
            for name, value in tags.items() - run.data.tags.items():
                self._client.set_tag(run.info.run_id, name, value)
            self._runs.append(run.info.run_id)
        metrics = {name for entry, _ in wanted.values() for name in entry.metrics()}
        self._client.set_experiment_tag(self._experiment, *judges_view(_OURS, metrics))

    def links(self, address: str) -> JudgeLinks:
        """The judges' pages on a server that shows this store."""
        return JudgeLinks(address, self._experiment, self._runs)

    def _add(self, entry: JudgeEntry) -> MlflowRun:
        # The day of the command, and not of the copy, so that MLflow's order is that of the work.
        when = round(1000 * entry.time.timestamp())
        tags = entry.tags() | {_KIND: "judge", _KEY: entry.key}
        shown = entry.shown_table()
        if shown:
            tags[MLFLOW_LOGGED_ARTIFACTS] = json.dumps([{"path": _SHOWN, "type": "table"}])
        run: MlflowRun = self._client.create_run(self._experiment, when, tags, entry.name)
        self._client.log_batch(
            run.info.run_id,
            [Metric(name, value, when, 0) for name, value in entry.metrics().items()],
            [Param(name, text) for name, text in entry.parameters().items()],
        )
        with TemporaryDirectory() as scratch:
            for name, rows in entry.tables.items():
                rows.to_parquet(Path(scratch, f"{name}.parquet"), index=False)
            if shown:
                Path(scratch, _SHOWN).write_text(shown, encoding="utf-8")
            self._client.log_artifacts(run.info.run_id, scratch)
        self._client.set_terminated(run.info.run_id, end_time=when)
        return run

    def _existing(self) -> Iterator[MlflowRun]:
        token = None
        while True:
            page = self._client.search_runs([self._experiment], _OURS, page_token=token)
            yield from page
            token = page.token
            if not token:
                return


def _results(folders: Sequence[RunFolder]) -> dict[str, tuple[JudgeEntry, RunFolder]]:
    """Each result, the earliest first, with the folder that first had it."""
    found = [
        (entry, folder)
        for folder in folders
        for judging in judgings(folder)
        for entry in entries_of(judging)
    ]
    results: dict[str, tuple[JudgeEntry, RunFolder]] = {}
    for entry, folder in sorted(found, key=lambda pair: pair[0].time):
        results.setdefault(entry.key, (entry, folder))
    return results


def _latest(folders: Sequence[RunFolder]) -> set[str]:
    current = filter(None, map(current_judging, folders))
    return {entry.key for judging in current for entry in entries_of(judging)}
