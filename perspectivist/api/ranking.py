"""`rank`. An option that is None has its default."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import pandas as pd

from perspectivist.analyses.rank import Rank
from perspectivist.api.caller import PYTHON, Caller
from perspectivist.api.inputs import PathLike, paths_in, settings_of
from perspectivist.api.studying import analyse
from perspectivist.data.ratings import Ratings
from perspectivist.readers.judges.as_table import as_source
from perspectivist.readers.options import Keywords, ReadOptions
from perspectivist.readers.receipt import receipt_of
from perspectivist.readers.systems import read_contests
from perspectivist.runs.tables.systems import SYSTEMS
from perspectivist.study.executor import Executor
from perspectivist.study.result import table_of


def rank(
    humans: Any,
    judges: Any = None,
    *,
    out: PathLike,
    system: str | Sequence[str],
    cluster: str | None = None,
    length: str | Sequence[str] = (),
    high_wins: str | None = None,
    lowest_first: bool | None = None,
    names: str | Sequence[str] = (),
    judge_labels: str | Mapping[Any, Any] | None = None,
    seed: int | None = None,
    min_group: int | None = None,
    pseudonyms: PathLike | None = None,
    real_names: bool | None = None,
    overwrite: bool | None = None,
    caller: Caller = PYTHON,
    **reading: Unpack[Keywords],
) -> pd.DataFrame:
    """Rank systems by the humans, each judge, each faction and each group, and write the report.

    Args:
        humans: The humans' ratings: what `read` takes.
        judges: Any judges' answers: a file, a table, or a list of them.
        out: The folder for the report and the other tables.
        system: The column that names the system of a rated output. For pairs, two: the first
            side's, and the second's.
        cluster: The column with what texts share, such as a prompt, or `"none"`. By default it is
            looked for.
        length: For each `system`, a column with the output or its length. By default the outputs
            are looked for.
        high_wins: For pairs whose answers name no side, the column of `system` that the highest
            number, `yes`, `win` or `better` favours.
        lowest_first: Whether a low rating is best. By default only in a column such as `rank`.
        names: The judges' columns in `humans`, or their ids among the annotators. `*` is allowed.
        judge_labels: The humans' answer for each of the judges' own: `{1: "A", 2: "B", 0: "tie"}`.
        seed: Decides the search for factions, and which of repeated ratings counts.
        min_group: Groups of fewer annotators than this are hidden: 5.
        pseudonyms: Another run folder, or its `pseudonyms.csv`, whose names to go on with.
        real_names: Whether the report is private, and shows the groups' exact rankings.
        overwrite: Whether to replace results that were edited, too.
        caller: How the command line shows progress. A program leaves it alone.
        **reading: The options of `read`.

    Returns:
        A row for each question, source and system, as in `systems.parquet`.
    """
    settings, _ = settings_of(
        None,
        ReadOptions(),
        out=out,
        seed=seed,
        min_group=min_group,
        pseudonyms=pseudonyms,
        real_names=real_names,
        overwrite=overwrite,
    )
    settings = caller.completed(settings)
    source, stated = as_source(humans) if isinstance(humans, Ratings) else (humans, {})
    how = ReadOptions.checked(**stated | reading)
    contests = read_contests(
        source,
        judges,
        how,
        systems=_listed(system),
        lengths=_listed(length),
        cluster=cluster,
        patterns=_listed(names),
        judge_labels=judge_labels,
        high_wins=high_wins,
        lowest_first=lowest_first,
        seed=settings.seed,
    )
    if caller.wants_receipts:
        caller.read(receipt_of(contests.humans))
    inputs = (*paths_in(humans, judges), *how.files.values())
    settings = settings.model_copy(update={"other_inputs": inputs})
    done = analyse(Rank(contests), settings, contests.humans.datasets, Executor(), caller)
    return table_of(done, SYSTEMS)


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()
