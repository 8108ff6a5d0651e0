"""Verdicts on designs whose texts are not independent, or were not dealt at random."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.algorithms.registry import choose
from perspectivist.data.collection import tie_breakers
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.trial import evaluate
from perspectivist.measures.designs import documents, were_dealt_different_texts
from perspectivist.measures.errors.comparison import paired_comparisons
from perspectivist.measures.errors.per_dataset import errors_by_text
from perspectivist.measures.hypotheses.halves import halves_of
from perspectivist.measures.hypotheses.within_text import within_text_regression, within_text_tests
from perspectivist.reporting.findings import H1, Verdict
from perspectivist.testing import simulate_project
from perspectivist.testing.projects import crowd


def project(design, scale="ordered", seed=0):
    (ratings,) = simulate_project(design, scale, seed=seed).read()
    return ratings


def halves(ratings, seed=0):
    (choice,) = choose(["example-mean"], {})
    found = evaluate(Splitter.named("crossfit").split(ratings, seed), choice, seed)
    return halves_of(ratings, found.predictions[["loss"]].to_numpy(), {"mean": "mean"}, seed)


def supports_h1(ratings, seed):
    return Verdict(H1, within_text_regression(halves(ratings, seed), seed)).supported


@pytest.mark.parametrize(
    ("design", "seniors", "dealt"),
    [
        ("tidy", [], False),
        ("one-rating", [], False),
        ("tenth-rated-thrice", [], False),
        ("agreed-only", [], False),
        ("human-and-model", [], False),
        ("careless-raters", [], False),
        ("tie-breaker", ["rater-10"], False),
        ("two-teams", [], True),
        ("two-teams-bridged", [], True),
    ],
)
def test_each_design_is_recognised_and_no_other(design, seniors, dealt):
    ratings = project(design)
    assert documents(ratings) is None
    assert ratings.annotators.names[tie_breakers(ratings)].tolist() == seniors
    assert were_dealt_different_texts(ratings) == dealt


def test_a_topic_is_no_document_and_a_blank_one_stands_alone():
    ratings = project("few-documents")
    assert documents(ratings).count == 10
    fields = ratings.pairs.text_fields()
    assert (
        documents(replace(ratings, fields=fields.assign(document=fields["document"].str[:6])))
        is None
    )
    fields.loc[fields["document"] == fields["document"].iloc[0], "document"] = ""
    assert documents(replace(ratings, fields=fields)).count == 9 + 40


@pytest.mark.thorough
def test_a_light_on_one_document_does_not_pass_for_a_person_who_disagrees():
    draws = [project("few-documents", seed=seed) for seed in range(30)]
    as_documents = sum(supports_h1(each, 0) for each in draws)
    as_texts = sum(supports_h1(replace(each, fields=None), 0) for each in draws)
    assert as_documents <= 3
    assert as_texts >= 6


def test_five_documents_are_the_clusters_of_the_test():
    ratings = project("few-documents")
    tests = within_text_tests(halves(ratings.take(documents(ratings).codes < 5)), 0)
    assert tests.regression.clusters["document"] == 3


@pytest.mark.thorough
def test_equal_models_that_err_by_document_seldom_get_a_real_lead():
    ratings, rng = project("few-documents"), np.random.default_rng(0)
    document, key = documents(ratings).codes, {"dataset": "d", "dataset_family": "d", "seed": 0}
    real = {"annotators and documents": 0, "annotators and texts": 0}
    for _ in range(40):
        losses = pd.DataFrame(rng.random((10, 2))[document], columns=["a", "b"])
        people = losses.groupby(ratings.annotators.codes)
        table = people.mean().assign(n_test=people.size()).reset_index(names="annotator")
        table = table.melt(["annotator", "n_test"], var_name="algorithm", value_name="nmse")
        for each in (ratings, replace(ratings, fields=None)):
            by_text = errors_by_text(each, losses).assign(**key)
            (lead,) = paired_comparisons(table.assign(**key), ["a", "b"], by_text)
            real[lead.over] += lead.p < 0.05
    assert real["annotators and documents"] <= 3
    assert real["annotators and texts"] >= 6


@pytest.mark.thorough
def test_a_tie_breaker_does_not_make_h1_true_of_identical_raters(monkeypatch):
    monkeypatch.setattr(crowd, "_OFFSET_SD", 0)
    monkeypatch.setattr(crowd, "_NOISE_SPREAD", 0)
    draws = [project("tie-breaker", "yes/no", seed) for seed in range(10)]
    assert sum(supports_h1(each, 0) for each in draws) <= 2
    assert "whoever breaks a tie" in " ".join(within_text_tests(halves(draws[0]), 0).warnings)


def test_beside_a_tie_breaker_a_rater_who_does_disagree_is_still_found():
    ratings = project("tie-breaker")
    noise = np.random.default_rng(0).integers(1, 6, len(ratings))
    ratings = replace(
        ratings, values=np.where(ratings.annotators.codes == 0, noise, ratings.values)
    )
    rows = ratings.to_pandas()
    is_senior = rows["annotator"] == "rater-10"
    answers = rows["rating"].mask(is_senior).groupby(rows["item"]).transform("nunique")
    ratings = ratings.take((~is_senior | (answers > 1)).to_numpy())
    assert tie_breakers(ratings).sum() == 1
    assert supports_h1(ratings, 0)


@pytest.mark.thorough
def test_a_teams_texts_do_not_pass_for_the_cost_of_being_unknown(tmp_path):
    curves = perspectivist.withhold(project("two-teams"), out=tmp_path, kept=[0], algorithms="bias")
    assert (curves["nmse"] > 1.5 * curves["nmse_full"]).all()
    assert not curves["claimed"].any()
    assert "dealt different kinds of text" in (tmp_path / "report.html").read_text()


def test_a_few_instructions_are_no_documents():
    ratings = project("few-documents")
    assert documents(ratings.take(documents(ratings).codes < 3)) is None
