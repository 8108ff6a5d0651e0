"""The time that a trivial trial takes through our runner, beside Tune's defaults.

Ours is a whole run of the global mean on tiny datasets: shards, result files, MLflow and the
analysis included. Tune's trials do nothing at all. Starting Ray is left out on both sides.
"""

import time
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import typer

import perspectivist
from perspectivist.data.simulate import simulate_panel
from ray_jobs import RayExecutor
from ray_jobs.local import local_ray

_ALGORITHMS = 15


def _ours(trials: int, folder: Path) -> None:
    from perspectivist.algorithms.means import GlobalMean

    algorithms = [type("Mean", (GlobalMean,), {"slug": f"mean-{n}"}) for n in range(_ALGORITHMS)]
    panel = simulate_panel(texts=20, annotators=10, per_text=3)
    study = {"algorithms": algorithms, "seeds": trials // _ALGORITHMS, "split": "paper"}
    with patch("perspectivist.api.studying.write_report"):  # The peer draws no figures either.
        run = perspectivist.run(panel, out=folder, executor=RayExecutor(), **study)
    if (done := (run.trials["status"] == "done").sum()) != trials:
        raise RuntimeError(f"{done} of {trials} trials are done.")


def _defaults(trials: int, folder: Path) -> None:
    from ray import tune

    with (folder / "log").open("w") as log, redirect_stdout(log):
        tune.Tuner(
            lambda config: {"score": 0},
            param_space={"trial": tune.grid_search(range(trials))},
            run_config=tune.RunConfig(storage_path=str(folder)),
        ).fit()


def main(trials: int = 690, default_trials: int = 60) -> None:
    """Print the seconds per trial of each side."""
    seconds = {}
    with local_ray():
        for side, count in ((_ours, trials), (_defaults, default_trials)):
            with TemporaryDirectory() as folder:
                started = time.perf_counter()
                side(count, Path(folder))
                seconds[side] = (time.perf_counter() - started) / count
    print(f"ours: {seconds[_ours]:.3f} s per trial over {trials}")
    print(f"Tune's defaults: {seconds[_defaults]:.3f} s per trial over {default_trials}")
    print(f"{seconds[_defaults] / seconds[_ours]:.1f}× less")


if __name__ == "__main__":
    typer.run(main)
