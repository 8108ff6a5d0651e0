"""The commands that work on results, and the list of algorithms."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import perspectivist
from perspectivist.cli.console import AsJson, print_json, print_table, say
from perspectivist.cli.flags import Overwrite
from perspectivist.cli.studies import REAL_NAMES, VERBOSE
from perspectivist.errors import InputError, PerspectivistError, by_reason

RunPath = Annotated[Path, typer.Argument(help="A run folder.")]
RealNames = Annotated[bool, typer.Option("--real-names", help=REAL_NAMES)]
Verbose = Annotated[bool, typer.Option("--verbose", help=VERBOSE)]
Pseudonyms = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Go on with the names of another run, or its pseudonyms.csv."
    ),
]
Focus = Annotated[
    str | None, typer.Option(metavar="NAME", help="The algorithm or scored model to report on.")
]


def analyze(
    table: Annotated[Path, typer.Argument(help="A per-annotator table, or a run folder.")],
    seed: Annotated[
        int | None, typer.Option(min=0, help="Decides the bootstrap: by default the table's first.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Fit the regression and its checks on per-annotator errors."""
    from perspectivist.cli.findings import print_summary
    from perspectivist.measures.hypotheses.summary import Summary

    summary = perspectivist.analyze(table, seed=seed)
    if as_json:
        print_json(summary)
    else:
        print_summary(Summary.model_validate(summary))


def report(
    run: RunPath,
    real_names: RealNames = False,
    focus: Focus = None,
    share: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write it to a folder that is safe to send.")
    ] = None,
    person: Annotated[
        str | None, typer.Option(metavar="NAME", help="Share only this rater's own evidence.")
    ] = None,
    verbose: Verbose = False,
    overwrite: Overwrite = False,
) -> None:
    """Rebuild a run's report, or write a copy to send outside."""
    if verbose and share is not None:
        raise InputError("--verbose prints the answers, and --share only writes. Give one of them.")
    page = perspectivist.report(
        run, real_names=real_names, focus=focus, share=share, person=person, overwrite=overwrite
    )
    if verbose:
        from perspectivist.cli.findings import Findings

        Findings(is_verbose=True).print_rest(perspectivist.open_run(run), real_names=real_names)
    else:
        say(f"Report: {page}")


def ui(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="A run folder, or several of `judge`.")
    ],
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 0,
) -> None:
    """Compare trials or judges in MLflow, served on this machine alone until you press Ctrl-C."""
    from perspectivist.study.result import open_run
    from ray_jobs.tracking.server import serving

    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving([*map(open_run, runs)], port) as server:
        for purpose, link in server.links.useful().items():
            say(f"{purpose}: {link}")
        say("Press Ctrl-C to stop.", "bold")
        if server.process.wait():
            raise PerspectivistError("MLflow's server has stopped. See the run's run.log.")


def score(
    run: RunPath,
    predictions: Annotated[
        list[Path] | None,
        typer.Argument(help="A table of answers, or LeWiDi's submission files, or their folder."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="What the model is called in the results.")
    ] = None,
    test: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A submission's test file, if it has moved. Repeatable."),
    ] = None,
    refit_on_dev: Annotated[
        bool | None,
        typer.Option("--refit-on-dev/--no-refit-on-dev", help="Whether the model learnt from dev."),
    ] = None,
    remove: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take a scored model out of the run.")
    ] = None,
    focus: Focus = None,
    real_names: RealNames = False,
    verbose: Verbose = False,
    overwrite: Overwrite = False,
) -> None:
    """Add predictions that were made elsewhere to a run, and make its report about them."""
    from perspectivist.cli.findings import Findings

    result = perspectivist.score(
        run,
        predictions or None,
        name=name,
        test=test or None,
        refit_on_dev=refit_on_dev,
        remove=remove,
        focus=focus,
        real_names=real_names,
        overwrite=overwrite,
    )
    Findings(is_verbose=verbose).print_rest(result, real_names=real_names)


def algorithms(as_json: AsJson = False) -> None:
    """Show each algorithm, and whether it can run here."""
    from perspectivist.algorithms.registry import IN_PAPER, known

    choices = known()
    reasons = {each.slug: each.broken or each.obstacle() for each in choices}
    entries = [
        {
            "slug": each.slug,
            "family": each.family,
            "available": not reasons[each.slug],
            "reason": reasons[each.slug],
            "in_paper": each.family in IN_PAPER,
            "description": each.description,
            "notice": each.notice,
            "options": each.defaults,
        }
        for each in choices
    ]
    if as_json:
        print_json(entries)
        return
    rows = [(c.slug, c.family, "no" if reasons[c.slug] else "yes", c.description) for c in choices]
    print_table(["Algorithm", "Family", "Runs here", "What it predicts"], rows)
    for reason, slugs in by_reason((slug, why) for slug, why in reasons.items() if why).items():
        say(f"{', '.join(slugs)}: {reason}", "yellow")
