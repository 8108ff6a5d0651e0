"""Files that look like plain ratings and are not, and those that only look unreadable."""

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist import InputError
from tests.conftest import shared_folder
from tests.readers.conftest import Read, jsonl


def twice(name, values, people="xyz", texts=10):
    """Everyone rates every text once for each value of a column."""
    rows = [(f"Text {t}", who, value) for t in range(texts) for who in people for value in values]
    table = pd.DataFrame(rows, columns=["text", "annotator", name])
    return table.assign(rating=np.random.default_rng(0).integers(1, 4, len(rows)))


@pytest.mark.parametrize("name", ["turn", "criterion", "Aspect", "question_id"])
def test_a_column_of_questions_is_used(name):
    found = Read(twice(name, [1, 2]))
    assert ([*found.questions], found.receipt.ratings) == (["1", "2"], 60)


def test_criteria_that_different_people_rate_are_not_pooled():
    table = twice("criterion", ["clear", "kind"])
    assert len(Read(table.assign(annotator=table["annotator"] + table["criterion"])).questions) == 2


@pytest.mark.parametrize("people", ["xyz", "x"])
@pytest.mark.parametrize("name", ["system", "Kriterium", "system_id", "temperature"])
def test_any_other_column_that_tells_repeats_apart_stops_the_command(name, people):
    table = twice(name, [1, 2], people, texts=20)
    with pytest.raises(InputError, match=f"'{name}' was not read.*{len(table) // 2} rows"):
        Read(table)
    assert Read(table, question=name).receipt.ratings == len(table)
    assert Read(table, text=["text", name]).receipt.ratings == len(table)
    assert Read(table, ignore=name).receipt.ratings == len(table) // 2


def test_so_does_one_beside_a_stated_item_or_for_a_single_wording():
    with pytest.raises(InputError, match="'system' was not read"):
        Read(twice("system", [1, 2]), item="text")
    table = twice("topic", ["-"], texts=30).assign(topic=np.repeat(range(30), 3) % 7)
    with pytest.raises(InputError, match=r"'topic' was not read.* 3 rows"):
        Read(table.replace({"Text 1": "Text 0"}))


def test_true_repeats_pass_whatever_varies_beside_them():
    table, rng = twice("round", [1, 2], texts=60), np.random.default_rng(1)
    others = {"sure": rng.integers(3, size=360), "seconds": rng.random(360), "n": range(360)}
    for rows in (table.assign(**others), table.drop(columns="round").assign(**others)):
        assert Read(rows).receipt.dropped == {"repeated rating": 180}
    assert Read(table.assign(room=table["round"])).receipt.ratings == 180
    copies = table.assign(rating=np.repeat(table["rating"][::2].to_numpy(), 2))
    assert Read(copies.rename(columns={"round": "target"})).receipt.ratings == 180


@pytest.mark.parametrize(
    "ids",
    [
        ["1.54266E+18", "1.54266E+18", "1.54267E+18"],
        ["1,54266E+18", "1,54268E+18", "1,54267E+18"],
        ["1542660000000000000", "1542660000000000000", "1542670000000000000"],
        [1.5426612345678e18, 1.5426612345678e18, 1.5426612345679e18, 1.5426612345681e18],
    ],
)
def test_rounded_ids_of_texts(ids):
    table = pd.DataFrame({"tweet_id": ids, "annotator": "x", "rating": range(len(ids))})
    with pytest.raises(InputError, match="'tweet_id' have lost digits"):
        Read(table)
    worded = Read(table.assign(text=[f"Text {n}" for n in range(len(ids))]))
    assert (worded.receipt.texts, "lost digits" in worded.notes) == (len(ids), True)


