"""Users' own ids, label words and order of sides, from reading to what is written."""

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist import InputError
from perspectivist.data.origin import Origin
from perspectivist.data.preferences import Preferences
from perspectivist.data.splits import Splitter
from perspectivist.measures.labels.rows import as_in_file
from perspectivist.stats.grouping import cross_counts
from perspectivist.study.result import manifest_of
from tests.conftest import shared_folder
from tests.readers.conftest import Read, jsonl

pytestmark = pytest.mark.thorough


def voted(ratings):
    """What comes back if each text's label is its raters' vote."""
    scale, texts = ratings.scale, ratings.texts
    levels = scale.levels(ratings.values)
    votes = cross_counts(
        texts.codes, levels.searchsorted(ratings.values), (texts.count, len(levels))
    )
    shares = votes / votes.sum(axis=1, keepdims=True)
    table = {"ratings": texts.sizes(), "label": scale.best_guess(shares, levels)}
    table |= {f"p_{scale.show(level)}": shares[:, at] for at, level in enumerate(levels)}
    if scale.has_order:
        mean = shares @ levels
        table |= {"mean": mean, "lower": mean - 0.25, "upper": mean + 0.5}
    return as_in_file(ratings, pd.DataFrame(table))


def panel(texts=12, people="xyz"):
    rows = [(t, f"Text {t}.", who, 1 + t % 5) for t in range(texts) for who in people]
    return pd.DataFrame(rows, columns=["n", "text", "annotator", "rating"])


def with_ids(name, ids=None, table=None):
    table = panel() if table is None else table
    return table.assign(**{name: table["n"] + 100 if ids is None else ids}).drop(columns="n")


@pytest.mark.parametrize("name", ["item_id", "id", "idx", "Tweet ID", "pair_id", "newsid", "docId"])
def test_ids_come_back_under_their_own_heading(name):
    table = with_ids(name)
    found = voted(perspectivist.read(table))
    assert found["item"].tolist() == [str(n) for n in range(100, 112)]
    joined = table.merge(found, on=[name, "text"], validate="many_to_one")
    assert len(joined) == 36
    assert joined["label"].equals(joined["rating"])


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("id", range(36)),
        ("item_id", range(36)),
        ("annotation_id", np.repeat(range(12), 3)),
        ("text_id", np.repeat([*range(6)] * 2, 3)),
        ("Unnamed: 0", np.repeat(range(12), 3)),
    ],
    ids=["row numbers", "row numbers by another name", "annotations", "restarting", "an index"],
)
def test_columns_that_identify_no_text(name, ids):
    ratings = perspectivist.read(with_ids(name, ids))
    assert (ratings.wording, ratings.texts.count) == (None, 12)
    found = voted(ratings)
    assert (len(found), name in found) == (12, False)


def test_ids_that_restart_in_each_file_identify_nothing(write):
    table = panel().assign(id=lambda rows: rows["n"] % 6).drop(columns="n")
    files = [write(table[at : at + 18].to_csv(index=False), f"{at}.csv") for at in (0, 18)]
    assert perspectivist.read(files).texts.count == 12


def test_items_that_share_a_wording_stay_apart_but_on_one_side_of_a_split():
    table = with_ids("item_id", table=panel(60))
    table["text"] = table["text"].mask(table["item_id"] % 2 == 0, "Yes.")
    read = Read(table)
    assert (read.receipt.texts, read.receipt.dropped) == (60, {})
    assert "stay apart under their 'item_id'" in read.notes
    for seed in range(12):
        split = Splitter.named("new-texts").split(read.datasets[0], seed)
        assert not {*split.train().pairs.wordings()} & {*split.test().pairs.wordings()}
    assert Read(table, ignore="item_id").receipt.texts == 31


@pytest.mark.parametrize("name", ["id", "item_id"])
def test_texts_that_were_rated_once_keep_their_ids_though_wordings_recur(name):
    table = with_ids(name, table=panel(30, "x")).assign(annotator=[*"xyz"] * 10)
    table.loc[:7, "text"] = "Yes."
    found = voted(perspectivist.read(table))
    assert found[[name, "label"]].to_numpy().tolist() == table[[name, "rating"]].to_numpy().tolist()


