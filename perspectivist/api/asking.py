"""`tasks`, which prepares a finished run for a model that runs elsewhere."""

import os
from numbers import Integral

import pandas as pd

from perspectivist.analyses.tasks.folder import TasksFolder
from perspectivist.analyses.tasks.writing import write_tasks
from perspectivist.api.caller import PYTHON, Caller
from perspectivist.api.inputs import PathLike
from perspectivist.errors import InputError, quote
from perspectivist.io.overwriting import Guard
from perspectivist.io.paths import locate, translate_storage_errors
from perspectivist.runs.folder import RunFolder
from perspectivist.study.result import Run, manifest_of, open_run


def tasks(
    run: Run | PathLike,
    *,
    out: PathLike,
    examples: int = 0,
    encoder: PathLike | None = None,
    overwrite: bool = False,
    caller: Caller = PYTHON,
) -> pd.DataFrame:
    """Write what an outside model may see of a run, and what it is asked, for `score` to check.

    Each dataset, seed and fold gets a folder with `known.jsonl`, `asked.jsonl` and `task.json`. One
    folder's known ratings may be another's answers, so give a model one at a time. The files hold
    the annotators' real ids.

    Args:
        run: A finished folder of `run`. It is not changed.
        out: A new or empty folder, or one of earlier tasks, which are replaced.
        examples: How many of the annotator's known ratings each asked row gets, those of the most
            similar texts first.
        encoder: A pretrained sentence encoder that says which texts are similar, in place of
            TF-IDF of character n-grams: a name on the hub, or a folder.
        overwrite: Whether to replace earlier tasks that were edited, too.
        caller: As in `run`.

    Returns:
        A row for each task: its `dataset`, `seed` and `fold`, its numbers of `known` and `asked`
        rows, and its `folder`.

    Raises:
        InputError: If the folder is not one of `run`, or `out` may not be replaced.
    """
    if not isinstance(examples, Integral) or examples < 0:
        raise InputError(f"--examples must be a whole number from 0, not {quote(examples)}.")
    if encoder is not None and not examples:
        raise InputError("--encoder only chooses the examples. Add --examples 8, say, or drop it.")
    opened = open_run(run.path if isinstance(run, Run) else run)
    folder = TasksFolder(locate(out), Guard(overwrite=overwrite))
    name = None if encoder is None else os.fspath(encoder)
    with translate_storage_errors(folder.path):
        written = write_tasks(RunFolder(opened.path), manifest_of(opened), folder, examples, name)
    for warning in written.warnings:
        caller.warn(warning)
    for note in written.notes:
        caller.note(note)
    written.table.attrs["notes"] = written.notes
    return written.table
