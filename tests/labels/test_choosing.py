import numpy as np
import pytest

from perspectivist.analyses.labels import notes
from perspectivist.measures.labels.choosing import Choice, choose_labels


def chosen(shares, votes, seed=0, **options):
    rng = np.random.default_rng(seed)
    options = {"by_median": False} | options
    return choose_labels(np.array(shares, float), np.array(votes, float), rng, **options)


def test_a_majority_is_overruled_only_if_that_is_allowed():
    shares, votes = [[0.2, 0.8], [0.8, 0.2], [0.3, 0.7]], [[2, 1], [1, 2], [1, 1]]
    free = chosen(shares, votes)
    assert [*free.level] == [1, 0, 1]
    assert ([*free.is_overruled], [*free.was_tied]) == ([True, True, False], [False, False, True])
    assert [*chosen(shares, votes, may_overrule=False).level] == [0, 1, 1]


def test_a_rare_label_is_not_smoothed_away():
    found = chosen([[0.99, 0.01]] * 97 + [[0.6, 0.4]] * 3, [[1, 0]] * 97 + [[0, 1]] * 3)
    assert [*found.level] == [0] * 97 + [1] * 3


def test_even_ties_are_split_by_the_seed():
    first, again, other = (chosen([[0.5, 0.5]] * 400, [[1, 1]] * 400, seed) for seed in (0, 0, 1))
    assert first.level.mean() == pytest.approx(0.5, abs=0.07)
    assert first.is_drawn.all()
    assert [*first.level] == [*again.level] != [*other.level]


def test_a_median_stands_unless_it_is_clearly_none():
    shares = [[0.45, 0.5, 0.05], [0.3, 0.6, 0.1], [0.5, 0, 0.5], [0, 1, 0]]
    found = chosen(shares, [[2, 0, 1], [2, 0, 1], [1, 0, 1], [0, 1, 0]], by_median=True)
    assert [*found.level] == [0, 1, 1, 1]
    assert [*found.is_overruled] == [False, True, False, False]


def test_a_tie_goes_to_no_point_that_nobody_ever_chose():
    assert {*chosen([[0.5, 0, 0.5]] * 20, [[1, 0, 1]] * 20, by_median=True).level} == {0, 2}


@pytest.mark.parametrize(
    ("tied", "drawn", "ending"),
    [
        ([0, 0, 0], [0, 0, 0], "0 ties."),
        ([0, 1, 1], [0, 1, 1], "2 ties by lot, which --seed decides."),
        ([0, 1, 0], [0, 0, 0], "1 tie by the weight of the ratings."),
        ([0, 1, 1], [0, 0, 1], "2 ties: 1 by the weight of the ratings, and 1 by lot."),
    ],
)
def test_what_was_overruled_and_settled_is_said(tied, drawn, ending):
    choice = Choice(np.zeros(3, int), *(np.array(each, bool) for each in ([1, 0, 0], tied, drawn)))
    said = notes.on_choice(choice)
    assert said == f"Overruled the plain majority on 1 of 3 texts, and settled {ending}"


def test_many_names_are_counted_and_repeats_are_said():
    assert "A11 and 2 more look" in next(iter(notes.on_flags([f"A{n}" for n in range(14)], [])))
    assert [*notes.on_rows(2, 0, 0)] == ["Left out 2 repeated ratings: a person counts once."]
