"""Spellings of one answer are one answer, and a rare slip does not make categories of a scale."""

import pandas as pd
import pytest

from perspectivist import InputError
from tests.readers.conftest import Read

YES_AND_NO = {"Yes": 60, "Y": 50, "y": 40, "No": 60, "n": 50}
LIKERT = {"Strongly disagree": 2, "Disagree": 60, "Neutral": 60, "Agree": 90, "Strongly agree": 40}


def table(counts):
    answers = [word for word, count in counts.items() for _ in range(count)]
    rows = [(f"Text {at // 3}.", f"p{at % 3}", word) for at, word in enumerate(answers)]
    return pd.DataFrame(rows, columns=["text", "annotator", "rating"])


@pytest.mark.parametrize(
    ("scale", "slips", "high"),
    [
        (YES_AND_NO, {"?": 2, "yes?": 1}, 1),
        ({"yes": 5, "no": 250}, {"noo": 4}, 1),
        ({"TRUE": 100, "FALSE": 100}, {"ask Priya": 1}, 1),
        ({"yes": 90, "no": 90, "maybe": 30}, {"mabye": 2}, 2),
        (LIKERT, {"Agre": 3, "?": 1}, 4),
        (LIKERT | {"Agree": 900}, {"cannot open the page": 4}, 4),
        ({"slightly": 50, "moderately": 50, "very": 50}, {"?": 1}, 2),
    ],
)
def test_slips_are_named_and_the_remedy_reads_the_scale(scale, slips, high):
    given = table(scale | slips)
    with pytest.raises(InputError, match="is no number or known label") as error:
        Read(given)
    skipping = str(error.value).split("--labels ")[1].strip("'")
    assert {*skipping.split(",")} == {f"{word}=skip" for word in slips}
    receipt = Read(given, labels=skipping).receipt
    assert (receipt.scale, receipt.categories) == ((0, high), {})
    assert receipt.ratings == sum(scale.values())
    assert Read(given, scale="categories").receipt.categories.keys() >= slips.keys()


@pytest.mark.parametrize(
    ("counts", "categories"),
    [
        (YES_AND_NO | {"?": 40}, {"?": 40, "No": 110, "Yes": 150}),
        (YES_AND_NO | {"unsure": 1}, {"No": 110, "unsure": 1, "Yes": 150}),
        (YES_AND_NO | {"spam": 8}, {"No": 110, "spam": 8, "Yes": 150}),
        ({"yes": 90, "no": 90, "No.": 1}, {"no": 91, "yes": 90}),
        ({"yes": 9, "no": 9, "spam": 1}, None),
        ({"yes": 900, "no": 900, "cannot open the page": 4}, None),
        ({"N": 90, "no": 90, "V": 9}, None),
        ({"cat": 99, "dog": 99, "owl": 1}, None),
        ({"positive": 99, "neutral": 99, "negative": 99, "mixed": 1}, None),
        ({"yes": 90, "no": 90} | {f"town {letter}": 1 for letter in "abcdefghijklmnop"}, None),
    ],
)
def test_real_categories_keep_reading_with_one_yes_and_one_no(counts, categories):
    assert Read(table(counts)).receipt.categories == (categories or counts)


@pytest.mark.parametrize("maybes", [1, 40])
def test_yes_no_and_maybe_are_a_scale_in_any_spelling(maybes):
    (ratings,) = Read(table(YES_AND_NO | {"maybe": maybes})).datasets
    assert pd.Series(ratings.values).value_counts().to_dict() == {0: 110, 1: maybes, 2: 150}
