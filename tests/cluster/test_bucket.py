"""Runs in a bucket of a real S3 server, in one process."""

import json
import os
import re
import subprocess
import sys
import time
from uuid import uuid4

import pytest

import perspectivist
from perspectivist import InputError
from perspectivist.io.files import read_frame, write_text
from perspectivist.io.paths import locate
from perspectivist.runs import checkpoints, lease
from perspectivist.runs.folder import RunFolder
from tests.panels import assert_same_results, panel_file, small_panel
from tests.servers import ROOT
from tests.stand_ins import Constant, named

pytestmark = pytest.mark.thorough


def test_a_run_in_a_bucket_equals_one_on_disk_and_resumes(bucket, cli, tmp_path):
    source, out = panel_file(tmp_path / "panel.csv"), f"{bucket}/runs/first"
    locate(remote := f"{bucket}/in/panel.csv").write_bytes(source.read_bytes())
    assert cli("run", remote, "--serial", "--algorithms", "mean,bias", "--out", out).status == 0
    first = perspectivist.open_run(out)
    assert_same_results(
        first, perspectivist.run(source, out=tmp_path / "run", algorithms="mean,bias")
    )
    assert "Which model predicts best?" in (first.path / "report.html").read_text()
    assert json.loads(cli("analyze", out, "--json").out) == first.summary

    assert len(perspectivist.run(remote, out=out, algorithms="bias").predictions) == 720
    assert perspectivist.run(remote, out=out, algorithms="mean,bias").trials.equals(first.trials)
    locate(remote).write_bytes(panel_file(source, seed=1).read_bytes())
    assert not perspectivist.run(remote, out=out, algorithms="mean,bias").trials.equals(
        first.trials
    )


def test_the_catalogue_is_read_from_a_bucket(bucket, data_dir):
    root = locate(f"{bucket}/data")
    root.fs.put(str(data_dir / "affective-text"), f"{root.path}/affective-text", recursive=True)
    remote, local = (
        perspectivist.load("affective-joy", data_dir=each) for each in (str(root), data_dir)
    )
    assert remote.to_pandas().equals(local.to_pandas())
    with pytest.raises(InputError, match=f"{bucket}/data/sbic lacks"):
        perspectivist.load("sbic", data_dir=str(root))


def test_one_writer_holds_the_bucket_until_it_ends_or_dies(bucket):
    folder = RunFolder(f"{bucket}/held")
    with folder.claimed(), pytest.raises(InputError, match="Another run"):
        perspectivist.run(small_panel(), out=str(folder.path))
    claim = f"from perspectivist.runs.folder import RunFolder\nwith RunFolder('{folder.path}').claimed():"
    assert (
        subprocess.run(
            [sys.executable, "-c", f"{claim} __import__('os')._exit(9)"], check=False
        ).returncode
        == 9
    )
    assert (
        len(perspectivist.run(small_panel(), out=str(folder.path), algorithms="bias").trials) == 1
    )


@pytest.fixture
def elsewhere(monkeypatch):
    """Every look at a lease is from another machine, and leases are short."""
    monkeypatch.setattr(lease, "_machine", lambda: f"pod-{uuid4()}@0")
    monkeypatch.setattr(lease, "_SECONDS_BETWEEN_RENEWALS", 0.2)
    monkeypatch.setattr(lease, "_SECONDS_OF_A_LEASE", 3)


def test_a_retried_driver_takes_over_a_lease_that_is_no_longer_renewed(bucket, elsewhere, caplog):
    """The first head was lost, with a clock that ran an hour ahead."""
    out = locate(f"{bucket}/retried")
    holder = {"machine": "first-head@1", "pid": os.getpid(), "until": time.time() + 3600}
    (out / lease.LOCK).write_text("")
    (out / f"{lease.LOCK}.7").write_text(json.dumps(holder))
    run = perspectivist.run(small_panel(), out=str(out), algorithms="bias", split="paper")
    assert run.trials["status"].tolist() == ["done"]
    assert "A run on first-head holds" in caplog.text
    assert [each.name for each in out.glob(f"{lease.LOCK}.*")] == [f"{lease.LOCK}.8"]


def test_a_lease_that_is_renewed_from_another_machine_is_not_taken(bucket, elsewhere):
    folder = RunFolder(f"{bucket}/renewed")
    with folder.claimed():
        with pytest.raises(InputError, match="Another run"), folder.claimed():
            pass
        write_text(folder.file("still-ours"), "")


