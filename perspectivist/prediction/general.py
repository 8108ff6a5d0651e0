"""Any algorithm as a model's predictor. It is asked as a run's trial would ask it."""

import shutil
import warnings
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Self

import numpy as np
import pandas as pd

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import (
    Algorithm,
    CanBeSaved,
    GivesDistributions,
    GivesIntervals,
)
from perspectivist.algorithms.registry import BUILT_IN
from perspectivist.algorithms.state import Arrays, decoded, encoded
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.levels import between_neighbours, on_levels
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError, PerspectivistError
from perspectivist.evaluation.fitting import SHARES_AT_ONCE, limit_blas_threads, predictions_of
from perspectivist.evaluation.metrics import checked
from perspectivist.evaluation.scores import nudged, scored_levels, usual_shares
from perspectivist.prediction.algorithms import cannot_be_saved, own_errors
from perspectivist.prediction.descriptions import Descriptions
from perspectivist.prediction.predictor import Answers
from perspectivist.records import Record

_OWN = "algorithm."
_MOST_CHECKED = 200


class Scratch:
    """A temporary folder that lasts as long as this object."""

    def __init__(self) -> None:
        self.path = Path(mkdtemp(prefix="perspectivist-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class Coding(Record):
    """How an algorithm was shown the ratings.

    Attributes:
        fields: The separate parts of a text, if there are several.
        levels: The points of the scale. None if it is too fine for a label to mean anything.
        usual: The share of each point among the training ratings, which settles ties.
        codes: For categories, the code that the algorithm knows each by. `usual` is in that order.
    """

    fields: tuple[str, ...]
    levels: tuple[float, ...] | None
    usual: tuple[float, ...]
    codes: tuple[int, ...]

    @classmethod
    def of(cls, ratings: Ratings, train: Ratings, codes: IntArray | None) -> Self:
        """Describe all the `ratings`, of which the algorithm is shown `train` under these codes."""
        levels = scored_levels(ratings)
        return cls(
            fields=() if ratings.fields is None else tuple(ratings.fields.columns),
            levels=None if levels is None else tuple(levels.tolist()),
            usual=() if levels is None else tuple(usual_shares(train, levels).tolist()),
            codes=() if codes is None else tuple(codes.tolist()),
        )


@dataclass(frozen=True, eq=False)
class GeneralPredictor:
    """A fitted algorithm other than chorus.

    Attributes:
        threads: How many the algorithm may use.
        scratch: The folder that it was given to write in, which it may still need.
    """

    choice: Choice
    model: Algorithm
    scale: Scale
    coding: Coding
    texts: "pd.Index[str]"
    annotators: "pd.Index[str]"
    descriptions: Descriptions
    threads: int = 1
    scratch: Scratch | None = None

    @classmethod
    def load(
        cls,
        choice: Choice,
        header: Mapping[str, Any],
        arrays: Arrays,
        texts: pd.DataFrame,
        annotators: "pd.Index[str]",
        scale: Scale,
    ) -> Self:
        """The inverse of `stored`, for an algorithm that the user trusts.

        Raises:
            InputError: If the algorithm has another version, or other weights.
        """
        version = str(choice.declared.version)
        if header["version"] != version:
            raise InputError(
                f"The model was fitted with another version of {choice.slug} than this one, "
                f"{version}. Fit it again."
            )
        choice = choice.configured(header["options"])
        if header["weights"] != [*choice.weights]:
            raise InputError(
                f"The model was fitted with weights of {choice.slug} that have changed or are "
                "gone. Put them back, or fit the model again."
            )
        plain = decoded({name: arrays[name] for name in arrays if not name.startswith(_OWN)})
        own = {name.removeprefix(_OWN): arrays[name] for name in arrays if name.startswith(_OWN)}
        coding, keys = Coding.model_validate(header["inputs"]), pd.Index(texts.iloc[:, 0])
        descriptions = Descriptions.from_arrays(plain, texts)
        return cls(choice, _restored(choice, own), scale, coding, keys, annotators, descriptions)

    @property
    def slug(self) -> str:
        return self.choice.slug

    @property
    def fields(self) -> tuple[str, ...]:
        return self.coding.fields

    @cached_property
    def levels(self) -> FloatArray | None:
        return None if self.coding.levels is None else np.array(self.coding.levels)

    def answers(self, pairs: Pairs) -> Iterator[Answers]:
        points = len(self.coding.usual)
        if not len(pairs):
            shares = None if self.levels is None else np.zeros((0, points))
            yield Answers(np.zeros(0), shares, None)
            return
        batches = 1 + len(pairs) * points // SHARES_AT_ONCE
        for rows in np.array_split(np.arange(len(pairs)), batches):
            with limit_blas_threads(self.threads), own_errors(self.slug):
                answers = self._answers(self._as_in_a_run(pairs.take(rows)))
            yield self._in_own_codes(answers)

    def distribution(self, pairs: Pairs) -> pd.DataFrame:
        batches = [answers.shares for answers in self.answers(pairs) if answers.shares is not None]
        if not batches:
            raise InputError(
                f"The scale {self.scale} is too fine for {self.slug} to give the share of each "
                "rating. Ask for pairs, or fit chorus."
            )
        return pd.DataFrame(np.concatenate(batches), columns=self.levels)

    def labels(self, shares: FloatArray) -> FloatArray:
        levels, codes = np.array(self.coding.levels), self.coding.codes
        order = np.argsort(codes) if codes else np.arange(len(levels))
        usual = np.array(self.coding.usual)
        return self.scale.best_guess(nudged(shares[:, order], usual), levels[order])

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        if not isinstance(self.model, CanBeSaved):
            raise cannot_be_saved(self.choice)
        with own_errors(self.slug):
            own = encoded(self.model.to_arrays())
        self._require_same(_restored(self.choice, own))
        header = {
            "version": str(self.choice.declared.version),
            "options": self.choice.options,
            "inputs": self.coding.model_dump(mode="json"),
            "weights": [*self.choice.weights],
        }
        arrays = encoded(self.descriptions.to_arrays())
        return header, arrays | {_OWN + name: cells for name, cells in own.items()}

    def _as_in_a_run(self, pairs: Pairs) -> Pairs:
        attributes = pairs.attributes
        if attributes is not None and not (self.choice.takes_descriptions and attributes.size):
            attributes = None
        return replace(self.descriptions.added_to(pairs), attributes=attributes)

    def _answers(self, pairs: Pairs) -> Answers:
        model, levels, shares, interval = self.model, self.levels, None, None
        if levels is not None and isinstance(model, GivesDistributions):
            shares = on_levels(checked(model.distribution(pairs), len(pairs)), levels)
        if not self.scale.has_order:
            if shares is None:
                raise PerspectivistError("A model that takes categories needs distribution(pairs).")
            return Answers(np.full(len(pairs), np.nan), shares, None)
        mean = self._on_scale(predictions_of(model, pairs))
        if levels is not None and shares is None:
            shares = between_neighbours(mean, levels).to_numpy()
        if isinstance(model, GivesIntervals):
            bounds = np.asarray(model.predict_interval(pairs), np.float64)
            if bounds.shape != (2, len(pairs)) or not np.isfinite(bounds).all():
                raise PerspectivistError(
                    "predict_interval() must return two finite numbers for each pair."
                )
            interval = self.scale.nearest(bounds[0]), self.scale.nearest(bounds[1])
        return Answers(mean, shares, interval)

    def _on_scale(self, predictions: FloatArray) -> FloatArray:
        off = int(np.sum(~self.scale.holds(predictions)))
        # For our own algorithms, clipping is a step of the method.
        if off and self.slug not in BUILT_IN:
            warnings.warn(
                f"{off:,} of {len(predictions):,} predictions were off the scale {self.scale}, "
                "and count as its nearest end.",
                stacklevel=2,
            )
        return self.scale.nearest(predictions)

    def _in_own_codes(self, answers: Answers) -> Answers:
        """Undo the renumbering of categories."""
        mean, shares, interval = answers
        codes = self.coding.codes
        if not codes or shares is None:
            return answers
        if self.scale.has_order and codes[0]:
            mean = self.scale.mirrored(mean)
            if interval is not None:
                interval = self.scale.mirrored(interval[1]), self.scale.mirrored(interval[0])
        return Answers(mean, shares[:, codes], interval)

    def _require_same(self, restored: Algorithm) -> None:
        """A subclass inherits `to_arrays`, which may then leave out what the subclass learns."""
        rows = np.arange(_MOST_CHECKED)
        texts = Keys.encode(self.texts[rows % len(self.texts)])
        people = Keys.encode(self.annotators[rows % len(self.annotators)])
        pairs = self._as_in_a_run(Pairs(texts, people))
        with limit_blas_threads(self.threads), own_errors(self.slug), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            both = self._answers(pairs), replace(self, model=restored)._answers(pairs)
        for before, after in zip(*both, strict=True):
            if before is None or after is None:
                continue
            if not np.allclose(before, after, atol=1e-5, equal_nan=True):
                raise PerspectivistError(
                    f"Nothing was saved: {self.slug} predicts otherwise after load_arrays(). Put "
                    "all that it learns in to_arrays()."
                )


def _restored(choice: Choice, arrays: Arrays) -> Algorithm:
    with own_errors(choice.slug):
        model = choice.build()
        if not isinstance(model, CanBeSaved):
            raise cannot_be_saved(choice)
        model.load_arrays(decoded(arrays))
    return model
