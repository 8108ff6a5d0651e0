"""Printing what a study found."""

import shlex
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, takewhile

from rich.console import Console

from dashboards.names import for_readers
from perspectivist.cli.console import err, out, print_table, say
from perspectivist.errors import counted
from perspectivist.measures.hypotheses.summary import Summary
from perspectivist.measures.screening import Silence
from perspectivist.reporting.blocks import (
    Action,
    Actions,
    Block,
    Headline,
    Headlines,
    Points,
    Quotes,
    Table,
    Text,
    Urgency,
    mentioned,
)
from perspectivist.reporting.provenance import failures, skipped_algorithms
from perspectivist.reporting.questions import what_was_rated
from perspectivist.runs.folder import REPORT, RunFolder
from perspectivist.study.disclosure import Disclosure, as_shown
from perspectivist.study.history import has_earlier_judgings
from perspectivist.study.report import Report, silences_of
from perspectivist.study.result import Run, manifest_of
from perspectivist.topics.summary import brief_of_summary
from ray_jobs.tracking.address import DATABASE


class Findings:
    """Prints a run's findings: some before its trials, and the rest after them.

    Args:
        is_verbose: Whether to print every answer, also where the report has a first screen.
    """

    def __init__(self, *, is_verbose: bool = False) -> None:
        self._is_verbose = is_verbose
        self._answered: set[str] = set()
        self._headlines: list[Headline] | None = None
        self._actions = 0

    def print_first(self, run: Run, console: Console, *, real_names: bool) -> None:
        """Print what no trial can overturn or make unsafe."""
        if Silence.AT_RANDOM in silences_of(run).values():
            return
        run = as_shown(run, real_names=real_names)
        report = Report(run)
        if self._is_brief(report):
            blocks = self._early_screen(report, run)
        else:
            answers = ((topic, [*answer]) for topic, answer in report.answers_by_topic())
            ready = {topic: own for topic, own in answers if _may_print_early(own, run)}
            self._answered, blocks = {*ready}, [*chain(*ready.values())]
        _print_blocks(for_readers([blocks], run)[0][0], console)

    def print_rest(self, run: Run, *, real_names: bool = False) -> None:
        """Print the other findings, any failed trials and the place of the report."""
        run = as_shown(run, real_names=real_names)
        report = Report(run)
        blocks: list[Block] = []
        if self._is_brief(report):
            blocks += self._rest_of_screen(report, run)
            notes = report.warnings()
        else:
            blocks += report.answers(self._answered)
            if report.has_first_screen:
                blocks.append(Actions(report.actions()))
            notes = report.notes()
        _print_end(run, [*blocks, *report.terminal_tables()], notes)
        if self._is_brief(report):
            command = shlex.join(["perspectivist", "report", str(run.path), "--verbose"])
            if real_names:
                command += " --real-names"
            unsaid = len(report.notes()) - len(notes)
            what = f"Every answer, and {counted(unsaid, 'note')}" if unsaid else "Every answer"
            say(f"{what}: {command}")
        if (run.path / "lists").is_dir():
            say(f"Raters to review and texts to send back, with your ids: {run.path / 'lists'}")
        say(f"Report: {run.path / REPORT}", "bold")

    def _is_brief(self, report: Report) -> bool:
        return report.has_first_screen and not self._is_verbose

    def _early_screen(self, report: Report, run: Run) -> list[Block]:
        """The figures so far, and the actions that will still head the list after the trials."""

        def is_settled(action: Action) -> bool:
            if report.is_about_models or action.urgency >= Urgency.FAIRNESS:
                return False
            return _may_print_early([Actions([action])], run)

        actions = [*takewhile(is_settled, report.actions())]
        self._headlines, self._actions = report.headlines(), len(actions)
        return [_subject(run), Headlines(self._headlines), Actions(actions)]

    def _rest_of_screen(self, report: Report, run: Run) -> list[Block]:
        headlines, actions = report.headlines(), report.actions()
        if self._headlines is None:
            return [_subject(run), Headlines(headlines), Actions(actions)]
        new = [headline for headline in headlines if headline not in self._headlines]
        return [Actions(actions[self._actions :], self._actions + 1), Headlines(new)]


def _subject(run: Run) -> Text:
    return Text(what_was_rated(manifest_of(run)), "heading")


def _may_print_early(blocks: Iterable[Block], run: Run) -> bool:
    return Disclosure.of(run).may_name_early({who for each in blocks for who in mentioned(each)})


def _print_end(run: Run, findings: Sequence[Block], reservations: Sequence[str]) -> None:
    manifest = manifest_of(run)
    sentences = skipped_algorithms(manifest), reservations, failures(manifest)
    parts = [findings, *([*map(Text, each)] for each in sentences)]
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
    folder = RunFolder(run.path)
    if (folder.on_disk / DATABASE).exists() or has_earlier_judgings(folder):
        say(f"MLflow: {shlex.join(['perspectivist', 'ui', str(run.path)])}")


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
        elif isinstance(block, Actions):
            _print_actions(block, console)
        elif isinstance(block, Headlines):
            _print_headlines(block, console)
        elif isinstance(block, Quotes):
            _print_quotes(block, console)
        elif isinstance(block, Table) and len(block.frame):
            line(f"\n{block.caption}", "dim")
            header = [f">{name}" if name in block.formats else str(name) for name in block.frame]
            print_table(header, block.cells(), console=console)
    line()


def _print_actions(block: Actions, console: Console) -> None:
    if block.actions and block.first == 1:
        say("\nWhat to do", "bold", console=console)
    for number, action in enumerate(block.actions, block.first):
        say(f"{number}. {action.title}", "bold", console=console)
        say(f"   {action.words}", console=console)


def _print_headlines(block: Headlines, console: Console) -> None:
    for number, each in enumerate(block.headlines):
        if not number:
            say(console=console)
        detail = f" ({each.detail})" if each.detail else ""
        say(f"{each.name}: {each.figure}{detail}", console=console)


def _print_quotes(block: Quotes, console: Console) -> None:
    for quote in block.quotes:
        say(f"- {quote.text}", console=console)
        for voters, votes in quote.votes.items():
            given = ", ".join(f"{label} {count:,}" for label, count in votes.items() if count)
            say(f"    {voters}: {given}", "dim", console=console)
