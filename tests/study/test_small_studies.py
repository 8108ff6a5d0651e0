"""The command's default: a small study stays in this process, and answers before its trials."""

import subprocess
import sys

import numpy as np
import pytest

import perspectivist
from perspectivist.study.executor import Executor
from ray_jobs import RayExecutor, worthwhile
from tests.faults import tracked
from tests.panels import assert_same_results, panel_file, small_panel
from tests.stand_ins import named

HERE = "so this process runs it"


class RayStartedError(Exception):
    pass


@pytest.fixture
def source(tmp_path, monkeypatch):
    def refuse(_):
        raise RayStartedError

    monkeypatch.setattr(RayExecutor, "_connect", refuse)
    monkeypatch.setattr(worthwhile, "is_connected", lambda: False)
    return panel_file(tmp_path / "panel.csv")


@pytest.mark.thorough
def test_a_small_study_is_tracked_without_ray_and_has_the_serial_numbers(source, cli, tmp_path):
    outcome = cli("run", source, "--algorithms", "mean", "--out", tmp_path / "run")
    assert (outcome.status, outcome.out.count(HERE)) == (0, 1)
    assert f"MLflow: perspectivist ui {tmp_path / 'run'}" in outcome.out
    run = perspectivist.open_run(tmp_path / "run")
    assert tracked(run.path)[2].keys() == set(run.trials["trial_id"])
    assert_same_results(run, perspectivist.run(source, out=tmp_path / "serial", algorithms="mean"))


@pytest.mark.parametrize(
    "flags",
    [
        ("--ray",),
        ("--cpus", 1),
        ("--algorithms", "ncf", "--seeds", 200),
        ("--algorithms", named("Constant")),
    ],
    ids=["asked for", "its CPUs", "much work", "unknown work"],
)
def test_ray_is_used_otherwise(flags, source, cli, tmp_path):
    with pytest.raises(RayStartedError):
        cli("run", source, *flags, "--out", tmp_path / "run")


@pytest.mark.parametrize(
    ("seconds", "trials", "cores", "is_faster"),
    [
        (10, 5, 64, False),
        (60, 5, 2, False),
        (80, 5, 2, True),
        (40, 5, 8, True),
        (40, 1, 64, False),
        (130, 500, 2, False),
        (130, 500, 8, True),
        (3600, 50, None, True),
    ],
)
def test_ray_must_repay_its_start_and_what_it_adds_to_each_trial(seconds, trials, cores, is_faster):
    assert worthwhile.is_faster_on_ray(seconds, trials, cores) is is_faster


def test_ray_is_used_for_large_sources_and_a_named_cluster(source, cli, tmp_path, monkeypatch):
    for large in (True, False):
        with monkeypatch.context() as patched, pytest.raises(RayStartedError):  # noqa: PT012
            if large:
                patched.setattr(worthwhile, "_MOST_BYTES_HERE", source.stat().st_size - 1)
            else:
                patched.setenv("RAY_ADDRESS", "auto")
            cli("run", source, "--out", tmp_path / "run")


def test_ray_and_serial_exclude_each_other(source, cli, tmp_path):
    assert (
        "Drop it, or --ray" in cli("run", source, "--ray", "--serial", "--out", tmp_path / "r").err
    )


def printed_by_stage(cli, capsys, monkeypatch, *study):
    """What was printed before the trials, and after."""
    before, run_trials = [], Executor.run_trials

    def noting(*arguments):
        before.append(capsys.readouterr().out)
        run_trials(*arguments)

    monkeypatch.setattr(Executor, "run_trials", noting)
    after = cli(*study).out
    return "".join(before), after


def test_the_most_urgent_actions_come_before_the_trials(source, cli, capsys, monkeypatch, tmp_path):
    study = "run", source, "--algorithms", "mean", "--serial", "--out", tmp_path / "run"
    before, after = printed_by_stage(cli, capsys, monkeypatch, *study)
    assert ("1. Review the work of" in before, "2. " in before) == (True, False)
    assert (after.startswith("2. "), "Test error (NMSE)" in after) == (True, True)
    assert "Is anyone careless?" not in before + after
    staged, at_once = (
        sorted(filter(None, each.partition("annotators gave")[2].splitlines()))
        for each in (before + after, cli(*study).out)
    )
    assert staged == at_once
    assert "Is anyone careless?" in cli("report", tmp_path / "run", "--verbose").out


def test_for_a_model_in_focus_every_action_waits(source, cli, capsys, monkeypatch, tmp_path):
    study = "run", source, "--algorithms", "mean", "--focus", "user-mean", "--serial"
    before, after = printed_by_stage(cli, capsys, monkeypatch, *study, "--out", tmp_path / "run")
    assert ("Agreement (α)" in before, "What to do" in before) == (True, False)
    assert after.index("“user-mean” ranks") < after.index("Review the work")


def test_the_answers_that_need_no_trial_come_first_and_once(
    source, cli, capsys, monkeypatch, tmp_path
):
    study = (
        "run",
        source,
        "--algorithms",
        "bias",
        "--serial",
        "--verbose",
        "--out",
        tmp_path / "run",
    )
    before, after = printed_by_stage(cli, capsys, monkeypatch, *study)
    assert "Is anyone careless?" in before
    assert "Which model predicts best?" in after
    # A finished study prints all at once, from its final tables.
    again = cli(*study).out
    first = "What was rated?"
    assert (before + after).partition(first)[2].split() == again.partition(first)[2].split()


def test_they_wait_where_a_model_may_find_what_plain_means_cannot(
    cli, capsys, monkeypatch, tmp_path
):
    rows = small_panel().to_pandas()
    rows["rating"] = np.random.default_rng(0).integers(1, 6, len(rows))
    rows.to_csv(source := tmp_path / "random.csv", index=False)
    study = "run", source, "--algorithms", "bias", "--serial", "--out", tmp_path / "run"
    before, after = printed_by_stage(cli, capsys, monkeypatch, *study)
    assert ("annotators gave" in before, "annotators gave" in after) == (False, True)


@pytest.mark.thorough
def test_a_reader_that_leaves_after_the_plan_does_not_end_the_study(source, tmp_path):
    study = source, "--algorithms", "bias", "--serial", "--out", tmp_path / "run"
    command = sys.executable, "-u", "-m", "perspectivist", "run", *study
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if "1 trial" in line)
        process.stdout.close()
    assert (tmp_path / "run" / "report.html").exists()


@pytest.mark.thorough
def test_a_ray_that_cannot_start_gets_a_plain_message(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_TMPDIR", str(tmp_path / ("long" * 30)))
    command = sys.executable, "-m", "perspectivist", "run", "--ray", "--out", tmp_path / "run"
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    said = done.stderr.splitlines()[-1]
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert said.startswith("Error: Ray could not start on this machine: ")
    assert said.endswith("--serial runs the same study without Ray.")
