"""Spreadsheets: XLSX, XLS and ODS."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from functools import reduce

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from perspectivist.errors import InputError, listing, quote
from perspectivist.readers import limits
from perspectivist.readers.cells import as_cell
from perspectivist.readers.columns.names import is_header, matching
from perspectivist.readers.formats.archives import ZIP, File
from perspectivist.readers.formats.grid import HEAD_ROWS, columns_of, empty, tabulate
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import option
from perspectivist.readers.table import Table

Rows = Sequence[Sequence[object]]
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


def read_workbook(file: File, wanted: str | None, ledger: Ledger) -> list[Table]:
    """Read the sheets that the user names, or the only one that can hold ratings."""
    sheets = _sheets(file)
    ledger.used.add("sheet")
    names = _named(wanted, list(sheets), file.path) if wanted else _likely(sheets, file.path)
    if len(sheets) > 1 and not wanted:
        ledger.note(f"Of {len(sheets)} sheets, {quote(names[0])} was read. --sheet names another.")
    paths = {name: f"{file.path}/{name}.sheet" if len(names) > 1 else file.path for name in names}
    return [tabulate(columns_of(sheets[name], path), path, ledger) for name, path in paths.items()]


def _sheets(file: File) -> dict[str, Rows]:
    try:
        _check_extent(file)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        return {name: book.get_sheet_by_name(name).to_python(False) for name in names}
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(
            f"{quote(file.path)} cannot be opened as a workbook: {quote(error)}. Save it again "
            "as XLSX or CSV, without a password."
        ) from None


def _check_extent(file: File) -> None:
    """A sheet is loaded as a full rectangle, so one far cell could exhaust the memory."""
    if not file.data.startswith(ZIP):
        return
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        for name in archive.namelist():
            if "worksheets/" in name and (cells := _FILLED_CELL.findall(archive.read(name))):
                last = max({letters for letters, _ in cells}, key=lambda each: (len(each), each))
                width = reduce(lambda total, letter: 26 * total + letter - ord("A") + 1, last, 0)
                limits.CELLS.check(width * max(int(row) for _, row in cells), file.path)


def _named(wanted: str, names: list[str], path: str) -> list[str]:
    numbered = [name for number, name in enumerate(names, 1) if str(number) == wanted]
    if found := matching(wanted, names, {}) or numbered:
        return found
    raise InputError(f"{quote(path)} has no sheet {quote(wanted)}. It has {listing(names)}.")


def _likely(sheets: dict[str, Rows], path: str) -> list[str]:
    tables = [name for name, rows in sheets.items() if len(rows) > 1 and len(rows[0]) > 1]
    headed = [
        name
        for name in tables
        if any(is_header(map(as_cell, row)) for row in sheets[name][:HEAD_ROWS])
    ]
    names = headed or tables
    if not names:
        raise empty(path)
    if len(names) > 1:
        raise InputError(
            f"{quote(path)} has several sheets that may hold ratings: {listing(names)}. Choose, "
            f"for example with {option('--sheet', names[0])} or, for all, with --sheet '*'"
        )
    return names