def test_rounded_ids_of_people_stop_the_command_if_they_merged():
    table = pd.DataFrame({"text": [*"aab"], "worker": ["2.4E+18", "2.5E+18", "2.4E+18"]})
    assert "lost digits" in Read(table.assign(rating=[1, 2, 3])).notes
    with pytest.raises(InputError, match="Different people"):
        Read(table.assign(text="a", rating=[1, 2, 3]))
    whole = pd.DataFrame({"id": ["1542661234567890123", "1542661234567890000", "1E+3x"]})
    assert "lost" not in Read(whole.assign(annotator="x", rating=[1, 2, 3])).notes


def potato_state(who, answers):
    labels = {
        item: [[{"schema": "q", "name": name}, value] for name, value in given.items()]
        for item, given in answers.items()
    }
    return {"user_id": who, "instance_id_to_label_to_value": labels}


@pytest.mark.parametrize(
    ("name", "values", "ratings"),
    [
        ("select-one", ["low", "high", "medium"], [0, 2, 1]),
        ("q", ["12.5", "0.0", "71.3"], [12.5, 0, 71.3]),
        ("selection", ["A", "tie", "B"], [0, 2, 1]),
        ("scale_value", ["-3", "0", "2"], [-3, 0, 2]),
    ],
    ids=["select", "vas", "pairwise", "pairwise scale"],
)
def test_potatos_schemas_with_one_value(name, values, ratings, read):
    state = potato_state("ann", {str(n): {name: value} for n, value in enumerate(values)})
    table = pd.DataFrame({"instance_id": range(3), "user_id": "ann", f"q.{name}": values})
    for found in (read(state), Read(table)):
        assert found.datasets[0].values.tolist() == ratings


def test_potatos_multirate_is_a_question_for_each_row(write):
    write(
        potato_state("ann", {"1": {"clear": "1", "kind": "0"}, "2": {"clear": "1"}}),
        "o/ann/user_state.json",
    )
    last = write(potato_state("bo", {"1": {"clear": "3", "kind": "2"}}), "o/bo/user_state.json")
    merged = "user\tinstance_id\tq:::clear\tq:::kind\nann\t1\t1\t0\nann\t2\t1\t\nbo\t1\t3\t2\n"
    for source in (last.parents[1], write(merged)):
        for options in ({}, {"rating": "q"}):
            found = Read(source, **options)
            assert [each.values.tolist() for each in found.datasets] == [[1, 3, 1], [0, 2]]
            assert ([*found.questions], found.receipt.dropped) == (
                ["clear", "kind"],
                {"missing rating": 1},
            )
        assert Read(source, rating="kind").receipt.ratings == 2


def test_a_remark_beside_potatos_radio_buttons_is_no_option(read):
    state = potato_state(
        "ann", {"1": {"1": "1", "free_response": "hm"}, "2": {"2": "2", "free_response": "so"}}
    )
    assert read(state).datasets[0].values.tolist() == [1, 2]


@pytest.mark.parametrize("status", [{}, {"status": "submitted"}])
def test_argilla_without_statuses_may_hold_drafts(status, read):
    responses = [{"value": n, "user_id": f"u{n}", **status} for n in (1, 2)]
    found = read([{"fields": {"text": "a"}, "responses": {"quality": responses}}])
    assert ("drafts" in found.notes) == (not status)


VOTES = {"One.": {"x": 1, "y": 2}, "Two.": {"x": 3, "y": 3}, "Three.": {"x": 2, "y": 1}}


def listed(votes):
    return [{"worker": who, "label": value} for who, value in votes.items()]


