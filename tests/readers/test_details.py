"""Batches, gold and the time spent, as files have them."""

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.data.annotations import details_of
from perspectivist.data.cleaning import clean
from perspectivist.errors import InputError


def details(found, question=0):
    """A row for each cleaned rating, by its text and annotator."""
    given = found.datasets[question] if hasattr(found, "datasets") else found
    ratings = clean(given, 0)
    known, rows = details_of(given, ratings), ratings.to_pandas()
    if known.batches:
        rows["batch"] = np.array([*known.batches.names, None])[known.batches.codes]
    rows = rows.assign(seconds=known.seconds, gold=known.gold)
    return rows.set_index(["item" if "item" in rows else "text", "annotator"])


def batches(found):
    known = details_of(found.datasets[0], found.datasets[0]).batches
    return known and (known.names, known.unit)


def with_column(name, cells):
    rows = (f"text {n},ann,{n % 2},{cell}\n" for n, cell in enumerate(cells))
    return f"text,annotator,rating,{name}\n{''.join(rows)}"


@pytest.mark.parametrize(
    ("cells", "order"),
    [
        (["10", "9", "1"], ("1", "9", "10")),
        (["Week 10", "Week 2"], ("Week 2", "Week 10")),
        (["02/03/2026", "23/02/2026"], ("23/02/2026", "02/03/2026")),
        (["Feb 2026", "Dec 2025", "Jan 2026"], ("Dec 2025", "Jan 2026", "Feb 2026")),
        (["pilot", "main", "Pilot"], ("pilot", "main")),
        (["Q1 2026", "Q4 2025"], ("Q4 2025", "Q1 2026")),
        (["batch 10", "batch2", "Batch_1"], ("Batch_1", "batch2", "batch 10")),
        (["Ann_2", "ann_10"], ("1", "2")),
    ],
)
def test_a_column_of_batches_is_found_and_put_in_order(read, cells, order):
    found = read(with_column("Batch", cells))
    assert batches(found) == (order, "")
    assert found.receipt.columns["batch"] == ["Batch"]


def test_batches_with_names_follow_their_times(read):
    found = read(
        "text,annotator,rating,time,part\na,x,1,2026-02-01,b\nb,x,0,2026-01-01,z\n", batch="part"
    )
    assert batches(found) == (("z", "b"), "")


@pytest.mark.parametrize(
    ("times", "asked", "expected"),
    [
        (["2026-01-06 09:00", "2026-01-11 23:00"], None, (("2026-01-06", "2026-01-11"), "day")),
        (["2026-01-11", "2026-01-12", "2026-01-18"], None, (("2026-01-05", "2026-01-12"), "week")),
        (["2026-01-31", "2026-02-01"], "Month", (("2026-01", "2026-02"), "month")),
        (["2026-01-06 09:00", "2026-01-06 17:00"], None, None),
        (["2026-01-01", "2026-02-01"], "none", None),
        (["2", "1"], None, (("1", "2"), "")),
        (["12", "5", "7"], None, None),
        (["20260106", "20260105"], None, (("2026-01-05", "2026-01-06"), "day")),
    ],
)
def test_times_are_cut_into_batches(read, times, asked, expected):
    found = read(with_column("time", times), batch=asked)
    assert batches(found) == expected
    is_chosen = bool(expected and expected[1] and not asked)
    assert ("which are compared as batches" in found.notes) == is_chosen


def test_years_of_work_are_cut_into_months(read):
    names, unit = batches(read(with_column("time", pd.date_range("2024", "2026", freq="W"))))
    assert (len(names), unit) == (24, "month")


