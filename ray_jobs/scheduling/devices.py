"""The device that a trial is given on its worker."""

import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from perspectivist.errors import PerspectivistError
from perspectivist.study.executor import best_device

# Set on the driver if the cluster's GPUs are only declared, as in a rehearsal with stand-ins.
DECLARED_GPUS = "PERSPECTIVIST_DECLARED_GPUS"

# The rest of a share is for CUDA's own context, which PyTorch does not count.
_USABLE = 0.92


def require_usable_gpu() -> None:
    """Run one kernel: a card can be visible, yet too new for this build or its driver too old."""
    import torch

    try:
        torch.ones(1, device="cuda").add(1).item()
    except Exception as error:
        if "out of memory" in str(error):
            return
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        built = f"for CUDA {torch.version.cuda}" if torch.version.cuda else "without CUDA"
        raise PerspectivistError(
            f"PyTorch cannot use GPU {os.environ.get('CUDA_VISIBLE_DEVICES', '0')} of "
            f"{platform.node()}: {cause}. PyTorch {torch.__version__} there was built {built}. "
            "Install a build that suits the card and the driver that `nvidia-smi` shows, or start "
            "with CUDA_VISIBLE_DEVICES= to use CPUs alone. Finished trials are kept."
        ) from error


@contextmanager
def allotted(share: float, *, wants_gpu: bool) -> Iterator[str]:
    """Yield a trial's device, and cap its GPU memory, which Ray's fractions do not enforce."""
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
