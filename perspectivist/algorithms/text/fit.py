"""From ratings to a trained network, and from pairs to its outputs."""

import numpy as np
import pandas as pd
import torch

from perspectivist.algorithms.protocol import NO_VALIDATION, Context
from perspectivist.algorithms.text.checkpoint import Checkpoint
from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.embeddings import Embeddings
from perspectivist.algorithms.text.finding import find_encoder, noted_revision
from perspectivist.algorithms.text.loading import load_encoder
from perspectivist.algorithms.text.network import HEADS, Examples, Network
from perspectivist.algorithms.text.packing import Tokens
from perspectivist.algorithms.text.recipes import Recipe
from perspectivist.algorithms.text.training import Training
from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Pairs, Ratings


class Fit:
    """Builds and trains a network on some ratings, and computes its outputs.

    Args:
        recipe: How the network is built and trained.
        encoder: The encoder's name or folder.
        train: The training ratings.
        levels: The classes; for an ordinal head, the lowest and the highest rating.
        context: The trial's context.
    """

    def __init__(
        self, recipe: Recipe, encoder: str, train: Ratings, levels: FloatArray, context: Context
    ) -> None:
        self._recipe, self._levels, self._context = recipe, levels, context
        self._device = device = Device(context)
        revision = noted_revision(encoder, context)
        self._embeddings = Embeddings(encoder, revision, recipe.pooling, device, context.cache)
        self._split = context.validation(train)
        # A dev part brings texts of its own.
        wordings = {
            name: wording
            for each in (train, self._split[1])
            for name, wording in zip(each.texts.names, each.pairs.wordings(), strict=True)
        }
        self._texts, self._annotators = pd.Index(list(wordings)), train.annotators.names
        seed = int(context.rng.integers(2**62))
        with device.in_use():
            torch.manual_seed(seed)
            self._encoder = None
            if not recipe.frozen:
                source = find_encoder(encoder, revision)
                self._encoder = load_encoder(source, recipe.pooling, device)
            inputs = self._inputs(list(wordings.values()))
            width = self._encoder.width if self._encoder else len(inputs[0])
            # Again, since a frozen encoder is loaded only if the cache lacks a text.
            torch.manual_seed(seed)
            head = HEADS[recipe.head](train.annotators.count, width, len(levels))
            self.network = Network(head, self._encoder, inputs, device)
        context.details["parameters"] = self.network.size
        self.training = Training(self.network, recipe, device, context)

    def train(self) -> None:
        context, (fitted, validation) = self._context, self._split
        if not len(validation):
            context.warnings.append(f"{NO_VALIDATION}: took the last epoch.")
        checkpoint = Checkpoint(context.checkpoints, context) if context.checkpoints else None
        with self._device.in_use():
            self.training.run(self.examples(fitted), self.examples(validation), checkpoint)
        del self.training  # The optimiser's state is twice the network's size.

    def examples(self, ratings: Ratings) -> Examples:
        """Turn training or dev ratings into the arrays that the network learns from."""
        levels = self._levels
        if self._recipe.head == "OrdinalHead":
            classes = ((ratings.values - levels[0]) / (np.ptp(levels) or 1)).astype("f4")
        else:
            # The nearest level: a dev rating may lie beyond those of the training ratings.
            classes = np.searchsorted((levels[1:] + levels[:-1]) / 2, ratings.values)
        texts = ratings.texts.positions_in(self._texts)
        annotators = ratings.annotators.positions_in(self._annotators)
        order = np.argsort(texts, kind="stable")
        return Examples(texts[order], annotators[order], classes[order])

    def outputs(self, pairs: Pairs) -> FloatArray:
        """The head's outputs for one or more pairs, of shape (pairs, outputs)."""
        annotators = pairs.annotators.positions_in(self._annotators)
        with self._device.in_use():
            inputs = self._inputs(pairs.wordings())
            return self.network.outputs(inputs, pairs.texts.codes, annotators, self._recipe.batch)

    def _inputs(self, texts: list[str]) -> Tokens | torch.Tensor:
        if self._encoder:
            return self._encoder.tokenise(texts)
        return torch.from_numpy(self._embeddings(texts)).to(self._device.name)
