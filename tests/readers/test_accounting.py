"""Nothing is taken for a rating that is none, and nothing is lost or ignored without a word."""

import gzip
import json
import zipfile

import pandas as pd
import pytest

import perspectivist
from perspectivist import InputError
from perspectivist.analyses.analyze import read_errors
from perspectivist.data.cleaning import noise_floors
from perspectivist.readers.cells import column
from perspectivist.readers.values.numbers import plain_numbers, unsettled
from tests.readers.conftest import Read, jsonl

PAIRS = [(f"Text {text}.", who) for text in range(4) for who in ("ann", "bob")]
RATINGS = [1, 2, 3, 3, 5, 4, 2, 1]


def frame(**columns):
    return pd.DataFrame(PAIRS, columns=["text", "annotator"]).assign(**columns)


@pytest.mark.parametrize(
    "name", ["lead_time", "WorkTimeInSeconds", "Duration (in seconds)", "_trust", "rt", "trial_no"]
)
def test_bookkeeping_is_no_rating_unless_it_is_named(name):
    with pytest.raises(InputError, match="no column of ratings"):
        Read(frame(**{name: RATINGS}))
    assert Read(frame(**{name: RATINGS}), rating=name).receipt.ratings == 8
    assert Read(frame(**{name: range(8)}, rude=RATINGS)).receipt.columns["rating"] == ["rude"]


def test_what_is_the_same_for_every_annotator_describes_the_text():
    of_text = [7, 7, 9, 9, 4, 4, 7, 7]
    with pytest.raises(InputError, match="same 'words'"):
        Read(frame(words=of_text))
    with pytest.raises(InputError, match="--rating rude"):
        Read(frame(label=of_text, rude=RATINGS))
    assert Read(frame(words=of_text, rude=RATINGS)).receipt.columns["rating"] == ["rude"]
    assert Read(frame(rating=of_text)).receipt.ratings == 8


@pytest.mark.parametrize(
    "name", ["l_gold", "l_Majority", "l_mean", "lFinal", "l_max", "l_comment", "l_id"]
)
def test_a_star_catches_no_summary(name, read):
    content = f"text,l_1,l_2,{name}\na,1,2,2\nb,2,2,1\n"
    found = read(content, annotator="l*")
    assert (found.receipt.annotators, name in found.notes) == (2, True)
    assert read(content, annotator=["l*", name]).receipt.annotators == 3


def test_a_pattern_can_leave_columns_out(read):
    content = "text,ann,bob,cy\na,1,2,3\n"
    for patterns in (["*", "!cy"], ["!c*"], ["ann", "bob", "cy", "!CY"]):
        assert read(content, annotator=patterns).rows == [("a", "ann", 1), ("a", "bob", 2)]
    with pytest.raises(InputError, match="no column 'di'"):
        read(content, annotator=["*", "!di"])
    questions = Read(frame(joy=RATINGS, fear=RATINGS, x=1, lead_time=2), rating="!x").questions
    assert [*questions] == ["fear", "joy"]


@pytest.mark.parametrize(
    "ratings",
    [(-1, 0, 1), (-1, 1), (1, 5, 9), (1, 3, 5, 7, 9), (1, 2, 3, 4, 5, 6, 7, 8, 9), (-3, -2, -1, 0, 1),
     (0, 12, 40, 71, 99), (1, 2, 5), (-1, -0.5, 0, 0.5, 1), (1, 2, 3, 4, 7)],
)  # fmt: skip
def test_an_ordinary_scale_has_no_code_for_missing(ratings):
    rows = pd.DataFrame({"text": "t", "annotator": range(len(ratings)), "rating": ratings})
    assert Read(rows).receipt.scale == (min(ratings), max(ratings))


@pytest.mark.parametrize(
    "name", ["worker_id_masked", "anonWorkerID", "Rater ID (hashed)", "annotator_code", "mturk_worker_id"]
)  # fmt: skip
def test_an_annotator_column_may_have_an_affix(name):
    assert Read(frame(rating=RATINGS).rename(columns={"annotator": name})).receipt.annotators == 2