def test_ids_that_would_part_the_raters_are_only_listed():
    table = panel(people="wxyz")
    table = with_ids("task_id", table["n"] + 100 * table["annotator"].isin([*"yz"]), table)
    read = Read(table)
    assert (read.receipt.texts, read.receipt.overlap.ratings_per_text) == (12, 4)
    found = voted(read.datasets[0])
    assert sorted(found["task_id"]) == sorted({*table["task_id"]})
    assert {*found["ratings"]} == {4}


def test_one_slip_in_a_wording_does_not_cost_the_ids():
    table = with_ids("item_id", table=panel(8))
    table.loc[0, "text"] = "Text 0,"
    found = voted(perspectivist.read(table))
    assert len(table.merge(found, on=["item_id", "text"])) == len(table)


def test_an_item_is_one_however_its_wording_is_typeset():
    table = with_ids("item_id")
    table.loc[0, "text"] = "Text\u00a00."
    assert Read(table).receipt.texts == Read(table, item="item_id").receipt.texts == 12


def test_a_wide_sheet_keeps_its_ids_and_says_which_have_no_rating():
    sheet = {"id": [7, 8, 9, 10], "text": ["a", "a", "b", "c"], "rater1": [1, 3, None, "n/a"]}
    read = Read(pd.DataFrame(sheet).assign(rater2=[1, 2, None, None]))
    assert "There is no rating of 2 items" in read.notes
    found = voted(read.datasets[0]).sort_values("id")
    assert found[["id", "text", "ratings"]].to_numpy().tolist() == [
        [7, "a", 2], [8, "a", 2], [9, "b", 0], [10, "c", 0]
    ]  # fmt: skip
    assert found["label"].astype("str").fillna("").tolist() == ["1", "2", "", ""]


def task(number, data):
    result = [{"from_name": "rude", "value": {"rating": 1 + number % 3}}]
    answers = [{"completed_by": who, "result": result} for who in (1, 2)]
    return {"id": 500 + number, "data": {"text": f"Text {number}.", **data}, "annotations": answers}


@pytest.mark.parametrize(
    ("content", "column", "ids"),
    [
        (jsonl(*(task(n, {}) for n in range(3))), "id", [500, 501, 502]),
        (jsonl(*(task(n, {"id": f"m{n}"}) for n in range(3))), "data.id", ["m0", "m1", "m2"]),
        (
            "HITId,AssignmentId,WorkerId,Input.id,Input.text,Answer.r\n"
            "h1,a1,x,7,a b,1\nh1,a2,y,7,a b,2\nh2,a3,x,8,c d,3\nh3,a4,y,8,c d,3\n",
            "Input.id",
            [7, 8],
        ),
    ],
    ids=["Label Studio's task", "the user's id before the platform's", "MTurk"],
)
def test_platforms(content, column, ids, read):
    assert voted(read(content).datasets[0])[column].tolist() == ids


def test_a_given_split_that_repeats_a_wording_under_new_ids_is_noted():
    table = with_ids("item_id").replace({"Text 11.": "Text 0."})
    table["split"] = np.where(table["item_id"] > 108, "test", "train")
    assert "For 3 test ratings" in Read(table, split_column="split").notes


def test_ids_of_a_test_file_come_back_as_they_were_written(write):
    train, test = "id,text,annotator,rating\n1,a,x,1\n", "id,text,annotator,rating\n1,b,x,2\n"
    ratings = perspectivist.read(write(train, "a.csv"), test=write(test, "b.csv"), item="id")
    assert voted(ratings)[["item", "id"]].to_numpy().tolist() == [["1", 1], ["test/1", 1]]