def test_a_column_called_week_wins_and_files_can_be_batches(read, write):
    assert batches(read(with_column("week", [2, 1]), batch="week")) == (("1", "2"), "")
    files = [write(f"text,annotator,rating\nt{n},x,{n % 2}\n", f"part{n}.csv") for n in (10, 9)]
    rows = details(perspectivist.read(files, batch="@file"))
    assert rows["batch"].to_dict() == {("t10", "x"): "part10", ("t9", "x"): "part9"}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (with_column("note", "ab"), {"batch": "week"}, "needs the date of each rating"),
        (with_column("time", ["2026-01-01", "soon"]), {"batch": "week"}, "'soon' in row 3"),
        (with_column("time", ["01/02/2026", "02/01/2026"]), {"batch": "day"}, "Pass --dates"),
        (with_column("batch", ["01/02/2026", "02/01/2026"]), {"batch": "batch"}, "Pass --dates"),
        (with_column("n", range(1001)), {"batch": "n"}, "limit of 1,000 batches"),
        (with_column("spent", ["3", "long"]), {"seconds": "spent"}, "'long' in row 3 .* no time"),
        (with_column("spent", ["3", "-1"]), {"seconds": "spent"}, "'-1' in row 3"),
        (with_column("spent", ['"1,500"', "20"]), {"seconds": "spent"}, "'1,500' in row 2"),
        (with_column("spent", ["1767260000"] * 2), {"seconds": "spent"}, "no time spent"),
        (with_column("key", ["1", "maybe"]), {"gold": "key"}, "'maybe', for row 3"),
        (with_column("key", ["1", "7"]), {"gold": "key"}, "none that a rater could give"),
        (with_column("key", "01"), {"gold": "truth"}, "no column 'truth' for --gold"),
        ("text,annotator,rating,key\na,x,1,1\na,y,0,0\n", {"gold": "key"}, "several right"),
    ],
)
def test_what_was_asked_for_and_cannot_be_read_is_refused(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("name", "cells", "note"),
    [
        ("time", ["01/02/2026", "02/01/2026"], "until --dates settles"),
        ("batch", ["01/02/2026", "02/01/2026"], "until --dates settles"),
        ("batch", range(1001), "too many batches"),
        ("date", ["46027", "46035"], "save them as dates"),
        ("seconds", ["3", "long"], "'seconds' was not used"),
    ],
)
def test_what_nobody_asked_for_and_cannot_be_read_is_noted(read, name, cells, note):
    found = read(with_column(name, cells))
    assert note in found.notes
    assert not details_of(found.datasets[0], found.datasets[0])


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("seconds", ['"1,5"', "", "90"], [1.5, np.nan, 90]),
        ("spent", ["1:30", "0:02:00", "1m 5s"], [90, 120, 65]),
        ("hours_spent", ["0.5", "2"], [1800, 7200]),
        ("rt_ms", ["1500", "250"], [1.5, 0.25]),
        ("Time (minutes)", ["1.5", "2"], [90, 120]),
    ],
)
def test_the_time_spent_is_read_in_seconds(read, name, cells, expected):
    found = read(with_column(name, cells), seconds=name)
    np.testing.assert_allclose(details(found)["seconds"], expected)


def test_a_column_of_dates_says_when_each_rating_was_begun(read):
    content = (
        "text,annotator,rating,begun,time\na,x,1,7/13/2014 23:59:50,7/14/2014 0:00:08\nb,x,0,,\n"
    )
    np.testing.assert_allclose(details(read(content, seconds="begun"))["seconds"], [18, np.nan])
    with pytest.raises(InputError, match="when it was given with --time"):
        read(content, seconds="time")
    with pytest.raises(InputError, match="decides the time spent"):
        read(content.replace("7/13", "1/2").replace("7/14", "2/2"), seconds="begun")


def test_a_hit_shares_its_time_among_its_texts(read):
    found = read(
        "HITId,WorkerId,WorkTimeInSeconds,Input.text1,Input.text2,Answer.ok1,Answer.ok2\n"
        "h,x,30,a,b,1,0\nh,y,10,a,b,1,1\n"
    )
    assert details(found)["seconds"].tolist() == [15, 5, 15, 5]


