"""A run's report, from its folder alone, whichever analysis made it."""

from dataclasses import replace

from dashboards.names import for_readers, key_of
from perspectivist.io.overwriting import Guard
from perspectivist.io.paths import Location
from perspectivist.io.spreadsheets import as_csv
from perspectivist.reporting.blocks import Points, Section, section
from perspectivist.reporting.provenance import notices, provenance
from perspectivist.runs.folder import PSEUDONYMS, REPORT, RunFolder
from perspectivist.study.analysis import analysis_of
from perspectivist.study.disclosure import as_shown
from perspectivist.study.report import Report
from perspectivist.study.result import Run, manifest_of
from perspectivist.topics.lists import lists_of


def write_report(run: Run, *, real_names: bool = False, guard: Guard | None = None) -> Location:
    """Write `report.html`, its figures and tables, the key to its pseudonyms, and the lists."""
    from dashboards.page import page_files  # With it, Matplotlib.

    sections, names = sections_of(run, real_names=real_names, for_a_page=True)
    title, lists = analysis_of(manifest_of(run)).title, lists_of(run)
    files = page_files(run.path.name, title, sections, keyed=bool(names), has_lists=bool(lists))
    if names:
        files[PSEUDONYMS] = as_csv(key_of(names)).encode()
    for name, rows in lists.items():
        files[f"lists/{name}.csv"] = as_csv(rows).encode(errors="backslashreplace")
    folder = RunFolder(run.path, guard or Guard())
    folder.store_report(files)
    return folder.file(REPORT)


def sections_of(
    run: Run, *, real_names: bool = False, for_a_page: bool = False
) -> tuple[list[Section], dict[str, str]]:
    """All that a report shows, and the pseudonym of each id in it."""
    run = as_shown(run, real_names=real_names)
    report, manifest = Report(run), manifest_of(run)
    if report.has_first_screen:
        opening = [
            *section("first", "What to do", [*notices(manifest), *report.first_screen()]),
            *section("answer", "The answers", report.answers()),
        ]
    else:
        opening = [*section("answer", "The answer", [*notices(manifest), *report.answers()])]
    sections = [
        *opening,
        *section("care", "Read with care", [Points(report.notes())]),
        *report.sections(),
        *section("data", "What was read, dropped and skipped", provenance(manifest)),
        *section("methods", "Methods", report.methods()),
    ]
    shown, names = for_readers((part.blocks for part in sections), run, for_a_page=for_a_page)
    parts = zip(sections, shown, strict=True)
    return [replace(part, blocks=blocks) for part, blocks in parts if blocks], names
