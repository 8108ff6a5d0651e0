"""The pretrained models that read texts for chorus: sentence encoders, and classifiers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.algorithms.chorus.wording.meaning import (
    BATCH,
    Encode,
    Encoding,
    encoder_of,
    shortened,
    unit_length,
)
from perspectivist.algorithms.protocol import Context
from perspectivist.io.paths import cache_root

# Strings, with a row for each text and a column for each field.
Texts = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class Classified:
    """What a classifier makes of some texts.

    Attributes:
        scores: Its logits and probabilities in each direction, of shape (texts, scores).
        states: Those behind the logits, of unit length and of shape (directions, texts, width).
    """

    scores: Single
    states: Single


Classify = Callable[[Texts], Classified]


@dataclass(frozen=True)
class Encoders:
    """The encoders that a model uses, by their kind."""

    of_sentences: tuple[Encode, ...] = ()
    classifiers: tuple[Classify, ...] = ()

    @classmethod
    def of(
        cls, names: Sequence[str], encodings: Sequence[Encoding | None], context: Context
    ) -> Self:
        """None of them is loaded until it meets a text that is not cached."""
        of_sentences, classifiers = [], []
        for name, encoding in zip(names, encodings, strict=True):
            if encoding is None or not encoding.classes:
                of_sentences.append(encoder_of(name, encoding, context))
            elif encoding.is_used:
                classifiers.append(classifier_of(name, encoding, context))
        return cls(tuple(of_sentences), tuple(classifiers))


def classifier_of(name: str, encoding: Encoding, context: Context) -> Classify:
    """Gives what a classifier makes of texts. Its outputs are cached, as sentences' vectors are."""
    from perspectivist.algorithms.text.device import Device
    from perspectivist.algorithms.text.embeddings import ClassifierHead, Embeddings

    head, device = ClassifierHead(), Device(context)
    outputs_of = Embeddings(name, encoding.revision, head, device, cache_root(), BATCH)
    return partial(_classified, outputs_of, encoding.classes)


def _classified(outputs_of: Encode, classes: int, texts: Texts) -> Classified:
    """Read the last field with those before it, in both orders. A single field is read alone."""
    inputs = last = [shortened(text) for text in texts[:, -1]]
    if texts.shape[1] > 1:
        earlier = [shortened(" ".join(row)) for row in texts[:, :-1]]
        pairs = [*zip(earlier, last, strict=True), *zip(last, earlier, strict=True)]
        inputs = ["\n".join(pair) for pair in pairs]
    outputs = outputs_of(inputs)
    outputs = outputs.reshape(-1, len(texts), outputs.shape[1])
    scores = logits = outputs[..., :classes]
    if classes > 1:
        scores = np.dstack([logits - logits.mean(axis=2, keepdims=True), softmax(logits, axis=2)])
    return Classified(np.hstack([*scores]), unit_length(outputs[..., classes:]))
