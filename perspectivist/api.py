"""The analyses as Python functions."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

import pandas as pd

from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError
from perspectivist.experiments.annotators.analysis import MeasureAnnotators
from perspectivist.experiments.errors.analysis import Errors
from perspectivist.experiments.groups.analysis import SEEDS, CompareGroups
from perspectivist.experiments.groups.odds import ODDS
from perspectivist.experiments.judges.analysis import EPSILON, Judge, as_source
from perspectivist.experiments.judges.tables import JUDGES
from perspectivist.experiments.labels.table import label_texts
from perspectivist.experiments.withholding.analysis import Withhold
from perspectivist.experiments.withholding.costs import CURVES
from perspectivist.io.files import read_frame
from perspectivist.io.paths import locate
from perspectivist.readers.judges import read_judged
from perspectivist.readers.options import Keywords, ReadOptions
from perspectivist.runs.folder import RunFolder
from perspectivist.study.analysis import Analysis
from perspectivist.study.config import Settings, Source
from perspectivist.study.executor import Executor
from perspectivist.study.plan import plan_study
from perspectivist.study.result import Run, stored, table_of
from perspectivist.study.sources import gather_datasets
from perspectivist.writing import PathLike, carry_out

Sources = Ratings | PathLike | Sequence[Ratings | PathLike]


def run(
    ratings: Sources,
    *,
    out: PathLike,
    algorithms: str | Iterable[str | type[Any]] | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    seeds: int = 1,
    split: str | None = None,
    known: int | None = None,
    refit_on_dev: bool = False,
    min_group: int | None = None,
    encoder: str | None = None,
    focus: str | None = None,
    data_dir: PathLike | None = None,
    executor: Executor | None = None,
    real_names: bool = False,
) -> Run:
    """Find out whom the algorithms predict well, and write the report. Call it again to resume.

    A trial that fails does not raise: see the `status` and `reason` of `Run.trials`.

    Args:
        ratings: What `read` or `load` returned, a file or a catalogue slug; or a list of them.
        out: The run folder: new, empty, or an earlier run. It may be `s3://…`.
        algorithms: Slugs, family names, classes, or references such as `"my_model.py:MyModel"`.
        options: Options of the algorithms, such as `{"kmf.epochs": 64}`.
        seed: The first seed.
        seeds: How many seeds to run, counting up from the first.
        split: `crossfit`, `paper`, `new-texts`, `new-annotators` or `given`. The default is `given`
            for ratings that were read with a split, `paper` for the catalogue and `crossfit` for
            all else; a resumed run keeps its own.
        known: With `new-annotators`, how many ratings of each new annotator are trained on.
        refit_on_dev: With a given split, whether every model learns from its dev part too.
        min_group: Errors by attribute hide groups of fewer annotators than this: 5.
        encoder: A pretrained sentence encoder for `chorus`: a name on the hub, or a folder.
        focus: The algorithm or scored model that the report is about.
        data_dir: Where the catalogue's files are. Nothing is downloaded if it is given.
        executor: `ray_jobs.RayExecutor()` runs on Ray and tracks in MLflow. Without one,
            everything runs in this process, with the same numbers.
        real_names: Whether the report shows annotators' own ids, and not pseudonyms.

    Raises:
        InputError: If an argument or a source is unusable. Nothing is written then.
    """
    chosen = {"algorithms": algorithms, "set": options, "seed": seed, "seeds": seeds}
    others = {"split": split, "known": known, "min_group": min_group, "data_dir": data_dir}
    others |= {"refit_on_dev": refit_on_dev}
    others |= {"encoder": encoder, "focus": focus, "real_names": real_names}
    return _study(Errors(), ratings, chosen | others, out, executor)


def withhold(
    ratings: Sources,
    *,
    out: PathLike,
    kept: Iterable[int] | None = None,
    algorithms: str | Iterable[str | type[Any]] | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    seeds: int = 1,
    data_dir: PathLike | None = None,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Find out what sharing fewer ratings costs a person. Call it again to resume.

    `kept` lists how many training ratings a person keeps: 0, 1, 5, 10 and 20 by default. The
    other arguments are those of `run`, and `open_run(out).trials` shows any that failed.

    Returns:
        A row for each dataset, algorithm, `arm` and `kept`. `cost` is `nmse` / `nmse_full` − 1,
        with its 95% interval from `ci_low` to `ci_high`.
    """
    chosen = {"algorithms": algorithms, "set": options, "seed": seed, "seeds": seeds}
    done = _study(Withhold(kept), ratings, chosen | {"data_dir": data_dir}, out, executor)
    return read_frame(stored(done, CURVES, Withhold.name))


def annotators(
    ratings: Ratings | Sequence[Ratings],
    *,
    out: PathLike,
    threshold: float | None = None,
    budget: int | None = None,
    seed: int = 0,
    real_names: bool = False,
) -> Run:
    """Find out how good the labels are, who is careless, and who sees things differently.

    `ratings` is what `read`, `read_all` or `load` returned. Where a measure needs yes or no,
    ratings above `threshold` are yes: by default about half of them or, where 0 means "none of it",
    all but 0. `budget` is how many texts to choose for more annotation: a tenth. The rest are as in
    `run`.

    Returns:
        The run, whose `annotator_profiles` and `texts` hold the answers. Its folder has the
        other tables, and the report.
    """
    given, named = _sources(ratings, MeasureAnnotators.name)
    if named:
        raise InputError("annotators takes ratings. Pass a file through read() first.")
    analysis = MeasureAnnotators.of(given, threshold, budget)
    return _study(analysis, given, {"seed": seed, "real_names": real_names}, out, None)


