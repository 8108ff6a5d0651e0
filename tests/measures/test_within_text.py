import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.stats import ttest_1samp

import perspectivist
from benchmarks.shuffles import regression_of, shuffled
from perspectivist.data.cleaning import clean
from perspectivist.data.simulate import simulate_panel
from perspectivist.measures.hypotheses.halves import halves_of
from perspectivist.measures.hypotheses.within_text import within_text_tests
from perspectivist.stats.seeds import generator
from tests.panels import ratings_of, small_panel

FAMILIES = {"one": "a", "two": "a", "three": "b"}


def errors_of(ratings, seed=0):
    return np.random.default_rng(seed).random((len(ratings), 3)) * ratings.values[:, None]


def by_statsmodels(ratings, errors):
    """The mean coefficients and standard errors, straight from the definition."""
    table = ratings.to_pandas().assign(error=errors)
    same = table.groupby(["text", "rating"])["rating"].transform("size")
    raters = table.groupby("text")["rating"].transform("size")
    differs = (raters - same) / (raters - 1)
    table["centred"] = differs - differs.groupby(table["text"]).transform("mean")
    first = (generator(0, "halves").permutation(ratings.texts.count) % 2 == 0)[ratings.texts.codes]

    def z(scores):
        return table["annotator"].map((scores - scores.mean()) / scores.std(ddof=0))

    table["sparsity"], found = z(-table["annotator"].value_counts()), []
    for scoring in (first, ~first):
        rows = table.assign(score=z(table[scoring].groupby("annotator")["centred"].mean()))[
            ~scoring
        ]
        clusters = {"groups": rows["text"].factorize()[0], "use_correction": False}
        fit = smf.ols("error ~ score + sparsity + C(text)", rows).fit(
            cov_type="cluster", cov_kwds=clusters
        )
        texts, n, terms = rows["text"].nunique(), len(rows), ["score", "sparsity"]
        found.append(
            [fit.params[terms], fit.bse[terms] * (texts / (texts - 1) * (n - 1) / (n - 2)) ** 0.5]
        )
    return np.mean(found, axis=0)


def test_it_agrees_with_statsmodels():
    ratings = small_panel()
    errors = errors_of(ratings)
    tests = within_text_tests(halves_of(ratings, errors, FAMILIES, 0), 0)
    for fit, weights in [
        (tests.regression, [0.25, 0.25, 0.5]),
        (tests.by_algorithm["two"], [0, 1, 0]),
        (tests.leave_one_out["b"], [0.5, 0.5, 0]),
    ]:
        ours = [
            [getattr(term, what) for term in (fit.disagreement, fit.sparsity)]
            for what in ("coef", "se")
        ]
        np.testing.assert_allclose(ours, by_statsmodels(ratings, errors @ weights), rtol=1e-8)
    drawn, estimate = tests.bootstrap.disagreement, tests.regression.disagreement
    assert drawn.ci == pytest.approx(estimate.ci, abs=0.3 * estimate.se)


def test_families_are_resampled_from_five_on():
    panels = [small_panel(seed) for seed in range(6)]
    named = [
        replace(p, origin=p.origin.model_copy(update={"name": f"d{n}", "family": f"f{n}"}))
        for n, p in enumerate(panels)
    ]
    tests = within_text_tests(
        [h for p in named for h in halves_of(p, errors_of(p), FAMILIES, 0)], 0
    )
    alone = [each.disagreement.coef for each in tests.by_dataset.values()]
    assert tests.bootstrap.resampled == "dataset families"
    assert tests.regression.disagreement.coef == pytest.approx(np.mean(alone))
    assert tests.regression.disagreement.se == pytest.approx(np.std(alone) / 6**0.5, rel=0.03)
    assert tests.regression.disagreement.p_two_sided == pytest.approx(ttest_1samp(alone, 0).pvalue)


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(3))
def test_it_finds_a_planted_effect(seed):
    rng = np.random.default_rng(seed)
    panel, noise = simulate_panel(texts=1000, per_text=5, seed=seed), rng.uniform(0.3, 1.3, 100)
    opinions = rng.normal(rng.normal(size=1000)[panel.texts.codes], noise[panel.annotators.codes])
    ratings = replace(panel, values=1.0 + np.digitize(opinions, [-1.2, -0.4, 0.4, 1.2]))
    assert regression_of(ratings, "bias", seed).disagreement.p_holm < 0.05


@pytest.mark.thorough
def test_it_rarely_rejects_shuffles_of_real_data(data_dir):
    ratings = clean(perspectivist.load("sbic", data_dir=data_dir), 0)
    found = [regression_of(shuffled(ratings, n), "example-mean", n) for n in range(100)]
    assert np.mean([each.disagreement.p_one_sided < 0.05 for each in found]) <= 0.07


@pytest.mark.thorough
def test_cross_fitted_errors_never_reach_the_papers_regression(cli, tmp_path):
    run = perspectivist.run(small_panel(), out=tmp_path / "run", algorithms="bias")
    assert run.summary["regression"]["method"] == "within-text"
    assert json.loads(cli("analyze", run.path, "--json").out) == run.summary
    run.annotator_errors.to_csv(tmp_path / "copy.csv", index=False)
    alone = json.loads(cli("analyze", tmp_path / "copy.csv", "--json").out)
    assert alone["regression"]["disagreement"] is None
    assert "Analyse the run's folder" in " ".join(alone["warnings"])


@pytest.mark.thorough
def test_too_few_shared_texts_are_told_how_many_are_needed(tmp_path):
    summary = perspectivist.run(small_panel(texts=30), out=tmp_path, algorithms="bias").summary
    assert summary["regression"]["disagreement"] is None
    assert "It needs 40 texts" in " ".join(summary["warnings"])


@pytest.mark.thorough
def test_distance_finds_what_exact_matches_cannot(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.uniform(30, 70, (200, 1)) + rng.uniform(-1, 1, (200, 12)) * np.linspace(3, 30, 12)
    ratings = ratings_of([(f"t{t}", f"a{a}", v) for (t, a), v in np.ndenumerate(values)], (0, 100))
    run = perspectivist.run(ratings, out=tmp_path, algorithms="example-mean")
    assert run.summary["regression"]["disagreement"] is None
    assert run.summary["by_distance"]["disagreement"]["p_holm"] < 1e-6
    assert pd.notna(run.annotator_errors["z_distance"]).all()


def test_few_annotators_get_a_test_of_disagreement_but_none_of_sparsity():
    ratings = simulate_panel(texts=120, annotators=8, per_text=4)
    fit = within_text_tests(halves_of(ratings, errors_of(ratings), FAMILIES, 0), 0).regression
    assert (fit.disagreement.se > 0, fit.sparsity) == (True, None)
    assert "needs 20 annotators, and there are 8" in fit.withheld["sparsity"]