@pytest.mark.parametrize(
    ("answers", "options", "numbers"),
    [
        (["no", "yes"], {}, [0, 1]),
        (["N", "Y"], {}, [0, 1]),
        (["FALSE", "TRUE"], {}, [0, 1]),
        (["1 - Never", "2 - At times", "3 - Always"], {}, [1, 2, 3]),
        (["calm", "Cross"], {"labels": "calm,cross"}, [0, 1]),
        ([1, 0, 2], {"labels": "1=0,0=1,2=2"}, [0, 1, 2]),
        (["cat", "dog", "owl"], {}, None),
        ([1, 2, 4], {}, None),
        ([1.0, 1.5, 2.0], {}, None),
    ],
)
def test_labels_are_spelt_as_in_the_file(answers, options, numbers, tmp_path, cli):
    table = panel(24).assign(rating=lambda rows: [answers[n % len(answers)] for n in rows["n"]])
    table = with_ids("item", table=table).rename(columns={"rating": "answer"})
    ratings = perspectivist.read(table, **options)
    found = voted(ratings)[: len(answers)]
    assert [*map(repr, found["label"])] == [*map(repr, answers)]
    assert (found["rating"].tolist() if "rating" in found else None) == numbers

    perspectivist.fit(ratings).save(tmp_path / "model")
    predicted = perspectivist.load_model(tmp_path / "model").predict(table)
    assert predicted["label"].equals(table["answer"])

    table.to_csv(tmp_path / "given.csv", index=False)
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    assert (
        cli("convert", tmp_path / "given.csv", *flags, "--out", tmp_path / "c.parquet").status == 0
    )
    assert voted(perspectivist.read(tmp_path / "c.parquet"))[: len(answers)].equals(found)


def pairs(ids):
    """Twelve pairs, each shown both ways round. Everyone prefers the good reply."""
    rows = []
    for n in range(12):
        for way, (sides, winner) in enumerate([(("good", "bad"), "A"), (("bad", "good"), "B")]):
            for who in "xyz" if ids == "own" else ("xyz", "uv")[way]:
                item = n if ids == "shared" else 2 * n + way
                rows.append((item, f"Ask {n}", f"{sides[0]} {n}", f"{sides[1]} {n}", who, winner))
    table = pd.DataFrame(
        rows, columns=["pair_id", "prompt", "reply_a", "reply_b", "worker", "winner"]
    )
    return table.drop(columns="pair_id") if ids == "none" else table


KINDS_OF_IDS = pytest.mark.parametrize("ids", ["own", "for other raters", "shared", "none"])


@KINDS_OF_IDS
def test_a_preference_comes_back_in_the_order_of_its_row(ids):
    table = pairs(ids)
    found = voted(perspectivist.read(table))
    assert len(found) == (12 if ids == "shared" else 24)
    joined = table.merge(found, on=[*table.columns[:-2]])
    assert len(joined) == (36 if ids == "shared" else len(table))
    assert joined["label"].equals(joined["winner"])
    is_second = found["label"] == "B"
    assert found["text"].equals(found["prompt"] + "\n" + found["reply_a"] + "\n" + found["reply_b"])
    for column in (found["rating"] / 2, found["mean"] / 2, found["p_2"], 1 - found["p_0"]):
        assert column.tolist() == is_second.tolist()
    assert (found["lower"] < found["mean"]).all()
    assert (found["mean"] < found["upper"]).all()


@KINDS_OF_IDS
def test_preferences_are_predicted_in_the_order_of_their_row(ids, tmp_path):
    table = pairs(ids)
    perspectivist.fit(perspectivist.read(table)).save(tmp_path / "model")
    model = perspectivist.load_model(tmp_path / "model")
    found = model.predict(table)
    assert found["label"].equals(table["winner"])
    assert ((found["prediction"] > 1) == (table["winner"] == "B")).all()
    assert not found["unseen_text"].any()
    shares = model.distribution(table).query("rating == 2")["probability"]
    assert (shares > 0.5).tolist() == (table["winner"] == "B").tolist()