def test_a_gold_column_is_no_rater_and_need_be_stated_only_once(read):
    wide = read("text,ann,bob,expert\na,yes,no,TRUE\nb,no,no,\n", format="wide", gold="expert")
    assert wide.receipt.annotators == 2
    np.testing.assert_array_equal(details(wide)["gold"], [1, 1, np.nan, np.nan])
    long = read("text,annotator,label,key\na,x,cat,\na,y,dog, Dog\nb,x,cow,cat\n", gold="key")
    assert [*map(long.datasets[0].scale.show, details(long)["gold"])] == ["dog", "dog", "cat"]


def test_each_question_gets_the_gold_that_names_it(read, write):
    content = "text,annotator,rude,fair,rude_gold,fair_gold\na,x,1,0,0,1\nb,x,0,1,0,\n"
    file = write("text,rude,fair\na,0,1\nb,0,\n", "gold.csv")
    for gold in ("*_gold", file):
        found = read(content, rating=["rude", "fair"], gold=gold)
        np.testing.assert_array_equal(details(found, 0)["gold"], [1, np.nan])
        np.testing.assert_array_equal(details(found, 1)["gold"], [0, 0])
        alone = read(content, rating="rude", gold=gold)
        np.testing.assert_array_equal(details(alone)["gold"], [0, 0])
    with pytest.raises(InputError, match="answers another question than 'rude'"):
        read(content, rating="rude", gold="fair_gold")


def test_a_gold_file_whose_ids_stand_for_other_texts_is_refused(read, write):
    content = "id,text,annotator,label,notes\n1,a a,x,cat,\n2,a a,y,dog,\n3,b b,x,dog,\n"
    with pytest.raises(InputError, match="stands for other texts"):
        read(content, gold=write("id,text,gold\n1,b b,dog\n3,a a,cat\n", "gold.csv"))
    found = read(content, gold=write("text,gold,notes\na a,cat,hard\na a,Cat,\n", "gold.csv"))
    assert details(found)["gold"].notna().sum() == 2


def test_a_row_that_later_exports_repeat_belongs_to_the_first(write):
    rows = [f"text {n},x,{n % 2}\n" for n in range(5)]
    files = [write("text,annotator,rating\n" + "".join(rows[:n]), f"week{n}.csv") for n in (3, 5)]
    found = perspectivist.read(files, batch="@file")
    assert details(found)["batch"].tolist() == ["week3"] * 3 + ["week5"] * 2
    assert found.origin.dropped == {"duplicate row": 3}


@pytest.mark.parametrize("header", ["item,gold", "id;Truth", "item,rating", "Item,what it is"])
def test_a_gold_file_is_joined_by_id(read, write, header):
    comma = ";" if ";" in header else ","
    file = write(
        f"{header}\n1,0\n7,1\n".replace("1,0", f"1{comma}0").replace("7,1", f"7{comma}1"), "g.csv"
    )
    found = read("item,annotator,rating\n1,x,1\n2,x,0\n1,y,0\n", gold=str(file))
    np.testing.assert_array_equal(details(found)["gold"], [0, 0, np.nan])
    assert "1 text that nobody has rated here, which count for nothing: '7'" in found.notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item,gold\nq1,1\n", "answers none of the rated texts"),
        ("item,gold\n1,1\n1,0\n", "a second right answer in row 3"),
        ("item,gold\n,1\n", "row 2 .* has no 'item'"),
        ("name,gold\n1,1\n", "does not say which text"),
        ("item,a,b\n1,1,0\n", "holds the right answers"),
    ],
)
def test_a_gold_file_that_does_not_fit_is_refused(read, write, content, message):
    with pytest.raises(InputError, match=message):
        read("item,annotator,rating\n1,x,1\n2,x,0\n", gold=write(content, "gold.csv"))


def test_gold_for_check_boxes_ticks_each_option(read):
    found = read("text,annotator,label,key\na,x,red|big,Big\na,y,red,Big\nb,x,big,\n", gold="key")
    gold = {name: details(found, n)["gold"].tolist()[:2] for n, name in enumerate(found.questions)}
    assert gold == {"big": [1, 1], "red": [0, 0]}


