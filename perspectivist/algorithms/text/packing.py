"""Attention over texts that lie end to end in one row, so that no work is spent on padding.

Every other layer treats each token alone, and needs no change for that. A batch's indices are
built once, reach the device in one copy, and serve all its layers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AttentionInterface

from perspectivist.algorithms.text.device import Device
from perspectivist.algorithms.text.hub import Pooling, padded_shape
from perspectivist.algorithms.text.layers import quick_dropout

ATTENTION = "end_to_end"

Tokens = Sequence[Sequence[int]]


class Packed:
    """A batch for a CPU, which attends to one text at a time so that its scores fit in the cache.

    Attributes:
        ids: The texts' tokens end to end, of shape (1, tokens).
        positions: Each token's position in its text, of the same shape.
    """

    def __init__(self, texts: Tokens, device: Device) -> None:
        self._lengths = [len(each) for each in texts]
        self._rows, self._columns = padded_shape(len(texts), max(self._lengths))
        # A row of padding counts as one token, since attending to none gives NaN.
        sizes = np.r_[self._lengths, np.ones(self._rows - len(texts), np.intp)]
        starts = np.cumsum(self._lengths) - self._lengths
        owners = np.repeat(np.arange(len(texts)), self._lengths)
        positions = np.arange(len(owners)) - starts[owners]
        slots = owners * self._columns + positions
        ids, places, self._slots, self._starts, self._sizes = device.tensors(
            np.concatenate(texts), positions, slots, starts, sizes
        )
        self.ids, self.positions = ids[None], places[None]

    def attend(self, q: Tensor, k: Tensor, v: Tensor, dropout: float, is_causal: bool) -> Tensor:
        """Attend within each text: from (heads, tokens, width) to (tokens, heads, width)."""
        outputs = []
        for query, key, value in zip(
            *(torch.split(each, self._lengths, dim=1) for each in (q, k, v)), strict=True
        ):
            scores = query @ key.mT
            if is_causal:
                scores = scores + torch.full_like(scores[0], -torch.inf).triu(1)
            outputs.append((quick_dropout(scores.softmax(dim=-1), dropout) @ value).transpose(0, 1))
        return torch.cat(outputs)

    def pool(self, states: Tensor, pooling: Pooling) -> Tensor:
        """From the tokens' states, of shape (tokens, width), to a vector for each text."""
        if pooling == "mean":
            return self._means(states)
        last = self._starts + self._sizes[: len(self._lengths)] - 1
        return states.index_select(0, self._starts if pooling == "first" else last)

    def _means(self, states: Tensor) -> Tensor:
        return torch.stack([each.mean(dim=0) for each in torch.split(states, self._lengths)])


class Padded(Packed):
    """A batch for a GPU, whose texts are padded for attention alone, which is one SDPA call."""

    def __init__(self, texts: Tokens, device: Device) -> None:
        super().__init__(texts, device)
        places = torch.arange(self._columns, device=device.name)
        self._sees = (places < self._sizes[:, None])[:, None, None, :]

    def attend(self, q: Tensor, k: Tensor, v: Tensor, dropout: float, is_causal: bool) -> Tensor:
        q, k, v = (self._pad(each.transpose(0, 1)).transpose(1, 2) for each in (q, k, v))
        # Padding comes last, so that no causal token sees it.
        sees = None if is_causal else self._sees
        seen = functional.scaled_dot_product_attention(q, k, v, sees, dropout, is_causal, scale=1.0)
        return seen.transpose(1, 2).flatten(0, 1).index_select(0, self._slots)

    def _means(self, states: Tensor) -> Tensor:
        return (self._pad(states).sum(dim=1) / self._sizes[:, None])[: len(self._lengths)]

    def _pad(self, tokens: Tensor) -> Tensor:
        """From (tokens, …) to (rows, columns, …), filled with zeros."""
        padded = tokens.new_zeros(self._rows * self._columns, *tokens.shape[1:])
        padded[self._slots] = tokens
        return padded.view(self._rows, self._columns, *tokens.shape[1:])


def _attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    packed: Packed,
    dropout: float = 0.0,
    scaling: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    query = query * (scaling or query.shape[-1] ** -0.5)
    is_causal = bool(getattr(module, "is_causal", False))
    return packed.attend(query[0], key[0], value[0], dropout, is_causal)[None], None


AttentionInterface.register(ATTENTION, _attend)
