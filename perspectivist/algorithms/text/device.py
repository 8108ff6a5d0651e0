"""Running PyTorch on a trial's device and threads, within the device's memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import torch
from torch.backends import python_native

from perspectivist.arrays import IntArray

if TYPE_CHECKING:
    from perspectivist.algorithms.protocol import Context

T = TypeVar("T")

_TOKENS_AT_ONCE = {"cuda": 2**16, "mps": 2**12, "cpu": 2**11}


class Device:
    """A trial's device. It uses bfloat16 where CUDA has it, and float32 elsewhere.

    Args:
        context: The trial's context.
        as_gpu: Take a GPU's code paths even on a CPU, to check them.
        halves: Whether to use bfloat16, if not by the rule above.
    """

    def __init__(
        self, context: Context, *, as_gpu: bool = False, halves: bool | None = None
    ) -> None:
        self.name, self._context = context.device, context
        self.is_cuda, self.is_gpu = self.name == "cuda", as_gpu or self.name != "cpu"
        if self.is_gpu:
            # PyTorch sends outer products to Triton, as in each step of MASDA. That needs a C
            # compiler, which a node may lack.
            python_native.triton.disable()  # type: ignore[attr-defined]
        if halves is None:
            halves = self.is_cuda and torch.cuda.is_bf16_supported(including_emulation=False)
        self._halves = halves
        self._tokens_at_once = _TOKENS_AT_ONCE["cuda" if as_gpu else self.name]
        self.precision = "bfloat16" if self._halves else "float32"
        context.details.update(device=self.name, precision=self.precision)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Limit PyTorch to the trial's threads, and restore its random state afterwards."""
        threads = torch.get_num_threads()
        torch.set_num_threads(self._context.threads)
        try:
            with torch.random.fork_rng(devices=[0] if self.is_cuda else []):
                yield
        finally:
            torch.set_num_threads(threads)

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast("cuda" if self.is_cuda else "cpu", torch.bfloat16, self._halves)

    def tensors(self, *arrays: np.ndarray) -> Sequence[torch.Tensor]:
        """Put flat arrays of one type on the device, in one copy that does not wait for CUDA."""
        whole = torch.from_numpy(np.concatenate(arrays))
        whole = whole.to(self.name, non_blocking=self.is_cuda)
        return torch.split(whole, [len(each) for each in arrays])

    def in_chunks(self, lengths: Sequence[int], work: Callable[[list[IntArray]], T]) -> T:
        """Call `work` on a batch cut into chunks. If memory runs out, halve the chunks and retry.

        Args:
            lengths: The number of tokens in each text of the batch.
            work: Takes the positions of each chunk's texts. It must be safe to call again.
        """
        while True:
            number = (np.cumsum(lengths) - 1) // self._tokens_at_once
            parts = np.split(np.arange(len(lengths)), np.flatnonzero(np.diff(number)) + 1)
            try:
                return work(parts)
            except torch.OutOfMemoryError:
                if len(parts) == len(lengths):
                    raise
            # Outside the handler, whose traceback still holds the tensors.
            self._tokens_at_once = max(1, min(self._tokens_at_once, sum(lengths)) // 2)
            self._context.details["tokens_at_once"] = self._tokens_at_once
            torch.cuda.empty_cache()
