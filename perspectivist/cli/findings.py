"""Printing what a study found."""

import shlex
from collections.abc import Collection, Iterable
from functools import partial
from itertools import chain

from rich.console import Console

from dashboards.names import for_readers
from perspectivist.cli.console import err, out, print_table, say
from perspectivist.measures.hypotheses.summary import Summary
from perspectivist.measures.screening import Silence
from perspectivist.reporting.blocks import Block, Points, Quotes, Table, Text, mentioned
from perspectivist.reporting.provenance import failures, skipped_algorithms
from perspectivist.runs.folder import REPORT, RunFolder
from perspectivist.study.disclosure import Disclosure, as_shown
from perspectivist.study.report import Report, silences_of
from perspectivist.study.result import Run, manifest_of
from perspectivist.topics.summary import brief_of_summary
from ray_jobs.tracking.address import DATABASE


def print_first_answers(run: Run, console: Console, *, real_names: bool) -> set[str]:
    """Print the answers that no trial can overturn or make unsafe, and return their topics."""
    if Silence.AT_RANDOM in silences_of(run).values():
        return set()
    run, ready = as_shown(run, real_names=real_names), {}
    for topic, answer in Report(run).answers_by_topic():
        blocks = [*answer]
        if Disclosure.of(run).may_name_early({who for each in blocks for who in mentioned(each)}):
            ready[topic] = blocks
    _print_blocks(chain(*for_readers(ready.values(), run)[0]), console)
    return {*ready}


def print_run(run: Run, *, real_names: bool = False, answered: Collection[str] = ()) -> None:
    """Print a run's findings, its failed trials and the place of its report.

    The topics that are `answered` already are left out.
    """
    run = as_shown(run, real_names=real_names)
    manifest, report = manifest_of(run), Report(run)
    sentences = skipped_algorithms(manifest), report.notes(), failures(manifest)
    parts = [report.brief(answered), *([*map(Text, each)] for each in sentences)]
    (findings, skipped, notes, failed), _ = for_readers(parts, run)
    _print_blocks(findings)
    for sentence in _words(skipped):
        say(sentence, "yellow")
    _print_notes(_words(notes))
    for sentence in _words(failed):
        say(sentence, "red", console=err)
    counts = run.trials["status"].value_counts()
    if len(counts):
        say(f"\nTrials: {', '.join(f'{n:,} {status}' for status, n in counts.items())}.")
    if (RunFolder(run.path).on_disk / DATABASE).exists():
        say(f"MLflow: {shlex.join(['perspectivist', 'ui', str(run.path)])}")
    say(f"Report: {run.path / REPORT}", "bold")


def print_summary(summary: Summary) -> None:
    """Print a summary's answers, the tables behind them, and its warnings."""
    _print_blocks(brief_of_summary(summary))
    _print_notes(summary.warnings)


def _print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"Note: {note}", "yellow")


def _words(blocks: Iterable[Block]) -> list[str]:
    return [block.words for block in blocks if isinstance(block, Text)]


def _print_blocks(blocks: Iterable[Block], console: Console = out) -> None:
    line = partial(say, console=console)
    for block in blocks:
        if isinstance(block, Text) and block.tone == "heading":
            line(f"\n{block.words}", "bold")
        elif isinstance(block, Text):
            line(block.words)
        elif isinstance(block, Points):
            for point in block.points:
                line(f"- {point}")
        elif isinstance(block, Quotes):
            _print_quotes(block, console)
        elif isinstance(block, Table) and len(block.frame):
            line(f"\n{block.caption}", "dim")
            header = [f">{name}" if name in block.formats else str(name) for name in block.frame]
            print_table(header, block.cells(), console=console)
    line()


def _print_quotes(block: Quotes, console: Console) -> None:
    for quote in block.quotes:
        say(f"- {quote.text}", console=console)
        for voters, votes in quote.votes.items():
            given = ", ".join(f"{label} {count:,}" for label, count in votes.items() if count)
            say(f"    {voters}: {given}", "dim", console=console)
