"""`ray job submit` to a real head. The worker cannot see the driver's files."""

import pytest

import perspectivist
from perspectivist.study.result import manifest_of
from tests.panels import assert_same_results, panel_file
from tests.servers import ray_head
from tests.stand_ins import named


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
    done = head.submit(
        source,
        "--algorithms",
        algorithms,
        "--set",
        f"peeking.path={source}",
        "--out",
        f"{bucket}/job",
    )
    assert done.returncode == 1, done.stdout + done.stderr
    assert "Trials: 2 done, 1 failed." in done.stdout, done.stdout
    run = perspectivist.open_run(f"{bucket}/job")
    assert manifest_of(run).trials[1].details == {"sees": "False"}
    serial = perspectivist.run(
        source, out=tmp_path, algorithms=algorithms, options={"peeking.path": str(source)}
    )
    assert_same_results(run, serial)
    assert (run.path / "report.html").exists()
    assert len(list(head.private.glob("cache/runs/*/mlflow.db"))) == 1

    done = head.submit(source, "--algorithms", "bias", "--out", f"{bucket}/job")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("absolute", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_folder_that_would_lose_the_results_is_refused(absolute, head):
    done = head.submit("--algorithms", "bias", "--out", head.private / "run" if absolute else "run")
    assert done.returncode == 1
    assert ("every node shares" if absolute else "temporary copy") in done.stdout
