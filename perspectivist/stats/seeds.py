"""Random generators derived from a seed and a purpose, never from global state."""

from zlib import crc32

import numpy as np


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    """Make an independent generator for one purpose, so that no step's draws shift another's."""
    spawn_key = [crc32(str(part).encode()) for part in purpose]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=spawn_key))
