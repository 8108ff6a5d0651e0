"""The flags of the commands that run trials."""

from pathlib import Path
from typing import Any

from perspectivist.cli.flags import OVERWRITE, Flags, sharing

REAL_NAMES = "Show annotators' own ids and every exact figure: a report not to pass on."
VERBOSE = "Print every answer and note, and not only what to do."

_WHAT: Flags = {
    "out": (Path | None, "RUN", "The run folder, or s3://…: new, empty or to resume."),
    "algorithms": (str | None, "A,B", "Slugs, families or FILE.py:CLASS."),
    "set": (list[str] | None, "ALGORITHM.OPTION=VALUE", "An option of an algorithm."),
    "seed": (int | None, "N", "The first seed: 0 unless given."),
    "seeds": (int | None, "COUNT", "How many seeds to run."),
    "dry_run": (bool | None, None, "Print the plan, and stop."),
    "verbose": (bool | None, None, VERBOSE),
    "overwrite": (bool | None, None, OVERWRITE),
}
_SOURCES: Flags = {
    "study": (str | None, "NAME|YAML", "paper, lewidi-2025, or a study of your own."),
    "data_dir": (Path | None, "DIR", "The catalogue's raw files. Nothing is downloaded then."),
    "real_names": (bool | None, None, REAL_NAMES),
}
_WHERE: Flags = {
    "serial": (bool | None, None, "In one process, without Ray or MLflow."),
    "ray": (bool | None, None, "On Ray, even if the study is small."),
    "cpus": (int | None, "N", "CPUs of the local Ray: all."),
    "address": (str | None, "HOST:PORT", "A running Ray cluster."),
    "cluster": (Path | None, "YAML", "Its node types, where they are not found."),
    "wait": (float | None, "MINUTES", "When to give up on nodes that do not come: 30."),
    "tracking_uri": (str | None, "URI", "An MLflow server."),
}


def _keywords(**flags: Any) -> dict[str, Any]:
    """The flags as keyword arguments of a command's Python function."""
    from perspectivist.cli.terminal import Terminal

    terminal = Terminal(
        {name: flags.pop(name) for name in (*_WHERE, "dry_run")},
        is_verbose=bool(flags.pop("verbose")),
    )
    options = flags.pop("set")
    return flags | {"options": options, "caller": terminal}


with_trial_options = sharing("given", _keywords, {None: _WHAT, "Where it runs": _WHERE})
with_study_options = sharing(
    "given", _keywords, {None: {**_WHAT, **_SOURCES}, "Where it runs": _WHERE}
)
