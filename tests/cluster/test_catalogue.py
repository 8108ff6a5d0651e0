"""The catalogue, plug-ins and encoders in a bucket of a real S3 server."""

import json
from pathlib import Path

import pandas as pd
import pytest
from s3fs import S3FileSystem

import perspectivist
from perspectivist import InputError
from perspectivist.catalog.declarations import Archive
from perspectivist.catalog.registry import DATASETS
from perspectivist.io.files import read_frame
from perspectivist.io.paths import locate
from tests.algorithms.conftest import save_tiny, tiny_tabfm  # noqa: F401
from tests.catalog.samples import put, tarred
from tests.catalog.server import Server
from tests.panels import small_panel

pytestmark = pytest.mark.thorough

AWA = "annId,tweet,toyou,toany,intent,racist\nX,A,1,2,3,4\nY,A,1,2,5,4\n"


@pytest.fixture(autouse=True)
def _nothing_lands_in_the_working_folder(tmp_path, monkeypatch):
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    yield
    assert not list(here.iterdir())


@pytest.fixture
def downloads(monkeypatch):
    """The name of each object that is downloaded."""
    names, call = [], S3FileSystem._call_s3

    async def noting(self, method, *arguments, **named):
        if method == "get_object":
            names.append(Path(named["Key"]).name)
        return await call(self, method, *arguments, **named)

    monkeypatch.setattr(S3FileSystem, "_call_s3", noting)
    return names


def upload(folder, address):
    for file in (each for each in Path(folder).rglob("*") if each.is_file()):
        locate(f"{address}/{file.relative_to(folder)}").write_bytes(file.read_bytes())
    return address


def test_listing_downloads_nothing_and_loading_only_what_it_reads(bucket, cli, downloads, tmp_path):
    put(local := tmp_path / "data", "awa-intent", AWA, "unpacked/largeScale.csv")
    put(local, "awa-intent", "other", "notes.txt")
    put(local, "hs-brexit", "{")
    root = upload(local, f"{bucket}/listed")
    here, there = (
        cli("datasets", "list", "--json", "--data-dir", each).out for each in (local, root)
    )
    assert there == here.replace(str(local), root)
    assert sum(each["available"] for each in json.loads(there)) == 5
    assert f"5 of 55 are in {root}." in cli("datasets", "list", "--data-dir", root).out
    assert downloads == []

    for slug in ("awa-intent", "awa-racism"):
        found, expected = (perspectivist.load(slug, data_dir=each) for each in (root, local))
        assert found.to_pandas().equals(expected.to_pandas())
    assert downloads == ["largeScale.csv"]
    locate(f"{root}/annotators-with-attitudes/unpacked/largeScale.csv").write_text(
        AWA.replace("5", "1")
    )
    assert perspectivist.load("awa-intent", data_dir=root).values.tolist() == [3, 1]
    with pytest.raises(InputError, match=f"^{root}/lewidi-2023/HS-Brexit_train.json is not"):
        perspectivist.load("hs-brexit", data_dir=root)


def test_fetch_fills_a_bucket_and_export_writes_to_one(bucket, cli, monkeypatch):
    root, out, sbic = f"{bucket}/fetched", f"{bucket}/exported/sbic.parquet", DATASETS["sbic"]
    members = {each.name: b"post,WorkerId,offensiveYN\nA,1,1\n" for each in sbic.corpus.parts}
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Server() as server:
        archive = Archive(url=server.serve("sbic.tgz", tarred(members)))
        corpus = sbic.corpus.model_copy(update={"archive": archive})
        monkeypatch.setitem(DATASETS, "sbic", sbic.model_copy(update={"corpus": corpus}))
        for _ in range(2):
            assert f"sbic is in {root}/sbic." in cli("datasets", "fetch", "sbic", "--to", root).out
        assert len(server.requests) == 1
    assert {each.name for each in locate(f"{root}/sbic").iterdir()} == members.keys()
    assert f"to {out}:" in cli("datasets", "export", "sbic", "--data-dir", root, "--out", out).out
    assert read_frame(locate(out)).to_numpy().tolist() == [["A", "worker-0001", 2]]
    assert (
        f"datasets fetch ghc --to {root}`" in cli("run", "ghc", "--data-dir", root, "--dry-run").err
    )


