from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from benchmarks.planted import PANELS, one_view, with_careless, with_circle, with_minority
from perspectivist.data.categories import Categories
from perspectivist.data.cleaning import clean
from perspectivist.data.simulate import simulate_panel
from perspectivist.measures.annotators.flags import FLAGS
from perspectivist.measures.annotators.profiles import profile_annotators
from tests.panels import ratings_of


def flags(ratings):
    return profile_annotators(ratings, 0)["flag"]


def answering(ratings, who, values):
    return replace(
        ratings, values=np.where(ratings.annotators.codes == who, values, ratings.values)
    )


@pytest.mark.parametrize("kind", ["offsets", "floor, dense", "continuous"])
def test_planted_raters_get_their_flag_and_nobody_else_does(kind):
    ratings, planted = with_careless(one_view(1, **PANELS[kind]), 2, 1)
    found = flags(ratings)
    flagged = found[found.isin(FLAGS)].to_dict()
    assert flagged.items() <= planted.items()
    assert len(flagged) >= len(planted) - 1


@pytest.mark.thorough
def test_eleven_in_twelve_are_found_in_a_real_panel(data_dir):
    real = clean(perspectivist.load("popquorn-offensiveness", data_dir=data_dir), 0)
    ratings, planted = with_careless(real, 4, 0)
    flagged = flags(ratings).isin(FLAGS)
    assert flagged[[*planted]].sum() >= 11
    assert flagged.drop([*planted]).mean() <= 0.02


@pytest.mark.parametrize("opposed", [0.3, 0.5, 0.8])
@pytest.mark.parametrize(
    ("plant", "size"), [(with_circle, 2), (with_circle, 3), (with_minority, 0.2)]
)
def test_a_coherent_minority_is_not_flagged(plant, size, opposed):
    ratings, members = plant(one_view(2, people=30), size, opposed, 2)
    assert set(flags(ratings)[members]) == {"none"}


def test_one_reversed_rater_is_flagged_but_a_camp_is_a_faction():
    ratings = one_view(3, people=12, texts=200)
    alone = answering(ratings, 0, 6 - ratings.values)
    assert flags(alone).tolist() == ["reversed", *["none"] * 11]
    people = profile_annotators(answering(alone, 1, 6 - ratings.values), 0)
    assert set(people["flag"]) == {"none"}
    assert people["faction"].tolist() == [2, 2, *[1] * 10]


def test_always_no_is_ordinary_for_a_rare_label_and_always_yes_is_not():
    ratings = one_view(4, cuts=(2.4,), texts=400, people=40, per_text=5)
    assert flags(answering(ratings, 0, 1))[0] not in FLAGS
    assert flags(answering(ratings, 0, 2))[0] == "constant"


def test_swapped_categories_are_not_called_random():
    ratings = one_view(5, categories=3, people=15, texts=400)
    assert flags(answering(ratings, 0, 2 - ratings.values))[0] in ("reversed", "none")
    assert flags(answering(ratings, 0, (ratings.values + 1) % 3))[0] == "reversed"


def test_few_ratings_or_a_single_partner_are_too_few():
    assert set(flags(one_view(6, texts=40, people=60, per_text=4))) == {"too few"}
    pair = one_view(6, people=2, per_text=2, texts=200)
    assert set(flags(answering(pair, 0, 6 - pair.values))) == {"too few"}


def test_noise_and_unanimity_give_no_claim():
    ratings = one_view(7, people=20)
    noise = np.random.default_rng(0).integers(1, 6, len(ratings))
    for values in (noise, 1 + ratings.texts.codes % 5):
        people = profile_annotators(replace(ratings, values=1.0 * values), 0)
        assert (set(people["flag"]), set(people["leans"])) == ({"none"}, {""})
        assert people["faction"].isna().all()


def test_a_leaning_is_from_the_typical_annotator_and_has_an_interval():
    ratings = one_view(8, cuts=None, people=20)
    harsh = ratings.annotators.codes < 4
    people = profile_annotators(replace(ratings, values=ratings.values + 10 * harsh), 0)
    assert people["leans"].tolist() == ["higher"] * 4 + [""] * 16
    assert people["leaning"][:4].to_numpy() == pytest.approx(10, abs=2)
    assert people["leaning"].between(people["leaning_low"], people["leaning_high"]).all()


def test_leanings_match_a_regression_on_texts_and_annotators():
    ratings = one_view(9, cuts=None, people=9, texts=150, per_text=4, offsets=1)
    design = pd.get_dummies(ratings.to_pandas()[["annotator", "text"]]).to_numpy(float)
    offsets = np.linalg.lstsq(design, ratings.values)[0][:9]
    people = profile_annotators(ratings, 0)
    plain = (people["leaning_low"] + people["leaning_high"]) / 2
    assert plain.to_numpy() == pytest.approx(offsets - np.median(offsets), abs=0.15)


def test_the_order_of_categories_changes_nothing():
    ratings, _ = with_careless(one_view(10, **PANELS["four categories"]), 2, 0)
    ratings, _ = with_minority(ratings, 0.2, 0.6, 0)
    order = np.array([2, 0, 3, 1])
    scale = Categories.of(np.array(ratings.scale.names)[np.argsort(order)])
    renumbered = replace(ratings, values=1.0 * order[ratings.values.astype(int)], scale=scale)
    pd.testing.assert_frame_equal(profile_annotators(ratings, 0), profile_annotators(renumbered, 0))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_tiny_and_lopsided_panels_raise_no_warning(seed):
    rng = np.random.default_rng(seed)
    rated = rng.random((rng.integers(2, 60), rng.integers(2, 9))) < rng.uniform(0.3, 1.5)
    shares = rng.dirichlet([0.3] * 5)
    ratings = ratings_of(
        (f"t{i}", f"a{j}", rng.choice(5, p=shares) + 1) for i, j in np.argwhere(rated)
    )
    assert not flags(ratings).isin(FLAGS).any()


def test_a_faction_does_not_shelter_random_raters():
    people = profile_annotators(simulate_panel(seed=1), 0)
    dissenting, random = (people.iloc[kind::10] for kind in (8, 9))
    assert (set(dissenting["flag"]), set(dissenting["faction"])) == ({"none"}, {2})
    assert (random["flag"] == "random").sum() >= 9
    assert random["faction"].isna().all()
