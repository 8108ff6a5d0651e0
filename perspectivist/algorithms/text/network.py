"""A head on an encoder, and the ratings that it learns from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from perspectivist.algorithms.text.encoder import Encoder, Tokens
from perspectivist.algorithms.text.heads import Cells, Head
from perspectivist.arrays import IntArray


@dataclass(frozen=True, eq=False)
class Examples:
    """Ratings as arrays, sorted by text. `classes` is as in `Cells`."""

    texts: IntArray
    annotators: IntArray
    classes: np.ndarray

    def batches(self, size: int, rng: np.random.Generator) -> Iterator[IntArray]:
        """The distinct texts in a random order, some at a time."""
        order = rng.permutation(np.unique(self.texts))
        return (order[first : first + size] for first in range(0, len(order), size))

    def cells(self, batch: IntArray, part: IntArray, device: str) -> Cells:
        """The ratings of the texts at some positions of a batch."""
        starts, ends = (np.searchsorted(self.texts, batch, side) for side in ("left", "right"))
        rows = np.concatenate([np.arange(starts[at], ends[at]) for at in part])
        texts = np.repeat(np.arange(len(part)), (ends - starts)[part])
        return Cells(
            texts=torch.from_numpy(texts).to(device),
            annotators=torch.from_numpy(self.annotators[rows]).to(device),
            classes=torch.from_numpy(self.classes[rows]).to(device),
            batch_texts=len(batch),
            batch_ratings=int((ends - starts).sum()),
        )


class Network(nn.Module):
    """A head on an encoder that is fine-tuned, or on vectors that are fixed."""

    def __init__(self, head: Head, encoder: Encoder | None, inputs: Tokens | Tensor) -> None:
        super().__init__()
        self.head, self.encoder, self._inputs = head, encoder, inputs

    def lengths(self, texts: IntArray) -> list[int]:
        return [len(self._inputs[text]) if self.encoder else 1 for text in texts]

    def vectors(self, texts: IntArray) -> Tensor:
        if isinstance(self._inputs, Tensor):
            return self._inputs[torch.from_numpy(texts).to(self._inputs.device)]
        vectors: Tensor = self.encoder([self._inputs[text] for text in texts])  # type: ignore[misc]
        return vectors
