"""Reading, cleaning and splitting with Ray Data. No rating passes through the driver."""

import os
import pickle
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import chdir
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa
import ray.data
from ray.data._internal.execution.execution_callback import ExecutionCallback

from perspectivist.data.ratings import Ratings
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.shards import Dataset, Shard
from perspectivist.study.sources import Contents, SourceJob
from ray_jobs.aggregate import attempt, gather, raised, translate_worker_deaths
from ray_jobs.cluster import Shape
from ray_jobs.rating_blocks import BYTES_OF_A_BLOCK, blocks_of, index_of, outcomes_of
from ray_jobs.scheduling.node_timeout import NodeTimeout

# A head is small, and declares no CPUs that would limit its tasks.
_AT_ONCE_BESIDE_THE_DRIVER = 2
# Ray Data would start a task whose worker dies again without end.
_RETRIES = 3


def read(
    jobs: Mapping[int, tuple[SourceJob, list[object]]], shape: Shape, timeout: NodeTimeout
) -> dict[int, Contents | Exception]:
    """Read sources on the workers or, if they do not see the same files, on the driver's node.

    Args:
        jobs: Each job by its number, with the stamps of its files as the driver sees them.
        shape: What a task on a worker requests.
        timeout: Ends the wait for a worker.

    Returns:
        What each source held, or its error. A source that only the driver sees is left out.
    """
    here, found = Path.cwd(), dict[int, Contents | Exception]()

    def read_source(number: int) -> Iterator[pa.Table]:
        job, stamps = jobs[number]
        with chdir(here if os.access(here, os.X_OK) else "."):
            return blocks_of(number, attempt(job.run) if attempt(job.stamps) == stamps else None)

    beside_driver = {
        "num_cpus": 0,
        "label_selector": {"ray.io/node-id": ray.get_runtime_context().get_node_id()},
        "compute": ray.data.TaskPoolStrategy(size=_AT_ONCE_BESIDE_THE_DRIVER),
    }
    for place in ({"resources": shape.markers}, beside_driver):
        if unread := jobs.keys() - found.keys():
            blocks = _blocks(sorted(unread), read_source, shape, timeout, **place)
            indexes = gather([partial(index_of, each) for each in blocks], shape, timeout)
            found |= {n: each for n, each in outcomes_of(blocks, indexes).items() if each}
    return found


def prepare(shards: Sequence[Shard], folder: RunFolder, shape: Shape, timeout: NodeTimeout) -> None:
    """Clean, split and write each shard in a task of its own."""
    stored = {each: _in_store(each) for each in {shard.dataset for shard in shards}}
    jobs = [partial(replace(each, dataset=stored[each.dataset]).write, folder) for each in shards]

    def write_shard(number: int) -> Iterator[pa.Table]:
        yield pa.table({"outcome": [pickle.dumps(attempt(jobs[number]))]})

    written = _blocks(range(len(jobs)), write_shard, shape, timeout, resources=shape.markers)
    for block in ray.get(written):
        raised(pickle.loads(block["outcome"][0].as_py()))


class _Watching(ExecutionCallback):
    """Calls `step` in Ray Data's loop, which an error ends. Workers get the class by its name."""

    step: ClassVar[ContextVar[Callable[[], None]]] = ContextVar("step")

    def __init__(self) -> None:
        self._step = self.step.get(lambda: None)

    def on_execution_step(self, executor: Any) -> None:
        self._step()


@translate_worker_deaths()
def _blocks(
    numbers: Collection[int],
    job: Callable[[int], Iterator[pa.Table]],
    shape: Shape,
    timeout: NodeTimeout,
    **options: Any,
) -> list[Any]:
    """Run each job with Ray Data, and return references to the blocks of its rows, in order."""

    def run_job(block: pa.Table) -> Iterator[pa.Table]:
        yield from job(block["job"][0].as_py())

    # Unlike `from_arrow`, this starts no task, which could not be kept off the GPU nodes.
    jobs = ray.data.from_blocks([pa.table({"job": [number]}) for number in numbers])
    jobs.context.enable_progress_bars = False
    jobs.context.execution_no_progress_timeout_s = -1  # `NodeTimeout` decides when to give up.
    jobs.context.target_max_block_size = BYTES_OF_A_BLOCK
    jobs.context.execution_options.preserve_order = True
    jobs.context.custom_execution_callback_classes = [_Watching]
    options |= {"max_retries": _RETRIES}
    rows = jobs.map_batches(run_job, batch_size=None, batch_format="pyarrow", **options)
    _Watching.step.set(partial(timeout.glance, shape))
    timeout.restart()
    return [block for bundle in rows.iter_internal_ref_bundles() for block in bundle.block_refs]


def _in_store(dataset: Dataset) -> Dataset:
    """Send any ratings that the driver holds once, and not to every task."""
    return replace(dataset, fetch=partial(_fetched, ray.put(dataset.fetch)))


def _fetched(fetch: Any) -> Ratings:
    ratings: Ratings = ray.get(fetch)()
    return ratings