def groups(
    ratings: Ratings | Sequence[Ratings],
    *,
    out: PathLike,
    threshold: float | None = None,
    references: Mapping[str, str] | None = None,
    min_group: int | None = None,
    algorithms: str | Iterable[str | type[Any]] | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    seeds: int = SEEDS,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Compare groups of annotators, and classifiers trained on each. Call it again to resume.

    `ratings` is what `read` or `read_all` returned, with attributes. Ratings above `threshold`
    count as positive: by default about half of them. `references` maps an attribute to the level
    that its others are compared with: by default the largest. The rest are as in `run`.

    Returns:
        The odds ratios: a row for each question, outcome, attribute and level. The other tables
        and the report are in `out`.
    """
    chosen = {"algorithms": algorithms, "set": options, "seed": seed, "seeds": seeds}
    chosen |= {"min_group": min_group}
    analysis = CompareGroups.of(ratings, Settings.of(chosen), threshold, references or {})
    return table_of(_study(analysis, analysis.datasets, chosen, out, executor), ODDS)


def labels(
    ratings: Sources,
    *,
    target: str = "panel",
    without: str | Iterable[str] = (),
    seed: int = 0,
    real_names: bool = False,
) -> pd.DataFrame:
    """Give each text a label to train on. Warnings say where it departs from the plain votes.

    Args:
        ratings: What `read` or `load` returned, a file or a catalogue slug; or a list of them.
        target: `panel` for what all the annotators would say, had each rated the text; `truth`
            for the one right answer, where annotators err.
        without: The ids or pseudonyms of annotators to leave out.
        seed: Equal seeds give equal labels.
        real_names: Whether the warnings show annotators' own ids, and not pseudonyms.

    Returns:
        A row for each text and question: `item`, `text`, the number of its `ratings`, its `label`
        with its probability as `confidence`, a `p_` column for each value and, on an ordered
        scale, the `mean` with its 90% interval from `lower` to `upper`. `confidence` is NaN where
        the ratings cannot tell.
    """
    given, named = _sources(ratings, "labels")
    datasets = gather_datasets(Settings.of({"sources": named, "seed": seed}), given).found
    names = [without] if isinstance(without, str) else [*map(str, without)]
    found = label_texts([*datasets.values()], target, names, seed, real_names=real_names)
    for warning in found.warnings:
        warnings.warn(warning, stacklevel=2)
    return found.table


def judge(
    humans: Any,
    judges: Any = None,
    *,
    out: PathLike,
    names: str | Sequence[str] = (),
    judge_labels: str | Mapping[Any, Any] | None = None,
    epsilon: float = EPSILON,
    scoring: str | None = None,
    seed: int = 0,
    min_group: int | None = None,
    real_names: bool = False,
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
        seed: Decides the resamples, and which of repeated answers counts.
        min_group: Groups of fewer annotators than this are hidden: 5.
        real_names: Whether the report shows annotators' own ids, and not pseudonyms.
        **reading: The options of `read`.

    Returns:
        A row for each question and judge, the best first, as in `judges.parquet`. Its `verdict` is
        `yes`, `no` or `cannot tell`, and missing for a judge without a readable answer.
    """
    source, stated = as_source(humans) if isinstance(humans, Ratings) else (humans, {})
    patterns = [names] if isinstance(names, str) else names
    options = ReadOptions.checked(**stated | reading)
    judged = read_judged(source, judges, options, patterns, judge_labels)
    chosen = {"seed": seed, "min_group": min_group, "real_names": real_names}
    done = _study(Judge(judged, epsilon, scoring), judged.humans.datasets, chosen, out, None)
    return table_of(done, JUDGES)


def _study(
    analysis: Analysis,
    ratings: Sources,
    chosen: dict[str, Any],
    out: PathLike,
    executor: Executor | None,
) -> Run:
    given, named = _sources(ratings, analysis.name)
    settings, folder = Settings.of(chosen | {"sources": named}), RunFolder(locate(out))
    with (executor := executor or Executor()).engaged(folder):
        plan = plan_study(analysis, settings, folder, given, executor=executor)
        for sentence in plan.trials[0].choice.ignored if plan.trials else ():
            warnings.warn(sentence, stacklevel=3)
        return carry_out(plan, folder, executor)


def _sources(ratings: Sources, job: str) -> tuple[list[Ratings], list[Source]]:
    """The ratings that were read already, and the sources that are yet to be."""
    sources = list(ratings) if isinstance(ratings, list | tuple) else [ratings]
    given = [each for each in sources if isinstance(each, Ratings)]
    named = [
        Source(paths=(os.fspath(each),)) for each in sources if isinstance(each, str | os.PathLike)
    ]
    if not sources or len(given) + len(named) < len(sources):
        raise InputError(
            f"{job} takes ratings, files or catalogue slugs. Pass a table through read() first."
        )
    return given, named
