"""Print the checks as JSON. The exit status is 1 if one of them fails."""

import argparse
import json
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any

import torch
import transformers

from benchmarks.gpu_check import text
from benchmarks.gpu_check.measures import Bench, failures

TABFM = ("tabfm-column", "tabfm-column-bert", "tabfm-cell")


def main(arguments: Sequence[str] | None = None) -> int:
    """Check the algorithms that the arguments name, and return the exit status."""
    options, started = _options(arguments), time.perf_counter()
    bench = Bench(options.device, small=options.device == "cpu" and not options.full)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    checked, not_checked = {}, {}
    for slug in options.algorithms:
        try:
            check = _check_for(slug)
        except ModuleNotFoundError as error:
            not_checked[slug] = f'{error.name} is not installed: pip install ".[tabfm]"'
        else:
            print(f"Checking {slug}…", file=sys.stderr)
            checked[slug] = _outcome(check, slug, bench)
    failed = [slug for slug, outcome in checked.items() if outcome["failures"]]
    report = {
        "passed": bool(checked) and not failed,
        "failed": failed,
        "not_checked": not_checked,
        "ran_on_a_gpu": bench.device != "cpu",
        "device": torch.cuda.get_device_name() if bench.device == "cuda" else bench.device,
        "networks": "small" if bench.small else "full size",
        "versions": {"torch": torch.__version__, "transformers": transformers.__version__},
        "seconds": round(time.perf_counter() - started),
        "algorithms": checked,
    }
    print(json.dumps(report, indent=2))
    if bench.device == "cpu":
        print("No GPU was checked: its code ran on the CPU.", file=sys.stderr)
    return 0 if report["passed"] else 1


def _options(arguments: Sequence[str] | None) -> argparse.Namespace:
    found = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    slugs = [*text.RECIPES, *TABFM]
    parser = argparse.ArgumentParser("python -m benchmarks.gpu_check", description=__doc__)
    parser.add_argument("--device", choices=found, default=next(filter(found.get, found)))
    parser.add_argument("--full", action="store_true", help="full-size networks on a CPU too")
    parser.add_argument("--algorithms", nargs="+", choices=slugs, default=slugs, metavar="SLUG")
    options = parser.parse_args(arguments)
    if not found[options.device]:
        parser.error(f"torch {torch.__version__} finds no {options.device} device that it can use")
    return options


def _check_for(slug: str) -> Callable[[str, Bench], dict[str, Any]]:
    if slug not in TABFM:
        return text.check
    from benchmarks.gpu_check import tabular

    return tabular.check


def _outcome(check: Callable[[str, Bench], dict[str, Any]], slug: str, bench: Bench) -> Any:
    """One algorithm's figures and failures. If it raises, the others are still checked."""
    try:
        with redirect_stdout(sys.stderr):
            figures = check(slug, bench)
    except Exception as error:
        traceback.print_exc()
        return {"failures": [f"{type(error).__name__}: {error}"]}
    return {"failures": failures(figures), **figures}


if __name__ == "__main__":
    sys.exit(main())
