"""Any table reads back the same from any file, and no damage causes a traceback."""

import bz2
import contextlib
import csv
import gzip
import io
import json
import lzma
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perspectivist import InputError
from tests.readers.conftest import Read, jsonl

pytestmark = pytest.mark.thorough

TEXTS = st.text("ab \"',;|\t\né=%[{", max_size=8).map(lambda middle: f"t{middle}.")
PEOPLE = st.sampled_from(["007", "7", "NA", "None", "Zoë", "x y"])
TABLES = st.dictionaries(
    st.tuples(TEXTS, PEOPLE), st.sampled_from([-2, -0.5, 0, 1, 2.5]), min_size=3, max_size=12
).map(lambda cells: sorted((*pair, value) for pair, value in cells.items()))


def long(rows):
    return pd.DataFrame(rows, columns=[" Text", "ANNOTATOR", "rating "]), {}


def wide(rows):
    table = long(rows)[0].pivot(index=" Text", columns="ANNOTATOR", values="rating ")
    return table.reset_index(), {"annotator": list(table.columns), "format": "wide"}


def lists(rows):
    table = pd.DataFrame(rows, columns=["text", "annotators", "ratings"])
    return table.groupby("text").agg(lambda cells: json.dumps(list(cells))).reset_index(), {}


def as_bytes(write):
    def save(table):
        write(table, buffer := io.BytesIO())
        return buffer.getvalue()

    return save


def zipped(table):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for part in (0, 1):
            archive.writestr(f"part{part}.csv", table.iloc[part::2].to_csv(index=False))
    return buffer.getvalue()


SAVERS = {
    "csv": lambda t: t.to_csv(index=False).encode(),
    "german": lambda t: t.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n").encode(
        "cp1252"
    ),
    "utf-16": lambda t: t.to_csv(index=False, sep="\t").encode("utf-16"),
    "titled": lambda t: f"My study\n\n{t.to_csv(index=False, quoting=csv.QUOTE_ALL)}\n\n".encode(
        "utf-8-sig"
    ),
    "gzip": lambda t: gzip.compress(t.to_csv(index=False).encode(), mtime=0),
    "bzip2 in xz": lambda t: lzma.compress(
        bz2.compress(t.to_csv(index=False).encode(), 1), preset=0
    ),
    "zip": zipped,
    "json": lambda t: t.to_json(orient="records").encode(),
    "jsonl": lambda t: t.to_json(orient="records", lines=True).encode(),
    "parquet": as_bytes(lambda t, to: t.to_parquet(to)),
    "xlsx": as_bytes(lambda t, to: t.to_excel(to, index=False)),
}


def read_bytes(content, **options):
    with TemporaryDirectory() as folder:
        (path := Path(folder, "export")).write_bytes(content)
        return Read(path, **options)


@pytest.mark.parametrize("saver", SAVERS)
@settings(max_examples=15)
@given(rows=TABLES, layout=st.sampled_from([long, wide, lists]), seed=st.integers(0, 9))
def test_any_table_reads_back_the_same(saver, rows, layout, seed):
    table, options = layout(rows)
    content = SAVERS[saver](table.sample(frac=1, random_state=seed))
    assert read_bytes(content, scale="-2:3", **options).rows == rows


ROWS = [(f"text é{i}", who, i % 3) for i in range(4) for who in ("ann", "bob")]
WHOLE = [save(layout(ROWS)[0]) for save in SAVERS.values() for layout in (long, lists)]
WHOLE += [
    jsonl({"data": {"text": "a"}, "annotations": [{"completed_by": 1, "result": [{"value": {"rating": 1}}]}]}).encode(),
    b"HITId,WorkerId,Input.t_1,Input.t_2,Answer.r_1,Answer.r_2,SubmitTime\nh,w,a,b,1,2,1/2/2020\n",
    b"Status,ResponseId,Q1_1,Q1_2\nType,Response ID,a,b\n0,R_1,1,2\n0,R_2,2,3\n",
]  # fmt: skip


@settings(max_examples=300)
@given(st.sampled_from(WHOLE), st.floats(0, 1), st.sampled_from([0, 1, 7, 10**6]), st.sampled_from(
    [b"", b'"', b",,,", b"\n", b"\xff\xfe", b"\0", b"[", b"null", b"\xe9"]
))  # fmt: skip
def test_damage_gives_ratings_or_a_message(content, where, lost, inserted):
    at = int(where * len(content))
    with contextlib.suppress(InputError):
        assert read_bytes(content[:at] + inserted + content[at + lost :]).receipt.ratings > 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'text,annotator,rating\n"a,x,1\nb,y,2\n', "quotation mark"),
        (b"text,annotator,rating\na,x,1\nb,c,y,2\n", "Row 3.*4 cells"),
        (b"text,annotator,rating\na,x,1\nb,x,2\nc,", "cut off"),
        ("text,annotator,rating\né,x,1\nééé,x,1\n".encode() + b"\xff,y,2\n", "Line 4"),
        (b'[{"text": "a", "annotator"', "not valid JSON"),
        (b"<html><body>Sign in</body></html>", "web page"),
        *(
            (SAVERS[name](long(ROWS)[0])[:-30], "again")
            for name in ("gzip", "zip", "parquet", "xlsx")
        ),
        (b"[" * 100_000, "levels of nesting"),
        (b"text,annotator,rating\n" + b"a" * 1_000_001 + b",x,1\n", "characters in a field"),
        (gzip.compress(b" " * 70_000_000, 9), "per packed byte"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"a")))), "inside one another"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_known_damage_and_the_limits_are_named(content, message):
    with pytest.raises(InputError, match=message):
        read_bytes(content)
