"""Which column of an outside model's file is scored in which metric."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import perspectivist
from perspectivist import InputError
from perspectivist.analyses.scoring.given import choice_of
from perspectivist.analyses.scoring.matching import matched
from perspectivist.analyses.scoring.values import values_of
from perspectivist.data.categories import Categories
from perspectivist.data.scale import Scale
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.scores import scored_levels
from perspectivist.evaluation.trial import evaluate
from perspectivist.readers.formats.load import load_table
from perspectivist.reporting.leads import on_model
from perspectivist.study.result import summary_of
from tests.panels import small_panel

SCALES = {
    "ordered": Scale(1, 5),
    "yes or no": Scale(0, 1, ((0.0, "no"), (1.0, "yes"))),
    "two categories": Categories.of(["dog", "cat"]),
    "two categories, turned": Categories.of(["cat", "dog"]),
    "categories": Categories.of(["eel", "cat", "fox", "dog"]),
}


class Case:
    """A split, an outside model's random answers to it, and their scores."""

    def __init__(self, kind, folder):
        self.scale, self._file = SCALES[kind], folder / "llm.csv"
        self.levels = np.arange(self.scale.low, self.scale.high + 1)
        values = self.levels[small_panel().values.astype(int) % len(self.levels)]
        if kind.endswith("turned"):
            values = 1 - values
        ratings = replace(small_panel(), values=values, scale=self.scale)
        self.split = Splitter.named("new-texts").split(ratings, 0)
        self.test, rng = self.split.test(), np.random.default_rng(0)
        self.labels = rng.choice(self.levels, len(self.test))
        self.shares = rng.dirichlet(np.ones(len(self.levels)), len(self.test))
        self.pairs = self.test.pairs.to_pandas()
        self.p = {f"p_{w}": p for w, p in zip(self.words(self.levels), self.shares.T, strict=True)}

    def words(self, values):
        return [*map(self.scale.word, values)]

    def scored(self, pairs=None, **columns):
        (self.pairs if pairs is None else pairs).assign(**columns).to_csv(self._file, index=False)
        found = matched(load_table(self._file), {0: self.split})
        choice = choice_of("llm", self.test, values_of(found.rows[0], self.test), found.notes)
        return evaluate(self.split, choice, 0)


@pytest.fixture(params=SCALES)
def case(request, tmp_path):
    return Case(request.param, tmp_path)


@pytest.mark.parametrize("name", ["prediction", "label", "predicted_label"])
def test_what_is_given_is_the_label_and_probabilities_serve_the_soft_metrics(name, case):
    given, labels = case.test.values, case.labels
    both, soft = case.scored(**{name: case.words(labels)}, **case.p), case.scored(**case.p)
    assert both.predictions["predicted_rating"].tolist() == labels.tolist()
    assert both.metrics["accuracy"] == pytest.approx(np.mean(labels == given))
    assert both.metrics["error_rate"] == pytest.approx(np.mean(labels != given))
    assert both.metrics["macro_f1"] == pytest.approx(f1_score(given, labels, average="macro"))
    assert both.metrics["accuracy"] != soft.metrics["accuracy"]
    for metric in ("cross_entropy", "manhattan"):
        assert both.metrics[metric] == soft.metrics[metric]
    if not case.scale.has_order:
        brier = ((case.shares - np.eye(4)[given.astype(int)]) ** 2).sum(axis=1) / 2
        assert both.metrics["nmse"] == pytest.approx(brier.mean())
        assert both.predictions["prediction"].tolist() == labels.tolist()
        return
    numbers = labels if name == "prediction" else case.shares @ case.levels
    assert both.metrics["nmse"] == pytest.approx(
        np.mean((numbers - given) ** 2) / case.scale.width**2
    )
    distance = np.abs(labels - given).mean() / len(case.levels)
    assert both.metrics["absolute_distance"] == pytest.approx(distance)


def test_a_lone_label_is_scored_as_a_lone_prediction_is(case):
    words = case.words(case.labels)
    assert case.scored(label=words).metrics == case.scored(prediction=words).metrics