def test_gold_for_a_pair_turns_with_its_sides(read):
    found = read(
        "prompt,response_a,response_b,annotator,winner,key\n"
        "say it,yes sir,no sir,x,a,a\nsay it,no sir,yes sir,y,a,b\nsay it,no sir,yes sir,z,b,b\n",
        gold="key",
    )
    rows = details(found)
    assert (rows["rating"] == rows["gold"]).tolist() == [True, False, True]


def test_label_studio_gives_its_lead_times_and_ground_truth(read):
    def annotation(who, rating, **more):
        result = [{"from_name": "stars", "value": {"rating": rating}}]
        return {"completed_by": who, "result": result, "lead_time": 1.5 * who, **more}

    annotations = [annotation(1, 2), annotation(2, 4, ground_truth=True), annotation(3, 4)]
    rows = details(read([{"id": 1, "data": {"text": "a"}, "annotations": annotations}]))
    assert rows["seconds"].tolist() == [1.5, 3, 4.5]
    np.testing.assert_array_equal(rows["gold"], [4, np.nan, 4])
    annotations[0]["ground_truth"] = True
    found = read([{"id": 1, "data": {"text": "a"}, "annotations": annotations}])
    assert "ground truths differ" in found.notes
    assert details(found)["gold"].isna().all()


def test_toloka_gives_its_control_tasks_and_the_time_of_a_page(read):
    page = "p1;w1;2026-01-01T10:00:00;2026-01-01T10:00:30"
    found = read(
        "INPUT:text;OUTPUT:ok;GOLDEN:ok;ASSIGNMENT:assignment_id;ASSIGNMENT:worker_id;"
        "ASSIGNMENT:started;ASSIGNMENT:submitted\n"
        f"a;true;;{page}\nb;true;false;{page}\nc;false;;{page}\n"
    )
    assert details(found)["seconds"].tolist() == [10, 10]
    controls = details_of(found.datasets[0], found.datasets[0]).controls
    assert controls.to_numpy().tolist() == [["b", "w1", "true", "false"]]


def test_the_details_are_those_of_the_rating_that_counts(read):
    found = read(
        "text,annotator,rating,time,seconds\na,x,1,2,20\na,x,1,1,10\nb,x,0,1,5\nb,x,1,2,6\n"
    )
    assert details(found)["seconds"].tolist() == [20, 6]


def test_a_converted_file_keeps_them(write, cli, tmp_path):
    source = write(
        "text,annotator,label,part,spent,key\nz,x,cat,pilot,3,dog\na,x,dog,main,,\nb,x,cow,main,4,cow\n",
        "export.csv",
    )
    options = {"batch": "part", "seconds": "spent", "gold": "key"}
    flags = [each for name, column in options.items() for each in (f"--{name}", column)]
    assert cli("convert", source, *flags, "--out", tmp_path / "clean.parquet").status == 0
    before, after = (
        perspectivist.read(source, **options),
        perspectivist.read(tmp_path / "clean.parquet"),
    )
    pd.testing.assert_frame_equal(details(after), details(before))
    assert details_of(after, after).batches.names == ("pilot", "main")


def test_a_spreadsheets_day_numbers_make_batches_when_a_unit_is_asked_for():
    rows = {"text": [*"abcd"], "annotator": [*"xyxy"], "rating": [1, 2, 2, 1]}
    rows = pd.DataFrame(rows | {"date": [45355.2, 45361.9, 45362.0, 45363.5]})
    found = details(perspectivist.read(rows, batch="week"))["batch"]
    assert found.tolist() == ["2024-03-04"] * 2 + ["2024-03-11"] * 2
    with pytest.raises(InputError, match=r"is no time, like 1 more.*or leave it blank"):
        perspectivist.read(rows.assign(date=["2024-03-04", "###"] * 2), batch="week")
