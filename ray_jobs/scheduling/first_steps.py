"""Trying each GPU algorithm for one step on a real worker, before a cluster is put to work."""

import os
import platform
import re
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import ray

from perspectivist.errors import PerspectivistError
from perspectivist.runs.trials import TrialJob, is_out_of_memory, reason_of
from ray_jobs.cluster import Cluster, Shape
from ray_jobs.scheduling.devices import DECLARED_GPUS, allotted, require_usable_gpu
from ray_jobs.scheduling.node_timeout import SECONDS_BETWEEN_LOOKS, NodeTimeout, has_node

# Long enough to download TabFM's weights. A user's algorithm may never report its progress.
_MOST_SECONDS = 600
NO_STEP = "reported no step in ten minutes"
_REMEDIES = {
    "C compiler|triton": "Set TORCH_DISABLE_NATIVE_JIT=1 on the workers, as runtime_env.yaml does.",
    "ModuleNotFoundError|ImportError": "Install that package on the workers.",
    "credentials": "Give the GPU workers access to the bucket.",
    "cannot be (loaded|had)": "A worker must reach them itself. `env_vars` can give it HF_TOKEN.",
}
_OTHERWISE = "Correct that, or leave the algorithm out of --algorithms."


class _EnoughError(BaseException):
    """Ends a fit that has taken a step. An algorithm's own handlers let it through."""


class _OutOfTimeError(BaseException):
    """Ends a fit that has reported none."""


def require_first_steps(
    jobs: Sequence[TrialJob], cluster: Cluster, timeout: NodeTimeout, say: Callable[[str], None]
) -> None:
    """Start the cheapest trial of each GPU algorithm, and stop it after its first step.

    Raises:
        PerspectivistError: If an algorithm fails, and then fails on another dataset too.
    """
    by_slug: dict[str, list[TrialJob]] = {}
    for job in sorted(jobs, key=lambda job: job.trial.cost.gpu_seconds):
        if cluster.shapes(job.trial)[0].gpu:
            by_slug.setdefault(job.trial.choice.slug, []).append(job)
    if not by_slug:
        return
    say(f"Trying one step on a GPU: {', '.join(by_slug)}.")
    faults = _faults({slug: each[0] for slug, each in by_slug.items()}, cluster, timeout, say)
    # A fault of one dataset is that trial's alone.
    again = {slug: other for slug in faults if (other := _on_other_data(by_slug[slug]))}
    for slug in again.keys() - _faults(again, cluster, timeout, say).keys():
        del faults[slug]
    if faults:
        causes = "\n".join(f"- {slug} {fault}" for slug, fault in faults.items())
        raise PerspectivistError(
            f"No trial was started, since a first step on a GPU failed.\n{causes}\n"
            "Then repeat the command. Finished trials are kept."
        )


def _on_other_data(jobs: Sequence[TrialJob]) -> TrialJob | None:
    """The cheapest on another dataset. One of the same cost may be of the same corpus."""
    first = jobs[0].trial
    others = [job for job in jobs if job.trial.dataset != first.dataset]
    return min(others, key=lambda job: job.trial.cost == first.cost, default=None)


def _faults(
    jobs: dict[str, TrialJob], cluster: Cluster, timeout: NodeTimeout, say: Callable[[str], None]
) -> dict[str, str]:
    """What went wrong, by algorithm."""
    checks_gpu, shapes, steps = not os.environ.get(DECLARED_GPUS), dict[Any, Shape](), {}
    for slug, job in jobs.items():
        shape = cluster.shapes(job.trial)[0]
        # The process then ends, which alone frees all its memory on the card.
        task = ray.remote(max_calls=1)(first_step).options(**shape.task_options)
        steps[slug] = task.remote(job, shape.gpu, checks_gpu)
        shapes[steps[slug]] = shape
    _wait_for(shapes, timeout)
    faults = {}
    for slug, step in steps.items():
        try:
            fault = ray.get(step)
        except ray.exceptions.RayError as error:
            fault = _described("on its worker", str(error).strip().rpartition("\n")[2])
        if fault == NO_STEP:
            say(f"{slug} {NO_STEP}, so it is unproven. The study goes on.")
        elif fault:
            faults[slug] = fault
    return faults


def _wait_for(shapes: dict[Any, Shape], timeout: NodeTimeout) -> None:
    """A node counts as at work only for as long as a step may take: it may be busy, or hang."""
    waiting, since = [*shapes], time.monotonic()
    timeout.restart()
    while waiting:
        ended, waiting = ray.wait(waiting, timeout=SECONDS_BETWEEN_LOOKS)
        wanted = {shapes[each] for each in waiting}
        has_nodes = any(map(has_node, wanted))
        if ended or not has_nodes:
            since = time.monotonic()
        timeout.look(wanted, working=has_nodes and time.monotonic() - since < _MOST_SECONDS)
    timeout.stop_seeking()


def first_step(job: TrialJob, share: float, checks_gpu: bool) -> str | None:
    """On a worker: None if the trial takes a step, or else `NO_STEP`, or the cause and remedy."""
    if checks_gpu:
        try:
            require_usable_gpu()
        except PerspectivistError as error:
            return f"cannot start. {error}"
    earlier = signal.signal(signal.SIGALRM, _out_of_time)
    signal.alarm(_MOST_SECONDS)
    try:
        with allotted(share, wants_gpu=True) as device, suppress(_EnoughError):
            job.begin(device, _enough)
    except _OutOfTimeError:
        return NO_STEP
    except (Exception, SystemExit) as error:
        if is_out_of_memory(reason := reason_of(error)):
            return None  # Its trials move to a larger share.
        return _described(f"on {job.trial.dataset}, at {platform.node()}", reason)
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, earlier)
    return None


def _enough(_: float) -> NoReturn:
    raise _EnoughError


def _out_of_time(*_: object) -> NoReturn:
    raise _OutOfTimeError


def _described(where: str, reason: str) -> str:
    remedies = (remedy for cause, remedy in _REMEDIES.items() if re.search(cause, reason, re.I))
    return f"failed {where}: {' '.join(reason.split()).rstrip('.')}. {next(remedies, _OTHERWISE)}"
