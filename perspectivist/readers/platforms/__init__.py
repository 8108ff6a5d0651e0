"""The platforms whose exports are recognised."""

from collections.abc import Callable
from dataclasses import dataclass

from perspectivist.errors import InputError, quote, suggestion
from perspectivist.readers.columns.names import key
from perspectivist.readers.formats.nested import NESTED
from perspectivist.readers.layouts import LAYOUTS
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.platforms import (
    argilla,
    doccano,
    google_forms,
    label_studio,
    lewidi,
    mturk,
    nested,
    potato,
    prodigy,
    qualtrics,
    toloka,
)
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table


@dataclass(frozen=True)
class Platform:
    """One kind of file that a platform writes.

    A survey has a column per text. Many files, each with a part of the work, are prepared as one.
    """

    name: str
    recognises: Callable[[Table], bool]
    prepare: Callable[[Sheet], Sheet]
    is_survey: bool = False
    has_many_files: bool = False


# Where a folder holds the same work in several of a platform's forms, the first here is read.
PLATFORMS = (
    Platform(NESTED, nested.recognises, nested.prepare, has_many_files=True),
    Platform(lewidi.NAME, lewidi.recognises, lewidi.prepare, has_many_files=True),
    Platform("mturk", mturk.recognises, mturk.prepare),
    Platform(
        "label-studio", label_studio.is_nested, label_studio.prepare_nested, has_many_files=True
    ),
    Platform(
        "label-studio", label_studio.is_stored, label_studio.prepare_stored, has_many_files=True
    ),
    Platform("label-studio", label_studio.is_flat, label_studio.prepare_flat),
    Platform("prodigy", prodigy.recognises, prodigy.prepare),
    Platform("potato", potato.is_merged, potato.prepare_merged),
    Platform("potato", potato.is_records, potato.prepare_records, has_many_files=True),
    Platform("potato", potato.is_state, potato.prepare_state, has_many_files=True),
    Platform("qualtrics", qualtrics.recognises, qualtrics.prepare, is_survey=True),
    Platform("toloka", toloka.recognises, toloka.prepare),
    Platform("argilla", argilla.recognises, argilla.prepare),
    Platform("doccano", doccano.recognises, doccano.prepare, has_many_files=True),
    Platform("google-forms", google_forms.recognises, google_forms.prepare, is_survey=True),
)
FORMATS = (*dict.fromkeys(platform.name for platform in PLATFORMS), *LAYOUTS)

# A file's type is told by its content, so naming it changes nothing.
_FILE_TYPES = ("auto", "csv", "tsv", "xlsx", "parquet", "json", "jsonl")


def format_named(name: str | None) -> str | None:
    """The platform or layout that `--format` names."""
    if name is None or key(name) in _FILE_TYPES:
        return None
    for known in FORMATS:
        if key(known) == key(name):
            return known
    raise InputError(
        f"Unknown format {quote(name)}.{suggestion(name, FORMATS)} The formats are "
        f"{', '.join(FORMATS)}. For another platform, give --text, --annotator and --rating."
    )


def platform_of(table: Table, options: ReadOptions) -> Platform | None:
    """The platform that wrote a table, among those that the options allow."""
    if not len(table):
        return None
    if options.format:
        named = [each for each in PLATFORMS if each.name == options.format]
        return next((each for each in named if each.recognises(table)), None)
    has_texts = bool(options.text or options.item)
    allowed = (each for each in PLATFORMS if not (each.is_survey and has_texts))
    return next((each for each in allowed if each.recognises(table)), None)