def test_a_number_and_a_label_each_serve_their_own_metrics(tmp_path):
    case = Case("ordered", tmp_path)
    given = case.test.values
    found = case.scored(prediction=2.4, label=case.labels, **case.p).metrics
    assert found["nmse"] == pytest.approx(np.mean((given - 2.4) ** 2) / 16)
    assert found["accuracy"] == pytest.approx(np.mean(given == case.labels))
    found = case.scored(prediction=2.4, **case.p).metrics
    assert found["accuracy"] == pytest.approx(np.mean(given == 2))


def test_on_a_continuous_scale_a_label_is_a_number(tmp_path):
    case = Case("ordered", tmp_path)
    ratings = replace(case.split.ratings, values=1 + case.split.ratings.values / 3)
    case.split = replace(case.split, ratings=ratings)
    case.test = case.split.test()
    assert scored_levels(ratings) is None
    expected = np.mean((case.test.values - 2.1) ** 2) / 16
    assert case.scored(label=2.1).metrics["nmse"] == pytest.approx(expected)


@pytest.mark.parametrize("beside", ["prediction", "probabilities"])
@pytest.mark.parametrize("gold", ["label", "rating", "majority"])
def test_the_runs_own_ratings_are_noticed_and_not_scored(gold, beside, case):
    own = case.p if beside == "probabilities" else {"prediction": case.words(case.labels)}
    ratings = pd.Series(case.test.values)
    majority = ratings.groupby(case.test.texts.codes).transform(lambda each: each.mode()[:1].item())
    carried = {
        "label": {"label": case.words(ratings)},
        "rating": {"rating": ratings},
        "majority": {"label": case.words(majority)},
    }[gold]
    found = case.scored(**own, **carried)
    assert found.metrics == case.scored(**own).metrics
    (warning,) = set(found.warnings) - set(case.scored(**own).warnings)
    assert f"column '{next(iter(carried))}' holds the run's own ratings" in warning


def test_a_file_with_nothing_but_the_runs_own_labels_is_refused(case):
    with pytest.raises(InputError, match="'label' holds the run's own ratings"):
        case.scored(label=case.words(case.test.values))


def test_labels_that_cannot_be_the_models_are_named_and_left(tmp_path):
    case = Case("categories", tmp_path)
    plain, gold = case.scored(prediction="cat").metrics, case.words(case.test.values)
    for pairs, label, note in (
        (None, "batch 7", "holds no answers"),
        (None, case.words(case.labels), "differs from the labels in 'prediction'"),
        (case.pairs[["text"]], gold, "has several labels for one text"),
    ):
        found = case.scored(pairs, prediction="cat", label=label)
        assert found.metrics == plain
        assert note in found.warnings[0]
    (warning,) = case.scored(prediction="cat", label="cat", p_value=0.5).warnings
    assert warning.startswith("It gives only labels")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"label": "", "score": 3}, "no column 'prediction' or 'label' with answers"),
        ({"label": "good"}, "The label 'good' in row 2"),
        ({"label": 70}, "on another scale"),
        ({"prediction": 3, "refit_on_dev": "maybe"}, "Write yes if"),
    ],
)
def test_bad_columns_are_refused(columns, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Case("ordered", tmp_path).scored(**columns)


@pytest.mark.thorough
def test_answers_that_repeat_the_ratings_get_no_real_lead(tmp_path, monkeypatch):
    monkeypatch.setattr("perspectivist.api.studying.write_report", lambda *_, **__: None)
    monkeypatch.setattr("perspectivist.api.results.write_report", lambda *_, **__: None)
    run = perspectivist.run(small_panel(), out=tmp_path / "run", algorithms="example-mean")
    run.ratings.rename(columns={"rating": "prediction"}).to_csv(file := tmp_path / "llm.csv")
    (answer,) = on_model(summary_of(perspectivist.score(run.path, file, name="llm"))).values()
    assert "is no fair test" in answer
    assert "“llm” repeats every test rating" in answer
