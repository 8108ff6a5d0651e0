import pandas as pd
import pytest

import perspectivist
from perspectivist import InputError
from tests.readers.conftest import Read, jsonl

ROWS = [("a b", "ann", 1), ("a b", "bob", 0)]
NUMBERED = [("a b", "rater1", 1), ("a b", "rater2", 0)]


@pytest.mark.parametrize(
    ("content", "options", "rows"),
    [
        ("Worker ID,Sentence,Label\nann,a b,1\nbob,a b,0\n", {}, ROWS),
        ("task,worker,label\na b,ann,1\na b,bob,0\n", {}, ROWS),
        ("id,body_copy,coder,rudeness\n1,a b,ann,1\n1,a b,bob,0\n", {}, ROWS),
        ("p,q,r,s\na b,ann,1,7\na b,bob,0,7\n", {"text": "p", "annotator": "Q", "rating": "r"}, ROWS),
        ("text,rater1,rater2,rater3,label_final\na b,1,0,n/a,1\n", {}, NUMBERED),
        ("text,ann,bob,cy\na b,1,0,\n", {"annotator": ["ann", "bob", "cy"]}, ROWS),
        ("text,ann,bob\na b,1,0\n", {"annotator": "*", "text": "text"}, ROWS),
        ("text,ann,bob\na b,1,0\n", {"format": "wide"}, ROWS),
        ("Request,TurkId1,Score1,TurkId2,Score2,TurkId3,Score3\na b,ann,1,bob,0,,\n", {}, ROWS),
        ("text,w1,s1,w2,s2\na b,ann,1,bob,0\n", {"annotator": "w*", "rating": "s*"}, ROWS),
        ({"1": {"text": "a b", "annotators": "ann,bob", "annotations": "1,0", "hard_label": 1}}, {}, ROWS),
        ({"1": {"text": "a b", "annotators": "ann,bob", "annotations": {"bob": 0, "ann": 1}}}, {}, ROWS),
        ([{"text": "a b", "who": ["ann", "bob"], "v": [1, 0]}], {"annotator": "who", "rating": "v"}, ROWS),
        ([{"text": "a b", "label_distribution": {"yes": ["ann"], "no": ["bob"]}}], {}, ROWS),
        ([{"text": "a b", "label": 1, "votes": [{"user": "ann", "score": 1}, {"user": "bob", "score": 0}]}], {}, ROWS),
        (jsonl(*({"doc": {"text": t}, "by": {"n": a}, "rating": r} for t, a, r in ROWS)), {"annotator": "by.n"}, ROWS),
        ("who,a b\nann,1\nbob,0\n", {"format": "survey", "annotator": "who", "rating": "*"}, ROWS),
        ('text,annotator,rating\na b,"Doe, J",1\na b,bob,0\n', {}, [("a b", "Doe, J", 1), ROWS[1]]),
    ],
)  # fmt: skip
def test_each_layout(content, options, rows, read):
    assert read(content, **options).rows == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\na,1\nb,0\n", "does not say who gave each rating"),
        ([{"text": "a", "labels": [1, 0, 1]}], "does not say who gave each rating"),
        ("text,Ann,Bo\na,1,2\n", "--annotator Ann --annotator Bo"),
        ("text,worker,user,rating\na,x,y,1\nb,x,z,1\n", "'worker', 'user'.*--annotator worker"),
        ("text,annotator,joy,fear\na,x,1,2\n", "'joy', 'fear'.*--rating joy"),
        ("premise,claim,annotator,rating\na b,c d,x,1\n", "'premise', 'claim'.*--text premise"),
        ([{"text": "a", "annotators": "x,y", "ratings": "1,2"}, {"text": "b", "annotators": "x,y", "ratings": "1"}], "row 2.*equally long"),
    ],
)  # fmt: skip
def test_a_doubt_is_refused_with_the_option_that_settles_it(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)


def test_ids_stay_as_written_unless_a_spreadsheet_made_them_floats(read):
    people = ["007", "7", "NA", "None"]
    content = "text,annotator,rating\n" + "".join(f"null,{who},1\n" for who in people)
    assert read(content).rows == [("null", who, 1) for who in people]
    assert read("text,annotator,rating\na,7.0,1\nb,7,0\n").receipt.annotators == 1


