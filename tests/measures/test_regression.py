import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import t

from perspectivist.measures.hypotheses.bootstrap import Units
from perspectivist.measures.hypotheses.design import Design
from perspectivist.measures.hypotheses.study import analyse
from perspectivist.measures.hypotheses.summary import TERMS
from tests.measures.error_tables import errors_table


def statsmodels_fit(table, *ways):
    cells = table["dataset"] + "/" + table["algorithm"]
    x = pd.concat(
        [table[[f"z_{term}" for term in TERMS]], pd.get_dummies(cells, dtype=float)], axis=1
    )
    weights = table["n_test"] / table.groupby("algorithm_family")["algorithm"].transform("nunique")
    model = sm.WLS(table["nmse"], x, weights)
    if not ways:
        return model.fit()
    groups = np.column_stack([table.groupby(["dataset", way]).ngroup() for way in ways])
    return model.fit(cov_type="cluster", cov_kwds={"groups": groups.squeeze()})


@pytest.mark.parametrize(
    ("datasets", "ways"), [(6, ("annotator", "algorithm")), (2, ("annotator",))]
)
@pytest.mark.filterwarnings("ignore:invalid value")  # The variances of statsmodels' dummies.
def test_the_fit_is_that_of_statsmodels(datasets, ways):
    table = errors_table(datasets)
    summary, reference = analyse(table), statsmodels_fit(table, *ways)
    assert len(summary.regression.clustered_by) == len(ways)
    assert any(each.startswith("Errors are clustered") for each in summary.warnings) == (
        len(ways) == 1
    )
    for term in TERMS:
        ours, name = getattr(summary.regression, term), f"z_{term}"
        expected = reference.params[name], reference.bse[name]
        assert (ours.coef, ours.se) == pytest.approx(expected, rel=1e-8)
        p, ci = reference.pvalues[name], reference.conf_int().loc[name]
        if datasets < 5:
            p = 2 * t.sf(abs(ours.coef) / ours.se_small_sample, ours.freedom)
            ci = t.interval(0.95, ours.freedom, ours.coef, ours.se_small_sample)
        assert (ours.p_two_sided, *ours.ci) == pytest.approx((p, *ci), rel=1e-8)
    both = summary.regression.disagreement, summary.regression.sparsity
    for raw, adjusted in (("p_one_sided", "p_holm"), ("p_two_sided", "p_two_sided_holm")):
        smaller, larger = sorted(both, key=lambda each: getattr(each, raw))
        first = min(1, 2 * getattr(smaller, raw))
        assert getattr(smaller, adjusted) == pytest.approx(first)
        assert getattr(larger, adjusted) == pytest.approx(max(first, getattr(larger, raw)))


@pytest.mark.thorough
def test_a_small_study_leaves_out_each_person_on_all_their_questions():
    table = errors_table(datasets=2, annotators=40)
    found = analyse(table).regression.disagreement
    without = [
        statsmodels_fit(table[table["annotator"] != f"a{n}"]).params.iloc[0] for n in range(40)
    ]
    assert found.se_small_sample == pytest.approx(np.std(without) * 39**0.5, rel=0.1)
    assert 5 < found.freedom < 39


@pytest.mark.thorough
def test_statsmodels_is_not_loaded_before_it_is_used():
    code = "import sys, perspectivist.api, perspectivist.cli; print('statsmodels' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("datasets", [6, 2])
def test_a_bootstrap_draw_is_a_refit_on_repeated_rows(datasets):
    table = errors_table(datasets)
    design = Design.of(table)
    units = Units.of(design)
    counts = units.draw(3, np.random.default_rng(0))
    unit_of_row = design.families if datasets == 6 else design.people
    assert (counts.sum(axis=0) == unit_of_row.max() + 1).all()
    for times, coefficients in zip(counts.T, units.refit(counts), strict=True):
        repeated = table.loc[table.index.repeat(times[unit_of_row])].reset_index()
        assert coefficients == pytest.approx(statsmodels_fit(repeated).params[:3].to_numpy())


def test_few_families_resample_annotators_and_say_so():
    summary, few = (analyse(errors_table(datasets=2, annotators=n)) for n in (25, 8))
    assert summary.bootstrap.resampled == "annotators within datasets"
    assert any("bootstrap resamples annotators" in each for each in summary.warnings)
    assert any("unreliable" in each for each in few.warnings)


def test_a_term_without_variation_is_null_and_leaves_the_others_right():
    table = errors_table().assign(z_sparsity=0.0)
    summary = analyse(table)
    assert summary.regression.sparsity is None
    assert summary.bootstrap.sparsity is None
    assert any("sparsity is not estimable" in each for each in summary.warnings)
    expected = statsmodels_fit(table).params["z_disagreement"]
    assert summary.regression.disagreement.coef == pytest.approx(expected)


def test_without_any_disagreement_score_nothing_is_estimated():
    summary = analyse(errors_table().assign(z_disagreement=np.nan))
    assert (summary.regression.rows, summary.regression.disagreement) == (0, None)
    assert len(summary.algorithms) == 4


def test_row_order_changes_nothing():
    table = errors_table()
    assert analyse(table.sample(frac=1, random_state=1)) == analyse(table)


def test_a_datasets_error_pools_its_test_ratings():
    table = errors_table(datasets=1)
    rows, errors = table[table["algorithm"] == "one"], analyse(table).algorithms["one"]
    assert errors.nmse.mean == pytest.approx(np.average(rows["nmse"], weights=rows["n_test"]))
    assert errors.annotator_nmse.mean == pytest.approx(rows["nmse"].mean())
