"""NCF's grid of 24 on one thread, beside a plain PyTorch loop with the same inner split."""

from pathlib import Path

import torch
import typer

from benchmarks import plain_ncf
from benchmarks.pairs import compare
from perspectivist.algorithms.ncf.algorithm import NCF, NCFConfig
from perspectivist.algorithms.protocol import Context
from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import validation_split
from perspectivist.stats.seeds import generator

_CONFIGS = {False: NCFConfig(), True: NCFConfig(widths=(4,), epochs=1)}


def _ours(train: Ratings, test: Ratings, seed: int, warming_up: bool) -> FloatArray:
    model = NCF(_CONFIGS[warming_up])
    model.fit(train, Context(generator(seed, "algorithm", "ncf")))
    return model.predict(test.pairs)


def _peer(train: Ratings, test: Ratings, seed: int, warming_up: bool) -> FloatArray:
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    fitted, validation = validation_split(train, generator(seed, "algorithm", "ncf"))
    return plain_ncf.search(_CONFIGS[warming_up], fitted, validation, test)


def main(
    data_dir: Path,
    datasets: str = "hs-brexit,md-agreement",
    seeds: int = 1,
    log: Path = Path("runs/benchmarks/ncf.jsonl"),
) -> None:
    """Print CPU seconds and test NMSE of both sides."""
    compare({"ours": _ours, "peer": _peer}, data_dir, datasets.split(","), seeds, log)


if __name__ == "__main__":
    typer.run(main)
