"""`judge`. An option that is None has its default."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import pandas as pd

from perspectivist.analyses.judge import EPSILON, Judge, Options
from perspectivist.api.caller import PYTHON, Caller
from perspectivist.api.inputs import PathLike, paths_in, settings_of
from perspectivist.api.studying import analyse
from perspectivist.data.ratings import Ratings
from perspectivist.readers.judges import read_judged
from perspectivist.readers.judges.as_table import as_source
from perspectivist.readers.options import Keywords, ReadOptions
from perspectivist.readers.receipt import receipt_of
from perspectivist.runs.tables.judges import JUDGES
from perspectivist.study.executor import Executor
from perspectivist.study.result import table_of


def judge(
    humans: Any,
    judges: Any = None,
    *,
    out: PathLike,
    names: str | Sequence[str] = (),
    judge_labels: str | Mapping[Any, Any] | None = None,
    epsilon: float = EPSILON,
    scoring: str | None = None,
    min_recall: float | None = None,
    min_precision: float | None = None,
    by: str | None = None,
    cluster: str | None = None,
    seed: int | None = None,
    min_group: int | None = None,
    pseudonyms: PathLike | None = None,
    real_names: bool | None = None,
    overwrite: bool | None = None,
    caller: Caller = PYTHON,
    **reading: Unpack[Keywords],
) -> pd.DataFrame:
    """Find out whether model judges may replace a rater and whom they serve, and write the report.

    Args:
        humans: The humans' ratings: what `read` takes, or what it returned.
        judges: The judges' answers: a file, a table, or a list of them. None if `humans` has them.
        out: The folder for the report and the other tables.
        names: The judges' columns, or their ids among the annotators. `*` is allowed.
        judge_labels: The humans' answer for each of the judges' own: `{1: "A", 2: "B", 0: "tie"}`.
        epsilon: The judges' allowance: 0.1 against a crowd, 0.2 against experts.
        scoring: `accuracy` or `neg_rmse`. By default, what suits the scale.
        min_recall: The least recall that a yes needs, for each answer. Beside one human it is 0.8
            by default. Beside a panel, only a stated bound applies.
        min_precision: Likewise for precision: 0.5, or `min_recall` if that is lower.
        by: A column that parts the texts into slices, each with its own corrected rate.
        cluster: The column with what texts share, such as a document, or `none`. By default it
            is looked for.
        seed: Decides the resamples, and which of repeated answers counts.
        min_group: Groups of fewer annotators than this are hidden: 5.
        pseudonyms: Another run folder, or its `pseudonyms.csv`, whose names to go on with.
        real_names: Whether the report shows annotators' own ids, and not pseudonyms.
        overwrite: Whether to replace results that were edited, too.
        caller: How the command line shows progress. A program leaves it alone.
        **reading: The options of `read`.

    Returns:
        A row for each question and judge, the best first, as in `judges.parquet`. Its `verdict` is
        `yes`, `no` or `cannot tell`, and missing for a judge without a readable answer.
    """
    options = Options(epsilon, scoring, min_recall, min_precision, by, cluster)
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
    patterns = [names] if isinstance(names, str) else names
    how = ReadOptions.checked(**stated | reading)
    judged = read_judged(source, judges, how, patterns, judge_labels, [by] if by else [], cluster)
    if caller.wants_receipts:
        caller.read(receipt_of(judged.humans))
    inputs = (*paths_in(humans, judges), *how.files.values())
    settings = settings.model_copy(update={"other_inputs": inputs})
    done = analyse(Judge(judged, options), settings, judged.humans.datasets, Executor(), caller)
    return table_of(done, JUDGES)
