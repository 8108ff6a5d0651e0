"""Quicker equivalents of a transformer's linear layers, dropout and activation."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.activations import NewGELUActivation


def speed_up_on_gpu(model: nn.Module) -> None:
    """Compute GPT-2's and ALBERT's activation in one step. Its eight would each keep a tensor."""
    for module in model.modules():
        if type(module) is NewGELUActivation:
            module.forward = partial(functional.gelu, approximate="tanh")  # type: ignore[method-assign]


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
