"""Chorus as an algorithm. `docs/explanations/chorus.md` explains the model."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, cast

import numpy as np
import pandas as pd
from pydantic import field_validator

from perspectivist.algorithms.chorus.circles import groups_of, members
from perspectivist.algorithms.chorus.fallback import Fallback
from perspectivist.algorithms.chorus.folds import CASES, EncodedPairs, TrainingData
from perspectivist.algorithms.chorus.intervals import COVERAGE, shortest
from perspectivist.algorithms.chorus.ordered import Ordered
from perspectivist.algorithms.chorus.outside.design import Feature, features_in
from perspectivist.algorithms.chorus.outside.use import FeatureUse
from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.algorithms.chorus.screening import MOST_UNSCREENED, screened_encoding
from perspectivist.algorithms.chorus.unordered import Unordered
from perspectivist.algorithms.chorus.wording.description import Wording
from perspectivist.algorithms.chorus.wording.encoders import Encoders, Texts
from perspectivist.algorithms.chorus.wording.meaning import MOST_CHARACTERS, Encoding, layers_of
from perspectivist.algorithms.protocol import Context, Cost, Size
from perspectivist.algorithms.text.finding import folders_of
from perspectivist.algorithms.text.shapes import shape_of
from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.collection import Collection, collection_of
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Pairs, Ratings, joined
from perspectivist.io.paths import folder_digest
from perspectivist.models.thresholds import Thresholds
from perspectivist.records import Record

Part = Literal[
    "wording",
    "attributes",
    "slopes",
    "noise",
    "tastes",
    "circles",
    "blend",
    "habits",
    "correction",
    "features",
    "personal",
]

Answer = tuple[FloatArray, FloatArray, IntArray]

USELESS_FEATURES = "The features predict no held-out rating better, so chorus does without them."

_PAIRS_AT_ONCE = 4000
_MOST_SHARES_KEPT = 2_000_000
_THREADS_OF_ENCODER = 2
# An encoder reads about so much of two fields, at four characters a token.
_MOST_TOKENS = 2 * MOST_CHARACTERS // 4
_MOST_CHECKED, _TOLERANCE = 1000, 1.5
# The case of a pair that the fallback answers, after those of `EncodedPairs.cases`.
_FALLEN_BACK = CASES


class ChorusConfig(Record):
    """Nothing needs tuning.

    Attributes:
        encoder: A pretrained sentence encoder or sequence classifier: its name on the Hugging Face
            Hub, or a folder. Several are a list, or have commas between them.
        without: Parts to leave out, to show what each is worth.
    """

    encoder: str | tuple[str, ...] | None = None
    without: tuple[Part, ...] = ()

    @property
    def encoders(self) -> tuple[str, ...]:
        """The name of each encoder."""
        if not self.encoder:
            return ()
        return (self.encoder,) if isinstance(self.encoder, str) else self.encoder

    @field_validator("encoder")
    @classmethod
    def _split_names(cls, names: str | tuple[str, ...] | None) -> str | tuple[str, ...] | None:
        """One name stays a string, so that it makes the same trial however it is written."""
        if isinstance(names, str):
            if "," not in names or Path(names).is_dir():
                return names
            names = tuple(name.strip() for name in names.split(","))
        distinct = tuple(dict.fromkeys(filter(None, names or ())))
        return distinct[0] if len(distinct) == 1 else distinct or None


class Inputs(Record):
    """How a fitted model reads what it is asked.

    Attributes:
        fields: The separate parts of a text, if there are several.
        groups: The attributes' values that it tells annotators apart by.
        mirrored: Whether two points were swapped. They are if the first rating is the higher, so
            that it is no matter which is which.
        encoding: How its first encoder is used, if it has one.
        further_encodings: How the others are.
        features: The outside features that it reads of a new text.
        had_features: Whether it was given any, even if none varied.
    """

    fields: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    mirrored: bool = False
    encoding: Encoding | None = None
    further_encodings: tuple[Encoding, ...] = ()
    features: tuple[Feature, ...] = ()
    had_features: bool = False


class Chorus:
    """The text's value, seen through each annotator's offset, slope, noise and tastes.

    An unseen text is judged by its wording and any outside features, and an unseen annotator by
    their attributes.
    """

    slug: ClassVar[str] = "chorus"
    version: ClassVar[int] = 4
    takes_categories: ClassVar[bool] = True
    takes_descriptions: ClassVar[bool] = True
    Config: ClassVar[type[Record]] = ChorusConfig

    texts: "pd.Index[str]"
    annotators: "pd.Index[str]"
    inputs: Inputs
    parameters: Ordered | Unordered

    def __init__(self, config: ChorusConfig, context: Context | None = None) -> None:
        """`context` tells a saved model where to run its encoder."""
        self.config, self._context = config, context
        self._asked: tuple[Pairs, list[Answer]] | None = None

    def weight_folders(self) -> list[str]:
        return [folder for name in self.config.encoders for folder in folders_of(name)]

    def encoder_digest(self) -> str | None:
        """A hash of the encoders that are folders, for a saved model. None without encoders."""
        names = self.config.encoders
        return ",".join(map(folder_digest, names)) if names else None

    def has_other_layers(self) -> bool:
        """Whether the later layers of an encoder in a folder have changed since the fit."""
        encodings = zip(self.config.encoders, self._encodings, strict=True)
        return any(then and then.layers != layers_of(name) for name, then in encodings)

    def cost(self, size: Size) -> Cost:
        seconds = 0.1 + 6e-5 * min(size.ratings, 40_000) + 2e-5 * size.ratings
        if not self.config.encoder:
            return Cost(seconds)
        read = replace(size, mean_tokens=min(size.mean_tokens, _MOST_TOKENS))
        for shape, is_classifier in map(shape_of, self.config.encoders):
            # The most that it can take: nothing is cached, and a classifier reads all texts twice.
            seconds += shape.cost(read, 0, 1).seconds * (2 if is_classifier else 1)
        return Cost(seconds, _THREADS_OF_ENCODER)

    def fit(self, train: Ratings, context: Context) -> None:
        for_new_texts, without, self._context = False, self.config.without, context
        self._asked = None
        if context.dev is not None:
            known = context.dev.texts.positions_in(train.texts.names) != UNSEEN
            train, for_new_texts = joined(train, context.dev), bool(known.mean() < 0.5)
            context.details["refit_on_dev"] = "yes"
        self.texts, self.annotators, scale = train.texts.names, train.annotators.names, train.scale
        attributes = None if "attributes" in without else train.attributes
        takes_features = train.features is not None and "features" not in without
        is_binary = scale.has_order and len(Thresholds.of(train).values) == 2
        self.inputs = Inputs(
            fields=() if train.fields is None else tuple(train.fields.columns),
            groups=groups_of(attributes, self.annotators),
            mirrored=bool(is_binary and train.values[0] == scale.high),
            features=features_in(train.pairs.text_features()) if takes_features else (),
            had_features=takes_features,
        )
        if self.inputs.mirrored:
            swapped = np.where(train.values == scale.low, scale.high, scale.low)
            train = replace(train, values=swapped)

        wording, described = self._fit_wording(train, context)
        text, annotator = train.texts.codes, train.annotators.codes
        groups = members(attributes, self.annotators, self.inputs.groups)
        use, (personal, is_covered) = None, _no_features(len(train))
        features = self.inputs.features
        found = FeatureUse.fit(train, features, described, without) if features else None
        if found is not None:
            use, described, personal = found
            is_covered = use.is_covered[text, None]
        elif takes_features:
            context.warnings.append(USELESS_FEATURES)
        pairs = EncodedPairs(
            text, annotator, described[text], groups[annotator], personal, is_covered
        )
        training = TrainingData(train, pairs, without, for_new_texts, context)
        learnt = (Ordered if scale.has_order else Unordered).learn(training, wording, described)
        fallback = Fallback.of(train)
        if collection_of(train) != Collection.ORDINARY or _is_lost(learnt, training, fallback):
            fallback = fallback.everywhere()
        self.parameters = replace(learnt, fallback=fallback, feature_use=use)

    @property
    def levels(self) -> FloatArray:
        """The ratings that a distribution is over."""
        return self.parameters.levels

    def predict(self, pairs: Pairs) -> FloatArray:
        return np.concatenate([prediction for prediction, *_ in self._kept_answers(pairs)])

    def predict_blind(self, pairs: Pairs) -> FloatArray:
        """Predict as if every annotator were unseen, and had no attributes."""
        return np.concatenate([prediction for prediction, *_ in self.answers(pairs, blind=True)])

    def distribution(self, pairs: Pairs) -> pd.DataFrame:
        """The probability of each rating. On an ordered scale, its mean is the prediction."""
        shares = [each for _, each, _ in self._kept_answers(pairs)]
        return pd.DataFrame(np.concatenate(shares), columns=self.levels)

    def distribution_blind(self, pairs: Pairs) -> pd.DataFrame:
        shares = [each for _, each, _ in self.answers(pairs, blind=True)]
        return pd.DataFrame(np.concatenate(shares), columns=self.levels)

    def predict_interval(self, pairs: Pairs) -> tuple[FloatArray, FloatArray]:
        """The bounds between which nine ratings in ten lie."""
        lower, upper = np.hstack([self.interval(*each) for each in self._kept_answers(pairs)])
        return lower, upper

    def answers(self, pairs: Pairs, *, blind: bool = False) -> Iterator[Answer]:
        """Yield predictions, distributions and `EncodedPairs.cases`, in at least one batch."""
        known = self.texts.get_indexer(pairs.texts.names)
        described = self.parameters.described[known]
        new = np.flatnonzero(known == UNSEEN)
        if len(new):
            described[new] = self.parameters.wording.describe(
                self._fields(pairs)[new], self._encoders
            )
        use = self.parameters.feature_use
        if use is not None:
            table = pairs.text_features().iloc[new]
            design, is_covered = use.of_texts(known, table, self.inputs.features)
            described[new] = use.with_guesses(described[new], design[new], is_covered[new])
        people, attributes = self.annotators, pairs.attributes
        if blind:
            people, attributes = people[:0], None
        annotator = people.get_indexer(pairs.annotators.names)
        groups = members(attributes, pairs.annotators.names, self.inputs.groups)
        for start in range(0, max(len(pairs), 1), _PAIRS_AT_ONCE):
            text, who = (
                each.codes[start:][:_PAIRS_AT_ONCE] for each in (pairs.texts, pairs.annotators)
            )
            outside = _no_features(len(text))
            if use is not None:
                outside = use.personal_terms(design[text], annotator[who]), is_covered[text, None]
            queries = EncodedPairs(
                known[text], annotator[who], described[text], groups[who], *outside
            )
            prediction, shares, cases = self._answer(queries)
            if self.inputs.mirrored:
                prediction, shares = self.levels.sum() - prediction, shares[:, ::-1]
            yield prediction, shares, cases

    def _kept_answers(self, pairs: Pairs) -> Iterable[Answer]:
        """`answers`. A trial asks three times about the same pairs, so the last are kept."""
        if len(pairs) * len(self.levels) > _MOST_SHARES_KEPT:
            return self.answers(pairs)
        if not self._asked or self._asked[0] is not pairs:
            self._asked = pairs, [*self.answers(pairs)]
        return self._asked[1]

    def _answer(self, queries: EncodedPairs) -> Answer:
        fitted, fallback, cases = self.parameters, self.parameters.fallback, queries.cases
        prediction, shares = fitted.predict(queries)
        if fallback is None:
            return prediction, shares, cases
        rows = np.flatnonzero(fallback.answers_for(queries.text, queries.annotator))
        if isinstance(fitted, Ordered):
            shares[rows] = fallback.shares(
                queries.text[rows], queries.annotator[rows], fitted.thresholds
            )
            prediction[rows] = shares[rows] @ self.levels
        else:
            shares[rows] = fallback.shares(queries.text[rows], queries.annotator[rows], None)
            prediction[rows] = self.levels[shares[rows].argmax(axis=1)]
        cases[rows] = _FALLEN_BACK
        return prediction, shares, cases

    def interval(
        self, prediction: FloatArray, shares: FloatArray, cases: IntArray
    ) -> tuple[FloatArray, FloatArray]:
        """The bounds for a batch of `answers`, on an ordered scale."""
        fitted = cast(Ordered, self.parameters)
        return shortest(
            fitted.thresholds, shares, prediction, np.r_[fitted.masses, COVERAGE][cases]
        )

    def _fit_wording(self, train: Ratings, context: Context) -> tuple[Wording, Single]:
        """`Wording.fit`. On many texts, a classifier must first prove itself on a sample."""
        texts, names = self._fields(train.pairs), self.config.encoders
        encodings = [Encoding.of(name, context) for name in names]
        if any(encoding.revision for encoding in encodings):
            context.details["encoder_revision"] = ",".join(e.revision or "" for e in encodings)

        def fit_with(chosen: list[Encoding]) -> tuple[Wording, Single]:
            if chosen:
                update = {"encoding": chosen[0], "further_encodings": tuple(chosen[1:])}
                self.inputs = self.inputs.model_copy(update=update)
            self._encoders = Encoders.of(names, chosen, context)
            guess = "wording" not in self.config.without
            return Wording.fit(train, texts, self._encoders, context.rng, guess=guess)

        if len(texts) <= MOST_UNSCREENED:
            return fit_with(encodings)
        untried = [e.model_copy(update={"is_used": not e.classes}) for e in encodings]
        wording, described = fit_with(untried)
        screened = [
            screened_encoding(name, encoding, train, texts, described, context)
            for name, encoding in zip(names, encodings, strict=True)
        ]
        return (wording, described) if screened == untried else fit_with(screened)

    @property
    def _encodings(self) -> tuple[Encoding | None, ...]:
        """One for each encoder. A model that was saved without its encoder's has None."""
        return (self.inputs.encoding, *self.inputs.further_encodings) if self.config.encoder else ()

    @cached_property
    def _encoders(self) -> Encoders:
        return Encoders.of(self.config.encoders, self._encodings, cast(Context, self._context))

    def _fields(self, pairs: Pairs) -> Texts:
        """Each text's fields, as in training. A text that comes whole has a field on each line."""
        names = [*self.inputs.fields]
        if names and pairs.fields is not None and {*names} <= {*pairs.fields}:
            return pairs.text_fields()[names].to_numpy(object)
        count = len(names) or 1
        lines = ([""] * count + text.split("\n", count - 1) for text in pairs.wordings())
        return np.array([each[-count:] for each in lines], object).reshape(-1, count)


def _no_features(pairs: int) -> tuple[Single, BoolArray]:
    """`personal` and `is_covered` of `EncodedPairs`, without any columns."""
    return np.zeros((pairs, 0), np.float32), np.zeros((pairs, 0), bool)


def _is_lost(learnt: Ordered | Unordered, training: TrainingData, fallback: Fallback) -> bool:
    """Whether chorus predicts ratings that it has seen far worse than the fallback would new ones.

    It does if holding a rating out gave the rating away, in a manner that `collection_of` misses.
    """
    train, scale = training.train, training.train.scale
    rows = np.linspace(0, len(train) - 1, min(len(train), _MOST_CHECKED)).astype(np.intp)
    prediction, shares = learnt.predict(training.pairs.take(rows))
    loss = scale.loss(train.values[rows], prediction if scale.has_order else shares).mean()
    return bool(loss > _TOLERANCE * fallback.sd**2 * scale.vectors(train.values).var(axis=0).sum())
