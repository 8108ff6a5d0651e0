import json

import pandas as pd
import pytest

import perspectivist
from tests.readers.conftest import Read

EXPORT = (
    "id,text,annotator,joy,fear,time,gender\n"
    "1,[red]a,ann,1,0,2024-01-01,f\n1,[red]a,ann,2,1,2024-01-02,f\n"
    "1,[red]a,bob,5,0,2024-01-01,m\n2,b,bob,,1,2024-01-01,m\n3,c,,1,1,2024-01-01,\n"
)


def test_the_receipt(cli, write):
    receipt = json.loads(cli("inspect", write(EXPORT), "--rating", "joy", "--json").out)
    totals = {name: receipt[name] for name in ("format", "texts", "annotators", "ratings", "scale")}
    assert totals == {"format": "long", "texts": 1, "annotators": 2, "ratings": 2, "scale": [1, 5]}
    assert receipt["dropped"] == {"missing rating": 1, "missing annotator": 1, "repeated rating": 1}
    assert (receipt["columns"]["rating"], receipt["attributes"]) == (["joy"], ["gender"])
    assert receipt["overlap"]["ratings_per_text"] == 2
    assert not any(each["possible"] for each in receipt["analyses"].values())
    assert "1 (missing annotator)" in cli("inspect", write(EXPORT), "--rating", "joy").out


def test_convert_writes_a_table_that_reads_back_the_same(cli, write, tmp_path):
    out, options = tmp_path / "export.parquet", {"rating": ["joy", "fear"], "item": "id"}
    flags = "--rating", "joy", "--rating", "fear", "--item", "id", "--out", out
    assert cli("convert", write(EXPORT), *flags).status == 0
    table = pd.read_parquet(out)
    assert list(table) == ["text", "annotator", "rating", "item", "question", "time"]
    assert table.query("annotator == 'ann'")["time"].dt.day.tolist() == [2, 2]
    direct, again = Read(write(EXPORT), **options), Read(out)
    assert again.questions == direct.questions
    assert [each.scale for each in again.datasets] == [each.scale for each in direct.datasets]
    cli("convert", write(EXPORT), *flags, "--keep-repeats", "--attribute", "gender")
    assert len(pd.read_parquet(out)) == len(table) + 2
    assert set(pd.read_parquet(out)["gender"]) == {"f", "m"}


def test_convert_never_writes_over_its_source(cli, tmp_path):
    pd.DataFrame({"text": ["a"], "annotator": "x", "rating": 1}).to_parquet(
        path := tmp_path / "a.parquet"
    )
    before = path.read_bytes()
    assert (cli("convert", path, "--out", path).status, path.read_bytes()) == (2, before)


def test_an_exported_partial_copy_stays_labelled(cli, data_dir, tmp_path):
    cli("datasets", "export", "sbic", "--data-dir", data_dir, "--out", tmp_path / "sbic.parquet")
    assert perspectivist.read(tmp_path / "sbic.parquet").origin.label == "sbic (partial)"


@pytest.mark.parametrize(
    ("path", "options", "counts"),
    [
        ("lewidi-2023/HS-Brexit_train.json", {}, (784, 6, 4704)),
        ("lewidi-2025/Paraphrase_train.json", {"text": "text.*"}, (400, 4, 1600)),
        ("stanford-politeness/wikipedia.annotated.csv", {}, (4353, 219, 21765)),
        ("popquorn/offensiveness/raw_data.csv", {}, (1500, 262, 13036)),
        ("sbic/SBIC.v2.dev.csv", {"rating": "offensiveYN"}, (4666, 198, 12325)),
    ],
)
def test_published_files_read_as_a_users_own(path, options, counts, data_dir):
    receipt = Read(data_dir / path, **options).receipt
    assert (receipt.texts, receipt.annotators, receipt.ratings) == counts


def test_the_receipt_names_the_hypotheses_in_plain_words_and_its_json_by_their_keys(cli, write):
    path = write("text,annotator,rating\na,x,1\na,y,2\n")
    printed = " ".join(cli("inspect", path).out.split())
    assert "whether those who rate little are predicted worse, which needs" in printed
    assert "(H" not in printed
    assert '"sparsity (H2)"' in cli("inspect", path, "--json").out
