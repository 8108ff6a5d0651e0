"""Cleaning and sharding with Ray Data."""

from collections.abc import Sequence

import pyarrow as pa
import ray.data

from perspectivist.runs.parts import constant
from perspectivist.runs.shards import ShardJob

_DATASET = "dataset"


def prepare(jobs: Sequence[tuple[ShardJob, pa.Table]], resources: dict[str, float]) -> None:
    """Write every shard. Cleaning needs a dataset whole, so each dataset is one block."""
    by_dataset: dict[str, list[ShardJob]] = {}
    blocks = {}
    for job, table in jobs:
        by_dataset.setdefault(job.origin.name, []).append(job)
        blocks[job.origin.name] = table

    def write_shards(block: pa.Table) -> pa.Table:
        name, ratings = block[_DATASET][0].as_py(), block.drop_columns(_DATASET)
        for job in by_dataset[name]:
            job.run(ratings)
        return pa.table({_DATASET: [name]})

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    labelled = [
        table.append_column(_DATASET, constant(name, len(table))) for name, table in blocks.items()
    ]
    # Unlike `from_arrow`, this starts no task, which could not be kept off the GPU nodes.
    datasets = ray.data.from_blocks(labelled)
    datasets.map_batches(
        write_shards, batch_size=None, batch_format="pyarrow", resources=resources
    ).materialize()
