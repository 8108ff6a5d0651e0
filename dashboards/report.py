"""A run's report: one HTML file that needs no network, and names no annotator."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from perspectivist.files import write_text
from perspectivist.inference.comparison import dataset_nmse
from perspectivist.inference.verdicts import headline, interval, verdicts
from perspectivist.study.folder import RunFolder
from perspectivist.study.result import Run, records_of

_TEMPLATES = Environment(
    loader=PackageLoader("dashboards"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(interval=interval, thousands="{:,}".format)


def write_report(run: Run) -> Path:
    """Write `report.html` and `figures/` from the run folder alone."""
    # Loading matplotlib takes half a second, which a resumed run need not wait for.
    from dashboards.figures import draw_figures

    folder, (manifest, summary) = RunFolder(run.path), records_of(run)
    figures = draw_figures(summary) if summary else {}
    for name, svg in figures.items():
        write_text(folder.figures / f"{name}.svg", svg)
    page = _TEMPLATES.get_template("report.html").render(
        name=run.path.name,
        manifest=manifest,
        labels=manifest.labels(),
        summary=summary,
        headline=summary and headline(summary),
        verdicts=verdicts(summary) if summary else [],
        nmse=dataset_nmse(run.annotator_errors).to_dict() if summary else {},
        figures={name: b64encode(svg.encode()).decode() for name, svg in figures.items()},
    )
    write_text(folder.report, page)
    return folder.report
