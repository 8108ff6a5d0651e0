"""Differences, times and memory, and which of them count as failures."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

# The relative differences that pass. At full size, a CPU's bfloat16 gave up to 0.023.
TOLERANCES = {"float32": 0.01, "bfloat16": 0.15}
# A trial is capped at this much of its share of a card.
_USABLE = 0.92


@dataclass(frozen=True)
class Bench:
    """The device to check, and whether the networks are made small."""

    device: str
    small: bool

    @property
    def threads(self) -> int:
        return 1 if self.small else min(torch.get_num_threads(), 8)

    @property
    def precisions(self) -> dict[str, bool]:
        """Whether each precision to check is bfloat16. A trial on this GPU uses the last."""
        has_halves = self.device == "cpu" or (
            self.device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        )
        return {"float32": False} | ({"bfloat16": True} if has_halves else {})

    def seconds(self, work: Callable[[], object]) -> float:
        """The time until the device has done the work."""
        device = torch.get_device_module(self.device)
        device.synchronize()
        started = time.perf_counter()
        work()
        device.synchronize()
        return time.perf_counter() - started

    def forget_memory(self) -> None:
        gc.collect()
        if self.device == "cuda":
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()

    def memory(self, estimate: float) -> dict[str, float | None]:
        """The peak gigabytes since `forget_memory`, which only CUDA counts, and our estimate."""
        peaks = {"peak": torch.cuda.max_memory_allocated, "held": torch.cuda.max_memory_reserved}
        return {"estimate": round(estimate, 2)} | {
            name: round(peak() / 1e9, 2) if self.device == "cuda" else None
            for name, peak in peaks.items()
        }


def differences(found: dict[str, Any], expected: dict[str, Any]) -> dict[str, float | None]:
    """Each array's distance from the expected one, over that one's length. None if not finite."""
    ratios = {
        name: np.sqrt(np.square(found[name] - each).sum() / np.square(each).sum())
        for name, each in expected.items()
    }
    return {name: float(f"{r:.2g}") if np.isfinite(r) else None for name, r in ratios.items()}


def speed(ours: float, plain: float) -> dict[str, float]:
    """The seconds that the same work took us and plain float32 code."""
    return {"ours": round(ours, 3), "plain": round(plain, 3), "speed_up": round(plain / ours, 2)}


def failures(figures: dict[str, Any]) -> list[str]:
    """What is wrong with an algorithm's figures. Speed is reported, and cannot fail."""
    wrong = [
        f"In {precision}, the {name} differ from the CPU's by {difference or 'NaN'}, "
        f"and {TOLERANCES[precision]} is allowed."
        for precision, each in figures["difference_from_cpu"].items()
        for name, difference in each.items()
        if difference is None or difference > TOLERANCES[precision]
    ]
    peak, estimate = (figures["gigabytes"][name] for name in ("peak", "estimate"))
    if peak and peak > _USABLE * estimate:
        wrong.append(f"Its peak of {peak} GB would not fit a share of the estimated {estimate} GB.")
    return wrong