def test_several_fields_make_one_text(read):
    found = read("premise,claim,annotator,rating\na,b,x,1\na,c,x,0\n", text=["premise", "claim"])
    assert found.rows == [("a\nb", "x", 1), ("a\nc", "x", 0)]


def test_ids_identify_the_texts_unless_they_are_ignored(read):
    content = "id,text,annotator,rating\n1,a,x,1\n2,a,x,0\n1,a,y,1\n2,a,y,1\n"
    assert read(content, ignore="id").receipt.texts == 1
    assert read(content).receipt.texts == read(content, item="id").receipt.texts == 2
    with pytest.raises(InputError, match="several wordings"):
        read(content + "2,b,z,1\n", item="id")


def test_questions_in_a_column_or_in_several(read, write):
    stacked = "text,annotator,aspect,rating\na,x,joy,1\na,x,fear,2\na,y,joy,3\na,y,fear,9\n"
    expected = {"fear": [("a", "x", 2), ("a", "y", 9)], "joy": [("a", "x", 1), ("a", "y", 3)]}
    assert read(stacked).questions == read(stacked, question="aspect").questions == expected
    assert (
        read("text,annotator,joy,fear\na,x,1,2\na,y,3,9\n", rating=["joy", "fear"]).questions
        == expected
    )
    filtered = read(stacked, where="aspect=JOY")
    assert (filtered.rows, filtered.receipt.dropped) == (
        expected["joy"],
        {"excluded by --where": 2},
    )
    with pytest.raises(InputError, match="holds 'fear', 'joy'"):
        read(stacked, where="aspect=anger")
    with pytest.raises(InputError, match="holds 2 questions"):
        perspectivist.read(write(stacked))


def test_texts_and_attributes_are_joined_by_id(write):
    ratings = write("task,worker,label\n1,ann,1\n1,bob,0\n", "ratings.csv")
    texts = write("id,text\n1.0,a b\n2.0,unused\n", "texts.csv")
    people = write("worker,gender\nann,f\ncy,m\n", "people.csv")
    found = Read(ratings.parent, texts=texts, attributes=people)
    assert found.rows == ROWS
    assert found.datasets[0].attributes["gender"].fillna("?").to_dict() == {"ann": "f", "bob": "?"}
    assert "lacks 1 annotator" in found.notes
    for content, message in (
        ("id,text\n1,a\n1,b\n", "occurs again"),
        ("id,text\n2,a\n", "lacks 1 rated"),
    ):
        with pytest.raises(InputError, match=message):
            Read(ratings, texts=write(content))


def test_a_file_for_each_annotator(write):
    write("text,label\na b,1\n", "work/ann.csv")
    folder = write("Label;Text\n0;a b\n", "work/bob.csv").parent
    assert Read(folder, annotator="@file").rows == ROWS
    with pytest.raises(InputError, match="--annotator @file"):
        Read(folder)


def test_tables_in_memory():
    frame = pd.DataFrame(ROWS, columns=["text", "annotator", "rating"])

    class Dataset:
        def to_pandas(self):
            return frame

    for source in (frame, frame.set_index("text"), frame.to_dict("records"), {"train": Dataset()}):
        assert Read(source).rows == ROWS


def test_a_spreadsheets_totals_are_no_text(read):
    found = read("text,rater1,rater2\na,1,2\nmean,5,5\nb,3,2\n\nTotal,9,9\n")
    assert (found.receipt.texts, found.receipt.scale) == (3, (1, 5))
    assert found.receipt.dropped == {"row of totals": 1}
    assert read("text,rater1,rater2\na,1,2\nb,3,2\nmean,5,5\n").receipt.texts == 3


def test_ids_that_look_alike(read):
    found = read("text,annotator,rating\na,Zoe\u0308,1\nb,Zo\u00eb,0\na,ann,1\nb,ANN,1\n")
    assert found.receipt.annotators == 3
    assert "letter case" in found.notes


def test_what_was_passed_over_or_kept_is_said(read):
    found = read(
        "text,worker_id,worker_name,rating,score,status\na,1,x,1,2,rejected\nb,2,y,2,2,ok\n"
    )
    assert "'rating' was read, and not 'score'" in found.notes
    assert "--where 'status!=rejected'" in found.notes
