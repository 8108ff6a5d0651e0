"""Verdicts are rare on noise, and real effects are found. `benchmarks/calibration.py` has more."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare
from statsmodels.stats.contingency_tables import cochrans_q

from benchmarks import calibration
from benchmarks.noise import ALIKE, PLANTED, VARIED, Panel
from perspectivist.measures.screening import p_of_agreement, p_of_offsets
from tests.panels import ratings_of


def rates(verdicts, panel, runs, **options):
    found = [verdicts(panel, np.random.default_rng(n), **options) for n in range(runs)]
    return pd.DataFrame(found, dtype=float).mean()


@pytest.mark.thorough
def test_the_papers_test_holds_for_few_people_who_answer_several_questions():
    found = rates(calibration.table_verdicts, Panel(25, balanced=False, questions=8), 40)
    assert max(found["H1"], found["H2"]) <= 0.05 < found["H1 by a z-test"]


@pytest.mark.thorough
def test_the_within_text_test_holds_for_three_annotators():
    found = rates(calibration.run_verdicts, Panel(3, ALIKE), 20, split=("crossfit", 0))
    assert found[["H1", "H1, reversed", "lead between equals"]].max() <= 0.05


@pytest.mark.thorough
def test_attributes_and_categories_that_mean_nothing_are_rarely_found():
    found = rates(calibration.rating_verdicts, Panel(12, VARIED), 40)
    assert found[["odds of a group", "odds of a category", "trait goes with bias"]].max() <= 0.1
    assert found["some rate higher"] == found["something to tell"] == 1


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("split", "verdicts"),
    [("crossfit", ["H1", "lead", "group served worse"]), ("paper", ["H1"])],
)
def test_planted_effects_are_found(split, verdicts):
    found = rates(calibration.run_verdicts, Panel(100, PLANTED), 2, split=(split, 0))
    assert found[verdicts].min() == 1


def test_on_a_full_table_the_test_of_offsets_is_friedmans_or_cochrans():
    rng = np.random.default_rng(0)
    ranks, binary = rng.random((30, 4)).argsort(axis=1), rng.integers(2, size=(30, 4))
    for values, expected in ((ranks, friedmanchisquare(*ranks.T)), (binary, cochrans_q(binary))):
        ratings = ratings_of(
            [(f"t{t}", f"a{a}", v) for (t, a), v in np.ndenumerate(values)], (0, 3)
        )
        assert p_of_offsets(ratings.values, ratings.annotators, ratings.texts) == pytest.approx(
            expected.pvalue
        )


def test_without_a_shared_text_agreement_is_undecided():
    assert p_of_agreement(ratings_of([("a", "x", 0), ("b", "y", 1)], (0, 1))) == 0.5
