"""What the main job derives from all of its trials together."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
import pyarrow as pa

from perspectivist.data.splits import CROSSFIT
from perspectivist.files import write_frame, write_text
from perspectivist.inference.analysis import analyse
from perspectivist.inference.calls import Gather, in_turn
from perspectivist.inference.personal import VERDICTS
from perspectivist.inference.summary import Summary
from perspectivist.inference.table import KEY
from perspectivist.study import folder as files
from perspectivist.study.examination import examine
from perspectivist.study.folder import RunFolder
from perspectivist.study.manifest import Manifest, TrialRecord
from perspectivist.study.parts import read_table

_NO_VERDICTS = "Verdicts on annotators need a personal model. Add chorus to --algorithms."


@dataclass(frozen=True, eq=False)
class Conclusions:
    """The per-annotator errors, their statistics, and under cross-fitting the verdicts."""

    errors: pd.DataFrame
    summary: Summary
    verdicts: pd.DataFrame | None


def conclude(folder: RunFolder, manifest: Manifest, gather: Gather = in_turn) -> None:
    """Write the conclusions. At least one trial must be done."""
    found = draw_conclusions(folder, manifest, manifest.config["seed"], gather)
    write_frame(folder.file(files.ERRORS), found.errors)
    if found.verdicts is not None:
        write_frame(folder.file(files.VERDICTS), found.verdicts)
    write_text(folder.file(files.SUMMARY), found.summary.model_dump_json(indent=2) + "\n")


def draw_conclusions(
    folder: RunFolder, manifest: Manifest, seed: int, gather: Gather = in_turn
) -> Conclusions:
    """Analyse the trials that are done."""
    done, by_dataset = manifest.with_status("done"), dict[str, list[TrialRecord]]()
    for trial in sorted(done, key=lambda trial: trial.dataset):
        by_dataset.setdefault(trial.dataset, []).append(trial)
    examined = gather([partial(examine, folder, trials) for trials in by_dataset.values()])

    parts = (read_table(folder.part(files.TRIALS, trial.trial_id)) for trial in done)
    errors = pa.concat_tables(parts).sort_by([(name, "ascending") for name in KEY]).to_pandas()
    distances = pd.concat(each.distances for each in examined)
    errors = errors.merge(distances, how="left").assign(split=manifest.config["split"])
    summary = analyse(errors, seed, gather, [half for each in examined for half in each.halves])

    tables = [each.verdicts for each in examined if each.verdicts is not None]
    if not tables:
        lack = [_NO_VERDICTS] if manifest.config["split"] == CROSSFIT else []
        summary = summary.model_copy(update={"warnings": (*summary.warnings, *lack)})
        return Conclusions(errors, summary, None)
    verdicts = _with_floors(pd.concat(tables, ignore_index=True), folder)
    counts = {each: int((verdicts["verdict"] == each).sum()) for each in VERDICTS}
    return Conclusions(errors, summary.model_copy(update={"verdicts": counts}), verdicts)


def _with_floors(verdicts: pd.DataFrame, folder: RunFolder) -> pd.DataFrame:
    if not folder.file(files.REPEATS).exists():
        return verdicts.assign(repeats=0, floor=float("nan"))
    floors = read_table(folder.file(files.REPEATS)).to_pandas()
    return verdicts.merge(floors, how="left").fillna({"repeats": 0}).astype({"repeats": int})