@pytest.mark.parametrize(
    "record",
    [
        {"parts": [{"sentence": t, "responses": listed(v)} for t, v in VOTES.items()]},
        {"parts": [{"sentence": t, "ratings": v} for t, v in VOTES.items()]},
        {"parts": [{"sentence": t, "annotators": [*v], "labels": [*v.values()]} for t, v in VOTES.items()]},
        {"pages": [{"lines": [{"sentence": t, "votes": listed(v)}]} for t, v in VOTES.items()]},
        {"sentences": [*VOTES], "annotators": [["x", "y"]] * 3, "labels": [[1, 2], [3, 3], [2, 1]]},
        {"sentences": [*VOTES], "annotators": ["x", "y"], "labels": [[1, 2], [3, 3], [2, 1]]},
        {"sentences": [*VOTES], "annotators": ["x", "y"], "labels": [[1, 3, 2], [2, 3, 1]]},
        {"sentences": [*VOTES], "annotations": [{"worker": "x", "labels": [1, 3, 2]}, {"worker": "y", "labels": [2, 3, 1]}]},
        {"work": [{"worker": w, "answers": [{"sentence": t, "label": v[w]} for t, v in VOTES.items()]} for w in "xy"]},
    ],
)  # fmt: skip
def test_lists_inside_lists(record, read):
    found = read(jsonl(*({"article": f"Report {n}", **record} for n in (1, 2))))
    expected = [
        (f"Report {n}\n{text}", who, value)
        for n in (1, 2)
        for text, votes in VOTES.items()
        for who, value in votes.items()
    ]
    assert sorted(found.rows) == sorted(expected)


def test_inner_records_without_a_wording_are_not_taken_for_repeats(read):
    parts = [{"responses": listed(votes)} for votes in VOTES.values()]
    with pytest.raises(InputError, match=r"'parts \(place\)' was not read"):
        read(jsonl(*({"text": f"Report {n}", "parts": parts} for n in range(9))))


def test_ids_and_metrics_are_not_offered_as_ratings():
    table = twice("n", [0]).drop(columns="n").rename(columns={"rating": "faithful"})
    rng = np.random.default_rng(0)
    others = {
        "newsid": range(30),
        "ref": range(700_000, 700_030),
        "rouge_l": rng.random(30).round(2),
    }
    others |= {"sim": rng.random(30), "n_tokens": range(30)}
    assert Read(table.assign(**others)).receipt.columns["rating"] == ["faithful"]


def test_an_id_is_not_taken_for_want_of_another_column_of_numbers():
    table = (
        twice("n", [0]).drop(columns=["n", "rating"]).assign(ref=range(502_540_301, 502_540_331))
    )
    with pytest.raises(InputError, match="no column of ratings"):
        Read(table)


def test_nor_as_people():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(1, 4, (12, 2)), columns=["Ann", "Bo"])
    table = table.assign(
        text=[f"Text {n}" for n in range(12)], bleu=rng.integers(1, 4, 12), sim=rng.random(12)
    )
    with pytest.raises(InputError, match="pass --annotator Ann --annotator Bo to"):
        Read(table)


def tallies(raters):
    counts = np.random.default_rng(0).multinomial(raters, [0.5, 0.3, 0.2])
    table = pd.DataFrame(counts, columns=["hate", "rude", "fine"])
    return table.assign(text=[f"Text {n}" for n in range(len(table))])


UNEVEN = [3] * 30 + [4, 6, 9]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (tallies([5] * 8), {}),
        (tallies([5] * 8), {"format": "wide"}),
        (tallies([5] * 8), {"annotator": "*"}),
        (tallies([5] * 8).replace(0, ""), {}),
        (tallies([5] * 8).assign(raters=5, label=1), {}),
        (tallies([5] * 38 + [4, 6]), {}),
        (tallies(UNEVEN).assign(count=UNEVEN), {}),
        (tallies(UNEVEN).add_prefix("n_").rename(columns={"n_text": "text"}), {}),
        (tallies([3] * 8).replace({1: 0.333, 2: 0.667, 3: 1}), {}),
    ],
)
def test_vote_counts_are_refused_as_such(table, options):
    with pytest.raises(InputError, match="a count or a share of the votes") as refusal:
        Read(table, **options)
    assert "--annotator" not in str(refusal.value)


def test_people_whose_sum_stands_beside_them_are_no_counts():
    rng = np.random.default_rng(0)
    scores = (rng.integers(0, 3, (40, 1)) + rng.integers(0, 2, (40, 3))).clip([1, 0, 0])
    table = pd.DataFrame(scores, columns=["Ann", "Bo", "Cy"]).assign(total=scores.sum(axis=1))
    assert Read(table.assign(id=range(40)), format="wide").receipt.annotators == 3