@KINDS_OF_IDS
def test_convert_writes_preferences_as_they_were_shown(ids, tmp_path, cli):
    pairs(ids).to_csv(given := tmp_path / "pairs.csv", index=False)
    converted = tmp_path / "pairs.parquet"
    assert cli("convert", given, "--out", converted).status == 0
    rows = pd.read_parquet(converted)
    shown = rows["text"].astype("str").str.contains(r"\nbad \d+\ngood")
    assert (shown.sum(), rows["rating"].tolist()) == (
        (pairs(ids)["winner"] == "B").sum(),
        [*2 * shown],
    )
    again = perspectivist.read(converted)
    assert again.scale == Preferences(0, 2)
    assert voted(again).equals(voted(perspectivist.read(given)))


def test_a_pair_is_not_new_for_being_turned():
    ratings = perspectivist.read(pairs("own"))
    for seed in range(5):
        tested = Splitter.named("new-texts").split(ratings, seed).test().texts.names.astype(int)
        assert sorted(tested) == sorted(tested.to_numpy() ^ 1)


@pytest.mark.parametrize(
    ("answers", "options"),
    [
        (["A", "tie", "B"], {}),
        (["A", "tie", "B"], {"labels": "A,tie,B"}),
        (["A", "tie", "B"], {"labels": "A,tie,B", "text": "prompt"}),
        ([0, 1, 2], {"scale": "0:2", "sides": ["reply_a", "reply_b"]}),
    ],
)
def test_a_split_vote_is_no_tie(answers, options, tmp_path):
    votes = [answers[at] for at in (0, 0, 0, 1, 2, 2, 2, 2, 0, 2, 1)]
    rows = [
        (f"Ask {n}", "p", "q", f"w{w}", votes[(w + n) % 11]) for n in range(20) for w in range(11)
    ]
    table = pd.DataFrame(rows, columns=["prompt", "reply_a", "reply_b", "worker", "winner"])
    ratings = perspectivist.read(table, **options)
    assert {*voted(ratings)["label"]} == {answers[2]}
    perspectivist.fit(ratings).save(tmp_path / "model")
    found = perspectivist.load_model(tmp_path / "model").predict(table.assign(worker="new"))
    assert answers[1] not in {*found["label"]}


def test_a_run_folder_keeps_the_scale_of_preferences(tmp_path):
    ratings = perspectivist.read(pairs("own"))
    perspectivist.run(ratings, out=tmp_path / "run", algorithms=["global-mean"])
    (dataset,) = manifest_of(perspectivist.open_run(tmp_path / "run")).datasets
    assert dataset.rating_scale() == Preferences(0, 2)
    texts = pd.read_parquet(tmp_path / "run/texts.parquet").set_index("item")["votes"]
    assert (texts["0"], texts["1"]) == ("A: 3", "B: 3")


def test_a_model_with_ids_knows_a_text_by_its_wording():
    table = with_ids("item_id", table=panel(40))
    table["text"] = table["text"].mask(table["item_id"].isin([100, 104]), "Yes.")
    model = perspectivist.fit(perspectivist.read(table))
    by_id = model.predict(table[table["annotator"] == "x"]).set_index("item_id")["prediction"]
    asked = pd.DataFrame({"text": ["Text 1.", "Yes.", "Other."], "annotator": "x"})
    for rows in (asked, asked.assign(id=[103, 7, 8]), asked.assign(id=[1, 2, 3], uid=[4, 5, 6])):
        found = model.predict(rows)
        assert found["unseen_text"].tolist() == [False, False, True]
        assert found["prediction"][:2].tolist() == pytest.approx(
            [by_id[101], by_id[[100, 104]].mean()]
        )
        assert (found["lower"][1], found["upper"][1]) == (1, 5)
    shares = model.distribution(["Yes."]).set_index("rating")["probability"]
    assert (shares.sum(), shares[1]) == (pytest.approx(1), pytest.approx(shares[5], abs=0.1))
    assert model.complete()["item_id"].nunique() == 40


def test_rounded_ids_are_refused():
    table = with_ids("tweet_id", np.repeat(["1.54266E+18", "1.54267E+18"], 18))
    with pytest.raises(InputError, match="'tweet_id' have lost digits"):
        perspectivist.read(table.drop(columns="text"))


def test_only_a_positional_origin_stores_that_it_is():
    assert "positional" not in Origin(name="a", family="a").model_dump()
    stored = Origin(name="a", family="a", positional=True).model_dump_json()
    assert Origin.model_validate_json(stored).positional


