"""What the topics of `annotators` on habits, traits and a sample of texts measure and leave out."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.reporting.blocks import Plot, Roster, Table
from perspectivist.study.disclosure import as_shown
from perspectivist.study.outputs import Note, Rows
from perspectivist.study.subject import Subject
from perspectivist.topics.agreement import LabelQuality
from perspectivist.topics.habits import Habits, measuring
from perspectivist.topics.selection import Selection
from perspectivist.topics.traits import Traits
from tests.panels import ratings_of, small_panel


def measured(topic, ratings):
    """The topic's notes as one string, and its rows by table."""
    outputs = [*topic.measure_all([Subject(ratings)])]
    notes = " ".join(output.words for output in outputs if isinstance(output, Note))
    return notes, {each.schema.name: each.rows for each in outputs if isinstance(each, Rows)}


def run_on(rows, out, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("perspectivist.api.studying.write_report", lambda *_, **__: None)
        return perspectivist.annotators(rows, out=out, **options)


def shown(topic, run):
    """The topic's tables, and the names of its figures."""
    blocks = [block for part in topic.sections(run) for block in part.blocks]
    tables = [block.table if isinstance(block, Roster) else block for block in blocks]
    return (
        {table.name: table.frame for table in tables if isinstance(table, Table)},
        [block.name for block in blocks if isinstance(block, Plot)],
    )


@pytest.fixture(scope="module")
def four_questions(tmp_path_factory):
    """Eight raters, of whom the older rate higher."""
    rng = np.random.default_rng(0)
    text, who = np.indices((20, 8)).reshape(2, -1)
    rows = pd.DataFrame(
        {"text": [f"text {n}" for n in text], "annotator": who, "age": 20 + 3 * who}
    )
    for question in range(4):
        rows[f"q{question}"] = (text % 5 + who / 3 + rng.normal(0, 0.5, 160)).round().clip(1, 5)
    return run_on(rows, tmp_path_factory.mktemp("four"), rating="q*", attribute="age")


def test_tables_of_several_questions_tell_them_apart(four_questions):
    _, answer = LabelQuality().answer(four_questions)
    assert "of 4 it is clearly below" in answer.words
    tables, figures = shown(Habits(), four_questions)
    assert tables["annotators"]["Question"].value_counts().tolist() == [8] * 4
    assert figures == ["bias", "pairs"]
    assert "Ranked over the questions by" in shown(Selection(), four_questions)[0]["selection"]


def test_a_traits_correlations_are_shown_only_where_they_give_no_score_away(four_questions, monkeypatch):  # fmt: skip
    tables, figures = shown(Traits(), as_shown(four_questions, real_names=True))
    assert (tables["trait-bias"]["r"] > 0.9).tolist() == [True] * 4
    assert figures == ["correlations"]
    monkeypatch.setattr("perspectivist.study.disclosure.Disclosure.shows_correlations", False)
    ((_, withheld),) = (part.blocks for part in Traits().sections(four_questions))
    assert withheld.words.startswith("The traits' correlations are left out")


def test_ratings_with_nothing_to_tell_get_no_profile_and_no_figure_of_pairs(tmp_path):
    rows = pd.DataFrame({"text": ["a b", "a b", "c d", "c d"], "annotator": [*"xyxy"], "rating": 3})
    tables, figures = shown(Habits(), run_on(rows, tmp_path / "same", scale="1:5"))
    assert "pairs" not in figures
    assert "Leaning" not in tables["annotators"]
    apart = run_on(rows.iloc[[0, 3]], tmp_path / "apart", scale="1:5")
    assert not [*Selection().sections(apart)]


def test_too_many_pairs_are_left_out_with_a_remedy(monkeypatch):
    monkeypatch.setattr(measuring, "_MOST_PAIRS", 10)
    notes, tables = measured(Habits(), small_panel(texts=30))
    assert "and the limit is 10. Read fewer annotators, with --where." in notes
    assert "pairs" not in tables


def test_people_who_share_no_text_have_no_pairs_and_no_sample():
    ratings = ratings_of([("a", "x", 1), ("b", "x", 2), ("c", "y", 5), ("d", "y", 3)])
    assert "No pair of annotators shares a text." in measured(Habits(), ratings)[0]
    assert measured(Selection(), ratings) == (
        "No texts were chosen for further annotation. That needs texts with two ratings.",
        {},
    )


def test_a_budget_beyond_the_texts_takes_them_all():
    notes, tables = measured(Selection(budget=50), small_panel(texts=30))
    assert notes == "The budget is 50, but only 30 texts can be ranked."
    assert len(tables["selection"]) == 30


def test_a_missing_trait_is_counted():
    ratings = small_panel(texts=60)
    ages = pd.DataFrame({"age": [None, *map(str, range(20, 49))]}, ratings.annotators.names)
    notes, tables = measured(Traits(), replace(ratings, attributes=ages))
    assert notes == "A trait is missing for 1 annotator: its figures omit them."
    assert tables["traits"]["annotators"].tolist() == [29]