def test_bad_places_are_refused(bucket, cli):
    raw = f"{bucket}/raw/measuring-hate-speech/measuring-hate-speech.parquet"
    locate(raw).write_text("raw")
    for arguments, message in [
        (("export", "mhs-insult", "--data-dir", f"{bucket}/raw", "--out", raw), "files that are read"),
        (("export", "ghc", "--data-dir", f"{bucket}/raw", "--out", "s3://absent/a.parquet"), "Cannot reach s3://absent"),
        (("list", "--data-dir", f"{bucket}/typo"), f"{bucket}/typo does not exist"),
        (("list", "--data-dir", "s3://absent/data"), "Cannot reach s3://absent/data"),
        (("fetch", "awa", "--to", "s3://absent/data"), "Cannot reach s3://absent/data"),
    ]:  # fmt: skip
        outcome = cli("datasets", *arguments)
        assert (outcome.status, message in outcome.err) == (2, True), outcome.err


def test_a_plug_in_is_read_from_a_bucket(bucket, cli, tmp_path):
    file = f"{bucket}/models/mine.py"
    source = "class Mine:\n  def fit(s, t, c): pass\n  def predict(s, p): return [{}] * len(p)"
    for rating in (2, 4):
        locate(file).write_text(source.format(rating))
        result = perspectivist.run(small_panel(), out=tmp_path / "run", algorithms=f"{file}:Mine")
        assert set(result.predictions["prediction"]) == {rating}
    (study := tmp_path / "study.yaml").write_text(f"algorithms: {file}:Mine")
    assert "Algorithms: mine." in cli("run", "--study", study, "--dry-run").out
    assert f"no file {file}.py" in cli("run", "--algorithms", f"{file}.py:Mine", "--dry-run").err


@pytest.mark.parametrize("frozen", [False, True])
def test_an_encoder_is_read_from_a_bucket(frozen, bucket, downloads, tmp_path):
    def run(encoder, out):
        options = {"masda": {"encoder": encoder, "epochs": 1, "frozen": frozen}}
        study = {"algorithms": "masda-ordinal", "options": options, "split": "paper", "seeds": 2}
        return perspectivist.run(small_panel(), out=tmp_path / out, **study)

    def predicted(result):
        return result.predictions.set_index(["seed", "text_id", "annotator"])[
            "prediction"
        ].sort_index()

    for kind in ("bert", "albert"):
        local = save_tiny(tmp_path / kind, kind)
        remote = upload(local, f"{bucket}/encoders/{frozen}")
        first = run(remote, "remote")
        pd.testing.assert_series_equal(predicted(first), predicted(run(local, "local")))
        assert run(remote, "remote").trials.equals(first.trials)
    assert downloads.count("model.safetensors") == 2
    assert f"no folder {remote}-typo" in run(f"{remote}-typo", "typo").trials["reason"][0]


def test_tabfms_weights_are_read_from_a_bucket(bucket, tiny_tabfm, tmp_path):  # noqa: F811
    def run(weights, out):
        options = {"tabfm": {"weights": weights, "estimators": 1}}
        study = {"algorithms": "tabfm-column", "options": options, "split": "paper"}
        return perspectivist.run(small_panel(), out=tmp_path / out, **study)

    upload(tiny_tabfm, f"{bucket}/tabfm/regression")
    remote, local = run(f"{bucket}/tabfm", "remote"), run(tiny_tabfm, "local")
    assert remote.predictions["prediction"].equals(local.predictions["prediction"])
    assert f"{bucket}/typo" in run(f"{bucket}/typo", "typo").trials["reason"][0]
