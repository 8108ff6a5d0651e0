import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import perspectivist
from perspectivist import InputError
from perspectivist.data.splits import Splitter, hold_out, validation_split
from tests.panels import panels, paper_split, ratings_of, rows_of, small_panel

SEEDS = st.integers(0, 1000)


@given(panels(), SEEDS)
def test_train_and_test_partition_the_ratings_and_everyone_trains(ratings, seed):
    split = paper_split(ratings, seed)
    train, test = split.train(), split.test()
    assert sorted(rows_of(train) + rows_of(test)) == rows_of(ratings)
    assert train.texts.names.equals(ratings.texts.names)
    assert train.annotators.names.equals(ratings.annotators.names)
    assert len(test) == len(ratings) // 20


@given(panels(), SEEDS, st.integers(1, 400))
def test_holding_out_is_the_papers_walk(ratings, seed, count):
    rows, seen, free = rows_of(ratings), set(), []
    for row in np.random.default_rng(seed).permutation(len(rows)):
        if seen.issuperset(rows[row][:2]):
            free.append(row)
        seen.update(rows[row][:2])
    assert (
        hold_out([ratings.texts, ratings.annotators], count, np.random.default_rng(seed)).tolist()
        == free[-count:]
    )


@given(panels(), SEEDS)
def test_validation_leaves_everyone_a_rating_to_fit_on(ratings, seed):
    fitted, validation = validation_split(ratings, np.random.default_rng(seed))
    assert sorted(rows_of(fitted) + rows_of(validation)) == rows_of(ratings)
    assert fitted.texts.count == ratings.texts.count
    assert fitted.annotators.count == ratings.annotators.count
    assert 0 < len(validation) <= round(len(ratings) / 10)


def test_a_short_test_set_is_taken_whole_with_a_warning():
    rows = [(f"t{i}", "a", 1) for i in range(100)] + [("t0", "b", 2), ("t1", "b", 2)]
    split = paper_split(ratings_of(rows), 0)
    assert 1 <= split.is_test.sum() <= 2
    assert "instead of 5" in split.splitter.warnings(split)[0]


@pytest.mark.parametrize(("people", "remedy"), [(19, "at least 20"), (50, "several texts")])
def test_too_few_ratings_are_refused(people, remedy):
    with pytest.raises(InputError, match=f"too few ratings to split.*{remedy}"):
        paper_split(ratings_of(("t", f"a{i}", 1) for i in range(people)), 0)


@given(panels(), st.integers(0, 99))
def test_cross_fitting_tests_every_rating_once_and_spreads_each_text(ratings, seed):
    made = Splitter.named("crossfit").split(ratings, seed)
    folds = list(made.folds())
    assert sorted(np.concatenate([each.tested for each in folds])) == list(range(len(ratings)))
    assert all(len(each.train) + len(each.tested) == len(ratings) for each in folds)
    assert np.ptp(pd.crosstab(ratings.texts.codes, made.fold), axis=1).max() <= 1


def test_new_texts_share_no_wording_with_training():
    rows = [(f"item {i}", f"text {i // 2}", who, i % 5 + 1) for i in range(40) for who in "ab"]
    table = pd.DataFrame(rows, columns=["item", "text", "annotator", "rating"])
    made = Splitter.named("new-texts").split(perspectivist.read(table, item="item"), 0)
    assert made.test().wording.count == 4
    assert not set(made.test().wording.names) & set(made.train().wording.names)


@pytest.mark.parametrize("known", [0, 1, 5, 20])
def test_new_annotators_leave_exactly_the_known_ratings(known):
    made = Splitter.named("new-annotators", known).split(small_panel(), 0)
    new, trained = made.test().annotators.names, made.train().to_pandas()["annotator"]
    assert len(new) == 6
    assert [(trained == each).sum() for each in new] == [known] * 6


@pytest.mark.parametrize(
    ("texts", "people", "splitter", "needed"),
    [
        (3, 3, Splitter.named("crossfit"), "needs at least 20"),
        (4, 9, Splitter.named("new-texts"), "needs at least 5"),
        (30, 1, Splitter.named("new-annotators"), "needs at least 2"),
        (
            10,
            4,
            Splitter.named("new-annotators", 10),
            "needs an annotator with 11, and the most is 10",
        ),
    ],
)
def test_too_little_data_is_told_how_much_is_needed(texts, people, splitter, needed):
    ratings = ratings_of((f"t{t}", f"a{a}", 1) for t in range(texts) for a in range(people))
    with pytest.raises(InputError, match=needed):
        splitter.check(ratings, 0)
