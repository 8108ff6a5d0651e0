"""In a worker: keeping a trial to the device that it was allotted."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from perspectivist.study.execution import best_device

# The rest of a share is for CUDA's own context, which PyTorch does not count.
_USABLE = 0.92


@contextmanager
def allotted(share: float, *, wants_gpu: bool) -> Iterator[str]:
    """Yield the device, with its memory capped: Ray's fractions only decide who is admitted."""
    if not share:
        # A CPU trial can see its node's GPUs, and must not use them. Ray does not schedule Apple's.
        yield best_device() if sys.platform == "darwin" and wants_gpu else "cpu"
        return
    import torch

    if share < 1 and torch.cuda.is_available():
        torch.cuda.set_per_process_memory_fraction(share * _USABLE)
    try:
        yield "cuda"
    finally:
        # The actor lives on, and must hand the next trial an empty share.
        if torch.cuda.is_initialized():
            gc.collect()
            torch.cuda.empty_cache()
