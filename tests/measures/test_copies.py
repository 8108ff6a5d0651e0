import numpy as np
import pytest

from benchmarks.planted import PANELS, one_view
from perspectivist.measures.annotators.copies import find_copies, has_close_bloc
from perspectivist.measures.annotators.profiles import profile_annotators
from tests.panels import ratings_of


def flipped(answers, share, rng):
    return answers ^ (rng.random(len(answers)) < share)


def panel(*columns):
    rows = (
        (f"t{n:04}", f"p{who}", v) for who, own in enumerate(columns) for n, v in enumerate(own)
    )
    return ratings_of(rows, (0, 1))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def truth(rng):
    return rng.integers(2, size=500)


def groups_of(ratings):
    return [each.tolist() for each in find_copies(ratings).groups]


@pytest.mark.parametrize(("wrong", "edited"), [(0.35, 0), (0.35, 0.03), (0.15, 0.01), (0.03, 0)])
def test_those_who_paste_one_source_are_found_however_good_it_is(wrong, edited, truth, rng):
    source = flipped(truth, wrong, rng)
    honest = [flipped(truth, 0.17, rng) for _ in range(3)]
    assert groups_of(panel(*honest, *(flipped(source, edited, rng) for _ in range(3)))) == [
        [3, 4, 5]
    ]


def test_two_of_three_are_found_and_nobody_of_two(truth, rng):
    first, second = flipped(truth, 0.15, rng), flipped(truth, 0.15, rng)
    assert groups_of(panel(first, second, second)) == [[1, 2]]
    assert groups_of(panel(second, second)) == []


def test_experts_a_minority_and_constant_raters_are_no_copies(truth, rng):
    crowd, view = [flipped(truth, 0.2, rng) for _ in range(4)], flipped(truth, 0.5, rng)
    for pair in (
        [flipped(truth, 0.02, rng) for _ in range(2)],
        [flipped(view, 0.15, rng) for _ in range(2)],
        [0 * truth, 0 * truth],
    ):
        assert groups_of(panel(*crowd, *pair)) == []


def test_careful_factions_are_no_copies(truth, rng):
    views = [flipped(truth, 0.3, rng) for _ in range(3)]
    assert groups_of(panel(*(flipped(view, 0.04, rng) for view in views for _ in range(3)))) == []


@pytest.mark.parametrize("name", PANELS)
def test_nobody_copies_in_a_panel_with_one_view(name):
    assert groups_of(one_view(0, **PANELS[name])) == []


def test_a_group_has_one_vote_which_is_its_commonest(truth, rng):
    source = flipped(truth, 0.3, rng)
    edited = source.copy()
    edited[:3] ^= 1
    ratings = panel(*(flipped(truth, 0.15, rng) for _ in range(3)), edited, source, source)
    merged = find_copies(ratings).merged(ratings).to_pandas()
    assert sorted({*merged["annotator"]}) == ["p0", "p1", "p2", "p3"]
    assert [*merged.query("annotator == 'p3'")["rating"]] == [*source]
    people = profile_annotators(ratings, 0)
    assert [*people["flag"]] == ["none"] * 3 + ["copied"] * 3
    assert [*people["copies"][3:]] == ["p4", "p3", "p3"]
    assert people["same_as_copies"][3] == pytest.approx(1 - 2 * 3 / (3 * 500))
    assert people["faction"].isna().all()


def test_a_loose_bloc_is_no_group_of_copies_but_is_noticed(truth, rng):
    honest, source = [flipped(truth, 0.17, rng) for _ in range(3)], flipped(truth, 0.35, rng)
    ratings = panel(*honest, *(flipped(source, 0.08, rng) for _ in range(3)))
    assert groups_of(ratings) == []
    assert has_close_bloc(ratings)
    assert not has_close_bloc(panel(*honest, *(flipped(truth, 0.08, rng) for _ in range(3))))


@pytest.mark.parametrize("edited", [0.01, 0.02, 0.05])
@pytest.mark.parametrize("copies", [2, 3])
def test_edited_copies_beside_one_rater_are_a_bloc(copies, edited, truth, rng):
    source = flipped(truth, 0.25, rng)
    pasted = [flipped(source, edited, rng) for _ in range(copies)]
    assert has_close_bloc(panel(flipped(truth, 0.1, rng), *pasted))


@pytest.mark.parametrize("wrong", [0.1, 0.5, 0.9])
def test_careful_raters_beside_a_peer_or_a_careless_one_are_no_bloc(wrong, truth, rng):
    careful = [flipped(truth, 0.08, rng) for _ in range(2)]
    assert not has_close_bloc(panel(flipped(truth, wrong, rng), *careful))
