"""Dense Adam, which visits an embedding only when it is needed.

Dense Adam moves every row in every step, by the momentum left from its last gradient. Here a row
waits until it is read, and then takes all the steps that it missed while it is in the processor's
cache. The steps are those of `torch.optim.Adam` with its defaults.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from perspectivist.arrays import IntArray

Floats = NDArray[np.float32]

BETA_1, BETA_2, EPSILON = 0.9, 0.999, np.float32(1e-8)
# Smaller moments move nothing, and arithmetic on subnormal numbers is very slow.
_NEGLIGIBLE = np.float32(1e-30)
# After this many steps without a gradient, a row's momentum is 1e-9 of what it was.
_LONGEST_DRIFT = 200


@njit(cache=True, error_model="numpy")
def step(
    values: Floats, first: Floats, second: Floats, slope: Floats, rate: float, now: int
) -> None:
    """Take step number `now` on flat parameters and their two moments."""
    size = np.float32(rate / (1 - BETA_1**now))
    unbias = np.float32((1 - BETA_2**now) ** -0.5)
    for i in range(len(values)):
        m = np.float32(BETA_1) * first[i] + np.float32(1 - BETA_1) * slope[i]
        v = np.float32(BETA_2) * second[i] + np.float32(1 - BETA_2) * slope[i] * slope[i]
        values[i] -= size * m / (np.sqrt(v) * unbias + EPSILON)
        first[i] = m if abs(m) > _NEGLIGIBLE else np.float32(0)
        second[i] = max(v, _NEGLIGIBLE)


@njit(cache=True, error_model="numpy")
def step_rows(
    state: Floats, steps: IntArray, rows: IntArray, slopes: Floats, rate: float, now: int
) -> None:
    """Take step number `now` on rows that have taken all the earlier ones.

    Args:
        state: Of shape (rows, 3, width): each row's values and its two moments.
        steps: How many steps each row has taken.
        rows: Distinct rows.
        slopes: Their gradients.
        rate: The learning rate.
        now: The step's number, counted from 1.
    """
    for at, row in enumerate(rows):
        step(state[row, 0], state[row, 1], state[row, 2], slopes[at], rate, now)
        steps[row] = now


@njit(cache=True, error_model="numpy")
def catch_up(state: Floats, steps: IntArray, rows: IntArray, rate: float, now: int) -> None:
    """Bring rows to step `now`, by the steps that had no gradient for them."""
    roots = np.empty(state.shape[2], np.float32)
    for row in rows:
        missed = now - steps[row]
        if missed == 0:
            continue
        values, first, second = state[row, 0], state[row, 1], state[row, 2]
        for i in range(len(values)):
            roots[i] = np.sqrt(second[i])
        decay_1 = decay_2 = 1.0
        bias_1, bias_2 = BETA_1 ** steps[row], BETA_2 ** steps[row]
        for _ in range(min(missed, _LONGEST_DRIFT)):
            decay_1, decay_2 = decay_1 * BETA_1, decay_2 * BETA_2
            size = np.float32(rate * decay_1 / (1 - bias_1 * decay_1))
            unbias = np.float32(np.sqrt(decay_2 / (1 - bias_2 * decay_2)))
            for i in range(len(values)):
                values[i] -= size * first[i] / (roots[i] * unbias + EPSILON)
        kept_1 = np.float32(decay_1 if missed <= _LONGEST_DRIFT else 0)
        kept_2 = np.float32(BETA_2**missed)
        for i in range(len(values)):
            first[i] *= kept_1
            second[i] *= kept_2
        steps[row] = now
