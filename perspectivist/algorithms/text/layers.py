"""Quicker equivalents of a transformer's attention, linear layers and dropout.

Attention takes texts that lie end to end in one row, so that no work is spent on padding. Every
other layer treats each token alone, and needs no change for that.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AttentionInterface

ATTENTION = "end_to_end"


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
    """Attend within each text: from (1, heads, tokens, width) to (1, tokens, heads, width)."""
    attend = attend_one_by_one if query.device.type == "cpu" else attend_padded
    query = query * (scaling or query.shape[-1] ** -0.5)
    is_causal = bool(getattr(module, "is_causal", False))
    return attend(query[0], key[0], value[0], lengths, dropout, is_causal)[None], None


def attend_one_by_one(
    query: Tensor, key: Tensor, value: Tensor, lengths: list[int], dropout: float, is_causal: bool
) -> Tensor:
    """Attention for a CPU: one text at a time, so that its scores fit in the cache."""
    outputs = []
    for q, k, v in zip(
        *(torch.split(each, lengths, dim=1) for each in (query, key, value)), strict=True
    ):
        scores = q @ k.mT
        if is_causal:
            scores = scores + torch.full_like(scores[0], -torch.inf).triu(1)
        outputs.append((quick_dropout(scores.softmax(dim=-1), dropout) @ v).transpose(0, 1))
    return torch.cat(outputs)


def attend_padded(
    query: Tensor, key: Tensor, value: Tensor, lengths: list[int], dropout: float, is_causal: bool
) -> Tensor:
    """Attention for a GPU: the texts are padded for this step alone, which is one SDPA call."""
    sizes = torch.tensor(lengths)[:, None]
    places = torch.arange(max(lengths))
    is_token = places < sizes
    # Padding repeats a text's last token. No token attends to it, and its output is dropped.
    tokens = (sizes.cumsum(0) - sizes + places.minimum(sizes - 1)).to(query.device)
    q, k, v = (each[:, tokens].transpose(0, 1) for each in (query, key, value))
    sees = None if is_causal else is_token[:, None, None, :].to(query.device)
    padded = functional.scaled_dot_product_attention(q, k, v, sees, dropout, is_causal, scale=1.0)
    return padded.transpose(1, 2).flatten(0, 1)[is_token.flatten().nonzero()[:, 0].to(query.device)]


AttentionInterface.register(ATTENTION, _attend)


def speed_up_on_cpu(model: nn.Module) -> None:
    """Replace the model's linear layers and dropout by quicker equivalents."""
    for module in model.modules():
        if type(module) is nn.Linear and module.bias is not None:
            module.forward = partial(_linear, module)  # type: ignore[method-assign]
        elif type(module) is nn.Dropout:
            module.forward = partial(_dropout, module)  # type: ignore[method-assign]


def quick_dropout(values: Tensor, share: float) -> Tensor:
    """Dropout that gets four decisions from each random number, where PyTorch's gets one."""
    if not share:
        return values
    bits = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    draws = bits.numpy().view(np.uint16)[: values.numel()]
    factors = (draws >= round(share * 2**16)) * np.float32(1 / (1 - share))
    return values * torch.from_numpy(factors).view(values.shape)


def _dropout(layer: nn.Dropout, values: Tensor) -> Tensor:
    return quick_dropout(values, layer.p if layer.training else 0.0)


def _linear(layer: nn.Linear, inputs: Tensor) -> Tensor:
    flat = inputs.reshape(-1, layer.in_features)
    outputs: Tensor = _Linear.apply(flat, layer.weight, layer.bias)  # type: ignore[no-untyped-call]
    return outputs.view(*inputs.shape[:-1], layer.out_features)


class _Linear(torch.autograd.Function):
    """A linear layer on NumPy's BLAS. PyTorch's own is 30% slower on AMD's processors."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(inputs, weight)
        return _product(inputs, weight.T).add_(bias)

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        inputs, weight = context.saved_tensors
        slopes = slopes.contiguous()
        return _product(slopes, weight), _product(slopes.T, inputs), slopes.sum(dim=0)


def _product(left: Tensor, right: Tensor) -> Tensor:
    result = left.new_empty(len(left), right.shape[1])
    np.matmul(left.detach().numpy(), right.detach().numpy(), out=result.numpy())
    return result
