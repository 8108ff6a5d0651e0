"""Chorus as a saved model's predictor."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import pandas as pd

from perspectivist.algorithms.chorus.algorithm import Chorus, ChorusConfig, Inputs
from perspectivist.algorithms.chorus.ordered import Ordered
from perspectivist.algorithms.chorus.unordered import Unordered
from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.state import Arrays
from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Pairs
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError
from perspectivist.evaluation.fitting import limit_blas_threads
from perspectivist.prediction.parameters import flattened, rebuilt
from perspectivist.prediction.predictor import Answers
from perspectivist.stats.seeds import generator


@dataclass(frozen=True, eq=False)
class ChorusPredictor:
    """A fitted `Chorus`, with the scale of its ratings."""

    slug: ClassVar[str] = Chorus.slug

    chorus: Chorus
    scale: Scale

    @classmethod
    def load(
        cls,
        header: Mapping[str, Any],
        arrays: Arrays,
        names: "tuple[pd.Index[str], pd.Index[str]]",
        scale: Scale,
        seed: int,
    ) -> Self:
        """The inverse of `stored`, given the `names` of the texts and of the annotators.

        Raises:
            InputError: If an encoder's folder has changed.
        """
        # Format 1 has neither options nor inputs, and their defaults are what it assumed.
        chorus = Chorus(ChorusConfig.model_validate(header.get("options", {})), local(seed))
        chorus.inputs = Inputs.model_validate(header.get("inputs", {}))
        chorus.parameters = rebuilt(Ordered if scale.has_order else Unordered, arrays)
        chorus.texts, chorus.annotators = names
        if header.get("weights") != chorus.encoder_digest() or chorus.has_other_layers():
            raise InputError(
                f"The model was fitted with {', '.join(chorus.config.encoders)}, and an encoder "
                "has changed or is gone. Put it back, or fit the model again."
            )
        return cls(chorus, scale)

    @property
    def texts(self) -> "pd.Index[str]":
        return self.chorus.texts

    @property
    def annotators(self) -> "pd.Index[str]":
        return self.chorus.annotators

    @property
    def fields(self) -> tuple[str, ...]:
        return self.chorus.inputs.fields

    @property
    def levels(self) -> FloatArray:
        return self.chorus.levels

    def answers(self, pairs: Pairs) -> Iterator[Answers]:
        with limit_blas_threads():
            for mean, shares, cases in self.chorus.answers(pairs):
                has_order = self.scale.has_order
                interval = self.chorus.interval(mean, shares, cases) if has_order else None
                yield Answers(mean, shares, interval)

    def distribution(self, pairs: Pairs) -> pd.DataFrame:
        with limit_blas_threads():
            return self.chorus.distribution(pairs)

    def labels(self, shares: FloatArray) -> FloatArray:
        return self.scale.best_guess(shares, self.levels)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        header = {
            "options": self.chorus.config.model_dump(mode="json"),
            "inputs": self.chorus.inputs.model_dump(mode="json"),
            "weights": self.chorus.encoder_digest(),
        }
        return header, dict(flattened(self.chorus.parameters))


def local(seed: int) -> Context:
    """The context of a fit or a prediction outside a run: an encoder may use every core."""
    return Context(generator(seed, "algorithm", Chorus.slug), threads=os.cpu_count() or 1)
