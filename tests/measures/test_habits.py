import numpy as np
import pandas as pd
import pytest

from perspectivist.measures.annotators.bias import biases, quartile_shares
from perspectivist.measures.annotators.consistency import back_saturation
from perspectivist.measures.texts.controversy import conformity, select_texts


def table(*rows):
    return pd.DataFrame(rows, columns=["item", "annotator", "rating"])


def test_the_variants_of_bias_differ_in_unanimous_and_single_ratings():
    found = biases(
        table(
            ("split", "a", 3),
            ("split", "b", 1),
            ("same", "a", 0.1),
            ("same", "b", 0.1),
            ("same", "c", 0.1),
            ("alone", "a", 5),
        )
    )
    assert found.loc["a"].tolist() == pytest.approx([1 / 3, 0.5**0.5 / 2, 0.5**0.5])


def test_conformity_by_hand():
    rows = table(
        ("tie", "a", 1), ("tie", "b", 0), ("yes", "a", 1), ("yes", "b", 1), ("yes", "c", 0)
    )
    found = conformity(rows.assign(positive=rows["rating"]))
    assert found.loc["a"].tolist() == pytest.approx(
        [0.5, 0, 1, 7 / 12, np.nan, 7 / 12], nan_ok=True
    )


def test_back_saturation_needs_five_ratings_in_a_known_order():
    rows = pd.DataFrame({"annotator": "a", "rating": [3, 5, 3, 2, 7, np.nan, 1], "time": range(7)})
    assert back_saturation(rows).tolist() == pytest.approx([*[np.nan] * 5, 36, np.nan], nan_ok=True)
    assert back_saturation(rows.assign(time=[0, 1, 1, 3, 4, 5, 6])).isna().all()


def test_selection_takes_the_rankings_in_turn_and_breaks_ties_by_id():
    scores = pd.DataFrame(
        {"q": [0.0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8]}, [str(n) for n in range(8, 20)]
    )
    chosen = select_texts(scores, 10)
    assert chosen["item"].tolist() == ["19", "18", "17", "8", "16", "15", "9", "14", "13", "10"]
    assert chosen["end"].value_counts().to_dict() == {"top": 7, "bottom": 3}
    wide = pd.DataFrame([[0.5] * 6, [0.55] * 5 + [0], [1] + [0] * 5, [0.1] * 6], [*"abcd"])
    assert select_texts(wide, 3)["item"].tolist() == [*"abc"]


def test_a_score_on_a_boundary_is_in_the_lower_quartile():
    shares = quartile_shares(pd.DataFrame({"x": [1, 2, 3, 4, 5], "y": [5, 4, 3, 2, np.nan]}))
    assert shares.iloc[[1, 4], 1:].to_numpy().tolist() == [[0.5, 0, 0.5, 0], [0, 0, 0, 1]]