@pytest.mark.parametrize("cell", ["a;b;c;d;", "a|b|c", "a\tb\tc"])
def test_other_separators_inside_the_cells_of_short_rows(cell, read):
    rows = "".join(f'"h","{cell}","{who}","{text}","1"\n' for text, who in PAIRS)
    header = '"HITId","Note","WorkerId","Input.blurb","Answer.warm","Approve","Reject"\n'
    assert read(header + rows).receipt.ratings == 8


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("HITId,Reward,Input.a,Answer.b\nh,1,x y,2\n", "WorkerId"),
        ("INPUT:a,OUTPUT:b\nx y,2\n", "ASSIGNMENT:worker_id"),
    ],
)
def test_a_platforms_missing_column_of_workers_is_named(content, name, read):
    with pytest.raises(InputError, match=f"lacks the column {name}"):
        read(content)


def test_label_studios_storage_has_a_file_for_each_annotation(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "bucket.zip", "w") as archive:
        for n, ((text, who), stars) in enumerate(zip(PAIRS, RATINGS, strict=True)):
            result = [{"from_name": "stars", "value": {"rating": stars}}] * bool(n)
            record = {"result": result, "completed_by": {"email": who}, "was_cancelled": not n}
            archive.writestr(str(n), json.dumps(record | {"task": {"id": 1, "data": {"t": text}}}))
    found = Read(path)
    assert found.rows == Read(frame(rating=RATINGS)[1:]).rows
    assert found.receipt.dropped == {"skipped": 1}


def test_argillas_parallel_lists(read):
    lists = {"user_id": [*"xyz"], "value": [1, 2, 3], "status": ["Submitted", "draft", "submitted"]}
    for options in ({}, {"rating": "warm.value", "annotator": "warm.user_id"}):
        found = read([{"text": "a", "warm": lists}], **options)
        assert (found.rows, found.receipt.dropped) == ([("a", "x", 1), ("a", "z", 3)], {"draft": 1})


@pytest.mark.parametrize("aside", ["// by hand, {sic}", "# a, b", "/* a\nb */", "```json"])
def test_json_may_have_comments_between_its_values(aside, read):
    first, *rest = frame(rating=RATINGS).to_dict("records")
    assert read(f"{aside}\n{jsonl(first)}{aside}\n{jsonl(*rest)}").receipt.ratings == 8


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["45,000", "1,200.5"], [45000, 1200.5]),
        (["45,000", "1,200,000"], [45000, 1200000]),
        (["45,000", "700"], [45000, 700]),
        (["45.000", "700"], [45000, 700]),
        (["45.000", "1.200,5"], [45000, 1200.5]),
        (["45,125", "2,5"], [45.125, 2.5]),
        (["3.125", "4.000"], [3.125, 4]),
        (["45 000", "1\u00a0200,5", "2'500"], [45000, 1200.5, 2500]),
        (["45,000", "52,000"], None),
        (["45.000", "52.500"], None),
        (["1,234", "0.5", "2,5"], None),
    ],
)
def test_a_column_settles_its_separators_or_is_refused(cells, numbers, write):
    people = pd.DataFrame({"annotator": ["ann", "bob", "cy"][: len(cells)], "income": cells})
    options = {"attributes": write(people.to_csv(index=False))}
    ratings = pd.DataFrame({"text": "t", "annotator": people["annotator"], "rating": 1})
    if numbers is None:
        with pytest.raises(InputError, match=r"'income' of row 2.*decimals or thousands"):
            Read(ratings, **options)
        assert "'income' is no attribute" in Read(ratings.merge(people)).notes
    else:
        assert plain_numbers(column(cells)).tolist() == numbers
        assert unsettled(column(cells)).empty
        for found in (Read(ratings, **options), Read(ratings.merge(people))):
            assert found.datasets[0].attributes["income"].astype(float).tolist() == numbers


