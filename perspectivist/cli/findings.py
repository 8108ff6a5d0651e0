"""Printing what a study found."""

from perspectivist.cli.console import err, print_table, say
from perspectivist.errors import counted
from perspectivist.inference.summary import Summary
from perspectivist.inference.verdicts import Verdict, headline, interval, verdicts
from perspectivist.study.folder import RunFolder
from perspectivist.study.result import Run, records_of


def print_run(run: Run) -> None:
    """The findings, the trials that failed, and where to read on."""
    manifest, summary = records_of(run)
    if summary:
        print_summary(summary)
    if soft := manifest.soft_labels():
        say("\nHow near are the predicted distributions? (lower is better)", "bold")
        header = ["Algorithm", "Dataset", ">Cross-entropy", ">Manhattan", ">Wasserstein"]
        print_table(header, [(*names, *(f"{v:.3f}" for v in row)) for names, row in soft.items()])
    for reason, algorithms in manifest.skipped_algorithms().items():
        say(f"Skipped {', '.join(algorithms)}: {reason}", "yellow")
    for warning in manifest.warnings():
        say(f"Note: {warning}", "yellow")
    labels = manifest.labels()
    for trial in manifest.with_status("failed"):
        which = f"{trial.label} on {labels[trial.dataset]}, seed {trial.seed}"
        say(f"Failed: {which}: {trial.reason}", "red", console=err)
    counts = run.trials["status"].value_counts()
    say(f"\nTrials: {', '.join(f'{n:,} {status}' for status, n in counts.items())}.")
    say(f"Report: {RunFolder(run.path).report}", "bold")


def print_summary(summary: Summary) -> None:
    """Each algorithm's error, the verdicts beside the paper's, and every reservation."""
    if sentence := headline(summary):
        datasets = next(iter(summary.algorithms.values())).datasets
        say(f"\nHow well do the models predict? ({counted(datasets, 'dataset')})", "bold")
        say(sentence)
        print_table(
            ["Algorithm", ">NMSE", ">95% interval", ">NRMSE"],
            [
                (name, f"{each.nmse.mean:.4f}", interval(each.nmse.ci), f"{each.nrmse.mean:.3f}")
                for name, each in summary.labelled().items()
            ],
        )
    for verdict in verdicts(summary):
        _print_verdict(verdict, summary.bootstrap.draws)
    say()
    for warning in summary.warnings:
        say(f"Note: {warning}", "yellow")


def _print_verdict(verdict: Verdict, draws: int) -> None:
    hypothesis = verdict.hypothesis
    say(f"\n{hypothesis.label}. {verdict.question}", "bold")
    say(verdict.answer)
    header = ["", f">{hypothesis.symbol}", ">95% interval", ">p (Holm)", hypothesis.label]
    print_table(header, verdict.rows())
    if spread := verdict.spread:
        say(
            f"Positive in {spread.positive_rate:.1%} of {draws:,} bootstrap draws; "
            f"95% lie in {interval(spread.ci)}."
        )
