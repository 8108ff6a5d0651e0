import json

import pandas as pd
import pytest

from perspectivist.catalog.loading import load_dataset
from perspectivist.data.cleaning import clean
from tests.catalog.samples import put


def test_the_list_says_what_is_here(cli, data_dir):
    outcome = cli("datasets", "list", "--json", "--data-dir", data_dir)
    entries = {entry["slug"]: entry for entry in json.loads(outcome.out)}
    assert sum(entry["available"] and entry["in_paper"] for entry in entries.values()) == 25
    assert sum(entry["available"] for entry in entries.values()) == 34
    expected = {"family": "sbic", "scale": [0, 2], "licence": "CC BY 4.0", "available": True}
    assert entries["sbic"].items() >= expected.items()
    assert entries["sbic"]["partial"] == "lacks SBIC.v2.trn.csv, SBIC.v2.tst.csv"


def test_listing_an_empty_cache_creates_nothing(cli, cache):
    outcome = cli("datasets", "list")
    assert outcome.status == 0
    assert f"0 of 55 are in {cache}" in outcome.out
    assert "ghc *" in outcome.out
    assert not cache.exists()


@pytest.mark.parametrize(("options", "seed"), [((), 0), (("--seed", 3), 3)])
def test_export_writes_the_cleaned_ratings(options, seed, cli, data_dir, tmp_path):
    out = tmp_path / "new" / "out.parquet"
    outcome = cli("datasets", "export", "sentiment", "--out", out, "--data-dir", data_dir, *options)
    assert outcome.status == 0
    assert "This copy is partial: lacks train_older_adult_annotations.csv" in outcome.out
    assert "outside the paper's sample" in outcome.out
    expected = clean(load_dataset("sentiment", data_dir), seed).to_pandas()
    pd.testing.assert_frame_equal(pd.read_parquet(out), expected)
    assert list(expected) == ["text", "annotator", "rating"]


@pytest.mark.parametrize(
    ("slug", "out", "problem"),
    [
        ("hs-brexti", "out.parquet", "Did you mean 'hs-brexit'?"),
        ("ghc", "out.parquet", "datasets fetch ghc"),
        ("ghc", "out.csv", "ends in .parquet"),
        (
            "mhs-insult",
            "measuring-hate-speech/measuring-hate-speech.parquet",
            "files that are read",
        ),
    ],
)
def test_a_refused_export_writes_nothing(slug, out, problem, cli, root):
    raw = put(root, "mhs-insult", "raw")
    outcome = cli("datasets", "export", slug, "--out", root / out, "--data-dir", root)
    assert (outcome.status, outcome.out) == (2, "")
    assert problem in outcome.err
    assert [path.read_text() for path in root.rglob("*.*")] == [raw.read_text()] == ["raw"]


@pytest.mark.parametrize("arguments", [(), ("awa", "--all"), ("awa", "no-such-set")])
def test_fetch_checks_its_arguments_first(arguments, cli):
    outcome = cli("datasets", "fetch", *arguments)
    assert outcome.status == 2
    assert outcome.err.startswith("Error: ")
