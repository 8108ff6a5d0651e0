"""Whole numbers that are no points of a scale, and words that are."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.genmod.families import Poisson

from benchmarks.codes import ODD_RATERS, SCALES, outcome, panel, with_odd_rater
from perspectivist import InputError
from perspectivist.data.categories import Categories
from perspectivist.readers.values.confusions import Confusions, Votes
from perspectivist.readers.values.orders import side_of
from perspectivist.testing import simulate_project
from tests.conftest import shared_folder
from tests.readers.conftest import Read


def rated(low, high, people=6, each=4, seed=0):
    rng = np.random.default_rng(seed)
    text = np.repeat(np.arange(300), each)
    who = rng.random((300, people)).argsort(axis=1)[:, :each].ravel()
    place = rng.normal(0.5, 0.25, 300)[text] + rng.normal(0, 0.12, len(text))
    value = np.clip(np.floor(low + place * (high - low + 1)), low, high).astype(int)
    return pd.DataFrame({"item": text, "annotator": who, "rating": value})


def skipping(rows, code, who):
    chance = np.random.default_rng(1).random(len(rows))
    skips = {
        "one": (rows["annotator"] == 0) & (chance < 0.25),
        "all": chance < 0.06,
        "hard texts": (rows["item"] % 7 == 0) & (chance < 0.7),
    }
    return rows.assign(rating=rows["rating"].mask(skips[who], code))


@pytest.mark.parametrize(
    ("ends", "code", "who"),
    [
        *(((1, 5), code, who) for code in (0, 6) for who in ("one", "all", "hard texts")),
        ((1, 4), 0, "one"),
        ((1, 7), 8, "all"),
        ((0, 1), -1, "one"),
        ((0, 1), 2, "one"),
    ],
)
def test_a_skip_code_next_to_the_scale_is_named(ends, code, who):
    rows = skipping(rated(*ends), code, who)
    with pytest.raises(InputError, match=rf"(?s)The rating {code},.*--labels {code}=skip$"):
        Read(rows)
    assert Read(rows, labels={code: None}).receipt.scale == ends
    whole = min(code, ends[0]), max(code, ends[1])
    assert Read(rows, scale=whole).receipt.scale == whole


def test_a_skip_code_shows_without_shared_texts():
    with pytest.raises(InputError, match="used by 1 of 6 annotators, and by none of the others"):
        Read(skipping(rated(1, 5, each=4).assign(item=range(1200)), 0, "one"))


def test_a_code_that_everyone_gives_to_the_same_texts():
    rows = rated(1, 4)
    with pytest.raises(InputError, match="never confuse it"):
        Read(rows.assign(rating=rows["rating"].mask(rows["item"] % 2 == 0, 0)))


@pytest.mark.parametrize("kind", ODD_RATERS)
def test_a_true_scale_is_not_doubted(kind):
    rng = np.random.default_rng(7)
    for ends in SCALES:
        assert outcome(with_odd_rater(rng, panel(rng, *ends), kind, *ends)) == "ordered", ends


def coded(heading, count=5):
    rng, rows = np.random.default_rng(0), rated(0, 1).drop(columns="rating")
    truth, guess = rng.integers(count, size=300)[rows["item"]], rng.integers(count, size=1200)
    return rows.assign(**{heading: 1 + np.where(rng.random(1200) < 0.7, truth, guess)})


def test_codes_that_are_confused_without_regard_to_distance_are_categories():
    read = Read(coded("answer"))
    assert read.datasets[0].scale == Categories.of("12345")
    assert "--scale 1:5" in read.notes
    assert not read.datasets[0].origin.order_is_assumed
    assert Read(coded("answer"), scale="1:5").datasets[0].scale.has_order


@pytest.mark.parametrize("rows", [coded("score"), coded("answer", 3), rated(1, 5)])
def test_other_whole_numbers_are_said_to_be_taken_as_ordered(rows):
    read = Read(rows)
    assert read.datasets[0].origin.order_is_assumed
    assert "taken as an ordered scale" in read.notes
    assert not Read(rows, scale="1:5").datasets[0].origin.order_is_assumed


def test_the_model_of_confusions_agrees_with_statsmodels():
    rows = rated(1, 5, each=2)
    found = Confusions.of(Votes(*(rows[name].to_numpy() for name in rows)))
    first, second = rows["rating"][::2].to_numpy(), rows["rating"][1::2].to_numpy()
    cells = pd.crosstab(np.r_[first, second], np.r_[second, first]).stack() / 2
    cells = cells.rename_axis(["i", "j"]).reset_index(name="count")
    cells = cells.assign(
        same=1.0 * (cells["i"] == cells["j"]), far=abs(cells["i"] - cells["j"]) / 2
    )
    fit = smf.glm("count ~ C(i) + C(j) + same + far", cells, family=Poisson()).fit()
    expected = fit.params["same"], -fit.params["far"], fit.bse["far"]
    assert (found.agreement, found.nearness, found.nearness_se) == pytest.approx(expected, abs=0.02)


def answering(answers, **options):
    rows = {"text": [f"Text {n:02}" for n in range(len(answers))], "annotator": "x"}
    return Read(pd.DataFrame(rows | {"rating": answers}), **options)


@pytest.mark.parametrize(
    "words",
    [
        "Strongly disagree,Disagree,Neither agree nor disagree,Agree,Strongly agree",
        "Strongly Disagree,Disagree,Somewhat disagree,Neutral,Somewhat agree,Agree,Strongly Agree",
        "disagree strongly,disagree slightly,agree slightly,agree strongly",
        "Strongly disagree,Disagree,Not sure,Agree,Strongly agree",
        "very_negative,negative,neutral,positive,very_positive",
        "Very unlikely,Somewhat unlikely,Somewhat likely,Very likely",
        "Very dissatisfied,Dissatisfied,Neutral,Satisfied,Very satisfied",
        "Definitely not,Probably not,Might or might not,Probably yes,Definitely yes",
        "Never,Rarely,Sometimes,Often,Always",
        "Poor,Fair,Good,Very good,Excellent",
        "none,mild,moderate,severe",
        "low,medium,high",
        "Not at all,Slightly,Moderately,Very,Extremely",
        "Not offensive at all,Slightly offensive,Offensive,Very offensive",
        "no,maybe,yes",
    ],
)
def test_the_words_of_a_usual_scale_have_their_order(words):
    words = words.split(",")
    read = answering([*words, words[0].upper(), "n/a"])
    assert [row[2] for row in read.rows] == [*range(len(words)), 0]
    assert "read as a scale" in read.notes
    assert "had no effect" not in read.notes
    assert not answering(words, scale="categories").datasets[0].scale.has_order


def test_a_scale_of_words_keeps_unused_points_and_leaves_out_non_answers():
    read = answering(["Strongly disagree", "Disagree", "Neutral", "Strongly agree", "Don't know"])
    assert ([row[2] for row in read.rows], read.receipt.dropped) == (
        [0, 1, 2, 4],
        {"no decision": 1},
    )
    assert [row[2] for row in answering(["low", "medium", "high"], scale="1:3").rows] == [1, 2, 3]


@pytest.mark.parametrize(
    "words", ["positive,negative,neutral,mixed", "A,tie,B", "cat,dog,fish", "yes,no,unsure", "low,high,blue"]
)  # fmt: skip
def test_other_words_stay_categories(words):
    assert isinstance(answering(words.split(",")).datasets[0].scale, Categories)


@pytest.mark.parametrize(
    "answers",
    [
        ["Not at all\n1", "2", "3", "4", "Extremely\n5"],
        ["1\nNot at all", "2", "3", "4", "5\nExtremely"],
        ["Not at all1", "2", "Somewhat - 3", "4", "Extremely: 5"],
        ["Not at all 1", "Hardly 2", "So-so 3", "Rather 4", "Extremely 5"],
        ["Not at all", "2", "3", "4", "Extremely"],
    ],
)
def test_anchored_ends(answers):
    read = answering(answers)
    assert [row[2] for row in read.rows] == [1, 2, 3, 4, 5]
    assert read.datasets[0].scale.word(1) == "Not at all"


def test_the_real_files_and_the_shared_cases(data_dir):
    cases = shared_folder("cases")
    with pytest.raises(InputError, match="The rating 0,"):
        Read(cases / "projects/zero-for-skip.csv")
    with pytest.raises(InputError, match="The rating 0,"):
        Read(data_dir / "llm-rubric/humans.tsv", rating="Q*")
    assert Read(cases / "projects/likert-words.csv").datasets[0].scale.has_order
    assert sum(row[2] for row in Read(cases / "exports/anchored-ends.csv").rows) == 90
    assert Read(data_dir / "crowd-gold/dog/answers.csv").datasets[0].origin.order_is_assumed
    friends = data_dir / "friends-qia/qa_data_full_dataset.csv"
    read = Read(friends, annotator="Annotation_*", text="*_modified")
    assert read.datasets[0].scale == Categories.of("12345")


@pytest.mark.parametrize(
    "words",
    [
        ["Not helpful", "Somewhat helpful", "Very helpful"],
        ["incorrect", "partially correct", "correct"],
        ["Not relevant", "Partially relevant", "Relevant", "Highly relevant"],
        ["Not rude", "Slightly rude", "Moderately rude", "Very rude", "Extremely rude"],
    ],
)
def test_a_scale_that_is_graded_on_one_side_has_no_gaps(words):
    rows = rated(0, len(words) - 1)
    found = Read(rows.assign(rating=np.array(words)[rows["rating"]]))
    assert found.datasets[0].scale.words == tuple(enumerate(words))


def test_factions_that_mirror_each_other_do_not_make_a_scale_codes():
    rng = np.random.default_rng(0)
    text, who = np.repeat(np.arange(400), 5), rng.random((400, 12)).argsort(axis=1)[:, :5].ravel()
    value = rng.integers(1, 6, 400)[text]
    value = np.where((who < 4) & (rng.random(400) < 0.4)[text], 6 - value, value)
    value = np.clip(np.round(value + rng.normal(0, 0.3, len(text))), 1, 5)
    rows = pd.DataFrame({"item": text, "annotator": who, "label": value})
    assert Read(rows).datasets[0].scale.has_order


@pytest.mark.parametrize(("raters", "each"), [(10, 1), (12, 2), (20, 3)])
def test_a_sparse_sheet_is_no_table_of_counts(raters, each):
    rows = rated(3, 5, raters, each)
    wide = rows.pivot_table("rating", "item", "annotator").add_prefix("rater").reset_index()
    assert Read(wide).receipt.ratings == len(rows)


def test_counts_with_blanks_for_zeros_are_still_counts():
    counts = rated(0, 2).pivot_table("annotator", "item", "rating", aggfunc="count")
    with pytest.raises(InputError, match="a count or a share of the votes"):
        Read(counts.set_axis(["hate", "rude", "neither"], axis=1).reset_index())


def test_a_failed_call_names_no_side():
    assert [side_of(each) for each in ("translation 1", "error 1", "exit code 2")] == [*"0??"]


@pytest.mark.parametrize("seed", [17, 29, 45, 59, 94])
def test_the_lowest_rating_is_no_skip_where_only_severe_texts_are_shared(seed):
    project = simulate_project("flagged-for-review", "ordered", target="panel", seed=seed)
    (ratings,) = project.read()
    assert ratings.scale.has_order
    assert len(ratings) == len(project.table)
