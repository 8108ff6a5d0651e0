from dataclasses import replace

import numpy as np
import pytest
import statsmodels.formula.api as smf

from perspectivist.data.scale import Scale
from perspectivist.models.offsets import Offsets, unlinked_offsets
from perspectivist.testing import simulate_project


def with_offsets(ratings, offsets, noise=0.3):
    rng = np.random.default_rng(0)
    values = (
        rng.normal(size=ratings.texts.count)[ratings.texts.codes]
        + offsets[ratings.annotators.codes]
    )
    return replace(
        ratings, values=values + rng.normal(0, noise, len(ratings)), scale=Scale(-10, 10)
    )


def test_offsets_are_those_of_least_squares_with_a_term_for_each_text():
    (ratings,) = simulate_project("two-teams-bridged", "ordered").read()
    ratings = with_offsets(ratings, np.random.default_rng(1).normal(size=20))
    fit = smf.ols("rating ~ C(item) + C(annotator)", ratings.to_pandas()).fit()
    expected = np.r_[0, fit.params.filter(like="annotator")]
    ours = Offsets.fit(ratings)
    assert 20 * ours.offsets[:, 0] == pytest.approx(expected - expected.mean(), abs=0.04)
    assert 400 * ours.noise == pytest.approx(fit.scale * 4 / 3, rel=0.15)


@pytest.mark.parametrize(("design", "gap"), [("two-teams", 2), ("two-teams-bridged", 0)])
def test_a_gap_between_teams_is_unlinked_until_they_share_texts(design, gap):
    (ratings,) = simulate_project(design, "ordered").read()
    ratings = with_offsets(ratings, 2.0 * (np.arange(20) >= 10))
    by_team = [20 * unlinked_offsets(ratings)[6 + team :: 2].mean() for team in (0, 1)]
    assert by_team[1] - by_team[0] == pytest.approx(gap, abs=0.3)
    offsets = 20 * Offsets.fit(ratings).offsets[:, 0]
    assert offsets[10:].mean() - offsets[:10].mean() == pytest.approx(2 - gap, abs=0.3)
