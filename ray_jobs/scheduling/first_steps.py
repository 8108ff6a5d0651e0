"""Trying each GPU algorithm for one step on a real worker, before a cluster is put to work."""

import os
import platform
import re
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import ray

from perspectivist.algorithms.protocol import AlgorithmUnavailableError
from perspectivist.errors import PerspectivistError
from perspectivist.runs.trials import TrialJob, is_out_of_memory, reason_of
from ray_jobs.cluster import Cluster, Shape
from ray_jobs.scheduling.devices import DECLARED_GPUS, allotted, require_usable_gpu
from ray_jobs.scheduling.node_timeout import SECONDS_BETWEEN_LOOKS, NodeTimeout, has_node

# An algorithm that reports no progress has passed if it runs this long.
_MOST_SECONDS = 300
_REMEDIES = {
    "C compiler|triton": "Set TORCH_DISABLE_NATIVE_JIT=1 on the workers, as runtime_env.yaml does.",
    "ModuleNotFoundError|ImportError": "Install that package on the workers.",
    "credentials": "Give the GPU workers access to the bucket.",
    "cannot be loaded": "The workers need that too: runtime_env.yaml can pass HF_TOKEN to them.",
}
_OTHERWISE = "Correct that, or leave the algorithm out of --algorithms."


class _EnoughError(BaseException):
    """Ends a fit that has shown that it runs. An algorithm's own handlers let it through."""


def require_first_steps(
    jobs: Sequence[TrialJob], cluster: Cluster, timeout: NodeTimeout, say: Callable[[str], None]
) -> None:
    """Start the cheapest trial of each GPU algorithm, and stop it after its first step.

    Raises:
        PerspectivistError: If an algorithm fails, and then fails on another dataset too.
    """
    candidates: dict[str, dict[str, TrialJob]] = {}
    for job in sorted(jobs, key=lambda job: job.trial.cost.gpu_seconds):
        if cluster.shapes(job.trial)[0].gpu:
            candidates.setdefault(job.trial.choice.slug, {}).setdefault(job.trial.dataset, job)
    if not candidates:
        return
    say(f"Trying one step on a GPU: {', '.join(candidates)}.")
    by_slug = {slug: [*each.values()] for slug, each in candidates.items()}
    faults = _faults({slug: each[0] for slug, each in by_slug.items()}, cluster, timeout)
    # A fault of one dataset is that trial's alone.
    again = {slug: by_slug[slug][1] for slug in faults if len(by_slug[slug]) > 1}
    for slug in again.keys() - _faults(again, cluster, timeout).keys():
        del faults[slug]
    if faults:
        causes = "\n".join(f"- {slug} {fault}" for slug, fault in faults.items())
        raise PerspectivistError(
            f"No trial was started, since a first step on a GPU failed.\n{causes}\n"
            "Then repeat the command. Finished trials are kept."
        )


def _faults(jobs: dict[str, TrialJob], cluster: Cluster, timeout: NodeTimeout) -> dict[str, str]:
    """What went wrong, by algorithm."""
    checks_gpu, shapes, steps = not os.environ.get(DECLARED_GPUS), dict[Any, Shape](), {}
    for slug, job in jobs.items():
        shape = cluster.shapes(job.trial)[0]
        # The process then ends, which alone frees all its memory on the card.
        task = ray.remote(max_calls=1)(_first_step).options(**shape.task_options)
        steps[slug] = task.remote(job, shape.gpu, checks_gpu)
        shapes[steps[slug]] = shape
    timeout.restart()
    waiting = [*shapes]
    while waiting := ray.wait(waiting, num_returns=len(waiting), timeout=SECONDS_BETWEEN_LOOKS)[1]:
        wanted = {shapes[each] for each in waiting}
        timeout.look(wanted, working=any(map(has_node, wanted)))
    timeout.stop_seeking()
    faults = {}
    for slug, step in steps.items():
        try:
            fault = ray.get(step)
        except ray.exceptions.RayError as error:
            fault = _described("on its worker", str(error).strip().rpartition("\n")[2])
        if fault:
            faults[slug] = fault
    return faults


def _first_step(job: TrialJob, share: float, checks_gpu: bool) -> str | None:
    """On a worker: the cause and the remedy, if the trial cannot take a step."""
    if checks_gpu:
        try:
            require_usable_gpu()
        except PerspectivistError as error:
            return f"cannot start. {error}"
    signal.signal(signal.SIGALRM, _enough)
    signal.alarm(_MOST_SECONDS)
    try:
        with allotted(share, wants_gpu=True) as device, suppress(_EnoughError):
            job.begin(device, _enough)
    except AlgorithmUnavailableError:
        return None  # Its trials are skipped with that reason, at no cost.
    except (Exception, SystemExit) as error:
        if is_out_of_memory(reason := reason_of(error)):
            return None  # Its trials move to a larger share.
        return _described(f"on {job.trial.dataset}, at {platform.node()}", reason)
    finally:
        signal.alarm(0)
    return None


def _enough(*_: object) -> NoReturn:
    raise _EnoughError


def _described(where: str, reason: str) -> str:
    remedies = (remedy for cause, remedy in _REMEDIES.items() if re.search(cause, reason, re.I))
    return f"failed {where}: {' '.join(reason.split()).rstrip('.')}. {next(remedies, _OTHERWISE)}"
