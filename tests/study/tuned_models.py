"""Models whose best options are known in advance."""

import os
import signal
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from perspectivist.algorithms.protocol import Cost


class Constant:
    """Predicts `level`, and notes what each fit was given."""

    class Config(BaseModel):
        level: float = 3
        steps: int = 1
        notes: str = ""
        fails_at: float = 0
        kills_at: float = 0

    def __init__(self, config):
        self.config = config

    def cost(self, size):
        return Cost()

    def fit(self, train, context):
        config = self.config
        if config.notes:
            with Path(config.notes).open("a") as notes:
                print(config.level, len(train), len(context.dev or ()), file=notes)
        if config.level == config.fails_at:
            raise ValueError("unlucky")
        if config.level == config.kills_at and os.environ.get("MAY_KILL"):
            os.kill(os.getpid(), signal.SIGKILL)

    def predict(self, pairs):
        return np.full(len(pairs), self.config.level)


class ConstantOnGpu(Constant):
    def cost(self, size):
        return Cost(seconds=1, gpu_gigabytes=10, gpu_seconds=1)
