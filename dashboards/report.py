"""A run's report, from its folder alone, whichever analysis made it."""

from dashboards.page import page_files
from dashboards.pseudonyms import with_pseudonyms
from perspectivist.io.paths import Location
from perspectivist.reporting.blocks import Points, section
from perspectivist.reporting.provenance import notices, provenance
from perspectivist.runs.folder import REPORT, RunFolder
from perspectivist.study.analysis import analysis_of, reservations
from perspectivist.study.result import Run, manifest_of


def write_report(run: Run, *, real_names: bool = False) -> Location:
    """Write `report.html`, with its figures, its tables and the key to its pseudonyms."""
    analysis, manifest = analysis_of(run), manifest_of(run)
    sections = [
        *section("answer", "The answer", [*notices(manifest), *analysis.findings(run)]),
        *section("care", "Read with care", [Points(reservations(run))]),
        *analysis.sections(run),
        *section("data", "What was read, dropped and skipped", provenance(manifest)),
        *section("methods", "Methods", analysis.methods(run)),
    ]
    folder, key = RunFolder(run.path), dict[str, bytes]()
    if not real_names:
        sections, key = with_pseudonyms(sections, folder, manifest)
    folder.store_report(key | page_files(run.path.name, analysis.title, sections))
    return folder.file(REPORT)
