"""What the comparisons of groups, kinds of text and batches leave out."""

import numpy as np

from perspectivist.readers.options import ReadOptions
from perspectivist.readers.reading import read_source
from perspectivist.study.outputs import Note, Rows
from perspectivist.study.subject import Subject
from perspectivist.topics.differences import Differences
from tests.measures.group_ratings import table


def measured(rows, threshold=None, **carried):
    """The topic's notes, and its rows by table."""
    options = ReadOptions.checked(attribute="side", rating="rating", carried=carried)
    (ratings,) = read_source(rows, options).datasets
    outputs = [*Differences(threshold).measure(Subject(ratings))]
    notes = [output.words for output in outputs if isinstance(output, Note)]
    return notes, {each.schema.name: each.rows for each in outputs if isinstance(each, Rows)}


def test_a_threshold_is_named_and_a_lopsided_one_is_doubted():
    rows = table().assign(rating=lambda t: t["rating"].clip(upper=4))
    rows.loc[0, "rating"] = 5
    moved, lopsided, *_ = measured(rows, threshold=4)[0]
    assert moved.startswith("Ratings above 4 count as positive.")
    assert lopsided.startswith("Over 95% of the ratings lie on one side")


def test_blank_batches_are_counted_and_a_single_one_is_not_compared():
    rows = table().assign(wave=lambda t: np.where(t.index < 7, "", "first"))
    notes, tables = measured(rows, batch="wave")
    assert notes[-2:] == [
        "The comparison by batch leaves out 7 ratings without one.",
        "A comparison by batch needs 2 to 30 of them, not 1.",
    ]
    assert "batches" not in tables


def test_categories_get_nothing_that_needs_yes_or_no():
    rows = table().assign(rating=lambda t: t["rating"].map(dict(enumerate("xppqrr"))))
    notes, tables = measured(rows.assign(wave=rows["age"] % 3), batch="wave")
    assert notes[0].startswith("The categories have no order")
    assert tables["groups"]["positive_share"].isna().all()
    assert ("batches" in tables, "batch_labels" in tables) == (True, False)
