"""TabFM's three layouts with a scikit-learn regressor. These are not the paper's algorithms."""

from dataclasses import replace
from typing import Any, ClassVar

from pydantic import Field, field_validator

from perspectivist.algorithms.protocol import Cost, Size
from perspectivist.algorithms.tabular.layouts import TabularConfig, TabularModel
from perspectivist.algorithms.text import hub
from perspectivist.errors import suggestion

_TREES = {"min_samples_leaf": 5, "max_features": 0.3}
_SECONDS_PER_CELL = 2e-6


class SklearnConfig(TabularConfig):
    """The name of one of scikit-learn's regressors, and its arguments as a JSON object."""

    regressor: str = "ExtraTreesRegressor"
    arguments: dict[str, Any] = Field(default_factory=dict)

    @field_validator("regressor")
    @classmethod
    def _require_known(cls, name: str) -> str:
        if name != cls.model_fields["regressor"].default and name not in _regressors():
            raise ValueError(
                f"scikit-learn has no such regressor.{suggestion(name, _regressors())}"
            )
        return name


def _regressors() -> dict[str, Any]:
    from sklearn.utils import all_estimators

    return dict(all_estimators("regressor"))


class _Sklearn(TabularModel):
    family: ClassVar[str] = "sklearn"
    Config: ClassVar[type[SklearnConfig]] = SklearnConfig
    _kind: Any = None

    def cost(self, size: Size) -> Cost:
        reads = self.layout == "column-bert"
        cost = hub.BERT.cost(size, 0, 64, 0) if reads else Cost()
        fitting = _SECONDS_PER_CELL * size.ratings * (size.annotators + 768 * reads)
        return replace(cost, seconds=cost.seconds + fitting, gpu_gigabytes=0, gpu_seconds=0)

    def regressor(self, seed: int) -> Any:
        self._kind = self._kind or _regressors()[self._config.regressor]
        regressor = self._kind(**self._config.arguments)
        is_forest = self._config.regressor == "ExtraTreesRegressor"
        ours = {"random_state": seed, **(_TREES if is_forest else {})}
        unset = ours.keys() & regressor.get_params().keys() - self._config.arguments.keys()
        return regressor.set_params(**{name: ours[name] for name in unset})


class SklearnColumn(_Sklearn):
    """Extra trees for each annotator, on the other annotators' ratings of the text."""

    layout = "column"


class SklearnColumnBert(_Sklearn):
    """Extra trees for each annotator, on the others' ratings and the text's BERT embedding."""

    layout = "column-bert"


class SklearnCell(_Sklearn):
    """Extra trees for everyone, on the annotator's number and the text's other ratings."""

    layout = "cell"


ALL = SklearnColumn, SklearnColumnBert, SklearnCell
