"""What loading says of a copy, and how it refuses a damaged one."""

import os
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perspectivist.catalog import layouts
from perspectivist.catalog.loading import UNCHECKED, UnavailableError, load_dataset
from perspectivist.catalog.registry import DATASETS
from perspectivist.errors import InputError
from tests.catalog.samples import put, rows, zipped

POP, HEADER = "popquorn-offensiveness", "user_id,offensiveness,text\n"
SBIC = "post,WorkerId,offensiveYN\n"
AWA = "annId,tweet,toyou,toany,intent,racist\n"
ITEM = '{"7": {"text": "A", "annotators": "Ann1,Ann2", "annotations": "0,1"}}'


def test_words_for_nothing_are_texts_and_annotators(root):
    put(root, POP, f"{HEADER}007,1,NA\n7,2,None\nNA,3,null\n")
    assert rows(POP, root) == [("NA", "007", 1), ("None", "7", 2), ("null", "NA", 3)]


def test_an_id_written_as_a_float_is_the_same_annotator(root):
    put(root, POP, f"{HEADER}7,1,A\n 7.0,2,B\n")
    assert rows(POP, root) == [("A", "7", 1), ("B", "7", 2)]


def test_each_dropped_row_is_counted_once(root):
    put(root, POP, f"\ufeff{HEADER}1,1,A\n1,,A\n,,\n1,2, \n,2,A\n")
    dropped = load_dataset(POP, root).origin.dropped
    assert dropped == {"missing rating": 2, "missing text": 1, "missing annotator": 1}


@given(order=st.permutations(["A,Q,0", "A,P,1", "B,R,0.5", "B,,1", "B,O,"]))
def test_pseudonyms_do_not_depend_on_the_order_of_rows(order, tmp_path_factory):
    root = tmp_path_factory.mktemp("shuffled")
    put(root, "sbic", SBIC + "\n".join(order))
    expected = [("A", "worker-0002", 2), ("A", "worker-0003", 0), ("B", "worker-0004", 1)]
    assert rows("sbic", root) == expected


@pytest.mark.parametrize(
    "content", [f"{SBIC}A,MADEUPWORKER", "A,MADEUPWORKER,1", f"{SBIC}A,1,MADEUPWORKER"]
)
def test_no_message_shows_a_platform_id(content, root):
    put(root, "sbic", content)
    with pytest.raises(InputError) as refusal:
        load_dataset("sbic", root)
    assert "MADEUPWORKER" not in str(refusal.value)


def test_a_partial_copy_names_what_it_lacks(root):
    put(root, "sbic", f"{SBIC}A,1,1")
    assert load_dataset("sbic", root).origin.partial == "lacks SBIC.v2.dev.csv, SBIC.v2.tst.csv"


def test_an_altered_file_and_other_counts_than_the_papers_are_noted(root):
    put(root, "hs-brexit", ITEM)
    notes = " ".join(load_dataset("hs-brexit", root).origin.notes)
    assert "HS-Brexit_train.json differs from the copy whose checksum is known" in notes
    assert "2 annotators and 2.0 ratings per text, which differs from the paper's 784" in notes


def test_an_unchecked_loader_reports_counts_that_agree_too(root):
    lines = [
        f"Post {t}\t{(t + n) % 18}\t1" for t in range(10_000) for n in range(3 + (t % 10 == 0))
    ]
    put(root, "ghc", "Text\tAnnotator\tHate\n" + "\n".join(lines))
    counts = "10,000 texts, 18 annotators and 3.1 ratings per text"
    assert load_dataset("ghc", root).origin.notes == (
        UNCHECKED,
        f"Cleaned with seed 0 it has {counts}, close to the paper's {counts}.",
    )


