"""Sources are read on workers, and the user sees no difference."""

import os

import numpy as np
import pandas as pd
import pytest
import ray

import perspectivist
from perspectivist.data.ratings import fingerprint
from perspectivist.readers.options import ReadOptions
from perspectivist.study.config import Settings, Source
from perspectivist.study.sources import gather_datasets
from ray_jobs import RayExecutor, prepare
from tests.panels import assert_same_results, panel_file, small_panel
from tests.servers import until

pytestmark = [pytest.mark.thorough, pytest.mark.usefixtures("cluster")]


def test_a_large_dataset_spans_blocks_and_comes_back_whole(tmp_path, monkeypatch):
    rows = small_panel(texts=400).to_pandas().rename(columns={"rating": "tone"})
    rows = rows.assign(item=pd.factorize(rows["text"])[0], humour=6 - rows["tone"])
    rows = rows.assign(
        age=rows["annotator"].str.len(), part=np.where(rows.index % 5, "train", "test")
    )
    rows.to_csv(path := tmp_path / "two.csv", index=False)
    options = {"rating": ["tone", "humour"], "item": "item", "split_column": "part"}
    source = Source(paths=(str(path),), reading=ReadOptions(attribute="age", **options))
    monkeypatch.setattr(prepare, "BYTES_OF_A_BLOCK", 20_000)
    held = gather_datasets(Settings(sources=(source,)), read=RayExecutor().read).held
    expected = gather_datasets(Settings(sources=(source,))).found
    assert [*held] == [*expected] == ["two/humour", "two/tone"]
    for name, dataset in held.items():
        assert len(dataset.outline) == 0
        assert sum(isinstance(each, ray.ObjectRef) for each in dataset.fetch.args) >= 3
        found = dataset.ratings()
        assert fingerprint(found) == fingerprint(expected[name]) == dataset.fingerprint
        assert found.to_pandas().equals(expected[name].to_pandas())
        assert found.attributes.equals(expected[name].attributes)


def test_the_driver_reads_nothing_and_prints_the_same_receipts(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [panel_file(tmp_path / each / "panel.csv", seed) for seed, each in enumerate("ab")]
    study = *(each.relative_to(tmp_path) for each in files), "--algorithms", "bias", "--out", "run"
    serial = cli("run", *study, "--serial")
    (tmp_path / "run").rename(tmp_path / "serial")
    for reader in ("study.sources.read_rated", "runs.shards.clean", "study.survey.size_of"):
        monkeypatch.setattr(f"perspectivist.{reader}", None)
    outcome = cli("run", *study)
    assert outcome.status == 0, outcome.err
    assert outcome.out.count("Read panel") == 2
    assert outcome.out.partition("trials, on")[0] == serial.out.partition("trials, on")[0]
    assert_same_results(*(perspectivist.open_run(each) for each in ("run", "serial")))


@pytest.mark.parametrize("content", ["a,b\n1,2\n", "text,annotator,rating\nt,a,1\nt,b,2\n", None])
def test_bad_input_gets_the_serial_message_and_writes_nothing(content, cli, tmp_path):
    if content:
        (tmp_path / "bad.csv").write_text(content)
    study = panel_file(tmp_path / "good.csv"), tmp_path / "bad.csv", "--out", tmp_path / "run"
    outcome = cli("run", *study)
    assert (outcome.status, "Read good" in outcome.out) == (2, True)
    assert outcome == cli("run", *study, "--serial")
    assert not (tmp_path / "run").exists()


def test_a_file_that_only_the_drivers_process_has_is_read_there(tmp_path, monkeypatch):
    """A worker has another home, and so does not find the file."""
    source = panel_file(tmp_path / "panel.csv")
    monkeypatch.setenv("HOME", str(tmp_path))
    (found,) = gather_datasets(
        Settings(sources=(Source(paths=("~/panel.csv",)),)), read=RayExecutor().read
    ).found.values()
    assert fingerprint(found) == fingerprint(perspectivist.read(source))


@pytest.mark.parametrize("flags", [("--dry-run",), ("absent.csv",)])
def test_a_dry_run_and_a_mistyped_path_need_no_ray(flags, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(RayExecutor, "_connect", None)
    outcome = cli("run", *flags, panel_file(tmp_path / "panel.csv"), "--out", tmp_path / "run")
    assert "Estimated" in outcome.out or "absent.csv" in outcome.err
    assert not (tmp_path / "run").exists()


def test_the_blocks_are_gone_before_the_trials_start(tmp_path, monkeypatch):
    """An autoscaler keeps every node that holds one."""
    blocks, outcomes_of = set(), prepare.outcomes_of

    def noting(read, indexes):
        blocks.update(each.hex() for each in read)
        return outcomes_of(read, indexes)

    def stop(*_):
        counts = ray._private.worker.global_worker.core_worker.get_all_reference_counts
        until(lambda: not blocks & counts().keys(), 20)
        raise StopIteration

    monkeypatch.setattr(prepare, "outcomes_of", noting)
    monkeypatch.setattr("ray_jobs.scheduling.shared_folds.start_folds", stop)
    with pytest.raises(StopIteration):
        perspectivist.run(
            panel_file(tmp_path / "a.csv"), out=tmp_path / "a", executor=RayExecutor()
        )
    assert blocks


@pytest.mark.slow
def test_a_source_that_kills_every_worker_ends_the_run():
    class Deadly:
        def stamps(self):
            return ["seen"]

        def run(self):
            os._exit(9)

    with pytest.raises(perspectivist.PerspectivistError, match="lost its worker again and again"):
        next(RayExecutor().read([Deadly()]))
