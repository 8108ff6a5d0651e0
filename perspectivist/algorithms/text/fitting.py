"""From ratings to a trained network, and from pairs to its outputs."""

from collections.abc import Sequence

import numpy as np
import torch

from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.text import heads
from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.embeddings import Embeddings, encode
from perspectivist.algorithms.text.encoder import Encoder
from perspectivist.algorithms.text.network import Examples, Network
from perspectivist.algorithms.text.recipe import Recipe
from perspectivist.algorithms.text.training import Training
from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.data.splits import validation_split

_PAIRS_AT_ONCE = 256


class Fit:
    """A network for some training ratings.

    Args:
        recipe: How it is built and trained.
        train: The ratings.
        levels: Its classes; for an ordinal head, the lowest and the highest rating.
        context: The trial's.
    """

    def __init__(
        self, recipe: Recipe, train: Ratings, levels: FloatArray, context: Context
    ) -> None:
        self._recipe, self._train, self._levels, self._context = recipe, train, levels, context
        self._device = device = Device(context)
        self._embeddings = Embeddings(recipe.encoder, recipe.pooling, device, context.cache)
        self._split = validation_split(train, context.rng)
        texts, seed = train.pairs.wordings(), int(context.rng.integers(2**62))
        with device.in_use():
            torch.manual_seed(seed)
            encoder = (
                None if recipe.frozen else Encoder(recipe.encoder, recipe.pooling, device.name)
            )
            inputs = encoder.tokenise(texts) if encoder else self._fixed(texts)
            width = encoder.width if encoder else len(inputs[0])
            # Again, since a frozen encoder is loaded only if the cache lacks a text.
            torch.manual_seed(seed)
            head = getattr(heads, recipe.head)(train.annotators.count, width, len(levels))
            self.network = Network(head, encoder, inputs).to(device.name)
        context.details["parameters"] = sum(each.numel() for each in self.network.parameters())
        self.training = Training(self.network, recipe, device, context)

    def train(self) -> None:
        fitted, validation = self._split
        with self._device.in_use():
            self.training.run(self.examples(fitted), self.examples(validation))
        del self.training  # The optimiser's state is twice the network's size.

    def examples(self, ratings: Ratings) -> Examples:
        """Some of the training ratings, as arrays."""
        if self._recipe.head == "OrdinalHead":
            classes = ((ratings.values - self._levels[0]) / (np.ptp(self._levels) or 1)).astype(
                "f4"
            )
        else:
            classes = np.searchsorted(self._levels, ratings.values)
        texts = ratings.texts.positions_in(self._train.texts.names)
        annotators = ratings.annotators.positions_in(self._train.annotators.names)
        order = np.argsort(texts, kind="stable")
        return Examples(texts[order], annotators[order], classes[order])

    def outputs(self, pairs: Pairs) -> FloatArray:
        """The head's outputs for one or more pairs, of shape (pairs, outputs)."""
        device, encoder = self._device, self.network.encoder
        annotators = pairs.annotators.positions_in(self._train.annotators.names)
        rows = torch.from_numpy(np.stack([pairs.texts.codes, annotators])).to(device.name)
        with device.in_use(), torch.no_grad():
            if encoder:
                tokens = encoder.tokenise(pairs.wordings())
                vectors = encode(encoder, tokens, device, self._recipe.batch)
            else:
                vectors = self._fixed(pairs.wordings())
            outputs = [
                self.network.head(vectors[texts], torch.arange(len(texts), device=device.name), who)
                for texts, who in torch.split(rows, _PAIRS_AT_ONCE, dim=1)
            ]
        return torch.cat(outputs).cpu().numpy().astype(np.float64)

    def _fixed(self, texts: Sequence[str]) -> torch.Tensor:
        return torch.from_numpy(self._embeddings(texts)).to(self._device.name)