def test_an_id_with_thousands_is_not_cut_short(read):
    assert read('text,annotator,rating\na,1,1\na,"1,000",0\n').receipt.annotators == 2


@pytest.mark.parametrize(
    ("content", "options", "cells"),
    [
        ("text,rater1,rater2,rater3\na,1,,n/a\nb,,,\nc,2,3,\n", {}, 9),
        ("text,annotator,joy,fear,awe\na,x,1,,\na,y,,,\nb,x,0,1,\nb,,1,1,\n", {"rating": "*"}, 12),
        ("text,Worker1,Score1,Worker2,Score2\na,x,1,,\nb,x,,y,0\n", {}, 4),
        ("annotator,a,b\nx,1,\ny,,\nz,0,1\n", {"format": "survey", "rating": "*"}, 6),
        ([{"text": "a", "ratings": {"x": 1, "y": None, "z": 0}}], {}, 3),
    ],
)
def test_every_cell_is_a_rating_or_is_dropped(content, options, cells, read):
    receipt = read(content, **options).receipt
    assert receipt.ratings + sum(receipt.dropped.values()) == cells


def test_people_count_once_and_blanks_count_for_their_question():
    receipt = Read(frame(joy=RATINGS, fear=[None, *RATINGS[1:]], x=0), rating="joy,fear").receipt
    assert (receipt.rows, receipt.annotators, receipt.unread_columns) == (8, 2, ["x"])
    assert [each.dropped for each in receipt.questions] == [{"missing rating": 1}, {}]


def test_rows_that_an_export_duplicates_are_no_repeats():
    once = frame(rating=RATINGS, time="2024-01-01 10:00")
    for rows in (once, once.drop(columns="time")):
        found = Read(pd.concat([rows.assign(implies="x"), rows[:5].assign(implies="y")]))
        assert found.receipt.dropped == {"duplicate row": 5}
        assert noise_floors(found.datasets[0]).empty


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"time": "2024-01-01"}, {"time": "2024-02-01"}),
        ({"round": 1}, {"round": 2}),
        ({"HITId": "a"}, {"HITId": "b"}),
        ({}, {"rating": [2, *RATINGS[1:]]}),
    ],
)
def test_equal_ratings_on_another_occasion_are_repeats(first, second):
    once = frame(rating=RATINGS)
    found = Read(pd.concat([once.assign(**first), once.assign(**second)]))
    assert found.receipt.dropped == {"repeated rating": 8}
    assert noise_floors(found.datasets[0])["repeats"].sum() == 8


def test_sbic_has_no_repeats(data_dir):
    receipt = Read(data_dir / "sbic/SBIC.v2.dev.csv", rating="offensiveYN,sexYN").receipt
    assert (receipt.annotators, {*receipt.dropped}) == (199, {"missing rating", "duplicate row"})
    assert receipt.ratings + sum(receipt.dropped.values()) == 2 * receipt.rows
    assert noise_floors(perspectivist.load("sbic", data_dir=data_dir)).empty


@pytest.mark.parametrize(
    "options",
    [{"labels": "no=0,yes=1"}, {"sheet": "2"}, {"encoding": "cp1252"}, {"dates": "day-first"},
     {"format": "lists"}, {"format": "json"}],
)  # fmt: skip
def test_an_option_without_effect_says_so(options, read):
    content = frame(rating=RATINGS).to_csv(index=False).encode("utf-8-sig")
    assert f"--{next(iter(options))} had no effect" in read(content, **options).notes


def test_options_with_an_effect_are_not_noted(read):
    content = "text,annotator,rating,date\né,x,a,01/02/2024\né,y,b,01/02/2024\n".encode("cp1252")
    options = {"labels": "a,b", "encoding": "cp1252", "dates": "day-first", "format": "long"}
    assert "no effect" not in read(content, **options).notes


