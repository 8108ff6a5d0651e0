"""Whom do annotation models predict well, whom do they fail, and why?

The names in `__all__` are the Python interface; every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from perspectivist.errors import InputError, PerspectivistError

if TYPE_CHECKING:
    from perspectivist.api.analyses import annotators, groups, run, withhold
    from perspectivist.api.asking import tasks
    from perspectivist.api.judging import judge
    from perspectivist.api.labelling import fit, labels, next_ratings
    from perspectivist.api.ranking import rank
    from perspectivist.api.results import analyze, report, score
    from perspectivist.catalog.loading import load
    from perspectivist.data.ratings import Ratings
    from perspectivist.prediction.model import Model, load_model
    from perspectivist.readers.reading import read, read_all
    from perspectivist.study.result import Run, open_run

__all__ = [
    "InputError",
    "Model",
    "PerspectivistError",
    "Ratings",
    "Run",
    "analyze",
    "annotators",
    "fit",
    "groups",
    "judge",
    "labels",
    "load",
    "load_model",
    "next_ratings",
    "open_run",
    "rank",
    "read",
    "read_all",
    "report",
    "run",
    "score",
    "tasks",
    "withhold",
]

# Loaded on first use, so that the command line starts at once.
_HOMES = {
    "Model": "prediction.model",
    "Ratings": "data.ratings",
    "Run": "study.result",
    "analyze": "api.results",
    "annotators": "api.analyses",
    "fit": "api.labelling",
    "groups": "api.analyses",
    "judge": "api.judging",
    "labels": "api.labelling",
    "load": "catalog.loading",
    "load_model": "prediction.model",
    "next_ratings": "api.labelling",
    "open_run": "study.result",
    "rank": "api.ranking",
    "read": "readers.reading",
    "read_all": "readers.reading",
    "report": "api.results",
    "run": "api.analyses",
    "score": "api.results",
    "tasks": "api.asking",
    "withhold": "api.analyses",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
