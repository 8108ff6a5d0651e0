"""What the main job derives from all of its trials together."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import pyarrow as pa

from perspectivist.data.splits import CROSSFIT
from perspectivist.experiments.errors.per_dataset import Examination, examine
from perspectivist.inference.design import KEY
from perspectivist.inference.group_errors import group_errors, served_worse
from perspectivist.inference.personal import VERDICTS
from perspectivist.inference.study import analyse
from perspectivist.inference.summary import Summary
from perspectivist.io.files import read_frame, write_frame, write_text
from perspectivist.runs import folder as files
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import Manifest, TrialRecord
from perspectivist.runs.parts import read_table
from perspectivist.tasks import Gather, in_turn

CONCLUSIONS = (files.ERRORS, files.VERDICTS, files.GROUP_ERRORS, files.SUMMARY)

_NO_VERDICTS = "Verdicts on annotators need a personal model. Add chorus to --algorithms."
_UNTESTED_GROUPS = "Groups with fewer than {} annotators who have a test rating are hidden."


def conclude(folder: RunFolder, manifest: Manifest, gather: Gather = in_turn) -> None:
    """Write the conclusions. At least one trial must be done."""
    summary, tables = draw_conclusions(folder, manifest, manifest.config["seed"], gather)
    for name, table in tables.items():
        write_frame(folder.file(name), table)
    write_text(folder.file(files.SUMMARY), summary.model_dump_json(indent=2) + "\n")


def draw_conclusions(
    folder: RunFolder, manifest: Manifest, seed: int, gather: Gather = in_turn
) -> tuple[Summary, dict[str, pd.DataFrame]]:
    """The statistics of the trials that are done, and their tables by file name."""
    done, by_dataset = manifest.with_status("done"), dict[str, list[TrialRecord]]()
    for trial in sorted(done, key=lambda trial: trial.dataset):
        by_dataset.setdefault(trial.dataset, []).append(trial)
    examined = gather([partial(examine, folder, trials) for trials in by_dataset.values()])

    parts = (read_table(folder.part(files.TRIALS, trial.trial_id)) for trial in done)
    errors = pa.concat_tables(parts).sort_by([(name, "ascending") for name in KEY]).to_pandas()
    distances = pd.concat(each.distances for each in examined)
    errors = errors.merge(distances, how="left").assign(split=manifest.config["split"])
    summary = analyse(errors, seed, gather, [half for each in examined for half in each.halves])

    tables = {files.ERRORS: errors}
    if manifest.config["split"] == CROSSFIT:
        summary = _with_verdicts(summary, tables, examined, folder)
    if folder.file(files.NOTES).exists():
        summary = summary.warned(*read_frame(folder.file(files.NOTES))["note"])
    if folder.file(files.ATTRIBUTES).exists():
        levels = read_frame(folder.file(files.ATTRIBUTES))
        summary = _with_groups(summary, tables, levels, manifest.config["min_group"])
    return summary, tables


def _with_verdicts(
    summary: Summary,
    tables: dict[str, pd.DataFrame],
    examined: Sequence[Examination],
    folder: RunFolder,
) -> Summary:
    if not (found := [each.verdicts for each in examined if each.verdicts is not None]):
        return summary.warned(_NO_VERDICTS)
    verdicts = pd.concat(found, ignore_index=True)
    if folder.file(files.REPEATS).exists():
        verdicts = verdicts.merge(read_frame(folder.file(files.REPEATS)), how="left")
    else:
        verdicts = verdicts.assign(repeats=0, floor=float("nan"))
    tables[files.VERDICTS] = verdicts.fillna({"repeats": 0}).astype({"repeats": int})
    counts = {each: int((verdicts["verdict"] == each).sum()) for each in VERDICTS}
    return summary.model_copy(update={"verdicts": counts})


def _with_groups(
    summary: Summary, tables: dict[str, pd.DataFrame], levels: pd.DataFrame, smallest: int
) -> Summary:
    found, group = (
        group_errors(tables[files.ERRORS], levels, smallest),
        ["dataset", "attribute", "level"],
    )
    if found.empty or len(found.drop_duplicates(group)) < len(levels.drop_duplicates(group)):
        summary = summary.warned(_UNTESTED_GROUPS.format(smallest))
    if found.empty:
        return summary
    tables[files.GROUP_ERRORS] = found
    best = next(iter(summary.algorithms), found["algorithm"].iloc[0])
    return summary.model_copy(update={"groups": served_worse(found, best)})
