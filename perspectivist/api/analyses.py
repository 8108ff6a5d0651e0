"""`run`, `withhold`, `annotators` and `groups`. An option that is None has its default."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

import pandas as pd

from perspectivist.analyses.annotators import MeasureAnnotators
from perspectivist.analyses.groups import SEEDS, CompareGroups
from perspectivist.analyses.learning import Learning
from perspectivist.analyses.run import Errors
from perspectivist.analyses.withhold import Withhold
from perspectivist.api.caller import PYTHON, Caller
from perspectivist.api.featuring import beside_features, study_with_features
from perspectivist.api.inputs import PathLike, Sources, listed, require_some, settings_of
from perspectivist.api.studying import analyse
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError
from perspectivist.readers.options import Keywords, ReadOptions
from perspectivist.runs.tables.groups import ODDS
from perspectivist.runs.tables.models import CURVES
from perspectivist.study.config import Settings
from perspectivist.study.executor import Executor
from perspectivist.study.result import Run, table_of

Algorithms = str | Iterable[str | type[Any]]


def run(
    ratings: Sources = None,
    *,
    out: PathLike | None = None,
    algorithms: Algorithms | None = None,
    options: Mapping[str, Any] | Sequence[str] | None = None,
    variants: Mapping[str, Mapping[str, Any]] | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    split: str | None = None,
    known: int | str | Sequence[int] | None = None,
    refit_on_dev: bool | None = None,
    score_on: str | None = None,
    metric: str | None = None,
    min_group: int | None = None,
    encoder: str | Sequence[str] | None = None,
    features: Any = None,
    focus: str | None = None,
    study: PathLike | None = None,
    data_dir: PathLike | None = None,
    executor: Executor | None = None,
    pseudonyms: PathLike | None = None,
    real_names: bool | None = None,
    overwrite: bool | None = None,
    caller: Caller = PYTHON,
    **reading: Unpack[Keywords],
) -> Run:
    """Find out whom the algorithms predict well, and write the report. Call it again to resume.

    A trial that fails does not raise: see the `status` and `reason` of `Run.trials`.

    Args:
        ratings: A file, a table, a catalogue slug, or what `read` or `load` returned; or a list of
            them, each a dataset. With none and no `study`, a simulated panel.
        out: The run folder: new, empty, or an earlier run. It may be `s3://…`.
        algorithms: Slugs, family names, classes, or references such as `"my_model.py:MyModel"`.
        options: Options of the algorithms, such as `{"kmf.epochs": 64}`.
        variants: Further algorithms by name, as in a study file: each has an `algorithm`, and may
            have options to `set` and to `tune` on dev.
        seed: The first seed: 0.
        seeds: How many seeds to run, counting up from the first: 1.
        split: `crossfit`, `paper`, `new-texts`, `new-annotators` or `given`. The default is `given`
            for ratings that were read with a split, `paper` for the catalogue and `crossfit` for
            all else; a resumed run keeps its own.
        known: With `new-annotators`, how many ratings of each new annotator are trained on.
            Several, such as `[0, 5, 10, 20]`, give `Run.learning_curve` and no other results.
        refit_on_dev: With a given split, whether every model learns from its dev part too.
        score_on: `dev` scores the dev part of a given split, and no model meets its test part.
        metric: The metric of the benchmark table, and of tuning. By default each dataset's own.
        min_group: Errors by attribute hide groups of fewer annotators than this: 5.
        encoder: A pretrained sentence encoder or pair classifier for `chorus`, or a list of them:
            each a name on the hub, or a folder.
        features: A file or a table with outside numbers or answers for each text, such as a model
            judge's, for `chorus` and plug-ins. It is matched by id, or else by wording.
        focus: The algorithm or scored model that the report is about.
        study: `paper`, `lewidi-2025`, or a study's YAML file. The other arguments override it.
        data_dir: Where the catalogue's files are. Nothing is downloaded if it is given.
        executor: `ray_jobs.RayExecutor()` runs on Ray and tracks in MLflow. Without one,
            everything runs in this process, with the same numbers.
        pseudonyms: Another run folder, or its `pseudonyms.csv`, whose names to go on with.
        real_names: Whether the report shows annotators' own ids, and not pseudonyms.
        overwrite: Whether to replace results that were edited, too. An input is never replaced.
        caller: How the command line shows progress. A program leaves it alone.
        **reading: The options of `read`, for the files and tables.

    Raises:
        InputError: If an argument or a source is unusable. Nothing is written then.
    """
    how = beside_features(ReadOptions.checked(**reading), features)
    settings, given = settings_of(
        ratings,
        how,
        out=out,
        algorithms=algorithms,
        set=options,
        variants=variants,
        seed=seed,
        seeds=seeds,
        split=split,
        known=known,
        refit_on_dev=refit_on_dev,
        score_on=score_on,
        metric=metric,
        min_group=min_group,
        encoder=encoder,
        focus=focus,
        study=study,
        data_dir=data_dir,
        pseudonyms=pseudonyms,
        real_names=real_names,
        overwrite=overwrite,
    )
    settings, given = study_with_features(settings, given, features, how, caller)
    return analyse(Learning() if settings.curve else Errors(), settings, given, executor, caller)


def withhold(
    ratings: Sources = None,
    *,
    out: PathLike | None = None,
    kept: str | Iterable[int] | None = None,
    algorithms: Algorithms | None = None,
    options: Mapping[str, Any] | Sequence[str] | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    study: PathLike | None = None,
    data_dir: PathLike | None = None,
    executor: Executor | None = None,
    real_names: bool | None = None,
    overwrite: bool | None = None,
    caller: Caller = PYTHON,
    **reading: Unpack[Keywords],
) -> pd.DataFrame:
    """Find out what sharing fewer ratings costs a person. Call it again to resume.

    `kept` lists how many training ratings a person keeps: 0, 1, 5, 10 and 20 by default. The
    other arguments are those of `run`, and `open_run(out).trials` shows any that failed.

    Returns:
        A row for each dataset, algorithm, `arm` and `kept`. `cost` is `nmse` / `nmse_full` − 1,
        with its 95% interval from `ci_low` to `ci_high`.
    """
    settings, given = settings_of(
        ratings,
        ReadOptions.checked(**reading),
        out=out,
        algorithms=algorithms,
        set=options,
        seed=seed,
        seeds=seeds,
        study=study,
        data_dir=data_dir,
        real_names=real_names,
        overwrite=overwrite,
    )
    # Only a study's YAML file can name them here.
    settings, given = study_with_features(settings, given, None, ReadOptions(), caller)
    done = analyse(Withhold(kept), settings, given, executor, caller)
    return table_of(done, CURVES)


def annotators(
    ratings: Sources,
    *,
    out: PathLike,
    threshold: float | None = None,
    budget: int | None = None,
    target: str | None = None,
    seed: int | None = None,
    data_dir: PathLike | None = None,
    pseudonyms: PathLike | None = None,
    real_names: bool | None = None,
    overwrite: bool | None = None,
    caller: Caller = PYTHON,
    **reading: Unpack[Keywords],
) -> Run:
    """Find out how good the labels are, who is careless, and who sees things differently.

    Several files or tables are read as one. Where a measure needs yes or no, ratings above
    `threshold` are yes: by default about half of them or, where 0 means "none of it", all but 0.
    `budget` is how many texts to choose for more annotation: a tenth. `target` makes `reliability`
    each one's accuracy (`truth`) or how well they follow their faction (`panel`): by default the
    first for labels and with gold. The rest are as in `run`.

    Returns:
        The run, whose `annotator_profiles` and `texts` hold the answers. Its folder has the
        other tables, and the report.
    """
    require_some(ratings, "annotators")
    analysis = MeasureAnnotators(threshold, budget, target)
    settings, given = settings_of(
        ratings,
        ReadOptions.checked(**reading),
        as_one=True,
        out=out,
        seed=seed,
        data_dir=data_dir,
        pseudonyms=pseudonyms,
        real_names=real_names,
        overwrite=overwrite,
    )
    return analyse(analysis, settings, given, Executor(), caller)


def groups(
    ratings: Sources,
    *,
    out: PathLike | None = None,
    threshold: float | None = None,
    references: Mapping[str, str] | None = None,
    category: str | None = None,
    min_group: int | None = None,
    algorithms: Algorithms | None = None,
    options: Mapping[str, Any] | Sequence[str] | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    data_dir: PathLike | None = None,
    executor: Executor | None = None,
    overwrite: bool | None = None,
    caller: Caller = PYTHON,
    **reading: Unpack[Keywords],
) -> pd.DataFrame:
    """Compare groups of annotators, and classifiers trained on each. Call it again to resume.

    The ratings need attributes, and several files or tables are read as one. Ratings above
    `threshold` count as positive: by default about half of them. `references` maps an attribute to
    the level that its others are compared with: by default the largest. `category` names the
    column of kinds of text to compare, and any batches are compared too. There are 20 `seeds` by
    default. The rest are as in `run`.

    Returns:
        The odds ratios: a row for each question, outcome, attribute and level. The other tables
        and the report are in `out`.
    """
    require_some(ratings, "groups")
    carried = {"category": category} if category else {}
    if carried and any(isinstance(each, Ratings) for each in listed(ratings)):
        raise InputError("category names a column. Pass the file or the table itself.")
    how = ReadOptions.checked(**reading, carried=carried)
    settings, given = settings_of(
        ratings,
        how,
        as_one=True,
        defaults=Settings(seeds=SEEDS),
        out=out,
        algorithms=algorithms,
        set=options,
        seed=seed,
        seeds=seeds,
        min_group=min_group,
        data_dir=data_dir,
        overwrite=overwrite,
    )
    done = analyse(CompareGroups(threshold, references), settings, given, executor, caller)
    return table_of(done, ODDS)
