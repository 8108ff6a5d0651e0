from dataclasses import replace

import numpy as np
import pytest

import perspectivist
from benchmarks.planted import PANELS, one_view, with_careless, with_minority
from perspectivist.measures.annotators.factions import NOWHERE, find_factions


@pytest.mark.parametrize("kind", PANELS)
def test_one_shared_view_makes_no_faction(kind):
    ratings = one_view(0, **PANELS[kind])
    if ratings.annotators.count > 10:
        ratings, _ = with_careless(ratings, 1, 0)
    found = find_factions(ratings, 0)
    assert (found.count, set(found.members)) == (0, {NOWHERE})


def test_many_people_with_few_ratings_make_no_faction():
    crowd = one_view(1, texts=2500, people=1600, cuts=(0.5,), offsets=0.5, slopes=0.3)
    assert find_factions(crowd, 0).count == 0


@pytest.mark.parametrize("kind", ["offsets", "floor", "continuous", "four categories, dense"])
def test_a_planted_faction_is_found_and_no_outsider_is_put_in_it(kind):
    ratings, members = with_minority(one_view(1, **PANELS[kind]), 0.3, 0.5, 1)
    found = find_factions(ratings, 0)
    truth = np.isin(np.arange(len(found.members)), members)
    assert found.division.strength.low > 0
    assert (found.members[truth] > 0).mean() > 0.6
    assert not (found.members[~truth] > 0).any()


def test_three_factions_are_told_apart():
    ratings, rng = one_view(2, cuts=None, people=30), np.random.default_rng(0)
    faction = np.arange(30) % 3
    views = rng.normal(0, 12, (ratings.texts.count, 3))
    values = ratings.values + views[ratings.texts.codes, faction[ratings.annotators.codes]]
    found = find_factions(replace(ratings, values=values.clip(0, 100)), 0)
    assert found.members.tolist() == faction.tolist()


def test_three_annotators_are_too_few_to_tell():
    assert np.isnan(find_factions(one_view(0, people=3, per_text=3), 0).division.p)


@pytest.mark.thorough
def test_the_two_groups_of_hs_brexit_are_recovered(data_dir):
    ratings = perspectivist.read(sorted((data_dir / "lewidi-2023").glob("HS-Brexit_*.json")))
    assert find_factions(ratings, 0).members.tolist() == [0, 0, 0, 1, 1, 1]
