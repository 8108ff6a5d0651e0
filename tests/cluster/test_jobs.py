"""`ray job submit` to a real head. The worker cannot see the driver's files."""

import json

import pytest

import perspectivist
from perspectivist.io.paths import locate
from perspectivist.runs.lease import LOCK
from perspectivist.study.result import manifest_of
from tests.panels import assert_same_results, panel_file
from tests.servers import ray_head
from tests.stand_ins import named

pytestmark = pytest.mark.thorough


@pytest.fixture(scope="module")
def head(bucket, own_mounts, tmp_path_factory):
    """All that the driver writes, even Tune's scratch folder, lies in `head.private`."""
    private = tmp_path_factory.mktemp("driver")
    hiding = *own_mounts, "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', private
    places = {"TMPDIR": str(private), "PERSPECTIVIST_CACHE": str(private / "cache")}
    with ray_head(**places) as head, head.node(2, hiding):
        head.private = private
        yield head


def test_a_job_gives_the_serial_numbers_and_its_failure_reaches_the_exit_status(
    head, bucket, tmp_path
):
    source, algorithms = (
        panel_file(head.private / "panel.csv"),
        f"bias,{named('Peeking', 'Raising')}",
    )
    # One source is in the bucket, for a worker to read. Only the head has the other.
    other = panel_file(tmp_path / "other.csv", seed=1)
    locate(remote := f"{bucket}/sources/other.csv").write_bytes(other.read_bytes())
    done = head.submit(
        source,
        remote,
        "--algorithms",
        algorithms,
        "--set",
        f"peeking.path={source}",
        "--out",
        f"{bucket}/job",
    )
    assert done.returncode == 1, done.stdout + done.stderr
    assert "Trials: 4 done, 2 failed." in done.stdout, done.stdout
    run = perspectivist.open_run(f"{bucket}/job")
    assert manifest_of(run).trials[1].details == {"sees": "False"}
    serial = perspectivist.run(
        [source, other],
        out=tmp_path / "run",
        algorithms=algorithms,
        options={"peeking.path": str(source)},
    )
    assert_same_results(run, serial)
    assert (run.path / "report.html").exists()
    assert done.stdout.count("\nRead ") == 2
    # The workers, the driver's node for the file that they lack, and the shards.
    assert (run.path / "run.log").read_text().count("Starting execution of Dataset") == 3
    assert len(list(head.private.glob("cache/runs/*/mlflow.db"))) == 1

    done = head.submit(source, "--algorithms", "bias", "--out", f"{bucket}/job")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("absolute", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_folder_that_would_lose_the_results_is_refused(absolute, head):
    done = head.submit("--algorithms", "bias", "--out", head.private / "run" if absolute else "run")
    assert done.returncode == 1
    assert ("every node shares" if absolute else "temporary copy") in done.stdout


def test_a_job_that_gives_up_on_a_node_keeps_its_log_in_the_bucket(head, bucket):
    """The file declares a node that no autoscaler will start."""
    node = {"resources": {"CPU": 8}, "max_workers": 1}
    declared = {"available_node_types": {"large": node}, "head_node_type": "none"}
    (file := head.private / "cluster.yaml").write_text(json.dumps(declared))
    (log := locate(f"{bucket}/waiting/run.log")).write_text("An attempt on another head.\n")
    (log.parent / LOCK).write_text("")
    flags = "--algorithms", named("Wide"), "--cluster", file, "--wait", 0.5
    done = head.submit(*flags, "--out", log.parent)
    assert done.returncode == 1
    for said in (done.stdout, log.read_text()):
        assert "Waiting for a node with 8 CPUs." in said
        assert "Gave up after waiting 0.5 minutes" in said
    assert log.read_text().startswith("An attempt on another head.")