def test_a_corpus_is_parsed_once_until_its_content_changes(root, monkeypatch):
    read, reads = layouts.read_table, []
    monkeypatch.setattr(layouts, "read_table", lambda *a, **k: reads.append(a) or read(*a, **k))
    path = put(root, "awa-intent", f"{AWA}X,A,1,2,3,4\n")
    assert [rows(slug, root)[0][2] for slug in ("awa-intent", "awa-racism")] == [3, 4]
    assert len(reads) == 1
    before = path.stat()
    put(root, "awa-intent", f"{AWA}X,A,1,2,5,4\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert rows("awa-intent", root)[0][2] == 5


def test_ratings_without_their_texts_are_unavailable(root):
    put(root, "cockamamie", "text_id,annotator_id,is_funny\n1,1,1\n")
    with pytest.raises(UnavailableError, match=r"lacks cockamamie_texts.*fetch cockamamie --to"):
        load_dataset("cockamamie", root)


def test_a_data_folder_must_exist(root):
    with pytest.raises(InputError, match="does not exist") as refusal:
        load_dataset("ghc", root / "typo")
    assert not isinstance(refusal.value, UnavailableError)


def test_two_unpacked_copies_are_not_chosen_between(root):
    for folder in ("old", "new"):
        put(root, "awa-intent", AWA, f"{folder}/largeScale.csv")
    with pytest.raises(InputError, match="in several subfolders"):
        load_dataset("awa-intent", root)


@pytest.mark.parametrize(
    ("slug", "content", "problem"),
    [
        (POP, "", "is empty"),
        (POP, HEADER, "holds no ratings"),
        (POP, f"{HEADER}1,,A\n", r"has no rating for popq\S+ \(missing rating: 1\)"),
        (POP, "user_id,text\n1,A\n", "has no column 'offensiveness'"),
        (POP, f"text,{HEADER}B,1,1,A\n", "more than one column 'text'"),
        (POP, f"{HEADER}1,1,A\n2,1\n", "has 2 cells in row 3, not 3"),
        (POP, f'{HEADER}1,1,"A\n2,1,B\n', "ends inside a quoted cell"),
        (POP, f"{HEADER}1,1,Café\n".encode("latin-1"), "is not UTF-8"),
        (POP, f"{HEADER}1,1,A\n1,6,B\n", "the label '6' in 'offensiveness', .* only 1 to 5"),
        (POP, f"{HEADER}1,1.5,A\n", "the label '1.5'"),
        (POP, f"{HEADER}1,inf,A\n", "the label 'inf'"),
        ("sbic", f"{SBIC}A,1,1e308\n", "the label '1e308'"),
        (POP, f"{HEADER}1,high,A\n", "the label 'high'"),
        ("sbic", f"{SBIC}A,1,0.25\n", "only 0 to 1 in steps of 0.5"),
        ("sentiment", "respondent_id,unit_text,annotation\nR,A,Good\n", "only 'Very negative'"),
        ("mhs-insult", "PAR1", "cannot be read as a Parquet table"),
        ("mhs-insult", pd.DataFrame({"text": ["A"]}).to_parquet(), "no column 'annotator_id'"),
        ("hs-brexit", ITEM[:-9], "is not the expected JSON"),
        ("hs-brexit", "[" * 5000, "is not the expected JSON"),
        ("hs-brexit", ITEM.replace("annotators", "raters"), "7.annotators is missing"),
        ("hs-brexit", ITEM.replace("0,1", "0"), "item '7' 2 annotators but 1 labels"),
        ("csc", '{"1": {"text": {"context": "A"}, "annotations": {}}}', "has no 'response'"),
        ("dynasent", '\n{"sentence": "A"}', "JSON in line 2"),
        ("personal-bias-joy", "PK", "is damaged"),
        ("personal-bias-joy", zipped({"other.csv": "a"}), "does not hold 'cawi2"),
    ],
    ids=lambda value: str(value)[:24] if isinstance(value, str) else "bytes",
)
def test_a_damaged_file_is_named(slug, content, problem, root):
    path = put(root, slug, content)
    with pytest.raises(InputError, match=problem) as refusal:
        load_dataset(slug, root)
    assert str(path) in str(refusal.value)
    assert not isinstance(refusal.value, UnavailableError)


@pytest.mark.parametrize(
    ("xml", "line", "problem"),
    [
        ('<c><instance id="1">A</instance></c>', "1 0 0", "has 3 values in line 1, not 8"),
        ('<c><instance id="1">A', None, "is not valid XML"),
        ('<!DOCTYPE c [<!ENTITY a "A">]><c/>', None, "defines XML entities"),
        ('<c><instance id="2">A</instance></c>', None, "holds none of the texts"),
        ('<c><instance id="1">A</instance><instance id="1">B</instance></c>', None, "the id '1'"),
    ],
)
def test_damaged_headlines_are_refused(xml, line, problem, root):
    put(root, "affective-joy", xml, "affectivetext_test.xml")
    put(root, "affective-joy", line or "1 0 0 0 0 0 0 0")
    with pytest.raises(InputError, match=problem):
        load_dataset("affective-joy", root)


def zeros(slug, **columns):
    return pd.DataFrame([dict.fromkeys(DATASETS[slug].corpus.labels, 0) | columns])


INTACT = {
    POP: f'{HEADER}1,1,"A, b"\n2,5,Café\n'.encode(),
    "hs-brexit": ITEM.encode(),
    "personal-bias-joy": zipped(
        {
            "cawi2_selected_annotations.csv": zeros(
                "personal-bias-joy", text_id=1, annotator_id=1
            ).to_csv(),
            "cawi2_selected_texts.csv": "text_id,text_english\n1,A\n",
        }
    ),
    "mhs-insult": zeros("mhs-insult", text="A", annotator_id=1).to_parquet(),
}


@pytest.mark.parametrize("slug", INTACT)
@given(place=st.floats(0, 1), noise=st.binary(max_size=4), cut=st.booleans())
def test_any_damage_gives_valid_ratings_or_a_message(slug, place, noise, cut, tmp_path_factory):
    root, content = tmp_path_factory.mktemp("damaged"), INTACT[slug]
    put(root, slug, content)
    assert len(load_dataset(slug, root)) > 0
    at = int(place * len(content))
    put(root, slug, content[:at] + noise + (b"" if cut else content[at + len(noise) :]))
    with suppress(InputError):
        ratings = load_dataset(slug, root)
        assert (
            ratings.scale.low <= ratings.values.min() <= ratings.values.max() <= ratings.scale.high
        )
