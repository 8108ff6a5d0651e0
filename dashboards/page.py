"""A report as one HTML file that needs no network, with its figures and tables beside it."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from dashboards.exports import as_csv, as_latex
from dashboards.figures import rendered
from dashboards.roster import PAGE, embedded
from perspectivist.reporting.blocks import Plot, Roster, Section, Table
from perspectivist.runs.folder import REPORT

_MOST_ROWS_SHOWN = 300

_TEMPLATES = Environment(
    loader=PackageLoader("dashboards"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def page_files(name: str, title: str, sections: Sequence[Section]) -> dict[str, bytes]:
    """Render `report.html`, `figures/` and `tables/`, by their paths in the folder `name`."""
    exports: dict[str, bytes] = {}
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, Plot):
            exports |= {f"figures/{block.name}.{k}": v for k, v in rendered(block.chart).items()}
        elif isinstance(block, Table | Roster):
            exports |= {f"tables/{file}": text.encode() for file, text in _tables(block).items()}
    script = files("dashboards").joinpath("templates/roster.js").read_text(encoding="utf-8")
    page = _TEMPLATES.get_template("report.html").render(
        title=title,
        name=name,
        sections=sections,
        kind=lambda block: type(block).__name__,
        image=lambda plot: b64encode(exports[f"figures/{plot.name}.svg"]).decode(),
        embedded=embedded,
        page=PAGE,
        most_rows=_MOST_ROWS_SHOWN,
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    return exports | {REPORT: page.encode(errors="backslashreplace")}


def _tables(block: Table | Roster) -> dict[str, str]:
    table = block if isinstance(block, Table) else block.table
    tables = {f"{table.name}.csv": as_csv(table.frame)}
    if len(table.frame) <= _MOST_ROWS_SHOWN:
        tables[f"{table.name}.tex"] = as_latex(table)
    if isinstance(block, Roster) and block.examples is not None:
        who = table.frame.select_dtypes(exclude="number").iloc[block.examples["row"]]
        texts = block.examples.drop(columns="row").set_axis(who.index)
        tables[f"{table.name}-texts.csv"] = as_csv(pd.concat([who, texts], axis=1))
    return tables