def test_every_unanimous_pair_of_llmfao_comes_back_with_its_side(data_dir):
    path = data_dir / "llmfao/crowd-comparisons.csv"
    votes = pd.read_csv(path).groupby("id")["winner"].agg(["nunique", "first", "size"])
    unanimous = votes.query("size > 2 and nunique == 1 and first != 'tie'")["first"]
    found = voted(perspectivist.read(path)).set_index("id")["label"]
    assert (len(found), len(unanimous)) == (2139, 279)
    assert found[unanimous.index].tolist() == unanimous.tolist()


def test_the_shared_cases():
    cases = shared_folder("cases")
    assert len(voted(perspectivist.read(cases / "projects/same-wording.csv"))) == 120
    for options in ({}, {"item": "pair_id"}):
        found = voted(perspectivist.read(cases / "exports/turned-pair-ids.csv", **options))
        assert found["label"].tolist() == ["A", "B"] * 6


def test_numbers_under_the_heading_item_join():
    table = with_ids("item")
    ratings = perspectivist.read(table)
    model = perspectivist.fit(ratings)
    for found in (perspectivist.labels(ratings), model.predict(table), model.complete()):
        assert {*table.merge(found, on="item")["item"]} == {*table["item"]}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("answers", [["no", "yes"], [1, 2], ["cat", "dog", "fox"], [False, True]])
