"""A text model's network: an encoder or fixed vectors, and a head that rates for each person."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.encoder import Encoder
from perspectivist.algorithms.text.packing import Tokens
from perspectivist.arrays import FloatArray, IntArray

_PERSONAL_WIDTH = 5
_DROPOUT = 0.5
_PAIRS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Cells:
    """The ratings of some texts, as tensors.

    Attributes:
        texts: For each rating, its row among the vectors.
        annotators: For each rating, its annotator.
        classes: For each rating, its position among the levels; or for an ordinal head, its share
            of the way from the lowest to the highest.
        batch_texts: The number of texts in the whole batch, of which these may be a part.
        batch_ratings: The number of ratings in the whole batch.
    """

    texts: Tensor
    annotators: Tensor
    classes: Tensor
    batch_texts: int
    batch_ratings: int


class Head(nn.Module):
    """Turns texts' vectors into a row of outputs for each pair. Annotator −1 is the mean of all."""

    def loss(self, vectors: Tensor, cells: Cells) -> Tensor:
        """The share of their batch's loss that comes from these ratings."""
        raise NotImplementedError


class _PerAnnotator(nn.Module):
    """A linear layer for each annotator, each initialised as `nn.Linear` would be."""

    def __init__(self, annotators: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(annotators, outputs, inputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(annotators, outputs).uniform_(-bound, bound))

    def of(self, annotators: Tensor) -> tuple[Tensor, Tensor]:
        """These annotators' weights and biases."""
        weight, bias = (
            each.index_select(0, annotators.clamp(0)) for each in (self.weight, self.bias)
        )
        if not self.training:
            unseen = annotators < 0
            weight[unseen], bias[unseen] = self.weight.mean(dim=0), self.bias.mean(dim=0)
        return weight, bias


class MultitaskHead(Head):
    """A classifier for each annotator. Only those who occur in a batch are computed."""

    def __init__(self, annotators: int, width: int, classes: int) -> None:
        super().__init__()
        self.personal = _PerAnnotator(annotators, width, classes)

    def forward(self, vectors: Tensor, texts: Tensor, annotators: Tensor) -> Tensor:
        present, of_rating = torch.unique(annotators, return_inverse=True)
        weight, bias = self.personal.of(present)
        logits = torch.einsum("th,akh->tak", vectors, weight) + bias
        return logits[texts, of_rating]

    def loss(self, vectors: Tensor, cells: Cells) -> Tensor:
        """Cross-entropy, summed over a text's annotators and averaged over the texts."""
        logits = self(vectors, cells.texts, cells.annotators)
        return functional.cross_entropy(logits, cells.classes, reduction="sum") / cells.batch_texts


class _MasdaHead(Head):
    """A small linear map for each annotator, then one decoder. Each layer drops half its input."""

    def __init__(self, annotators: int, width: int, outputs: int) -> None:
        super().__init__()
        self.personal = _PerAnnotator(annotators, width, _PERSONAL_WIDTH)
        self.attention = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(width, annotators))
        self.decoder = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(_PERSONAL_WIDTH, outputs))

    def forward(self, vectors: Tensor, texts: Tensor, annotators: Tensor) -> Tensor:
        weight, bias = self.personal.of(annotators)
        inputs = functional.dropout(vectors.index_select(0, texts), _DROPOUT, self.training)
        outputs: Tensor = self.decoder(torch.einsum("nh,nuh->nu", inputs, weight) + bias)
        return outputs


class OrdinalHead(_MasdaHead):
    """One number, whose logistic is the rating's place on the scale. The attention is unused."""

    def __init__(self, annotators: int, width: int, classes: int) -> None:
        super().__init__(annotators, width, 1)

    def loss(self, vectors: Tensor, cells: Cells) -> Tensor:
        """The mean squared error over the ratings."""
        places = self(vectors, cells.texts, cells.annotators)[:, 0].float().sigmoid()
        return functional.mse_loss(places, cells.classes, reduction="sum") / cells.batch_ratings


