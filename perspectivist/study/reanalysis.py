"""The statistics alone, from a per-annotator table or from the run that made it."""

from pathlib import Path

from perspectivist.data.splits import CROSSFIT
from perspectivist.inference.analysis import analyse
from perspectivist.inference.summary import Summary
from perspectivist.inference.table import read_errors
from perspectivist.storage import locate
from perspectivist.study.conclusions import draw_conclusions
from perspectivist.study.folder import ATTRIBUTES, ERRORS, NOTES, RunFolder
from perspectivist.study.result import open_run, records_of, stored


def reanalyse(path: Path, seed: int | None) -> Summary:
    """Analyse a table. Cross-fitting and groups need its run, which it finds by lying there."""
    place = locate(path)
    if place.is_dir() and RunFolder(place).read_manifest():
        place = stored(open_run(place), ERRORS)
    errors, folder = read_errors(Path(str(place))), RunFolder(place.parent)
    seed = abs(int(errors["seed"].min())) if seed is None else seed
    needs_run = (errors["split"] == CROSSFIT).all() or any(
        folder.file(n).exists() for n in (ATTRIBUTES, NOTES)
    )
    if place.name == ERRORS and needs_run and folder.read_manifest():
        return draw_conclusions(folder, records_of(open_run(folder.path))[0], seed)[0]
    return analyse(errors, seed)