def test_a_lease_is_read_though_it_is_renewed_after_every_request(bucket, monkeypatch):
    held = locate(f"{bucket}/busy/{lease.LOCK}.1")
    held.write_bytes(lease._holder(45))
    call = held.fs._call_s3

    async def then_renewed(method, *args, **kwargs):
        answer = await call(method, *args, **kwargs)
        if method != "get_object":
            await call("put_object", Bucket=kwargs["Bucket"], Key=f"busy/{held.name}", Body=lease._holder(45))  # fmt: skip
        return answer

    monkeypatch.setattr(held.fs, "_call_s3", then_renewed)
    assert lease._is_held(held)


def test_a_driver_that_has_lost_its_lease_writes_no_more(bucket, elsewhere):
    out, before = locate(f"{bucket}/lost"), {}

    def objects():
        return {name: each["ETag"] for name, each in out.fs.find(out.path, detail=True).items()}

    class Overtaken(Constant):
        def fit(self, train, context):
            (out / f"{lease.LOCK}.2").write_text("the successor's")
            time.sleep(1)
            before.update(objects())
            super().fit(train, context)

    with pytest.raises(perspectivist.PerspectivistError, match="no longer holds"):
        perspectivist.run(small_panel(), out=str(out), algorithms=[Overtaken], split="paper")
    assert objects() == before


def test_checkpoints_reach_the_next_attempt_through_the_bucket(bucket, monkeypatch):
    monkeypatch.setattr(checkpoints, "_SECONDS_BETWEEN_UPLOADS", 0)
    study = {"out": f"{bucket}/checkpointed", "algorithms": named("Interrupted"), "split": "paper"}
    runs = [perspectivist.run(small_panel(), **study) for _ in range(2)]
    assert [each.trials["status"][0] for each in runs] == ["failed", "done"]
    assert not list(runs[1].path.glob("checkpoints/*/*"))


def test_bad_places_get_one_message(bucket, cli):
    locate(f"{bucket}/theirs/thesis.tex").write_text("")
    for out, message in [
        ("s3://absent/run", "Cannot reach"),
        (f"{bucket}/theirs", "is not a run"),
        ("gs://a/b", "s3://"),
    ]:
        outcome = cli("run", "--serial", "--out", out)
        assert outcome.status == 2
        assert message in outcome.err


def test_every_path_option_takes_a_bucket(bucket, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    root = f"{bucket}/every"
    source, model, run = (f"{root}/{name}" for name in ("panel.csv", "model", "run"))
    rows = small_panel().to_pandas()
    locate(source).write_text(rows.to_csv(index=False))
    locate(f"{root}/study.yaml").write_text("{sources: [panel.csv], algorithms: bias, out: run}")
    locate(f"{root}/cluster.yaml").write_bytes((ROOT / "cluster.yaml").read_bytes())
    for command in [
        ("convert", source, "--out", f"{root}/clean.parquet"),
        ("fit", f"{root}/clean.parquet", "--out", model),
        ("fit", source, "--out", model, "--seed", 1),
        ("predict", model, source, "--out", f"{root}/predicted.parquet"),
        ("run", "--study", f"{root}/study.yaml", "--serial"),
        ("run", source, "--cluster", f"{root}/cluster.yaml", "--dry-run"),
        ("analyze", f"{run}/annotator_errors.parquet"),
        ("report", run),
        ("annotators", source, "--out", f"{root}/people"),
    ]:
        outcome = cli(*command)
        assert outcome.status == 0, (command, outcome.err)
        assert not re.search("s3:/[^/]", outcome.out), command
    given = perspectivist.open_run(run).ratings.assign(prediction=3)
    locate(f"{root}/llm.csv").write_text(given.to_csv(index=False))
    assert cli("score", run, f"{root}/llm.csv", "--name", "llm").status == 0
    expected = perspectivist.load_model(model).predict(rows)["prediction"]
    assert read_frame(locate(f"{root}/predicted.parquet"))["prediction"].equals(expected)
    assert not list(tmp_path.iterdir())
    for command in [("convert", source), ("predict", model, source)]:
        outcome = cli(*command, "--out", "s3://absent/out.parquet")
        assert (outcome.status, "s3://absent" in outcome.err) == (2, True), outcome.err


def test_texts_and_attributes_may_lie_in_the_ratings_folder(bucket):
    files = {
        "ratings": "item,annotator,rating\n1,ann,1\n1,bob,0\n",
        "texts": "item,text\n1,a b\n",
        "attributes": "annotator,gender\nann,f\nbob,m\n",
    }
    places = {name: f"{bucket}/joined/{name}.csv" for name in files}
    for name, place in places.items():
        locate(place).write_text(files[name])
    for source in (f"{bucket}/joined", [places.pop("ratings")] * 2):
        ratings = perspectivist.read(source, **places)
        assert ratings.to_pandas()["text"].tolist() == ["a b", "a b"]
        assert (ratings.attributes["gender"].tolist(), ratings.origin.dropped) == (["f", "m"], {})
