"""What the paper's study would write as checkpoints: the real schedule, on a simulated clock.

Trials last as long as they are estimated to on a GPU. The peer is a checkpoint after each epoch.
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import typer

from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.text import checkpoint
from perspectivist.algorithms.text.recipes import BY_SLUG
from perspectivist.study.paper_sizes import paper_trials


def written(seconds: float, size: float, speed: float, folder: Path) -> list[float]:
    """The bytes of each checkpoint of a fit that trains for so long. Empty states stand in."""
    sizes: list[float] = []
    trained = 0.0

    def state(share: float) -> Callable[[], checkpoint.State]:
        return lambda: sizes.append(share * size) or {}

    with patch.object(checkpoint, "monotonic", lambda: trained + sum(sizes) / speed):
        keeper = checkpoint.Checkpoint(folder, Context(np.random.default_rng(0)))
        while (trained := trained + 1) < seconds:
            keeper.offer(state(1), int(size), trained / seconds)
        keeper.finish(state(1 / 4), int(size / 4))
    return sizes


def main(slower: float = 1, megabytes_per_second: float = 60) -> None:
    """Print the terabytes and their share of the time. `slower` multiplies the estimated times."""
    speed, rows = megabytes_per_second * 1e6, []
    for trial in paper_trials():
        if recipe := BY_SLUG.get(trial.choice.slug):
            size, seconds = 16 * recipe.pretrained.parameters, slower * trial.cost.gpu_seconds
            with TemporaryDirectory() as folder:
                ours = sum(written(seconds, size, speed, Path(folder)))
            rows.append((seconds, ours, (recipe.epochs - 1) * size))
    seconds, *sides = np.transpose(rows)
    for name, sizes in zip(("by elapsed time", "after each epoch"), sides, strict=True):
        shares = sizes / speed / (seconds + sizes / speed)
        print(
            f"{name}: {sizes.sum() / 1e12:.3f} TB from {np.count_nonzero(sizes)} of {len(sizes)} "
            f"trials; at most {shares.max():.1%} of a trial's time"
        )


if __name__ == "__main__":
    typer.run(main)
