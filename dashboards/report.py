"""A run's report, from its folder alone, whichever experiment made it."""

from collections.abc import Iterable, Iterator

from dashboards.page import write_page
from dashboards.pseudonyms import KEY
from perspectivist.experiments.errors import report as view
from perspectivist.experiments.errors.report import answer, methods
from perspectivist.experiments.groups import report as groups
from perspectivist.experiments.withholding import report as withholding
from perspectivist.io.paths import Location
from perspectivist.reporting.blocks import Block, Points, Section, Text, section
from perspectivist.reporting.provenance import provenance, simulation_notice
from perspectivist.runs.folder import REPORT
from perspectivist.runs.manifest import Manifest
from perspectivist.study.result import Run, records_of, table_of

# Each has a `TITLE`, and gives a run's `answer`, `details` and `methods`.
_OTHER_EXPERIMENTS = {"withhold": withholding, "groups": groups}


def write_report(run: Run, *, real_names: bool = False) -> Location:
    """Write `report.html`, with its figures, its tables and the key to its pseudonyms."""
    manifest, summary = records_of(run)
    parts: tuple[Iterable[Block], Iterable[Section], Iterable[Block]]
    if other := _OTHER_EXPERIMENTS.get(manifest.experiment):
        parts = other.answer(run), other.details(run), other.methods(run)
    elif summary:
        details = view.details(run, manifest, summary, real_names=real_names)
        parts = answer(summary), details, methods(summary, manifest)
    else:
        parts = [Text("No trial is done, so there is nothing to conclude.", "lead")], [], []
    sections = [
        *section("answer", "The answer", [*_notices(manifest), *parts[0]]),
        *section("care", "Read with care", [Points(reservations(run))]),
        *parts[1],
        *section("data", "What was read, dropped and skipped", provenance(manifest)),
        *section("methods", "Methods", parts[2]),
    ]
    return write_page(run.path, (other or view).TITLE, sections)


def is_current(run: Run, *, real_names: bool) -> bool:
    """Whether the report on disk is the one that would be written."""
    _, summary = records_of(run)
    return (run.path / REPORT).exists() and (not summary or (run.path / KEY).exists() != real_names)


def brief(run: Run) -> Iterator[Block]:
    """What a terminal shows of a run."""
    manifest, summary = records_of(run)
    if other := _OTHER_EXPERIMENTS.get(manifest.experiment):
        yield from other.answer(run)
    elif summary:
        yield from view.brief(summary, manifest)


def reservations(run: Run) -> list[str]:
    """What the analyses, the splits and the algorithms had to say."""
    manifest, summary = records_of(run)
    own = summary.warnings if summary else table_of(run, "notes").get("note", ())
    return [*own, *manifest.warnings()]


def _notices(manifest: Manifest) -> Iterator[Block]:
    yield from simulation_notice(manifest.datasets)
    if failed := len(manifest.with_status("failed")):
        words = f"Failed trials: {failed}. The figures leave them out; their reasons are below."
        yield Text(words, "notice")
