"""TabFM, a frozen in-context regressor, through its makers' package."""

from dataclasses import replace
from importlib.util import find_spec
from math import ceil
from typing import Any, ClassVar

import pandas as pd
from pydantic import PositiveInt

from perspectivist.algorithms.protocol import AlgorithmUnavailableError, Context, Cost, Size
from perspectivist.algorithms.tabular.layouts import TabularConfig, TabularModel
from perspectivist.algorithms.tabular.passes import Table
from perspectivist.algorithms.text import hub
from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.io.paths import local_copy

REPOSITORY = "google/tabfm-1.0.0-pytorch"
LICENCE = (
    "TabFM's weights are reported to be for non-commercial use only "
    f"(tabfm-non-commercial-v1.0): read the terms at https://huggingface.co/{REPOSITORY}."
)

# The busiest annotator is taken to rate this many times as many texts as the mean one.
_BUSIEST = 10


class TabFMConfig(TabularConfig):
    """TabFM's options. The defaults are the package's, as in the paper.

    Attributes:
        weights: A folder that holds the weights, in place of the Hugging Face cache.
        download: Whether to fetch the weights: 6.6 GB, under a licence of their own.
        estimators: The size of its ensemble.
    """

    incidental: ClassVar[tuple[str, ...]] = ("download",)

    weights: str | None = None
    download: bool = False
    estimators: PositiveInt = 32


class _TabFM(TabularModel):
    family: ClassVar[str] = "tabfm"
    Config: ClassVar[type[TabFMConfig]] = TabFMConfig
    notice: ClassVar[str] = LICENCE

    def weight_folders(self) -> list[str | None]:
        weights = self._config.weights
        return [*super().weight_folders(), weights, weights and f"{weights}/regression"]

    def unused_options(self) -> dict[str, str]:
        local = {"download": "the option `weights` names a folder"} if self._config.weights else {}
        return super().unused_options() | local

    def unavailable(self) -> str | None:
        if not find_spec("tabfm"):
            return 'The tabfm package is not installed. In the checkout: pip install ".[tabfm]".'
        if not (self._config.weights or self._config.download or self._folder()):
            return (
                "TabFM's weights are not here. Fetch them (6.6 GB) with --set tabfm.download=true, "
                f"or name their folder with --set tabfm.weights=DIR. {LICENCE}"
            )
        return super().unavailable()

    def cost(self, size: Size) -> Cost:
        """By cell there is one regression. By column there is one for each annotator."""
        estimators = self._config.estimators
        if self.layout == "cell":
            table = Table(size.ratings, size.annotators + 1, estimators)
            return table.cost(1, table)
        reads, rows = self.layout == "column-bert", ceil(size.ratings / size.annotators)
        usual, largest = (
            Table(each, _others(size, each) + hub.BERT.width * reads, estimators)
            for each in (rows, min(_BUSIEST * rows, size.texts))
        )
        cost = usual.cost(size.annotators, largest)
        bert = hub.BERT.cost(size, 0, 64) if reads else Cost()
        return replace(
            cost,
            seconds=cost.seconds + bert.seconds,
            gpu_seconds=cost.gpu_seconds + bert.gpu_seconds,
            gpu_gigabytes=cost.gpu_gigabytes + max(bert.gpu_gigabytes - hub.gigabytes(0), 0),
        )

    def fit(self, train: Ratings, context: Context) -> None:
        if reason := self.unavailable():
            raise AlgorithmUnavailableError(reason)
        import torch
        from tabfm import tabfm_v1_0_0_pytorch as loader

        from perspectivist.algorithms.text.device import Device

        super().fit(train, context)
        self._device = Device(context)
        dtype = torch.bfloat16 if self._device.precision == "bfloat16" else None
        try:
            # The package's own cache would hold the GPU's memory after the trial.
            self._model = loader.load(
                "regression", self._folder(), device=context.device, dtype=dtype, use_cache=False
            )
        except OSError as error:
            cause = str(error).partition("\n")[0]
            if weights := self._config.weights:
                cause = cause.replace(str(local_copy(weights)), weights)
            raise AlgorithmUnavailableError(f"TabFM's weights cannot be had: {cause}") from error
        context.details["parameters"] = sum(each.numel() for each in self._model.parameters())

    def predict(self, pairs: Pairs) -> FloatArray:
        with self._device.in_use():
            return super().predict(pairs)

    def regressor(self, seed: int) -> Any:
        from tabfm import TabFMRegressor

        return TabFMRegressor(self._model, n_estimators=self._config.estimators, random_state=seed)

    def _regressor_for(self, context: pd.DataFrame, queries: pd.DataFrame) -> Any:
        """On a GPU, small tables share passes, since each pass launches thousands of kernels."""
        regressor = self.regressor(self.regressor_seed)
        if self._device.is_gpu:
            table = Table(len(context) + len(queries), context.shape[1], self._config.estimators)
            regressor.batch_size = table.members_at_once
            for stage in (self._model.col_embedder, self._model.col_embedder_2):
                stage.col_chunk_size = table.columns_at_once
        return regressor

    def _folder(self) -> str | None:
        if self._config.weights:
            return str(local_copy(self._config.weights))
        weights = hub.cached(REPOSITORY, "regression/model.safetensors")
        return str(weights.parent) if weights else None


def _others(size: Size, rows: int) -> int:
    """The most other annotators that so many texts are likely to have."""
    return min(size.annotators - 1, ceil(rows * (size.ratings / size.texts - 1)))


class TabFMColumn(_TabFM):
    """TabFM for each annotator, on the other annotators' ratings of the text."""

    slug: ClassVar[str] = "tabfm-column"
    layout = "column"


class TabFMColumnBert(_TabFM):
    """TabFM for each annotator, on the others' ratings and the text's BERT embedding."""

    slug: ClassVar[str] = "tabfm-column-bert"
    layout = "column-bert"


class TabFMCell(_TabFM):
    """One TabFM for everyone, on the annotator's number and the text's other ratings."""

    slug: ClassVar[str] = "tabfm-cell"
    layout = "cell"


ALL = TabFMColumn, TabFMColumnBert, TabFMCell
