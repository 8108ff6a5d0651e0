"""Many small ridge regressions, solved side by side."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Single = NDArray[np.float32]


def conjugate_gradients(apply: Callable[[Single], Any], targets: Single, steps: int) -> Single:
    """Solve `apply(x) = targets`, where each column is a positive definite system of its own."""
    solution, residual = np.zeros_like(targets), targets.copy()
    direction, size = residual.copy(), _dots(residual, residual)
    for _ in range(steps):
        image = apply(direction)
        length = size / (_dots(direction, image) + 1e-20)
        solution += length * direction
        residual -= length * image
        size, before = _dots(residual, residual), size
        direction *= size / (before + 1e-20)
        direction += residual
    return solution


def _dots(left: Single, right: Single) -> Single:
    dots: Single = np.einsum("ij,ij->j", left, right)
    return dots
