"""Several questions in one column of answers are not pooled."""

import numpy as np
import pandas as pd
import pytest

import perspectivist

ANSWERS = {"tone": ["kind", "rude"], "topic": ["food", "sport", "work"]}


def table(raters=4):
    rng = np.random.default_rng(0)
    rows = [
        (task, f"{task} text {text}", f"rater{rater}", rng.choice(answers))
        for task, answers in ANSWERS.items()
        for text in range(60)
        for rater in range(raters)
    ]
    return pd.DataFrame(rows, columns=["task", "text", "annotator", "label"])


def test_a_column_whose_values_have_their_own_answers_stops_the_reading_with_both_remedies():
    with pytest.raises(perspectivist.InputError, match=r"(?s)--question task.*--ignore task"):
        perspectivist.read(table())
    apart = perspectivist.read_all(table(), question="task")
    assert [[*each.scale.names] for each in apart] == [*ANSWERS.values()]
    assert len(perspectivist.read(table(), ignore="task").scale.names) == 5


@pytest.mark.parametrize("raters", [1, 4])
def test_a_coarser_version_of_the_answer_is_no_question(raters):
    rows = table(raters)
    rows[["task", "label"]] = rows[["task", "label"]].sample(frac=1, random_state=0).to_numpy()
    assert len(perspectivist.read(rows)) == len(rows)


def test_nor_is_a_gold_label_or_a_batch():
    rows = table().drop(columns="task")
    agreed = rows.groupby("text")["label"].transform("first")
    assert len(perspectivist.read(rows.assign(label=agreed, source=agreed), rating="label")) == 480
    assert len(perspectivist.read(rows.assign(source=rows["text"].str[-1]))) == 480
