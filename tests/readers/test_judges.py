"""Judges' answers reach the humans' texts and scale, and never change or reject anything."""

import pandas as pd
import pytest

from perspectivist.errors import InputError
from perspectivist.readers.judges import read_judged
from perspectivist.readers.options import ReadOptions

HUMANS = "id,text,annotator,rating\n7,a b,x,1\n7,a b,y,2\n8,c d,x,5\n8,c d,y,4\n"
ANSWERS = [("gpt", "a b", 2), ("gpt", "c d", 3)]


@pytest.fixture
def judged(write):
    def both(humans, judges=None, *patterns, **options):
        files = None if judges is None else write(judges, "gpt.csv")
        return read_judged(write(humans), files, ReadOptions.checked(**options), patterns)

    return both


def rows(frame, *columns):
    return sorted(frame[[*columns]].itertuples(False, None))


@pytest.mark.parametrize(
    "judges",
    [
        "text,judge,rating\na b,gpt,2\nc d,gpt,3\n",
        "text,model,score,reasoning\na b,gpt,2,Since.\nc d,gpt,3,As.\n",
        "text,rating\na b,2\nc d,3\n",
        "id,text,gpt,gpt_explanation\n1,a b,2,Since.\n2,c d,**3**,As.\n",
        "text,gpt\na\u00a0b,2\nc d,3\n```,\n",
        {"gpt": {"a b": 2, "c d": "3/5"}},
    ],
)
def test_a_second_file_in_any_layout(judges, judged):
    assert rows(judged(HUMANS, judges)[1][""], "judge", "text", "value") == ANSWERS


@pytest.mark.parametrize("judges", ["id,gpt\n7,2\n8,3\n", {"gpt": {"7": 2, "8": 3}}])
def test_judges_who_know_only_the_ids(judges, judged):
    reading, found = judged(HUMANS, judges)
    assert rows(found[""], "text", "value") == [("7", 2), ("8", 3)]
    assert reading.datasets[0].pairs.wordings() == ["a b", "c d"]


@pytest.mark.parametrize(
    ("sheet", "options"),
    [
        ("text,rater1,rater2,gpt,gpt_reason\na b,1,2,2,So.\nc d,5,4,3,Thus.\n", {}),
        ("text,Ann,Bo,gpt\na b,1,2,2\nc d,5,4,3\n", {"annotator": "*"}),
        ("text,annotator,rating,gpt\na b,x,1,2\na b,y,2,2\nc d,x,5,3\nc d,y,4,\n", {}),
        (HUMANS + "7,a b,gpt,2\n8,c d,gpt,3\n", {}),
    ],
)
def test_one_sheet(sheet, options, judged):
    reading, found = judged(sheet, None, "gpt*", **options)
    assert rows(found[""], "judge", "text", "value") == ANSWERS
    assert sorted(reading.datasets[0].values) == [1, 2, 4, 5]


def test_bad_answers_are_kept_and_leave_the_scale_alone(judged):
    cells = {"gpt-a": "", "gpt-b": "As an AI I cannot", "gpt-c": "9", "gpt-d": "2.5"}
    sheet = HUMANS + "".join(f"7,a b,{judge},{cell}\n" for judge, cell in cells.items())
    reading, found = judged(sheet, None, "gpt*")
    assert str(reading.datasets[0].scale) == "1:5"
    assert found[""]["answer"].tolist() == [*cells.values()]
    assert found[""]["status"].tolist() == ["missing", "unparseable", "off scale", "answered"]
    assert found[""]["value"].dropna().tolist() == [2.5]


def test_words_mean_what_they_do_for_the_humans(judged):
    humans = "text,annotator,rating\na,x,Sport\nb,x,art\nc,x,News\n"
    found = judged(humans, "text,gpt\na,sport.\nb,ART\nc,Weather\nd,news\n")[1][""]
    assert found["value"].fillna(-1).tolist() == [2, 0, -1, 1]
    assert rows(found[2:], "text", "status") == [("", "answered"), ("c", "off scale")]


def test_a_pair_in_the_other_order_is_mirrored(judged):
    columns = ["prompt", "response_a", "response_b", "worker", "winner"]
    humans = pd.DataFrame([["Why?", "p", "q", w, v] for w, v in ("xA", "yB", ("z", "tie"))])
    judges = "prompt,response_a,response_b,winner\nWhy?,p,q,left\nWhy?,q,p,A\nWhy?,q,p,q\n"
    found = judged(humans.to_csv(index=False, header=columns), judges)[1][""]
    assert found["value"].tolist() == [0, 2, 2]
    assert found["swapped"].tolist() == [False, True, True]
    assert {*found["text"], *found["pair"]} == {"Why?\np\nq"}


def test_an_id_keeps_the_order_in_which_the_humans_saw_its_pair(judged):
    humans = "id,response_a,response_b,worker,winner\n1,p,q,x,A\n2,q,p,x,A\n1,p,q,y,tie\n"
    reading, found = judged(humans, "id,gpt\n1,A\n2,A\n")
    assert reading.datasets[0].values.tolist() == [0, 1, 2]
    assert rows(found[""], "text", "value", "swapped") == [("1", 0, False), ("2", 2, True)]


def test_a_column_for_each_judge_and_question(judged):
    sheet = "text,annotator,clear,kind,gpt_clear,gpt_kind\na,x,1,3,2,1\nb,x,3,1,3,2\n"
    found = judged(sheet, None, "gpt*", rating=["clear", "kind"])[1]
    assert rows(found["clear"], "judge", "value") == [("gpt", 2), ("gpt", 3)]
    assert rows(found["kind"], "judge", "value") == [("gpt", 1), ("gpt", 2)]


@pytest.mark.parametrize(
    ("judges", "patterns", "cause"),
    [
        (None, (), "--judges"),
        (None, ("claude*",), "fits --judges 'claude"),
        ("text,gpt\nother,1\n", (), "--item"),
    ],
)
def test_no_judge_to_compare(judges, patterns, cause, judged):
    with pytest.raises(InputError, match=cause):
        judged(HUMANS, judges, *patterns)


def test_llmfao(data_dir):
    files = [data_dir / f"llmfao/{who}crowd-comparisons.csv" for who in ("", "gpt3-", "gpt4-")]
    reading, found = read_judged(files[0], files[1:], ReadOptions())
    assert dict(reading.datasets[0].scale.words) == {0: "left", 1: "tie", 2: "right"}
    counts = found[""].query("text != '' and not swapped").groupby(["judge", "value"]).size()
    assert counts.tolist() == [1352, 194, 593, 943, 66, 1130]
