"""Running a study from Python."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError
from perspectivist.study.config import Settings, Source
from perspectivist.study.execution import Executor
from perspectivist.study.folder import RunFolder
from perspectivist.study.plan import choose_algorithms, make_plan
from perspectivist.study.result import Run
from perspectivist.study.runner import execute
from perspectivist.study.sources import gather_datasets

PathLike = str | os.PathLike[str]


def run(
    ratings: Ratings | PathLike | Sequence[Ratings | PathLike],
    *,
    out: PathLike,
    algorithms: str | Iterable[str | type[Any]] | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    seeds: int = 1,
    split: str | None = None,
    data_dir: PathLike | None = None,
    executor: Executor | None = None,
) -> Run:
    """Find out whom the algorithms predict well. Call it again to resume.

    A trial that fails does not raise: see the `status` and `reason` of `Run.trials`.

    Args:
        ratings: What `read` or `load` returned, a file or a catalogue slug; or a list of them.
        out: The run folder: new, empty, or an earlier run.
        algorithms: Slugs, family names, classes, or references such as `"my_model.py:MyModel"`.
        options: Options of the algorithms, such as `{"kmf.epochs": 64}`.
        seed: The first seed.
        seeds: How many seeds to run, counting up from the first.
        split: How test ratings are chosen.
        data_dir: Where the catalogue's files are. Nothing is downloaded if it is given.
        executor: `ray_jobs.RayExecutor()` runs on Ray and tracks in MLflow. Without one,
            everything runs in this process, with the same numbers.

    Raises:
        InputError: If an argument or a source is unusable. Nothing is written then.
    """
    sources = list(ratings) if isinstance(ratings, list | tuple) else [ratings]
    given = [each for each in sources if isinstance(each, Ratings)]
    named = [
        Source(paths=(os.fspath(each),)) for each in sources if isinstance(each, str | os.PathLike)
    ]
    if not sources or len(given) + len(named) < len(sources):
        raise InputError(
            "run takes ratings, files or catalogue slugs. Pass a table through read() first."
        )
    chosen = {"algorithms": algorithms, "set": options, "seed": seed, "seeds": seeds}
    settings = Settings.of(chosen | {"split": split, "sources": named, "data_dir": data_dir})
    folder, choices = RunFolder(Path(out)), choose_algorithms(settings)
    plan = make_plan(settings, choices, gather_datasets(settings, given))
    return execute(plan, folder, executor or Executor())
