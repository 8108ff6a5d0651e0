"""The actor in which Tune runs trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ray import tune

from perspectivist.errors import PerspectivistError
from perspectivist.io.paths import is_storage_fault, storage_fault
from perspectivist.runs.trials import TrialJob
from ray_jobs.scheduling.devices import allotted, require_usable_gpu
from ray_jobs.scheduling.shared_folds import fitted


class NoCredentialsError(Exception):
    """Ends an actor that got none. Its S3 client would never ask again, and the next one will."""


@dataclass(frozen=True)
class Work:
    """What every actor is given once. A trial's config then holds only a job's number."""

    jobs: Sequence[TrialJob]
    folds: Mapping[int, list[Any]]
    checks_gpu: bool


class Worker(tune.Trainable):
    """An actor that runs one trial after another. A Tune function would start a thread for each.

    A result has a `fault` if the whole run should stop, since no other trial would fare better.
    """

    def setup(self, config: dict[str, Any], **given: Work) -> None:
        self._work = given["work"]

    def step(self) -> dict[str, Any]:
        number, share = self.config["job"], self.config["shape"].get("GPU", 0.0)
        job = self._work.jobs[number]
        try:
            if share and self._work.checks_gpu:
                require_usable_gpu()
            with allotted(share, wants_gpu=bool(job.trial.cost.gpu_gigabytes)) as device:
                job.run(device, share, fitted(self._work.folds.get(number, ())))
        except PerspectivistError as error:
            return {"done": True, "fault": str(error)}
        except Exception as error:
            if not is_storage_fault(error):
                raise
            fault = str(storage_fault(job.folder.path, error))
            if "credential" in str(error).lower():
                raise NoCredentialsError(fault) from None
            return {"done": True, "fault": fault}
        return {"done": True}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True
