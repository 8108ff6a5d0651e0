import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perspectivist import InputError
from perspectivist.data.splits import hold_out, paper_split, validation_split
from tests.panels import panels, ratings_of, rows_of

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
    assert "instead of 5" in split.warnings()[0]


@pytest.mark.parametrize(("people", "remedy"), [(19, "at least 20"), (50, "several texts")])
def test_too_few_ratings_are_refused(people, remedy):
    with pytest.raises(InputError, match=f"too few ratings to split.*{remedy}"):
        paper_split(ratings_of(("t", f"a{i}", 1) for i in range(people)), 0)
