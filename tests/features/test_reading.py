"""A features file is put on the rated texts, and whatever does not fit is counted or refused."""

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.errors import InputError
from perspectivist.readers.features import with_features
from perspectivist.readers.features.rated import read_rated
from perspectivist.readers.options import ReadOptions
from tests.features.simulated import project, topics

FEW = pd.DataFrame({"item": [*"aabbcc"], "annotator": ["ann", "bob"] * 3, "rating": range(6)})


def read(features, rows=FEW, ignore=(), **options):
    ratings = perspectivist.read(rows, **options)
    found = with_features([ratings], pd.DataFrame(features), ReadOptions(ignore=ignore))
    return found.datasets[0].features.sort_index(), " ".join([found.receipt, *found.warnings])


def test_a_wide_table_has_numbers_and_words_and_counts_the_missing_texts():
    table, said = read(
        {"item": [*"bax"], "score": ["4/5", "0,5", "2"], "tone": ["Rude", "rude ", "kind"]}
        | {"run_id": [1, 2, 3]}
    )
    assert table.to_dict("index") == {
        "a": {"score": 0.5, "tone": "rude"},
        "b": {"score": 4, "tone": "rude"},
        "x": {"score": 2, "tone": "kind"},
    }
    assert "for 2 rated texts and 1 unrated" in said
    assert "no features for 1 of 3 rated texts" in said
    assert "Not read: 'run_id'" in said


@pytest.mark.parametrize("heading", ["criterion", "judge", "what"])
def test_a_long_table_has_a_feature_for_each_criterion_and_each_has_its_own_kind(heading):
    long = {"item": [*"aabb"], heading: ["size", "tone"] * 2, "value": [1, "rude", 2, "kind"]}
    assert read(long)[0].to_dict("list") == {"size: value": [1, 2], "tone: value": ["rude", "kind"]}


def test_a_criterion_is_one_however_it_is_typed():
    long = {"item": [*"aabbcc"], "criterion": ["size", "tone"] * 2 + ["Size", "tone."]}
    table, _ = read(long | {"value": [7, 8, 9, 7, 8, 9]})
    assert table.to_dict("list") == {"size: value": [7, 9, 8], "tone: value": [8, 7, 9]}


def test_repeated_calls_are_averaged():
    calls = {"item": [*"aaab"], "sample": [1, 2, 3, 1], "score": [1, 2, 6, 4], "tone": [*"xyyx"]}
    table, said = read(calls)
    assert table.to_dict("list") == {"score": [3, 4], "tone": ["y", "x"]}
    assert "repeat a text in 2 rows" in said


def test_a_lone_judges_numbers_are_not_taken_for_numbered_annotators():
    table, _ = read({"item": [*"abc"], "judge": [1, 2, 2]}, FEW.assign(annotator=[1, 2] * 3))
    assert table["judge"].tolist() == [1, 2, 2]


def test_without_ids_the_wording_matches_under_any_heading():
    texts = [f"This is “essay” number {number}." for number in range(12)]
    rows = pd.DataFrame({"essay": texts, "annotator": "ann", "rating": [1, 2] * 6})
    typed = [texts[0].replace("“", '"').replace("”", '"'), *texts[1:], "A new one."]
    table, _ = read({"essay": typed, "score": range(13)}, rows, text="essay")
    assert table["score"].to_dict() == dict(zip([*texts, "A new one."], range(13), strict=True))


def test_ids_that_were_read_as_the_wording_still_name_the_unrated_texts():
    rows = FEW.assign(text="about " + FEW["item"]).drop(columns="item")
    table, _ = read({"item": ["about a", "about z"], "score": [1, 2]}, rows)
    assert table["score"].to_dict() == {"about a": 1, "about z": 2}


def test_a_pair_the_other_way_round_is_left_out():
    pairs = pd.DataFrame({"response_a": ["One.", "Two."], "response_b": ["Three.", "Four."]})
    rows = pd.concat([pairs.assign(annotator=who, winner=["A", "B"]) for who in ("ann", "bob")])
    turned = {"response_a": ["One.", "Four."], "response_b": ["Three.", "Two."], "margin": [1, 2]}
    table, said = read(turned, rows)
    assert table["margin"].tolist() == [1]
    assert "1 pair whose sides are the other way round" in said


def test_words_among_numbers_are_gaps_and_the_first_is_shown():
    table, said = read({"item": [*"abc"], "score": [1, "refused", 3]})
    assert table["score"].dropna().to_dict() == {"a": 1, "c": 3}
    assert "1 word among the numbers of 'score', such as 'refused' in row 2" in said


