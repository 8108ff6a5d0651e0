import pandas as pd
import pytest

from perspectivist import InputError
from tests.readers.conftest import Read


def answering(*answers, **options):
    people = [f"a{n}" for n in range(len(answers))]
    return Read(pd.DataFrame({"text": "t", "annotator": people, "rating": answers}), **options)


@pytest.mark.parametrize(
    ("answers", "options", "values", "scale"),
    [
        (("-2", "−1", "+0.5", "1,5"), {}, [-2, -1, 0.5, 1.5], (-2, 1.5)),
        (
            ("4 - Agree", "5- Very much", "3", "Poor (1)", "2/5", "٢"),
            {},
            [4, 5, 3, 1, 2, 2],
            (1, 5),
        ),
        (("-1: against", "1: for"), {"scale": "-2:2"}, [-1, 1], (-2, 2)),
        (("Yes", " no", "TRUE"), {}, [1, 0, 1], (0, 1)),
        (("1", "1"), {}, [1, 1], (0, 1)),
        (("None", "MILD"), {"labels": "none,mild,severe"}, [0, 1], (0, 2)),
        (("A", "a", "b"), {"labels": "A=1,B=0"}, [1, 1, 0], (0, 1)),
        (("Yes, a bit", "No"), {"labels": "No=0,Yes, a bit=1"}, [1, 0], (0, 1)),
        (("low", "3", "high"), {"labels": "low=1,high=5"}, [1, 3, 5], (1, 5)),
        (("1", "unsure", "n/a", "", "3"), {"labels": "unsure=skip"}, [1, 3], (1, 3)),
        (("1.0", "2", "0"), {"labels": "1=0,0=1,2=2"}, [0, 2, 1], (0, 2)),
        (('{"choices": ["2"]}', "[3]", "[]"), {}, [2, 3], (2, 3)),
    ],
)
def test_answers_become_numbers(answers, options, values, scale):
    found = answering(*answers, **options)
    assert ([row[2] for row in found.rows], found.receipt.scale) == (values, scale)
    assert sum(found.receipt.dropped.values()) == len(answers) - len(values)


@pytest.mark.parametrize(
    ("answers", "options", "message"),
    [
        (("sport", "news", "art"), {"scale": "1:3"}, "no order.*--scale categories$"),
        (("1", "2", "goood"), {}, "'goood' in row 3.*goood=skip"),
        (("1", "2", "3 or 4"), {}, "'3 or 4' in row 3"),
        (("1", "2", "inf"), {}, "'inf' in row 3"),
        (("A", "B", "5"), {"labels": "A=0,B=1"}, "'5' in row 3"),
        (("1", "6"), {"scale": "1:5"}, "6 in row 2.*off the scale"),
        (("1", "5", "-99"), {}, "may stand for no answer"),
        (("1,234", "900"), {}, "decimals or thousands"),
        (("3", "3"), {}, "--scale"),
        (("", "n/a"), {}, "missing rating: 2"),
    ],
)
def test_answers_that_are_no_ratings(answers, options, message):
    with pytest.raises(InputError, match=message):
        answering(*answers, **options)


@pytest.mark.parametrize("joined", ['["joy", "fear"]', "joy|fear", "joy;fear", "joy, fear"])
def test_several_choices_become_a_question_each(joined):
    found = answering(joined, "joy", "fear", "")
    ticks = {name: [row[2] for row in rows] for name, rows in found.questions.items()}
    assert ticks == {"fear": [1, 0, 1, 0], "joy": [1, 1, 0, 0]}


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("2024-01-31T23:00:00+02:00", "2024-01-31T22:00:00Z"),
        ("31.01.2024 09:00", "01.02.2024 08:00"),
        ("13/01/2024", "02/02/2024"),
        ("1/31/24 11:00 AM", "1/31/24 1:00 PM"),
        ("Dec 9, 2023", "10 January 2024"),
        ("2021/02/19 3:00:00 PM GMT+2", "2021/02/19 2:00:00 PM GMT"),
        ("999999999", "1700000000"),
        ("9", "10"),
        ("", "2020-01-01"),
    ],
)
def test_the_latest_repeat_counts(early, late, read):
    rows = [f't,a,1,"{early}"\n', f't,a,0,"{late}"\n']
    for ordered in (rows, rows[::-1]):
        assert read("text,annotator,rating,time\n" + "".join(ordered)).rows == [("t", "a", 0)]


def test_the_order_of_day_and_month_is_asked_for_where_it_matters(read):
    content = "text,annotator,rating,date\nt,a,1,01/02/2024\nt,a,0,02/01/2024\n"
    with pytest.raises(InputError, match="--dates day-first"):
        read(content)
    assert read(content, dates="day-first").rows == [("t", "a", 1)]
    assert read(content, dates="month-first").rows == [("t", "a", 0)]


def test_a_time_that_cannot_be_read(read):
    content = "text,annotator,rating,time\nt,a,1,soon\n"
    assert "times were not used" in read(content).notes
    with pytest.raises(InputError, match="'soon' in row 2"):
        read(content, time="time")


@pytest.mark.parametrize(
    ("answers", "options"),
    [
        (("A", "A", "tie"), {}),
        (("model_a", "left", "both good"), {}),
        (("good", "bad", "similar"), {}),
        (("1", "1", "0"), {"labels": "1=0,0=1,2=2", "sides": ["response_a", "response_b"]}),
        (("A", "A", "="), {"labels": {"A": 0, "=": 1, "B": 2}, "text": ["prompt", "response_*"]}),
    ],
)
def test_swapped_sides_are_aligned(answers, options, read):
    shown = ("x,Why?,bad,good", "y,Why?,good,bad", "z,Why?,good,bad")
    answers = ("bad", "good", "similar") if answers[0] == "good" else answers
    rows = "".join(f"{row},{answer}\n" for row, answer in zip(shown, answers, strict=True))
    found = read("annotator,prompt,response_a,response_b,winner\n" + rows, **options)
    assert found.rows == [("Why?\nbad\ngood", *each) for each in (("x", 0), ("y", 2), ("z", 1))]


def test_a_tie_coded_as_zero_needs_its_order(read):
    record = {"instruction": "Why?", "response1": True, "response2": "So."}
    content = [record | {"annotator1": 0, "annotator2": 1, "annotator3": 2}]
    with pytest.raises(InputError, match="--labels 1=0,0=1,2=2"):
        read(content)
    assert [row[2] for row in read(content, labels="1=0,0=1,2=2").rows] == [1, 0, 2]


def test_a_similarity_is_no_preference(read):
    content = "sentence1,sentence2,annotator,rating\na,b,x,0\nb,a,y,2\nb,a,x,1\n"
    assert [row[2] for row in read(content, text="sentence*").rows] == [0, 1, 2]


@pytest.mark.parametrize(
    ("labels", "values"), [(None, [0, 0, 1]), ("turk=0,similar=1,asset=2", [2, 2, 1])]
)
def test_a_winner_that_is_named_is_the_same_on_either_side(labels, values, read):
    found = read(
        "src,system_a,system_b,out_a,out_b,worker,winner\n"
        "s t,asset,turk,a b,c d,1,asset\ns t,turk,asset,c d,a b,2,asset\ns t,turk,asset,c d,a b,3,similar\n",
        labels=labels,
    )
    assert found.rows == [
        ("s t\na b\nc d", who, value) for who, value in zip("123", values, strict=True)
    ]
