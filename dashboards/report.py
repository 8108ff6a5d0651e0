"""A run's report, from its folder alone, whichever analysis made it."""

from dataclasses import replace

from dashboards.names import key_of, names_in
from perspectivist.io.overwriting import Guard
from perspectivist.io.paths import Location
from perspectivist.io.spreadsheets import as_csv
from perspectivist.reporting.blocks import Points, renamed, section
from perspectivist.reporting.provenance import notices, provenance
from perspectivist.runs.folder import PSEUDONYMS, REPORT, RunFolder
from perspectivist.study.analysis import analysis_of, reservations
from perspectivist.study.result import Run, manifest_of


def write_report(run: Run, *, real_names: bool = False, guard: Guard | None = None) -> Location:
    """Write `report.html`, with its figures, its tables and the key to its pseudonyms."""
    from dashboards.page import page_files  # With it, Matplotlib.

    analysis, manifest = analysis_of(run), manifest_of(run)
    sections = [
        *section("answer", "The answer", [*notices(manifest), *analysis.findings(run)]),
        *section("care", "Read with care", [Points(reservations(run))]),
        *analysis.sections(run),
        *section("data", "What was read, dropped and skipped", provenance(manifest)),
        *section("methods", "Methods", analysis.methods(run)),
    ]
    names = names_in((b for part in sections for b in part.blocks), run, real_names=real_names)
    sections = [replace(part, blocks=[renamed(b, names) for b in part.blocks]) for part in sections]
    key = {PSEUDONYMS: as_csv(key_of(names)).encode()} if names and not real_names else {}
    folder = RunFolder(run.path, guard or Guard())
    folder.store_report(key | page_files(run.path.name, analysis.title, sections, keyed=bool(key)))
    return folder.file(REPORT)