def test_the_digest_depends_on_the_content_alone(write):
    def digest(source, **options):
        return Read(source, **options).datasets[0].source_digest

    rows = frame(rating=RATINGS, joy=RATINGS)
    content = rows.to_csv(index=False)
    packed = write(gzip.compress(content.encode()), "b/other.gz")
    assert digest(write(content)) == digest(packed, rating="joy", where="annotator=ann")
    assert digest(write(content + "a,b,1,1\n")) != digest(packed)
    in_chunks = pd.concat([rows[:3], rows[3:]])
    assert digest(rows) == digest(in_chunks, rating="joy") != digest(rows.assign(joy=1))


def test_split_accents_are_the_same_text(read):
    assert read("text,annotator,rating\ncafe\u0301,x,1\ncaf\u00e9,y,0\n").receipt.texts == 1


def test_texts_that_only_look_alike_are_noted(read):
    assert "kept apart: 1" in read("text,annotator,rating\nit's so,x,1\nit’s\u00a0so,y,0\n").notes


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("é.", "cp1252"), ("città", "cp1252"), ("Größe “zu” groß, niño", "cp1252"),
     ("Książka była świetna, choć trochę za długa", "cp1250"),
     ("Это очень хороший фильм", "cp1251"), ("זה סרט טוב מאוד", "cp1255"),
     ("这是一部非常好的电影", "gb18030"), ("café", "utf-16-be")],
)  # fmt: skip
def test_legacy_encodings(text, encoding, read):
    assert read(f'text,annotator,rating\n"{text}",x,1\n'.encode(encoding)).rows == [(text, "x", 1)]


def test_a_table_of_errors_as_a_spreadsheet_saves_it(write):
    header = "Dataset;Dataset family;Algorithm;Algorithm family;Annotator;NMSE;N test;"
    header += "Z disagreement;Z sparsity;Z log test count\n"
    rows = "d;d;a;a;x;0,125;{};−0,5;1;0\n d ;d;a;a;y;0,2;12;0,5;1;0\n".format
    table = read_errors(write(header + rows("1234")))
    assert table[["dataset", "nmse", "z_disagreement"]].values.tolist() == [
        ["d", 0.125, -0.5],
        ["d", 0.2, 0.5],
    ]
    with pytest.raises(InputError, match=r"'1.234' in row 1.*thousands"):
        read_errors(write(header + rows("1.234")))


@pytest.mark.parametrize(
    "content",
    [
        "HITId,WorkerId,MaxAssignments,Title,Input.a\nh,w,3,Rate,x y\n",
        "INPUT:a,ASSIGNMENT:worker_id,ASSIGNMENT:status\nx y,w,APPROVED\n",
        "id,annotation_id,annotator,lead_time,text,n\n1,1,1,2.5,x y,7\n1,2,2,1.5,x y,7\n",
    ],
)
def test_an_export_without_answers_has_no_ratings(content, read):
    with pytest.raises(InputError, match="no column of ratings"):
        read(content)


def test_a_first_line_does_not_hide_the_format(write):
    with pytest.raises(InputError, match=r"not valid JSON.*line 1"):
        Read(write('exported today\n{"text": "a"}\n', "a.jsonl"))
    assert Read(write("# id,text,annotator,rating\n[1],a,x,1\n", "a.csv")).rows == [("a", "x", 1)]


def test_sparse_columns_and_one_persons_code_are_no_strays(data_dir, read):
    survey = {"format": "survey", "annotator": "@key", "rating": "*"}
    found = Read(data_dir / "alt-test/10k_prompts/human_annotations.json", **survey).receipt
    assert (found.texts, found.annotators) == (1698, 13)
    rows = "".join(f"t{n},{9 if n % 2 else 1},{n % 5 + 1},{n % 4 + 1}\n" for n in range(8))
    with pytest.raises(InputError, match="--labels 9=skip"):
        read("text,a,b,c\n" + rows, annotator="*")


def test_a_column_that_a_command_asks_for_counts_as_read():
    receipt = Read(frame(rating=RATINGS, kind="a", x=0), carried={"category": "kind"}).receipt
    assert receipt.unread_columns == ["x"]
