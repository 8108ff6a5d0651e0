"""A report as one HTML file that needs no network, with its figures and tables beside it."""

import logging
import re
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from dashboards.cases import BYTES_OF_CASES, embedded_cases, sheet_of
from dashboards.images import FOR_A_PHONE, LACKS, rendered
from dashboards.latex import as_floats, as_latex
from dashboards.roster import PAGE, embedded, embedded_answers
from perspectivist.io.spreadsheets import as_csv
from perspectivist.reporting.blocks import (
    ANNOTATOR,
    Answers,
    Cases,
    Plot,
    Quote,
    Quotes,
    Roster,
    ScoreTable,
    Section,
    Table,
    split_at_mentions,
)
from perspectivist.runs.folder import PSEUDONYMS, REPORT

_SCRIPTS = ("tables.js", "answers.js", "cases.js")
_MOST_ROWS_SHOWN = 300
_MOST_LABELS_WITHOUT_VOTES = 7
_COMMAND = re.compile(r"`((?:perspectivist|--)[\w =:,.-]+)`|(?<!\S)(--[a-z][a-z-]+)")
_INTERVAL = re.compile(r"[(\[][-+]?\d[-+–\d.,% to]{3,22}[)\]]")

_TEMPLATES = Environment(
    loader=PackageLoader("dashboards"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def page_files(
    name: str,
    title: str,
    sections: Sequence[Section],
    *,
    keyed: bool = False,
    has_lists: bool = False,
    is_shared: bool = False,
) -> dict[str, bytes]:
    """Render `report.html`, `figures/` and `tables/`, by their paths in the folder `name`.

    The page of a `keyed` report says that its names are pseudonyms, and where their key is.
    One that `is_shared` says only the first.
    """
    blocks = [block for section in sections for block in section.blocks]
    images = {each.name: rendered(each.chart) for each in blocks if isinstance(each, Plot)}
    exports = {
        f"figures/{plot}.{ending}": content
        for plot, endings in images.items()
        for ending, content in endings.items()
        if ending != FOR_A_PHONE
    }
    if lacking := [path for path in exports if path.endswith(LACKS)]:
        logging.getLogger("perspectivist").warning(
            f"Warning: some PDFs lack letters for which no font is installed. See {lacking[0]}."
        )
    for block in blocks:
        if isinstance(block, Table | Roster | Answers | Quotes):
            exports |= {f"tables/{file}": text.encode() for file, text in _tables(block).items()}
    cases = [block for block in blocks if isinstance(block, Cases)]
    for each in cases:
        sheet = as_csv(sheet_of(each))
        exports[f"tables/{each.table.name}.csv"] = sheet.encode(errors="backslashreplace")
    scripts = (files("dashboards").joinpath("templates", name) for name in _SCRIPTS)
    script = "\n".join(each.read_text(encoding="utf-8") for each in scripts)
    page = _TEMPLATES.get_template("report.html").render(
        title=title,
        name=name,
        key=PSEUDONYMS if keyed else "",
        has_lists=has_lists,
        is_shared=is_shared,
        sections=sections,
        kind=lambda block: type(block).__name__,
        images=images,
        for_a_phone=FOR_A_PHONE,
        lacks=LACKS,
        address=lambda svg: f"data:image/svg+xml;base64,{b64encode(svg).decode()}",
        labels=_labels,
        prose=_prose,
        cell=_cell,
        embedded=embedded,
        embedded_answers=embedded_answers,
        embedded_cases=lambda block: embedded_cases(block, BYTES_OF_CASES // len(cases)),
        of_people=ANNOTATOR,
        page=PAGE,
        most_rows=_MOST_ROWS_SHOWN,
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    return exports | {REPORT: page.encode(errors="backslashreplace")}


def _prose(words: str) -> Markup:
    """A sentence, with its commands and flags set as code, and the people in it marked."""
    pieces = []
    for piece, is_name in split_at_mentions(words):
        if is_name:
            pieces.append(f'<bdi class="person">{escape(piece)}</bdi>')
        else:
            pieces.append(_COMMAND.sub(r"<code>\1\2</code>", str(escape(piece))))
    return Markup("".join(pieces))


def _cell(words: str) -> Markup:
    """A cell, whose line never breaks within an interval."""
    return Markup(_INTERVAL.sub(r'<span class="whole">\g<0></span>', str(escape(words))))


def _labels(quote: Quote) -> list[str]:
    """The labels to show under a text: all of a short scale, and else those with a vote."""
    labels = [*dict.fromkeys(label for votes in quote.votes.values() for label in votes)]
    if len(labels) <= _MOST_LABELS_WITHOUT_VOTES:
        return labels
    return [each for each in labels if any(votes.get(each) for votes in quote.votes.values())]


def _tables(block: Table | Roster | Answers | Quotes) -> dict[str, str]:
    if isinstance(block, ScoreTable):
        return {f"{block.name}.csv": as_csv(block.sheet), f"{block.name}.tex": as_floats(block)}
    table = block if isinstance(block, Table) else block.table
    tables = {f"{table.name}.csv": as_csv(table.frame)}
    if len(table.frame) <= _MOST_ROWS_SHOWN and not isinstance(block, Answers):
        tables[f"{table.name}.tex"] = as_latex(table)
    return tables
