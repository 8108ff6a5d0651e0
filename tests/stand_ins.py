"""Algorithms that misbehave, or that show where and when they ran."""

import os
import time
from pathlib import Path
from typing import ClassVar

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


class Interrupted(Constant):
    def fit(self, train, context):
        if not (state := context.checkpoints / "state").exists():
            state.parent.mkdir(parents=True)
            state.write_text("half")
            context.progress(0.5)
            raise RuntimeError("interrupted")
        super().fit(train, context)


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


class Long(InFolder):
    """Says that it is slow, and ends only if a second process fits a fold too."""

    def cost(self, size):
        return Cost(seconds=60)

    def fit(self, train, context):
        meet(self.folder)
        self.mean = context.details["mean"] = train.values.mean() + context.rng.random()


class Wide(Constant):
    def cost(self, size):
        return Cost(cpus=8)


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


class Gated(InFolder):
    """Notes each finished fit in `fits`. From the third on, waits while there is a file `hold`."""

    class Config(InFolder.Config):
        incidental: ClassVar = ("folder",)

    def fit(self, train, context):
        self.offset = context.rng.random()
        fits = self.folder / "fits"
        while (self.folder / "hold").exists() and len(fits.read_text().split()) >= 2:
            (self.folder / f"waiting-{os.getpid()}").touch()
            time.sleep(0.05)
        self.mean = train.values.mean() + self.offset
        with fits.open("a") as noted:
            print(self.mean, file=noted)


class Peeking(Constant):
    class Config(BaseModel):
        path: Path

    def __init__(self, config):
        self.path = config.path

    def fit(self, train, context):
        context.details["sees"] = str(self.path.exists())
        super().fit(train, context)


class Hungry(InFolder):
    """Estimates 1 GB, and runs out of memory on a share of a card below `needs`."""

    class Config(InFolder.Config):
        needs: float

    def __init__(self, config):
        self.folder, self.needs = config.folder, config.needs

    def cost(self, size):
        return Cost(gpu_gigabytes=1)

    def fit(self, train, context):
        import ray
        import torch

        (bundle,) = ray.util.get_current_placement_group().bundle_specs
        with (self.folder / "shares").open("a") as shares:
            print(bundle["GPU"], file=shares)
        if bundle["GPU"] < self.needs:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
        super().fit(train, context)


class MeetingOnGpu(Meeting):
    def cost(self, size):
        return Cost(gpu_gigabytes=15)


class Placed(Constant):
    def fit(self, train, context):
        context.details["device"] = context.device
        super().fit(train, context)


class WantsGpu(Placed):
    def cost(self, size):
        return Cost(gpu_gigabytes=1)


class NeedsCompiler(WantsGpu):
    def fit(self, train, context):
        raise RuntimeError("Failed to find C compiler.")


class FailsOnOne(WantsGpu):
    def fit(self, train, context):
        if train.origin.name == "a":
            raise ValueError("This dataset is odd.")
        super().fit(train, context)


class StepsOnce(WantsGpu):
    """Fails if a fit outside a run's folder gets past its first step."""

    def fit(self, train, context):
        context.progress(0.1)
        if "run" not in context.checkpoints.parts:
            raise RuntimeError("It went on.")
        super().fit(train, context)


class LockedOut(InFolder):
    """The first `times` processes find no credentials."""

    class Config(InFolder.Config):
        times: int

    def __init__(self, config):
        self.folder, self.times = config.folder, config.times

    def fit(self, train, context):
        from botocore.exceptions import NoCredentialsError

        (self.folder / f"asked-{os.getpid()}").touch()
        if len(list(self.folder.glob("asked-*"))) <= self.times:
            raise NoCredentialsError
        super().fit(train, context)
