"""Every model of a run learns from the same ratings, or its lead is not called real."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from perspectivist import InputError, score
from perspectivist.algorithms.protocol import Cost
from perspectivist.algorithms.registry import choose
from perspectivist.analyses.analyze import reanalyse
from perspectivist.analyses.run import Errors
from perspectivist.api.studying import carry_out
from perspectivist.data.ratings import DEV, TEST, TRAIN, joined
from perspectivist.data.simulate import simulate_panel
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.trial import evaluate
from perspectivist.measures.errors import fairness
from perspectivist.reporting.leads import on_model
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.trials import Trial
from perspectivist.study.config import Settings
from perspectivist.study.executor import Executor
from perspectivist.study.plan import plan_study
from perspectivist.study.result import manifest_of, summary_of
from perspectivist.topics.models import Models

PANEL = simulate_panel(texts=100, annotators=12, per_text=6)
# Most of what is known of a text is in dev, so whoever learns from dev is far ahead.
PARTS = np.array([TRAIN, DEV, DEV, DEV, DEV, TEST])[
    PANEL.texts.ranks(np.random.default_rng(0).random(len(PANEL)))
]
GIVEN = replace(PANEL, parts=PARTS)
QUICK = {"kmf": {"epochs": 2, "factors": [2], "kernels": ["linear"], "rates": [0.01]}}


@pytest.fixture(autouse=True)
def _no_page(monkeypatch):
    monkeypatch.setattr("perspectivist.api.studying.write_report", lambda *_, **__: None)
    monkeypatch.setattr("perspectivist.api.results.write_report", lambda *_, **__: None)


class TextMean:
    """A plug-in that takes no notice of dev."""

    def fit(self, train, context):
        self.means = train.to_pandas().groupby("text")["rating"].mean()

    def predict(self, pairs):
        return pairs.to_pandas()["text"].map(self.means)


class Refitter(TextMean):
    """A plug-in that learns from dev too, and says so as the manual asks."""

    def fit(self, train, context):
        super().fit(train if context.dev is None else joined(train, context.dev), context)
        context.details["refit_on_dev"] = "yes"


def run(out, algorithms, ratings=GIVEN, **options):
    settings, folder = Settings.of({"algorithms": algorithms} | options), RunFolder(out)
    return carry_out(plan_study(Errors(), settings, folder, [ratings]), folder, Executor())


def said(result):
    (answer,) = on_model(summary_of(result)).values()
    return answer


def predictions(algorithm, ratings, refit_on_dev=False):
    (choice,) = choose([algorithm], {algorithm: QUICK[algorithm]} if algorithm in QUICK else {})
    split = Splitter.named("given").split(ratings, 0)
    return evaluate(split, replace(choice, refit_on_dev=refit_on_dev), 0).predictions


@pytest.mark.parametrize("algorithm", ["example-mean", "user-mean", "chorus", TextMean])
def test_by_default_nobody_learns_from_dev(algorithm):
    without = GIVEN.take(PARTS != DEV)
    pd.testing.assert_frame_equal(predictions(algorithm, GIVEN), predictions(algorithm, without))


@pytest.mark.thorough
@pytest.mark.parametrize("algorithm", ["example-mean", "bias", "kmf", "chorus", TextMean, Refitter])
def test_on_request_everybody_learns_from_dev_as_from_train(algorithm):
    # One annotator is in dev and test alone, and must not pass for unseen.
    parts = np.where((PANEL.annotators.codes == 0) & (PARTS == TRAIN), DEV, PARTS)
    as_train = replace(PANEL, parts=np.where(parts == DEV, TRAIN, parts))
    found = predictions(algorithm, replace(PANEL, parts=parts), refit_on_dev=True)
    columns = ["prediction", "unseen"]
    pd.testing.assert_frame_equal(found[columns], predictions(algorithm, as_train)[columns])


def test_a_trial_keeps_its_released_id_exactly_where_it_learns_what_it_did(tmp_path):
    algorithms = "example-mean,bias,chorus"
    for refit_on_dev, kept in ((False, {"example-mean", "bias"}), (True, {"chorus"})):
        settings = Settings.of({"algorithms": algorithms, "refit_on_dev": refit_on_dev})
        trials = plan_study(Errors(), settings, None, [GIVEN]).trials
        released = [Trial.of(t.shard_key, t.dataset, t.choice, t.seed, Cost()) for t in trials]
        same = zip(trials, released, strict=True)
        assert {new.choice.slug for new, old in same if new.trial_id == old.trial_id} == kept


@pytest.mark.thorough
def test_a_plug_in_that_alone_learns_from_dev_gets_no_real_lead(tmp_path):
    result = run(tmp_path, [Refitter, "example-mean"])
    (lead,) = result.summary["comparisons"]
    assert (lead["better"], lead["p"] < 0.01) == ("refitter", True)
    assert "is no fair test" in said(result)
    assert "“refitter” learnt from the dev ratings" in said(result)
    assert "is real" not in said(result)
    result.annotator_errors.to_csv(table := tmp_path / "errors.csv")
    assert reanalyse(table, 0).comparisons[0].head_start == fairness.TRAIN_AND_DEV
    result.annotator_errors.drop(columns="learnt_from").to_csv(table)
    assert reanalyse(table, 0).comparisons[0].head_start == fairness.PERHAPS_DEV
    result.annotator_errors.assign(learnt_from="all").to_csv(table)
    with pytest.raises(InputError, match="learnt_from"):
        reanalyse(table, 0)

    result = run(tmp_path, [Refitter, "example-mean"], refit_on_dev=True)
    assert "could be chance: 0.0%" in said(result)
    assert {each.details["refit_on_dev"] for each in manifest_of(result).trials} == {"yes"}
    assert "learnt from the dev part too" in Models().method(result).words


@pytest.mark.thorough
def test_without_a_dev_part_nobody_has_a_head_start_and_the_option_is_refused(tmp_path):
    ratings = replace(PANEL, parts=np.where(PARTS == DEV, TRAIN, PARTS))
    assert "is real" in said(run(tmp_path, [Refitter, "global-mean"], ratings))
    with pytest.raises(InputError, match="needs a given split with a dev part"):
        run(tmp_path, "bias", ratings, refit_on_dev=True)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("refit_on_dev", "stated", "verdict"),
    [
        (False, "", "“llm” may have learnt from the dev ratings"),
        (False, "Yes", "“llm” learnt from the dev ratings"),
        (False, "no", "is real"),
        (True, "", "is real"),
    ],
)
def test_a_scored_model_leads_only_if_it_had_no_more_to_learn_from(
    refit_on_dev, stated, verdict, tmp_path
):
    result = run(tmp_path / "run", "global-mean", refit_on_dev=refit_on_dev)
    means = PANEL.to_pandas().groupby("text", as_index=False).agg(prediction=("rating", "mean"))
    means.assign(refit_on_dev=stated).to_csv(file := tmp_path / "llm.csv", index=False)
    assert verdict in said(score(result.path, file, name="llm"))


def test_only_the_leaders_head_start_counts_and_the_greatest_is_named():
    table = pd.DataFrame(
        [
            ("first", "ours", fairness.TRAIN),
            ("first", "theirs", fairness.PERHAPS_TEST),
            ("second", "ours", fairness.TRAIN),
            ("second", "theirs", fairness.PERHAPS_DEV),
        ],
        columns=["dataset", "algorithm", "learnt_from"],
    )
    assert fairness.head_starts(table) == {("theirs", "ours"): fairness.PERHAPS_TEST}


@pytest.mark.thorough
def test_the_column_is_asked_of_the_model_that_lacked_it(tmp_path):
    result = run(tmp_path / "run", "global-mean")
    means = PANEL.to_pandas().groupby("text", as_index=False).agg(prediction=("rating", "mean"))
    means.to_csv(file := tmp_path / "llm.csv", index=False)
    score(result.path, file, name="earlier")
    means.assign(prediction=means["prediction"].mean(), refit_on_dev="no").to_csv(file, index=False)
    words = said(score(result.path, file, name="mine", focus="mine"))
    assert "Score “earlier” again, with yes or no in a column refit_on_dev." in words
    assert "not known to" not in words
