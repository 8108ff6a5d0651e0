"""The command line: argument parsing and printing only."""

import atexit
import gc
import sys
from io import TextIOWrapper

import typer

from perspectivist.cli import (
    analyses,
    asking,
    datasets,
    files,
    judging,
    labelling,
    models,
    ranking,
    results,
)
from perspectivist.cli.console import err, say
from perspectivist.errors import PerspectivistError
from perspectivist.io.paths import is_storage_fault
from perspectivist.registry import ANALYSES

BAD_INPUT = 2

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def _about() -> None:
    """Whom do annotation models predict well, whom do they fail, and why?"""


for command in (
    analyses.run,
    files.inspect,
    files.convert,
    labelling.labels,
    models.fit,
    models.predict,
    analyses.withhold,
    analyses.annotators,
    analyses.groups,
    judging.judge,
    ranking.rank,
    results.analyze,
    asking.tasks,
    results.score,
    results.report,
    results.ui,
    results.algorithms,
):
    app.command()(command)
app.command("next")(labelling.next_ratings)
for name, analysis in ANALYSES.items():
    if not any(hasattr(module, name) for module in (analyses, judging, ranking)):
        app.command(name)(analyses.command_for(analysis))
app.add_typer(datasets.app, name="datasets")


def main(arguments: list[str] | None = None) -> None:
    """Run one command, and exit with its status."""
    # The collector would otherwise spend most of a second on the objects that imports make.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):
        # A terminal or a log that is not UTF-8 must not cost a finished run its summary.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="perspectivist")
    except Exception as error:
        if not isinstance(error, PerspectivistError | OSError) and not is_storage_fault(error):
            raise
        say(f"Error: {error}", "red", console=err)
        sys.exit(BAD_INPUT)
