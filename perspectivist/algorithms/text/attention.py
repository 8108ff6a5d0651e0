"""Attention over texts that lie end to end in one row, so that no work is spent on padding.

Every other layer of a transformer treats each token alone, and needs no change.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AttentionInterface

from perspectivist.algorithms.text.cpu import dropout as quick_dropout

NAME = "end_to_end"


def _attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    lengths: list[int],
    dropout: float = 0.0,
    scaling: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """From three tensors of shape (1, heads, tokens, width) to one of (1, tokens, heads, width)."""
    attend = one_by_one if query.device.type == "cpu" else side_by_side
    query = query * (scaling or query.shape[-1] ** -0.5)
    is_causal = bool(getattr(module, "is_causal", False))
    return attend(query[0], key[0], value[0], lengths, dropout, is_causal)[None], None


def one_by_one(
    query: Tensor, key: Tensor, value: Tensor, lengths: list[int], dropout: float, is_causal: bool
) -> Tensor:
    """For a CPU, whose cache holds one text's scores."""
    outputs = []
    for q, k, v in zip(
        *(torch.split(each, lengths, dim=1) for each in (query, key, value)), strict=True
    ):
        scores = q @ k.mT
        if is_causal:
            scores = scores + torch.full_like(scores[0], -torch.inf).triu(1)
        outputs.append((quick_dropout(scores.softmax(dim=-1), dropout) @ v).transpose(0, 1))
    return torch.cat(outputs)


def side_by_side(
    query: Tensor, key: Tensor, value: Tensor, lengths: list[int], dropout: float, is_causal: bool
) -> Tensor:
    """For a GPU: the texts are padded for this step alone, which is one call of SDPA."""
    sizes = torch.tensor(lengths)[:, None]
    places = torch.arange(max(lengths))
    is_token = places < sizes
    # Padding repeats a text's last token. No token attends to it, and its output is dropped.
    tokens = (sizes.cumsum(0) - sizes + places.minimum(sizes - 1)).to(query.device)
    q, k, v = (each[:, tokens].transpose(0, 1) for each in (query, key, value))
    sees = None if is_causal else is_token[:, None, None, :].to(query.device)
    padded = functional.scaled_dot_product_attention(q, k, v, sees, dropout, is_causal, scale=1.0)
    return padded.transpose(1, 2).flatten(0, 1)[is_token.flatten().nonzero()[:, 0].to(query.device)]


AttentionInterface.register(NAME, _attend)
