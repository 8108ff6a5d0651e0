"""What is derived from all of a run's trials together."""

from collections.abc import Iterable

import pyarrow as pa

from perspectivist.files import write_parquet, write_text
from perspectivist.inference.analysis import Gather, analyse, in_turn
from perspectivist.inference.table import KEY
from perspectivist.study.folder import TRIALS, RunFolder
from perspectivist.study.manifest import TrialRecord
from perspectivist.study.parts import read_table


def conclude(
    folder: RunFolder, trials: Iterable[TrialRecord], seed: int, gather: Gather = in_turn
) -> None:
    """Write the per-annotator table and its statistics, if any trial is done."""
    parts = [folder.part(TRIALS, each.trial_id) for each in trials if each.status == "done"]
    if not parts:
        return
    errors = pa.concat_tables(map(read_table, parts)).sort_by([(name, "ascending") for name in KEY])
    write_parquet(folder.annotator_errors, errors)
    summary = analyse(errors.to_pandas(), seed, gather)
    write_text(folder.summary, summary.model_dump_json(indent=2) + "\n")
