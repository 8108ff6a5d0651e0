"""Printing what a study found."""

from collections.abc import Iterable

from dashboards.names import named
from perspectivist.cli.console import err, print_table, say
from perspectivist.experiments.errors.report import brief_of_summary
from perspectivist.inference.summary import Summary
from perspectivist.reporting.blocks import Block, Points, Quotes, Table, Text
from perspectivist.reporting.provenance import failures, skipped_algorithms
from perspectivist.runs.folder import REPORT
from perspectivist.study.analysis import analysis_of, reservations
from perspectivist.study.result import Run, manifest_of


def print_run(run: Run, *, real_names: bool = False) -> None:
    """Print a run's findings, its failed trials and the place of its report."""
    manifest = manifest_of(run)
    _print_blocks(named(analysis_of(run).brief(run), run, real_names=real_names))
    for sentence in skipped_algorithms(manifest):
        say(sentence, "yellow")
    _print_notes(reservations(run))
    for sentence in failures(manifest):
        say(sentence, "red", console=err)
    if len(counts := run.trials["status"].value_counts()):
        say(f"\nTrials: {', '.join(f'{n:,} {status}' for status, n in counts.items())}.")
    say(f"Report: {run.path / REPORT}", "bold")


def print_summary(summary: Summary) -> None:
    """Print a summary's answers, the tables behind them, and its warnings."""
    _print_blocks(brief_of_summary(summary))
    _print_notes(summary.warnings)


def _print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"Note: {note}", "yellow")


def _print_blocks(blocks: Iterable[Block]) -> None:
    for block in blocks:
        if isinstance(block, Text):
            is_heading = block.tone == "heading"
            say("\n" * is_heading + block.words, "bold" if is_heading else None)
        elif isinstance(block, Points):
            for point in block.points:
                say(f"- {point}")
        elif isinstance(block, Quotes):
            for each in block.quotes:
                say(f"- {each.text}")
                for who, votes in each.votes.items():
                    say(
                        f"    {who}: {', '.join(f'{k} {n:,}' for k, n in votes.items() if n)}",
                        "dim",
                    )
        elif isinstance(block, Table) and len(block.frame):
            say(f"\n{block.caption}", "dim")
            print_table(
                [">" * (name in block.formats) + str(name) for name in block.frame], block.cells()
            )
    say()