def test_prose_and_ignored_columns_are_no_features():
    _, rated, features = project()
    table, said = read(features.assign(why="Since " + features["item"]), rated, ignore=["hum*"])
    assert [*table] == ["quality"]
    assert "words that seldom repeat: 'why'" in said


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        ({"item": ["x", "y"], "score": [1, 2]}, "such as 'x', 'y', in 'item'.*such as 'a', 'b'"),
        ({"score": [1, 2], "size": [3, 4]}, "no column of ids or of wording"),
        ({"item": ["a", "b"]}, "No column of the table is a feature"),
        (FEW, "humans' own answers: 'rating'"),
    ],
)
def test_a_useless_file_is_refused_with_the_cause(features, cause):
    with pytest.raises(InputError, match=cause):
        read(features)


def test_the_humans_ratings_are_left_out_under_any_name_and_in_any_units():
    _, rated, features = project(rated=120)
    by_text = rated.groupby("item")["rating"]
    leaks = {
        "mean": by_text.mean().round(2),
        "percent": 25 * by_text.mean() - 25,
        "commonest": by_text.agg(lambda each: each.mode().iloc[0]),
        "share": (rated["rating"] == 4).groupby(rated["item"]).mean(),
        "one": rated.query("annotator == 'bob'").set_index("item")["rating"],
    }
    leaks["nearly"] = leaks["mean"] + np.resize([0.1, -0.1], 120)
    named = {"human_label": 1, "ann": 2, "expected": features["quality"] ** 2}
    table, said = read(features.join(pd.DataFrame(leaks), "item").assign(**named), rated)
    assert [*table] == ["quality", "humour", "nearly", "expected"]
    assert "copies of the humans' ratings: 'mean', 'percent', 'commonest', 'share', 'one'" in said
    assert "all but equal the humans' ratings: 'nearly'" in said
    assert "own answers: 'human_label'" in said
    assert "ratings of 1 annotator" in said
    assert "'ann'" not in said


def test_categories_leak_as_words_and_as_codes():
    _, rated, features = topics(texts=200)
    majority = rated.groupby("item")["rating"].agg(lambda each: each.mode().iloc[0])
    leaks = {"word": majority.str.upper(), "code": majority.map({"cat": 7, "dog": 2, "fish": 4})}
    assert [*read(features.join(pd.DataFrame(leaks), "item"), rated)[0]] == ["answer"]


def test_of_the_humans_own_rows_only_a_models_column_or_rows_are_read():
    table, _ = read(FEW.assign(gpt=[1, 1, 2, 2, 3, 3]))
    assert table.to_dict("list") == {"gpt": [1, 2, 3]}
    table, said = read(pd.concat([FEW, FEW[::2].assign(annotator="gpt", rating=[9, 8, 7])]))
    assert table["rating"].tolist() == [9, 8, 7]
    assert "ratings of 2 annotators" in said


def test_with_one_rating_a_text_only_a_heading_tells_a_models_column_from_the_humans():
    own = FEW[::2].assign(fluency=[3, 1, 2], gpt=[1, 2, 2])
    table, said = read(own, own, rating="rating")
    assert [*table] == ["gpt"]
    assert "own answers: 'rating', 'fluency'" in said


def test_a_judge_called_human_is_left_out_but_not_a_text_that_a_human_wrote():
    long = {"item": [*"aabb"], "judge": ["Human", "expert-prompt"] * 2, "score": [9, 1, 8, 2]}
    assert read(long)[0].to_dict("list") == {"score": [1, 2]}
    wide = {"item": [*"ab"], "model": ["human", "gpt"], "human_likeness": [5, 1]}
    assert read(wide)[0].to_dict("list") == {"model": ["human", "gpt"], "human_likeness": [5, 1]}


@pytest.mark.parametrize("pattern", ["size", "size: value", "si*"])
def test_ignore_names_a_criterion_and_one_that_names_nothing_is_told(pattern):
    long = {"item": [*"aabb"], "criterion": ["size", "tone"] * 2, "value": [1, 2, 3, 4]}
    table, said = read(long, ignore=[pattern, "tine"])
    assert [*table] == ["tone: value"]
    assert "--ignore names nothing there by 'tine'." in said


def test_in_the_humans_own_sheet_answers_are_a_models_only_by_their_heading():
    label = [1] * 3 + [0] * 27
    sheet = pd.DataFrame({"item": range(30), "label": label, "final": label[::-1], "gpt": label})
    ratings = read_rated(sheet, ReadOptions(rating="label", beside_features=True)).datasets
    found = with_features(ratings, sheet, ReadOptions())
    assert [*found.datasets[0].features] == ["gpt"]
    assert "own answers: 'label', 'final'" in found.warnings[0]
    assert "all but equal the humans' ratings: 'gpt'" in found.warnings[1]


def test_a_column_called_judge_may_name_the_humans():
    rows = FEW.rename(columns={"annotator": "judge", "rating": "human_score"})
    options = ReadOptions(rating="human_score", beside_features=True)
    assert [*read_rated(rows, options).datasets[0].annotators.names] == ["ann", "bob"]
