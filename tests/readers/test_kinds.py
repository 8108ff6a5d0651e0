"""Categories, fields, given splits, LeWiDi's files and nested JSON."""

import json

import pandas as pd
import pytest

from perspectivist import read, read_all
from perspectivist.data.categories import Categories
from perspectivist.data.preferences import Preferences
from perspectivist.data.ratings import fingerprint
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.queries import read_queries
from perspectivist.readers.reading import read_source
from tests.readers.conftest import Read


def answering(*answers, start=0, **columns):
    texts = [f"Text {n:03}." for n in range(start, start + len(answers))]
    return pd.DataFrame({"text": texts, "annotator": "x", "rating": answers, **columns})


@pytest.mark.parametrize(
    ("answers", "options", "names", "codes"),
    [
        (("sport", "Art. ", "art", "art", "Part Of", "partof"), {}, "art,Part Of,sport", "200011"),
        (("type 10", "type 9", "2 wheels"), {}, "2 wheels,type 9,type 10", "210"),
        (("yes", "no", "unsure", "n/a"), {}, "no,unsure,yes", "201"),
        (("a", "b", "c", "?"), {"labels": "?=skip"}, "a,b,c", "012"),
        ((10, 2, "2.0", 99), {"scale": "categories"}, "2,10,99", "1002"),
        (("b", "c", "c", "a"), {"scale": "categories", "labels": "b=0,c=0"}, "c,a", "0001"),
    ],
)
def test_categories(answers, options, names, codes):
    ratings = read(answering(*answers), **options)
    assert ratings.scale == Categories.of(names.split(","))
    assert ratings.values.tolist() == [*map(int, codes)]


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([f"thing {chr(0x4E00 + n)}; so" * (n == 0) or f"w{n}x" for n in range(201)] * 2, "free text"),
        ([f"remark {letter}" for letter in "abcdefghijklmno"], "free text"),
        (("1", "2", "3", "three"), "'three' in row 4"),
        (("bad", "poor", "3", "good"), "'bad' in row 1"),
        (("1 - bad", "2 - fair", "good"), "'good' in row 3"),
        (("cat", "Cat"), "Every rating is 'Cat'"),
    ],
)  # fmt: skip
def test_what_is_no_set_of_categories(answers, cause):
    with pytest.raises(InputError, match=cause):
        read(answering(*answers))


@pytest.mark.parametrize(
    ("answers", "options", "words"),
    [
        (("Low", "high"), {"labels": "low,mid,high"}, ((0, "Low"), (1, "mid"), (2, "high"))),
        (("yes", "no"), {}, ((0, "no"), (1, "yes"))),
        (("1 - Never", "2", "Always (3)"), {}, ((1, "Never"), (3, "Always"))),
        (("1", "4/5", "3 out of 5"), {}, ()),
    ],
)
def test_an_ordered_scale_keeps_its_words(answers, options, words):
    scale = read(answering(*answers), **options).scale
    assert (type(scale), scale.words) == (Scale, words)


def test_preferences_are_in_order_unless_categories_are_asked_for():
    pairs = answering("right", "tie", "left", left="p", right="q")
    ordered, unordered = read(pairs), read(pairs, scale="categories")
    assert (ordered.scale, unordered.scale) == (
        Preferences(0, 2),
        Categories.of(["left", "tie", "right"]),
    )
    assert ordered.values.tolist() == unordered.values.tolist() == [2, 1, 0]


def test_several_texts_are_fields_and_the_wording_is_their_join():
    table = answering(1, 2, reply=["So.\n", "No."])
    apart = read(table, text=["text", "reply"])
    assert apart.pairs.text_fields().to_numpy().tolist() == [["Text 000.", "So."], ["Text 001.", "No."]]  # fmt: skip
    whole = read(table.assign(text=table["text"] + "\n" + table["reply"]))
    assert (fingerprint(apart), whole.fields) == (fingerprint(whole), None)


@pytest.mark.parametrize("column", ["item", "question", "image"])
def test_an_id_is_never_the_wording(column):
    table = answering(0, 1).drop(columns="text").assign(**{column: ["88_a_0", "17_b_1"]})
    ratings = read(table)
    assert ([*ratings.texts.names], ratings.pairs.wordings()) == (["17_b_1", "88_a_0"], ["", ""])
    assert read(table, text=column).pairs.wordings() == ["17_b_1", "88_a_0"]


def test_a_split_in_a_column():
    table = answering(1, 2, 3, 4, split=["Training", " VAL", "validation", "TEST"])
    assert read(table).parts is None
    assert read(table, split_column="split").parts.tolist() == [0, 1, 1, 2]
    assert read_source(table, ReadOptions().with_split()).datasets[0].parts.tolist() == [0, 1, 1, 2]
    with pytest.raises(InputError, match="no column called split"):
        read_source(table.drop(columns="split"), ReadOptions().with_split())


def test_a_split_in_files_has_one_set_of_categories_and_ids_of_its_own(write):
    train = write(answering("cat", "dog", id=[1, 2]).to_csv(index=False), "pets_train.csv")
    test = write(answering("ant", "Dog", start=2, id=[1, 2]).to_csv(index=False), "pets_test.csv")
    ratings = read(train, test=test, item="id")
    assert ratings.origin.name == "pets"
    assert ratings.to_pandas()[["item", "rating", "split"]].to_numpy().tolist() == [
        ["1", 1, "train"], ["2", 2, "train"], ["test/1", 0, "test"], ["test/2", 2, "test"]
    ]  # fmt: skip
    assert read(train, dev=test).parts.tolist() == [0, 0, 1, 1]
    assert read(train.parent, split_column="@file").parts.tolist() == [0, 0, 2, 2]
    with pytest.raises(InputError, match="2 ratings in two parts"):
        read(train, test=train, item="id")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (answering(1, 2, 3, part=["train", "test", "extra"]), "'extra', first in row 3.*part!=extra"),
        (answering(1, 2, part="train"), "test part .* is empty"),
        (answering(1, 2, "", part=["train", "train", "test"]), "test part .* is empty"),
        (answering(1, 2, part="test"), "train part .* is empty"),
        (answering(1, 1, 2, part=["train", "test", "test"]).replace("Text 001.", "Text 000."), "row 1.*row 2"),
    ],
)  # fmt: skip
def test_a_split_that_cannot_be_used(table, cause):
    with pytest.raises(InputError, match=cause):
        read(table, split_column="part")