@pytest.mark.parametrize(
    "content",
    [
        ",,0,1\n1,1,,0\n0,,0,1\n1,0,1,\n",
        "pos,neg,pos\nneg,neg,pos\npos,pos,pos\nneg,,neg\n",
        "t1,ann,1\nt1,bo,0\nt2,ann,1\nt2,bo,1\n",
        "So it is.,3,3,2\nNot so.,1,2,1\nMaybe so.,2,3,3\nNo.,1,1,1\n",
    ],
)
def test_a_table_without_a_header_is_refused_as_such(content, read):
    with pytest.raises(InputError, match="has no header"):
        read(content)


def test_people_may_be_numbered_like_the_answers(read):
    found = read("Satz,1,2,3\na b,1,2,3\nc d,3,3,1\ne f,2,1,2\ng h,1,1,1\n", annotator=[*"123"])
    assert found.receipt.ratings == 12


def wide(values, heading="rater{}"):
    table = pd.DataFrame(values).rename(columns=lambda at: heading.format(at + 1))
    return table.assign(text=[f"Text {n}" for n in range(len(table))])


RATINGS = np.random.default_rng(0).integers(1, 6, (60, 6))
SORTED = np.sort(RATINGS[:, :3], axis=1)
WORDS = np.array(["", "Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
PACKED = np.where(np.arange(6) < 2 + np.arange(60)[:, None] % 5, RATINGS, np.nan)


@pytest.mark.parametrize(
    ("table", "options", "is_positional"),
    [
        (wide(SORTED), {}, True),
        (wide(SORTED[:, ::-1]), {}, True),
        (wide(SORTED).iloc[:, ::-1], {}, True),
        (wide(WORDS[SORTED]), {}, True),
        (wide(np.sort(np.array([*"_abcde"])[SORTED * 2 % 5 + 1])), {}, True),
        (wide(SORTED, "label_{}"), {"annotator": "label_*"}, True),
        (wide(PACKED), {}, True),
        (wide(RATINGS), {}, False),
        (wide(SORTED[:8]), {}, False),
        (wide(SORTED[:, :2]), {}, False),
        (wide(np.c_[RATINGS[:, :2], PACKED[:, 3]]), {}, False),
        (wide(SORTED).set_axis(["Ann", "Bo", "Cy", "text"], axis=1), {"format": "wide"}, False),
    ],
)
def test_columns_that_are_only_positions(table, options, is_positional):
    found = Read(table, **options)
    assert found.datasets[0].origin.positional == is_positional
    assert ("positions and not people" in found.notes) == is_positional
    assert found.receipt.analyses["labels"].possible
    assert found.receipt.analyses["errors per annotator"].possible != is_positional


def test_positions_stay_positions_when_converted(cli, tmp_path):
    wide(SORTED).to_csv(tmp_path / "wide.csv", index=False)
    assert cli("convert", tmp_path / "wide.csv", "--out", tmp_path / "long.parquet").status == 0
    assert perspectivist.read(tmp_path / "long.parquet").origin.positional


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("exports/two-turns.jsonl", (8, 3, 48)),
        ("exports/nested-sentences.jsonl", (10, 3, 30)),
        ("exports/potato-multirate.zip", (30, 6, 327)),
        ("exports/id-offered-as-rating.csv", (12, 5, 35)),
        ("exports/rounded-item-ids.csv", "tweet_id"),
        ("exports/headerless-matrix.csv", "header"),
        ("exports/vote-counts.csv", "count"),
    ],
)
def test_the_shared_cases(name, expected):
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            Read(shared_folder("cases") / name)
    else:
        receipt = Read(shared_folder("cases") / name).receipt
        assert (receipt.texts, receipt.annotators, receipt.ratings) == expected