def test_a_text_that_loses_its_only_rater_is_blank_and_the_others_keep_their_words(answers):
    table = with_ids("item_id").assign(rating=[answers[n // 3 % len(answers)] for n in range(36)])
    lone = table[:1].assign(item_id=999, text="Alone.", annotator="solo")
    found = perspectivist.labels(perspectivist.read(pd.concat([table, lone])), without="solo")
    expected = perspectivist.labels(perspectivist.read(table))
    assert [*map(str, found["label"][:12])] == [*map(str, expected["label"])]
    assert found["ratings"].tolist() == [3] * 12 + [0]
    assert found.filter(["label", "rating", "confidence"]).iloc[12].isna().all()


@pytest.mark.filterwarnings("ignore")
def test_a_split_vote_on_three_words_is_not_labelled_with_the_middle_one():
    votes = {0: "--++", 1: "--0++", 2: "000-+", 3: "+++0-"}
    words = {"-": "negative", "0": "neutral", "+": "positive"}
    rows = [
        (f"Text {t}.", (t + who) % 5, words[vote])
        for t in range(60)
        for who, vote in enumerate(votes[t % 4])
    ]
    table = pd.DataFrame(rows, columns=["text", "annotator", "rating"])
    found = perspectivist.labels(perspectivist.read(table))
    neutral = found["text"][found["label"] == "neutral"]
    assert {*neutral} == {f"Text {t}." for t in range(2, 60, 4)}


def test_a_pair_that_returns_swapped_under_another_id_is_a_repeat(tmp_path):
    rows = []
    for pair, who in np.ndindex(40, 3):
        first, second, prefers_first = f"One {pair}.", f"Other {pair}.", (pair + (who == 0)) % 3 > 0
        rows.append((f"p{pair}a", first, second, who, "A" if prefers_first else "B"))
        rows.append((f"p{pair}b", second, first, who, "B" if prefers_first else "A"))
    table = pd.DataFrame(rows, columns=["id", "response_a", "response_b", "annotator", "winner"])
    both, once = (
        perspectivist.annotators(perspectivist.read(each), out=tmp_path / str(len(each))).path
        for each in (table, table[::2])
    )
    repeats = pd.read_parquet(both / "repeats.parquet")
    assert len(repeats) == 120
    assert repeats["first"].equals(repeats["second"])
    # The second order adds nothing, so it does not narrow the interval.
    wide, reference = (
        pd.read_parquet(each / "panels.parquet").eval("ci_high - ci_low")[0]
        for each in (both, once)
    )
    assert wide > 0.85 * reference


UNTIDY = {"Text 0.": " Text 0. ", "Text 1.": "Two\r\nlines", "Text 2.": "Cafe\u0301"}


def test_without_ids_every_text_joins_as_the_file_wrote_it():
    table = panel().drop(columns="n").replace(UNTIDY)
    table.loc[9, "text"] = "Text 3.\n"
    table["rating"] = table["rating"].mask(table["text"] == "Text 4.")
    table = table.replace({"Text 4.": "Text 4. "})
    found = voted(perspectivist.read(table))
    joined = table.merge(found, on="text", validate="many_to_one")
    assert (len(joined), len(found), found["item"].nunique()) == (36, 13, 12)
    assert joined["label"].astype(float).equals(joined["rating"])
    assert joined["ratings"].tolist() == [3] * 12 + [0] * 3 + [3] * 21


def test_an_id_has_one_row_with_a_text_that_the_file_wrote():
    table = with_ids("item_id").replace(UNTIDY)
    table.loc[9, "text"] = "Text 3.\n"
    found = voted(perspectivist.read(table))
    assert len(found) == 12
    assert {*found["text"]} <= {*table["text"]}


@pytest.mark.parametrize("fields", [["text"], ["context", "reply"]])
def test_a_wide_sheet_without_ids_has_a_row_for_each_text(fields):
    texts = dict.fromkeys(fields, ("a ", "b", " c", "d", "b "))
    sheet = pd.DataFrame({**texts, "rater1": [1, 3, None, "n/a", None]})
    sheet = sheet.assign(rater2=[1, 2, None, None, None])
    found = voted(perspectivist.read(sheet, text=fields))
    assert len(found) == 5
    assert sheet.merge(found, on=fields)["ratings"].tolist() == [2, 2, 0, 0, 2]


@pytest.mark.parametrize("ids", ["own", "none"])
def test_the_sides_of_a_pair_come_back_with_their_spaces(ids):
    table = pairs(ids).replace({"good 1": "good 1 ", "bad 2": " bad 2"})
    table.loc[(table["prompt"] == "Ask 3") & (table["winner"] == "B"), "winner"] = None
    found = voted(perspectivist.read(table))
    joined = table.merge(found, on=[*table.columns[:-2]])
    assert (len(found), len(joined)) == (24, len(table))
    assert joined["label"].equals(joined["winner"])


@pytest.mark.parametrize(
    ("name", "cells", "is_id"),
    [
        ("Ref", [9, 4, 7, 1, 3, 2], True),
        ("Lfd", range(6), True),
        ("Clip", [f"C-{n:03}" for n in (9, 4, 7, 1, 3, 2)], True),
        ("Ref", [1, 1, 2, 3, 4, 5], False),
        ("followers", [9, 4, 7, 1, 3, 2], False),
        ("word_count", range(6), False),
        ("toxicity", np.linspace(0.15, 0.9, 6), False),
    ],
)
def test_a_column_with_a_code_for_each_row_of_a_wide_sheet_is_its_id(name, cells, is_id):
    sheet = pd.DataFrame({"text": [*"abcdef"], name: cells, "rater1": [1, 2] * 3, "rater2": 1})
    found = voted(perspectivist.read(sheet))
    assert (name in found) == is_id
    if is_id:
        assert len(sheet.merge(found, on=[name, "text"])) == 6
        assert name not in voted(perspectivist.read(sheet.assign(item_id=[*"uvwxyz"])))


def test_labels_say_when_csv_got_apostrophes(cli, tmp_path):
    table = panel().drop(columns="n").replace({"Text 0.": "=1+1", "Text 1.": " @you"})
    table.to_csv(given := tmp_path / "given.csv", index=False)
    printed = " ".join(cli("labels", given, "--out", tmp_path / "l.csv").out.split())
    assert "An apostrophe was put before 2 cells" in printed
    assert {"'=1+1", "' @you"} < {*pd.read_csv(tmp_path / "l.csv")["text"]}
    assert "apostrophe" not in cli("labels", given, "--out", tmp_path / "l.parquet").out
    assert {*pd.read_parquet(tmp_path / "l.parquet")["text"]} == {*table["text"]}
