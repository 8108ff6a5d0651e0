"""Folders that are safe to send outside: a run's report, or one rater's own page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dashboards.redaction import items_without_ids
from dashboards.report import sections_of
from perspectivist.errors import InputError, quote
from perspectivist.io.authorship import Checksums
from perspectivist.io.files import write_bytes
from perspectivist.io.paths import Location
from perspectivist.reporting.blocks import Answers, Block, Cases, Section, Text, mentioned, renamed
from perspectivist.runs.folder import REPORT, RunFolder
from perspectivist.runs.manifest import TrialRecord
from perspectivist.runs.pseudonyms import annotators_named, pseudonyms
from perspectivist.runs.tables.panel import PROFILES
from perspectivist.study.analysis import analysis_of
from perspectivist.study.people import People
from perspectivist.study.result import Run, manifest_of, rows_if_any
from perspectivist.topics.person import sections_on

_SHARED = ".shared.perspectivist"
_SOMEBODY = "another annotator"
_WITHHELD = "the reason is in the full report."
_NO_CASES = "The texts behind the mistakes, with their ids and votes, are only in the full report."


def share_report(run: Run, place: Location) -> Location:
    """Write the page, its figures and its tables, without the key and without anyone's answers."""
    from dashboards.page import page_files  # With it, Matplotlib.

    # Whoever has the ratings could tell from a few of them who is behind a pseudonym.
    sections = [
        replace(part, blocks=[*map(_without_cases, part.blocks)])
        for part in sections_of(_without_reasons(run))[0]
        if not any(isinstance(block, Answers) for block in part.blocks)
    ]
    title = analysis_of(manifest_of(run)).title
    return _store(page_files(place.name, title, sections, is_shared=True), place)


def share_person(run: Run, name: str, place: Location, *, real_names: bool = False) -> Location:
    """Write the page of the annotator with this id or pseudonym. It names nobody else."""
    from dashboards.page import page_files

    ids = rows_if_any(run, PROFILES)["annotator"]
    if ids.empty:
        raise InputError("Only a folder of `run`, `annotators` or `judge` has a page for a person.")
    known = pseudonyms(RunFolder(run.path), manifest_of(run), ids)
    (annotator,) = annotators_named([name], known, "--person")
    title = f"The work of {annotator if real_names else known[annotator]}"
    sections = _unnamed([*sections_on(run, annotator)], People(run))
    return _store(page_files(place.name, title, sections), place)


def _without_cases(block: Block) -> Block:
    """They are much of the user's data and, where a text has one rater, that person's answers."""
    return Text(_NO_CASES, "muted") if isinstance(block, Cases) else block


def _without_reasons(run: Run) -> Run:
    """Why a trial failed or was skipped may be said with a path or an id."""
    manifest = manifest_of(run)
    changes = {
        "trials": tuple(map(_without_reason, manifest.trials)),
        "candidates": tuple(map(_without_reason, manifest.candidates)),
    }
    return Run(RunFolder(run.path), manifest.model_copy(update=changes))


def _without_reason(trial: TrialRecord) -> TrialRecord:
    return trial.model_copy(update={"reason": _WITHHELD}) if trial.reason else trial


def _unnamed(sections: Sequence[Section], people: People) -> list[Section]:
    def unnamed(block: Block) -> Block:
        block = items_without_ids(block, people)
        return renamed(block, dict.fromkeys(mentioned(block), _SOMEBODY))

    return [replace(part, blocks=[*map(unnamed, part.blocks)]) for part in sections]


def require_shareable(place: Location) -> list[str]:
    """Refuse a place that holds anything but an unedited share, and return the names of its files.

    There is no way to overwrite: whatever else lay there would be sent along.
    """
    if place.is_file():
        raise InputError(f"{place} is a file. Give --share a new or empty folder.")
    record, prefix = Checksums(place / _SHARED), f"{place}/"
    files = {str(file).removeprefix(prefix): file for file in place.rglob("*") if file.is_file()}
    files.pop(_SHARED, None)
    for name, file in files.items():
        if name not in record.known or not record.match(name, file.read_bytes()):
            raise InputError(
                f"{place} holds {quote(name)}, which was edited or is no part of a shared "
                "report, and would be sent along. Give --share a new or empty folder."
            )
    return [*files]


def _store(files: Mapping[str, bytes], place: Location) -> Location:
    earlier, record = require_shareable(place), Checksums(place / _SHARED)
    for name in earlier:
        (place / name).unlink()
    record.forget([*record.known])
    record.announce(files)
    for name, content in files.items():
        write_bytes(place / name, content)
    return place / REPORT
