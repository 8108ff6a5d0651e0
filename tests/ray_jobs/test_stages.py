"""Each stage on a real Ray. Jobs that wait for one another can only end on several workers."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pytest

import perspectivist
from perspectivist.runs.shards import Shard
from perspectivist.study.result import manifest_of
from ray_jobs import RayExecutor
from ray_jobs.scheduling.devices import DECLARED_GPUS
from tests.panels import assert_same_results, panel_file, small_panel
from tests.stand_ins import meet, named

pytestmark = [pytest.mark.thorough, pytest.mark.usefixtures("cluster")]


@dataclass(frozen=True, eq=False)
class MeetingShard(Shard):
    meeting: Path

    def write(self, folder):
        meet(self.meeting)
        super().write(folder)


@dataclass(frozen=True)
class MeetingSource:
    job: object
    meeting: Path

    def stamps(self):
        return self.job.stamps()

    def run(self):
        return after_meeting(self.meeting, self.job.run)


def after_meeting(folder, call):
    meet(folder)
    return call()


class MeetingExecutor(RayExecutor):
    def __init__(self, stages):
        super().__init__()
        self.stages = stages

    def read(self, jobs):
        return super().read([MeetingSource(job, self.stages["sources"]) for job in jobs])

    def prepare(self, shards, folder):
        meeting = [MeetingShard(**vars(each), meeting=self.stages["shards"]) for each in shards]
        super().prepare(meeting, folder)

    def gather(self, calls):
        return super().gather([partial(after_meeting, self.stages["calls"], c) for c in calls])


def panels(*sizes):
    return [
        replace(panel, origin=panel.origin.model_copy(update={"name": f"panel-{size}"}))
        for size in sizes
        for panel in [small_panel(texts=size)]
    ]


def test_every_stage_runs_on_several_workers_and_gives_the_serial_numbers(tmp_path):
    stages = {name: tmp_path / name for name in ("sources", "shards", "trials", "calls")}
    for folder in stages.values():
        folder.mkdir()
    study = {
        "algorithms": f"mean,bias,kmf,{named('Meeting')}",
        "options": {"kmf.epochs": 4, "meeting.folder": str(stages["trials"])},
    }
    files = [panel_file(tmp_path / f"panel-{seed}.csv", seed) for seed in range(2)]
    executor = MeetingExecutor(stages)
    on_ray = perspectivist.run(files, out=tmp_path / "ray", executor=executor, **study)
    assert (on_ray.trials["status"] == "done").all()
    assert all(len(list(folder.iterdir())) >= 2 for folder in stages.values())
    # Twelve trials, and no more processes than CPUs: actors are reused.
    assert len({trial.worker for trial in manifest_of(on_ray).trials}) == 2
    serial = perspectivist.run(files, out=tmp_path / "serial", **study)
    assert_same_results(on_ray, serial)
    assert on_ray.trials["trial_id"].equals(serial.trials["trial_id"])
    assert on_ray.ratings.equals(serial.ratings)


def test_the_longest_trials_start_first(tmp_path):
    study = {"algorithms": named("Counting"), "options": {"counting.folder": str(tmp_path)}}
    sources = panels(20, 30, 60, 40, 50)
    perspectivist.run(sources, out=tmp_path / "run", split="paper", executor=RayExecutor(), **study)
    # Either of the two workers may be ready first.
    first = int((tmp_path / "fits").read_text().split()[0])
    assert first in (6 * 60 - 18, 6 * 50 - 15)


def test_a_worker_that_dies_costs_only_its_trial(tmp_path):
    algorithms = f"{named('Dying', 'Raising')},bias"
    run = perspectivist.run(
        small_panel(), out=tmp_path, algorithms=algorithms, executor=RayExecutor()
    )
    assert run.trials["status"].tolist() == ["failed", "failed", "done"]
    assert "worker failed 2 times" in run.trials["reason"][0]
    assert list(run.summary["algorithms"]) == ["bias"]


def test_the_folds_of_a_long_trial_are_shared_and_give_the_serial_numbers(tmp_path):
    (notes := tmp_path / "notes").mkdir()
    study = {"algorithms": named("Long"), "options": {"long.folder": str(notes)}}
    on_ray = perspectivist.run(small_panel(), out=tmp_path / "ray", executor=RayExecutor(), **study)
    assert len(list(notes.iterdir())) == 2
    serial = perspectivist.run(small_panel(), out=tmp_path / "serial", **study)
    assert_same_results(on_ray, serial)
    assert manifest_of(on_ray).trials[0].details == manifest_of(serial).trials[0].details


def test_a_shared_fold_that_fails_is_the_failure_of_its_trial(tmp_path):
    study = {"algorithms": named("Counting"), "options": {"counting.folder": str(tmp_path)}}
    (tmp_path / "fail").touch()
    run = perspectivist.run(small_panel(), out=tmp_path / "run", executor=RayExecutor(), **study)
    assert run.trials["reason"].tolist() == ["RuntimeError: told to fail"]


def test_the_device_comes_from_the_allocation(tmp_path, monkeypatch):
    monkeypatch.setenv(DECLARED_GPUS, "1")
    algorithms = named("Placed", "WantsGpu")
    run = perspectivist.run(
        small_panel(), out=tmp_path, algorithms=algorithms, executor=RayExecutor()
    )
    held = [(trial.details["device"], trial.gpu_share) for trial in manifest_of(run).trials]
    assert held == [("cpu", 0), ("cuda", 1)]


def test_a_trial_that_no_node_can_hold_is_refused(tmp_path):
    study = {"algorithms": "masda-ordinal", "options": {"masda.threads": 3, "masda.encoder": "x"}}
    with pytest.raises(perspectivist.InputError, match="asks for 3 CPUs"):
        perspectivist.run(small_panel(), out=tmp_path, executor=RayExecutor(), **study)
    assert not (tmp_path / "ratings").exists()
