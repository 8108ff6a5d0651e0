"""What every algorithm must do, as tests to inherit."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import CanBeSaved, Context, Size
from perspectivist.algorithms.registry import choose
from perspectivist.algorithms.state import decoded, encoded
from perspectivist.arrays import FloatArray
from perspectivist.data.categories import Categories
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Pairs, Ratings, fingerprint, from_columns
from perspectivist.data.scale import Scale
from perspectivist.data.simulate import simulate_panel
from perspectivist.evaluation.fitting import predictions_of
from perspectivist.evaluation.metrics import checked


class AlgorithmTests:
    """The conformance suite. Inherit it in a class whose name starts with `Test`, and run pytest.

    Attributes:
        algorithm: The class, or a name as `--algorithms` takes it.
        options: Options that make it quick on 72 ratings.

    Examples:
        >>> class TestMyModel(AlgorithmTests):
        ...     algorithm = "bias"
    """

    algorithm: ClassVar[type[Any] | str]
    options: ClassVar[Mapping[str, Any]] = {}

    def test_its_options_survive_being_stored(self) -> None:
        choice = self._choice()
        assert_equal(
            choice.configured(json.loads(json.dumps(choice.options))).options, choice.options
        )

    def test_it_predicts_each_pair_whatever_else_is_asked(self) -> None:
        model, pairs = self._fitted(_panel()), _panel().pairs
        whole, some = predictions_of(model, pairs), np.arange(len(pairs))[::-3]
        found = predictions_of(model, pairs.take(some))
        assert_allclose(found, whole[some], atol=1e-3, err_msg="Keep the order of the pairs.")

    def test_it_predicts_unseen_texts_and_annotators(self) -> None:
        train = _panel()
        text, annotator = train.texts.names[0], train.annotators.names[0]
        asked = _ratings([text, "Ünseen 文", ""], ["newcomer", annotator, "newcomer"], [1, 1, 1])
        model = self._fitted(train)
        predictions_of(model, asked.pairs)
        if hasattr(model, "distribution"):
            checked(model.distribution(asked.pairs), len(asked))

    def test_equal_seeds_give_equal_predictions(self) -> None:
        first, second = (self._predicted(_panel(), _panel().pairs) for _ in range(2))
        assert_array_equal(first, second, "Draw random numbers from context.rng alone.")

    def test_it_leaves_the_ratings_unchanged(self) -> None:
        train = _panel()
        self._predicted(train, train.pairs)
        assert_equal(fingerprint(train), fingerprint(_panel()), "Copy the ratings to change them.")

    def test_it_takes_negative_half_steps(self) -> None:
        train = replace(_panel(), values=_panel().values / 2 - 2, scale=Scale(-2, 1))
        self._predicted(train, train.pairs)

    def test_it_takes_equal_ratings(self) -> None:
        train = replace(_panel(), values=np.full(len(_panel()), 3.0))
        self._predicted(train, train.pairs)

    def test_it_takes_too_few_ratings_to_validate_on(self) -> None:
        train = _ratings(["one", "two"], ["ann", "bob"], [1, 5])
        self._predicted(train, train.pairs)

    def test_it_takes_categories_if_it_says_so(self) -> None:
        if getattr(self._choice().locate(), "takes_categories", False):
            train = replace(_panel(), values=_panel().values - 1, scale=Categories.of("abcdef"))
            shares = checked(self._fitted(train).distribution(train.pairs), len(train))
            assert_equal({*shares.columns} <= {*range(6)}, True, "Head each column by its code.")

    def test_it_takes_features_with_words_and_gaps(self) -> None:
        texts = _panel().texts.names[1:]
        numbers = np.r_[np.nan, np.arange(1.0, len(texts))]
        words = np.resize(["good", "bad"], len(texts))
        train = replace(_panel(), features=pd.DataFrame({"score": numbers, "word": words}, texts))
        if self._choice().takes_descriptions:
            self._predicted(train, train.pairs)

    def test_it_is_the_same_once_saved_if_it_can_be(self) -> None:
        algorithm = self._choice().locate()
        both = "Define both to_arrays and load_arrays, or neither."
        assert_equal(hasattr(algorithm, "to_arrays"), hasattr(algorithm, "load_arrays"), both)
        if not issubclass(algorithm, CanBeSaved):
            return
        # The first text and the first annotator stay unseen.
        panel = _panel()
        train = panel.take((panel.texts.codes > 0) & (panel.annotators.codes > 0))
        methods = ["predict", "predict_interval", "distribution"]
        self._check_saving(train, panel.pairs, methods)
        if self._choice().declared.takes_categories:
            train = replace(train, values=train.values - 1, scale=Categories.of("abcdef"))
            self._check_saving(train, panel.pairs, ["distribution"])

    def test_its_cost_is_usable(self) -> None:
        cost = self._choice().cost(Size(texts=1000, annotators=50, ratings=5000))
        assert_equal(cost.cpus >= 1 and min(vars(cost).values()) >= 0, True, f"Correct {cost}.")

    def _check_saving(self, train: Ratings, pairs: Pairs, methods: list[str]) -> None:
        model = self._fitted(train)
        loaded: Any = self._choice().build()
        loaded.load_arrays(decoded(encoded(model.to_arrays())))
        for method in methods:
            if hasattr(model, method):
                before, after = (getattr(each, method)(pairs) for each in (model, loaded))
                remedy = f"Put all that {method}() needs in to_arrays()."
                assert_allclose(after, before, atol=1e-6, err_msg=remedy)

    def _choice(self) -> Choice:
        (choice,) = choose([self.algorithm], {})
        return choice.configured(self.options)

    def _fitted(self, train: Ratings) -> Any:
        model = self._choice().build()
        model.fit(train, Context(np.random.default_rng(0)))
        return model

    def _predicted(self, train: Ratings, pairs: Pairs) -> FloatArray:
        return predictions_of(self._fitted(train), pairs)


def _panel() -> Ratings:
    return simulate_panel(texts=24, annotators=4, per_text=3)


def _ratings(texts: list[str], annotators: list[str], values: list[float]) -> Ratings:
    return from_columns(texts, annotators, values, Scale(1, 5), Origin(name="few", family="few"))