def test_what_convert_writes_reads_back_the_same(cli, write, tmp_path):
    table = answering("b", "tie", "a", left="p", right="q", part=["train", "dev", "test"])
    path, out = write(table.to_csv(index=False)), tmp_path / "out.parquet"
    flags = "--split-column", "part", "--scale", "categories"
    assert cli("convert", path, *flags, "--out", out).status == 0
    first, again = read(path, split_column="part", scale="categories"), read(out)
    assert (again.scale, fingerprint(again)) == (first.scale, fingerprint(first))
    assert again.pairs.text_fields().equals(first.pairs.text_fields())
    assert pd.read_parquet(out)["label"].tolist() == ["b", "tie", "a"]
    assert read(out, labels="tie,a,b").values.tolist() == [2, 0, 1]


def test_converted_parts_are_joined_by_their_words_and_not_their_codes(cli, write, tmp_path):
    for name, table in {"a": answering(7, 9), "b": answering(8, 9, start=2)}.items():
        path = write(table.to_csv(index=False))
        cli("convert", path, "--scale", "categories", "--out", tmp_path / f"{name}.parquet")
    ratings = read(tmp_path / "a.parquet", test=tmp_path / "b.parquet")
    assert ratings.to_pandas()["label"].tolist() == ["7", "9", "8", "9"]


def test_nested_json(write):
    path = write({"bo": {"i2": 3, "i1": None}, "ann": {"i1": 1, "text": 2}})
    found = read(path).to_pandas()
    assert found.to_numpy().tolist() == [["i1", "", "ann", 1], ["i2", "", "bo", 3], ["text", "", "ann", 2]]  # fmt: skip
    assert read(path, text="item").pairs.wordings() == ["i1", "i2", "text"]


def lewidi(*annotations, points=("1", "2", "3", "4")):
    return {
        str(9 - n): {
            "annotation task": "made up",
            "text": {"context": "Once.", "response": "Same."},
            "annotators": "Ann2,Ann1",
            "annotations": answers and dict(zip(("Ann2", "Ann1"), answers, strict=True)),
            "soft_label": dict.fromkeys(points, 0.25) if isinstance(points, tuple) else points,
            "other_info": {"explanations": ["It is mild.", "It is not."]},
        }
        for n, answers in enumerate(annotations)
    }


def test_a_lewidi_file_needs_no_options(write):
    write('{"1": {"Age": "DATA_EXPIRED",}, "2": {"Age": 30.0,},}', "X_annotators_meta.json")
    found = Read(write(lewidi("23", "32"), "X_train.json"))
    (ratings,) = found.datasets
    assert ([*ratings.texts.names], ratings.scale) == (["8", "9"], Scale(1, 4))
    assert ratings.fields.to_dict("list") == {"context": ["Once."] * 2, "response": ["Same."] * 2}
    assert ratings.attributes["Age"].dropna().to_dict() == {"Ann2": "30"}
    assert "X_annotators_meta.json" in found.notes


def test_several_labels_at_once_are_a_question_each(write):
    shares = {label: {"0": 0.5, "1": 0.5} for label in "abc"}
    datasets = read_all(write(lewidi(("a,b", "b"), points=shares)))
    assert [each.values.tolist() for each in datasets] == [[0, 1], [1, 1], [0, 0]]


@pytest.mark.parametrize("answers", ["23", ("", ""), (None, None), ""])
def test_pairs_to_predict_keep_the_order_of_a_file_with_or_without_ratings(answers, write):
    asked = read_queries(write(lewidi(answers, answers)), ReadOptions(), pairs=True, has_items=True)
    assert asked.rows[["item", "annotator"]].sum(axis=1).tolist() == ["9Ann2", "9Ann1", "8Ann2", "8Ann1"]  # fmt: skip
    assert asked.fields["response"].tolist() == ["Same."] * 4


@pytest.mark.parametrize(
    "content",
    [
        "text,rater1,rater2\nb,1,2\na,2,1\n",
        "text,rater1,rater2\nb,,\na,,\n",
        'text,annotators,labels\nb,"rater1,rater2",\na,"rater1,rater2",\n',
    ],
)
def test_pairs_to_predict_in_other_layouts(content, write):
    asked = read_queries(write(content), ReadOptions(), pairs=True, has_items=False)
    assert asked.rows.sum(axis=1).tolist() == ["brater1", "brater2", "arater1", "arater2"]


@pytest.mark.parametrize(
    ("files", "split", "scale", "fields"),
    [
        ("2025/Paraphrase", {"train": 1600, "dev": 200, "test": 200}, [-5, 5], 2),
        ("2023/ConvAbuse", {"train": 7144, "dev": 2414, "test": 2610}, [-3, 1], 4),
    ],
)
def test_the_real_lewidi_files(files, split, scale, fields, data_dir, cli):
    train, dev, test = (data_dir / f"lewidi-{files}_{part}.json" for part in split)
    found = json.loads(cli("inspect", train, "--dev", dev, "--test", test, "--json").out)
    assert (found["split"], found["scale"], len(found["fields"])) == (split, scale, fields)
