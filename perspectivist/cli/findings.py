"""Printing what a study found."""

from collections.abc import Iterable

from dashboards.report import brief, reservations
from perspectivist.cli.console import err, print_table, say
from perspectivist.experiments.errors import report as view
from perspectivist.inference.summary import Summary
from perspectivist.reporting.blocks import Block, Points, Table, Text
from perspectivist.reporting.provenance import failures, skipped_algorithms
from perspectivist.runs.folder import REPORT
from perspectivist.study.result import Run, records_of


def print_run(run: Run) -> None:
    """The findings, the trials that failed, and where to read on."""
    manifest, _ = records_of(run)
    print_blocks(brief(run))
    for sentence in skipped_algorithms(manifest):
        say(sentence, "yellow")
    print_notes(reservations(run))
    for sentence in failures(manifest):
        say(sentence, "red", console=err)
    counts = run.trials["status"].value_counts()
    say(f"\nTrials: {', '.join(f'{n:,} {status}' for status, n in counts.items()) or 'none'}.")
    say(f"Report: {run.path / REPORT}", "bold")


def print_summary(summary: Summary) -> None:
    """The answers, the figures behind them, and every reservation."""
    print_blocks(view.brief(summary))
    print_notes(summary.warnings)


def print_notes(notes: Iterable[str]) -> None:
    """Reservations, each on a line."""
    for note in notes:
        say(f"Note: {note}", "yellow")


def print_blocks(blocks: Iterable[Block]) -> None:
    """A report's words and tables."""
    for block in blocks:
        if isinstance(block, Text):
            is_heading = block.tone == "heading"
            say("\n" * is_heading + block.words, "bold" if is_heading else None)
        elif isinstance(block, Points):
            for point in block.points:
                say(f"- {point}")
        elif isinstance(block, Table) and len(block.frame):
            say(f"\n{block.caption}", "dim")
            print_table(
                [">" * (name in block.formats) + str(name) for name in block.frame], block.cells()
            )
    say()
