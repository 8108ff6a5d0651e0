"""The commands that work on results, and the list of algorithms."""

from pathlib import Path
from typing import Annotated

import typer

from perspectivist.cli.console import AsJson, print_json, print_table, say


def analyze(
    table: Annotated[Path, typer.Argument(help="A per-annotator table, as CSV or Parquet.")],
    seed: Annotated[int, typer.Option(min=0, help="Decides the bootstrap draws.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Fit the regression and its checks on per-annotator errors."""
    from perspectivist.cli.findings import print_summary
    from perspectivist.inference.analysis import analyse
    from perspectivist.inference.table import read_errors

    summary = analyse(read_errors(table), seed)
    if as_json:
        print_json(summary.model_dump(mode="json"))
    else:
        print_summary(summary)


def report(run: Annotated[Path, typer.Argument(help="A run folder.")]) -> None:
    """Rebuild a run's report."""
    from dashboards.report import write_report
    from perspectivist.study.result import open_run

    say(f"Report: {write_report(open_run(run))}")


def algorithms(as_json: AsJson = False) -> None:
    """Show each algorithm, and whether it can run here."""
    from perspectivist.algorithms.registry import known

    entries = [
        {
            "slug": each.slug,
            "family": each.family,
            "available": not each.broken,
            "reason": each.broken,
            "description": each.description,
            "options": each.configured({}).options,
        }
        for each in known()
    ]
    if as_json:
        print_json(entries)
    else:
        rows = [[str(each[key]) for key in ("slug", "family", "description")] for each in entries]
        print_table(["Algorithm", "Family", "What it predicts"], rows)
