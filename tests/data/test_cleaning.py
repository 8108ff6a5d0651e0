from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perspectivist import InputError
from perspectivist.data.annotations import REPEATED
from perspectivist.data.cleaning import NOT_SAMPLED, clean
from perspectivist.data.origin import Sample
from perspectivist.data.ratings import fingerprint
from perspectivist.data.scale import Scale
from tests.panels import ratings_of, rows_of

ROWS = st.lists(
    st.tuples(st.sampled_from("abcdefé"), st.sampled_from(["007", "7", "NA"]), st.integers(1, 5)),
    min_size=1,
)


@given(ROWS, st.randoms(), st.integers(0, 9))
def test_one_given_rating_per_pair_is_kept_in_any_row_order(rows, random, seed):
    cleaned = clean(ratings_of(rows), seed)
    kept = rows_of(cleaned)
    assert [row[:2] for row in kept] == sorted({row[:2] for row in rows})
    assert set(kept) <= set(rows)
    assert cleaned.origin.dropped.get(REPEATED, 0) == len(rows) - len(kept)
    assert rows_of(clean(ratings_of(random.sample(rows, len(rows))), seed)) == kept


def test_each_repeat_is_equally_likely():
    ratings = ratings_of([("t", "a", 1), ("t", "a", 2), ("t", "a", 5)])
    chosen = Counter(clean(ratings, seed).values[0] for seed in range(600))
    assert all(160 < chosen[value] < 240 for value in (1, 2, 5))


def test_only_a_dataset_that_declares_a_sample_is_cut():
    rows = [(f"t{i}", f"a{j}", 1) for i in range(20) for j in range(10)]
    assert len(clean(ratings_of(rows), 0)) == 200
    cut = clean(ratings_of(rows, sample=Sample(texts=5, annotators=4)), 0)
    assert (cut.texts.count, cut.annotators.count) == (5, 4)
    assert cut.origin.dropped == {NOT_SAMPLED: 180}


def test_the_fingerprint_tells_where_names_end():
    assert fingerprint(ratings_of([("ab", "c", 1)])) != fingerprint(ratings_of([("a", "bc", 1)]))


@pytest.mark.parametrize("text", ["5:1", "3:3", "1-5", "1:x", "1:inf", f"{np.nan}:1"])
def test_a_bad_scale_is_refused(text):
    with pytest.raises(InputError, match="--scale 1:5"):
        Scale.parse(text)