class CategoricalHead(_MasdaHead):
    """Logits for each class, and a gold pathway that predicts a text's commonest class."""

    def loss(self, vectors: Tensor, cells: Cells) -> Tensor:
        """The mean cross-entropy over the ratings, plus the gold pathway's over the texts."""
        logits = self(vectors, cells.texts, cells.annotators)
        own = functional.cross_entropy(logits, cells.classes, reduction="sum")
        return own / cells.batch_ratings + self.gold_loss(vectors, cells) / cells.batch_texts

    def gold_loss(self, vectors: Tensor, cells: Cells) -> Tensor:
        """The loss of predicting each text's commonest class. It trains attention and decoder."""
        with torch.no_grad():
            weight, bias = self.personal.weight, self.personal.bias
            inputs = vectors[:, None].expand(-1, len(weight), -1)
            inputs = functional.dropout(inputs, _DROPOUT, self.training)
            views = torch.einsum("tah,auh->tau", inputs, weight) + bias
        shares = self.attention(vectors.detach()).softmax(dim=1)
        logits = self.decoder(torch.einsum("ta,tau->tu", shares, views))
        votes = torch.zeros(logits.shape, device=logits.device)
        votes.index_put_((cells.texts, cells.classes), votes.new_ones(()), accumulate=True)
        return functional.cross_entropy(logits, votes.argmax(dim=1), reduction="sum")


HEADS = {each.__name__: each for each in (MultitaskHead, CategoricalHead, OrdinalHead)}


@dataclass(frozen=True, eq=False)
class Examples:
    """Ratings as arrays, sorted by text. `classes` is as in `Cells`."""

    texts: IntArray
    annotators: IntArray
    classes: np.ndarray

    def batches(self, size: int, rng: np.random.Generator) -> Iterator[IntArray]:
        """Batches of the distinct texts, in a random order."""
        order = rng.permutation(np.unique(self.texts))
        return (order[first : first + size] for first in range(0, len(order), size))

    def cells(self, batch: IntArray, part: IntArray, device: Device) -> Cells:
        """The ratings of the texts at some positions of a batch."""
        starts, ends = (np.searchsorted(self.texts, batch, side) for side in ("left", "right"))
        rows = np.concatenate([np.arange(starts[at], ends[at]) for at in part])
        texts = np.repeat(np.arange(len(part)), (ends - starts)[part])
        of_text, annotators = device.tensors(texts, self.annotators[rows])
        return Cells(
            texts=of_text,
            annotators=annotators,
            classes=device.tensors(self.classes[rows])[0],
            batch_texts=len(batch),
            batch_ratings=int((ends - starts).sum()),
        )


class Network(nn.Module):
    """A head on an encoder that is fine-tuned, or on vectors that are fixed."""

    def __init__(
        self, head: Head, encoder: Encoder | None, inputs: Tokens | Tensor, device: Device
    ) -> None:
        super().__init__()
        self.head, self.encoder, self._inputs, self._device = head, encoder, inputs, device
        self.size = sum(each.numel() for each in self.parameters())
        self.to(device.name)

    def lengths(self, texts: IntArray) -> list[int]:
        return [len(self._inputs[text]) if self.encoder else 1 for text in texts]

    def vectors(self, texts: IntArray) -> Tensor:
        if isinstance(self._inputs, Tensor):
            return self._inputs[self._device.tensors(texts)[0]]
        vectors: Tensor = self.encoder([self._inputs[text] for text in texts])  # type: ignore[misc]
        return vectors

    @torch.no_grad()
    def outputs(
        self, inputs: Tokens | Tensor, texts: IntArray, annotators: IntArray, batch: int
    ) -> FloatArray:
        """The head's outputs for pairs of a position in `inputs` and an annotator."""
        self.eval()
        vectors = inputs if isinstance(inputs, Tensor) else self.encoder.encode(inputs, batch)  # type: ignore[union-attr]
        pairs = torch.stack([*self._device.tensors(texts, annotators)])
        outputs = [
            self.head(vectors[some], torch.arange(len(some), device=some.device), who)
            for some, who in torch.split(pairs, _PAIRS_AT_ONCE, dim=1)
        ]
        return torch.cat(outputs).cpu().numpy().astype(np.float64)
