"""Whom do annotation models predict well, whom do they fail, and why?

The names in `__all__` are the Python interface; every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from perspectivist.errors import InputError, PerspectivistError

if TYPE_CHECKING:
    from perspectivist.api import annotators, groups, judge, labels, run, withhold
    from perspectivist.catalog.loading import load
    from perspectivist.data.ratings import Ratings
    from perspectivist.prediction.model import Model, fit, load_model
    from perspectivist.readers.reading import read, read_all
    from perspectivist.study.result import Run, open_run

__all__ = [
    "InputError",
    "Model",
    "PerspectivistError",
    "Ratings",
    "Run",
    "annotators",
    "fit",
    "groups",
    "judge",
    "labels",
    "load",
    "load_model",
    "open_run",
    "read",
    "read_all",
    "run",
    "withhold",
]

# Loaded on first use, so that the command line starts at once.
_HOMES = {
    "Model": "prediction.model",
    "Ratings": "data.ratings",
    "Run": "study.result",
    "annotators": "api",
    "fit": "prediction.model",
    "groups": "api",
    "judge": "api",
    "labels": "api",
    "load": "catalog.loading",
    "load_model": "prediction.model",
    "open_run": "study.result",
    "read": "readers.reading",
    "read_all": "readers.reading",
    "run": "api",
    "withhold": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
