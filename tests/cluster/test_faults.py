"""Faults of whole processes, nodes and disks."""

import os
import shlex
import signal
import subprocess
import sys

import psutil
import pytest

import perspectivist
from tests.faults import Study
from tests.servers import is_alive, kill_tree, ray_head, running, until

pytestmark = pytest.mark.slow


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


def test_a_node_is_removed(study):
    study.hold()
    with (
        ray_head("--include-dashboard=false") as head,
        head.node(1) as doomed,
        head.node(1),
    ):
        command = study.command("--address", head.address)
        with running(command, study.folder / "log", env=head.env) as driver:
            study.held(workers=2)
            kill_tree(doomed)
            study.release()
            assert driver.wait(300) == 0
    study.assert_undisturbed(perspectivist.open_run(study.out))


_READ_THEN_WAIT = """
import pathlib, sys, time
from perspectivist.cli import main, planning
gate, show = pathlib.Path(sys.argv.pop(1)), planning.print_plan
def wait(*plan):
    gate.touch()
    while gate.exists():
        time.sleep(0.05)
    show(*plan)
planning.print_plan = wait
main()
"""


def test_the_node_that_holds_the_ratings_is_lost_and_another_comes_later(study):
    gate, log = study.folder / "read", study.folder / "log"
    with ray_head("--include-dashboard=false") as head, head.node(1) as doomed:
        arguments = study.command("--address", head.address, "--cluster", study.cluster_file())[3:]
        command = sys.executable, "-c", _READ_THEN_WAIT, gate, *arguments
        with running(command, log, env=head.env) as driver:
            until(gate.exists)
            kill_tree(doomed)
            gate.unlink()
            until(lambda: "Waiting for a node with 1 CPU." in log.read_text())
            with head.node(1):
                assert driver.wait(300) == 0, log.read_text()
    study.assert_undisturbed(perspectivist.open_run(study.out))


@pytest.mark.parametrize(
    ("stop", "status"),
    [
        (lambda pid: os.kill(pid, signal.SIGKILL), -9),
        (lambda pid: os.killpg(pid, signal.SIGINT), 130),
    ],
    ids=["SIGKILL", "Ctrl-C"],
)
def test_the_driver_is_stopped_leaves_no_process_and_resumes(stop, status, study):
    study.hold()
    with running(study.command("--cpus", 2), log := study.folder / "log") as driver:
        study.held(workers=2)
        family = psutil.Process(driver.pid).children(recursive=True)
        stop(driver.pid)
        assert driver.wait(120) == status
    assert len(family) > 4
    until(lambda: not any(map(is_alive, family)), 5 if status > 0 else 10)
    assert "Traceback" not in log.read_text()
    study.release()
    subprocess.run(study.command("--cpus", 2), check=True, timeout=300)
    study.assert_undisturbed(perspectivist.open_run(study.out))


def test_the_disk_fills_up(study, own_mounts):
    """The run folder is a small file system, which only the run's own processes see."""
    study.out.mkdir()
    study.hold()
    run, folder = shlex.join(study.command("--cpus", "1")), study.folder
    script = f"""
        mount -t tmpfs -o size=8m none {study.out}
        {run} &
        until ls {folder}/waiting-* 2> /dev/null; do sleep 0.1; done
        cat /dev/zero > {study.out}/filler
        rm {folder}/hold
        wait $!; echo "first: $?"
        rm {study.out}/filler
        {run}; echo "second: $?"
        cp -r {study.out} {folder}/copy
    """
    done = subprocess.run(
        [*own_mounts, "sh", "-c", script], capture_output=True, text=True, timeout=400, check=False
    )
    assert "first: 2" in done.stdout, done.stderr
    assert "Free some space" in done.stderr
    assert "Traceback" not in done.stderr
    assert "2 done already, 3 to run" in done.stdout
    assert "second: 0" in done.stdout
    (folder / "copy").replace(study.out)
    # Only a fit whose result could not be stored is made again.
    unstored = len(study.fits()) - 5
    assert 1 <= unstored <= 2
    study.assert_undisturbed(perspectivist.open_run(study.out), redone=unstored)
