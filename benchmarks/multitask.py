"""One epoch of Multitask with DistilBERT on MD-Agreement, beside a plain PyTorch loop.

All sides take the same batches, with a head for each of the 500 annotators. On a CPU an epoch
takes the peers from 20 minutes to hours, so a few batches are timed and the epoch extrapolated.
"""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
import typer
from threadpoolctl import threadpool_limits

import perspectivist
from benchmarks.plain_multitask import Multitask
from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.registry import choose
from perspectivist.algorithms.text.fit import Fit
from perspectivist.arrays import IntArray
from perspectivist.data.cleaning import clean


def _seconds(step: Callable[[IntArray], None], batches: Sequence[IntArray], device: str) -> float:
    """For each batch, after a small one that allocates the optimiser's state."""

    def clock() -> float:
        if device == "cuda":
            torch.cuda.synchronize()
        return time.process_time() if device == "cpu" else time.perf_counter()

    step(batches[0][:1])
    started = clock()
    for batch in batches:
        step(batch)
    return (clock() - started) / len(batches)


def main(data_dir: Path, batches: int = 6, batches_at_512: int = 1, device: str = "cpu") -> None:
    """Print each side's seconds for an epoch. On a GPU, ask for all the batches."""
    train = clean(perspectivist.load("md-agreement", data_dir=data_dir), seed=0)
    recipe = choose(["multitask-distilbert"], {})[0].build().recipe()
    name, context = recipe.pretrained.name, Context(np.random.default_rng(0), device=device)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        fit = Fit(recipe, name, train, np.arange(2.0), context)
        examples = fit.examples(train)
        epoch = fit.training.batches(examples, 0)
        fit.network.train()
        ours = _seconds(
            lambda batch: fit.training.step(examples, batch, 0), epoch[:batches], device
        )
        print(f"ours: {ours * len(epoch):.0f} s for {len(epoch)} batches")
        plain = Multitask(name, train, recipe.encoder_rate, 30 * len(epoch), device)
        for plain.padding, count in (("longest", batches), ("max_length", batches_at_512)):
            peer = _seconds(plain.step, epoch[:count], device)
            print(f"padded to {plain.padding}: {peer * len(epoch):.0f} s, {peer / ours:.2f}× ours")


if __name__ == "__main__":
    typer.run(main)
