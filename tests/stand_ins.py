"""Algorithms that misbehave, or that show where and when they ran."""

import os
import time
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from perspectivist.algorithms.protocol import Cost


def named(*classes):
    return ",".join(f"{__file__}:{name}" for name in classes)


def meet(folder, seconds=120):
    """Return only once a second process has come here too."""
    Path(folder, str(os.getpid())).touch()
    deadline = time.monotonic() + seconds
    while len(list(Path(folder).iterdir())) < 2:
        if time.monotonic() > deadline:
            raise TimeoutError("No second worker came.")
        time.sleep(0.02)
    return os.getpid()


class Constant:
    def fit(self, train, context):
        self.mean = train.values.mean()

    def predict(self, pairs):
        return np.full(len(pairs), self.mean)


class Raising(Constant):
    def fit(self, train, context):
        raise RuntimeError("the <b>model</b> broke")


class NotANumber(Constant):
    def predict(self, pairs):
        return np.full(len(pairs), np.nan)


class TooFew(Constant):
    def predict(self, pairs):
        return np.zeros(len(pairs) - 1)


class Dying(Constant):
    def fit(self, train, context):
        os._exit(7)


class InFolder(Constant):
    class Config(BaseModel):
        folder: Path

    def __init__(self, config):
        self.folder = config.folder


class Meeting(InFolder):
    def fit(self, train, context):
        meet(self.folder)
        super().fit(train, context)


class Counting(InFolder):
    """Adds a line to `fits` for each fit, and fails while there is a file `fail`."""

    def cost(self, size):
        return Cost(seconds=size.ratings)

    def fit(self, train, context):
        with (self.folder / "fits").open("a") as fits:
            print(len(train), file=fits)
        if (self.folder / "fail").exists():
            raise RuntimeError("told to fail")
        super().fit(train, context)


class Placed(Constant):
    def fit(self, train, context):
        context.details["device"] = context.device
        super().fit(train, context)


class WantsGpu(Placed):
    def cost(self, size):
        return Cost(gpu_gigabytes=1)
