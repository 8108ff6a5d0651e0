"""`run` on a local Ray with and without each of our speed patches to Ray Data and Ray Tune.

The patch to Ray's head stays on throughout, since it also keeps Ray from contacting other hosts.
"""

import subprocess
import sys
import time
from contextlib import suppress
from statistics import median
from tempfile import TemporaryDirectory

import psutil
import typer

_RUN = """
import sys
from contextlib import contextmanager
from perspectivist.cli import main
from ray_jobs import local_patches

@contextmanager
def unpatched():
    yield

for name in sys.argv[2:]:
    setattr(local_patches, name, unpatched)
main(["run", "--algorithms", "mean,bias", "--out", sys.argv[1]])
"""
_WITHOUT = {"both": (), "without lean_data": ("lean_data",), "without lean_tune": ("lean_tune",)}


def _seconds(without: tuple[str, ...]) -> tuple[float, float]:
    """On the clock, and of CPU in all its processes."""
    used = {}
    with TemporaryDirectory() as out:
        began = time.perf_counter()
        driver = psutil.Popen(
            [sys.executable, "-c", _RUN, out, *without],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        while driver.poll() is None:
            with suppress(psutil.Error):
                for each in [driver, *driver.children(recursive=True)]:
                    used[each.pid] = sum(each.cpu_times()[:2])
            time.sleep(0.25)
        if driver.returncode:
            raise SystemExit(driver.returncode)
        return time.perf_counter() - began, sum(used.values())


def main(repeats: int = 3) -> None:
    """Print the median seconds of each, and their ratios to those with both patches."""
    rounds = [
        {name: _seconds(without) for name, without in _WITHOUT.items()} for _ in range(repeats)
    ]
    clock = {name: median(each[name][0] for each in rounds) for name in _WITHOUT}
    cpu = {name: median(each[name][1] for each in rounds) for name in _WITHOUT}
    for name in _WITHOUT:
        print(
            f"{name:<20}{clock[name]:6.1f} s ({clock[name] / clock['both']:.2f}), "
            f"{cpu[name]:6.1f} CPU s ({cpu[name] / cpu['both']:.2f})"
        )


if __name__ == "__main__":
    typer.run(main)
