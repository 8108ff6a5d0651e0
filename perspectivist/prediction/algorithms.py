"""Which algorithm a model has: the one that the user names, and never one that a folder does."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.chorus.algorithm import Chorus
from perspectivist.algorithms.plugins import Locator, installed
from perspectivist.algorithms.protocol import CanBeSaved
from perspectivist.algorithms.registry import BUILT_IN, Options, choose
from perspectivist.errors import InputError, PerspectivistError, quote

# A slug, a class, or a reference such as `my_model.py:MyModel`.
AlgorithmName = str | type[Any]


def one_algorithm(name: AlgorithmName, options: Options) -> Choice:
    """The algorithm of this name, configured.

    Raises:
        InputError: If the name is a family's, or the algorithm cannot run here.
    """
    choice, *others = choices = choose([name], options)
    if others:
        slugs = ", ".join(member.slug for member in choices)
        raise InputError(f"{quote(name)} is a family. Name one of its algorithms: {slugs}.")
    if reason := choice.obstacle():
        raise InputError(f"{choice.slug} cannot run here. {reason}")
    return choice


def is_chorus(choice: Choice) -> bool:
    """Whether it is chorus itself, which is stored in a way of its own."""
    return choice.locate() is Chorus


def can_be_saved(choice: Choice) -> bool:
    """Whether `fit` can write its model to a folder."""
    return is_chorus(choice) or issubclass(choice.locate(), CanBeSaved)


def cannot_be_saved(choice: Choice, name: AlgorithmName | None = None) -> InputError:
    """The error for an algorithm without `to_arrays` and `load_arrays`, by the user's name."""
    if not isinstance(name, str):
        name = choice.slug if choice.slug in BUILT_IN else f"FILE.py:{choice.locate().__name__}"
    ours = ", ".join(slug for slug, other in BUILT_IN.items() if can_be_saved(other))
    return InputError(
        f"{choice.slug} cannot be saved. Fit and predict in one step: `perspectivist predict TRAIN "
        f"TEST --algorithm {name} --out FILE`, or in Python `fit(…).predict(…)` without `out`. "
        f"Those that can be saved are {ours}, and a class with to_arrays() and load_arrays()."
    )


def trusted(slug: str, named: AlgorithmName | None) -> Choice:
    """The algorithm to open a model with, whose folder says that it was fitted with `slug`.

    Raises:
        InputError: If it is not one of ours and the user did not name it, or named another.
    """
    if named is None and slug not in BUILT_IN:
        raise InputError(
            f"The model was fitted with {quote(slug)}, which is no algorithm of perspectivist's "
            "own, and opening a model runs no code unless you name it. If you trust that code, add "
            "--algorithm as it was given to `fit`; in Python, load_model(…, algorithm=…)."
        )
    choice = BUILT_IN[slug] if named is None else _unconfigured(named)
    if choice.slug != slug:
        raise InputError(
            f"The model was fitted with {quote(slug)}, and not with {quote(choice.slug)}. Correct "
            "--algorithm."
        )
    if not can_be_saved(choice):
        raise InputError(f"{choice.slug} has no load_arrays(), so it cannot open a saved model.")
    return choice


def _unconfigured(name: AlgorithmName) -> Choice:
    """Unlike `choose`, this takes an algorithm with options that have no defaults."""
    if isinstance(name, type):
        return Choice.of(name)
    if name in BUILT_IN:
        return BUILT_IN[name]
    locator = Locator.parse(name) if ":" in name else installed().get(name)
    if locator is None:
        raise InputError(f"Unknown algorithm {quote(name)}. Name yours as my_model.py:MyModel.")
    choice = Choice.of(locator, None if ":" in name else name)
    if choice.broken:
        raise InputError(choice.broken)
    return choice


def with_encoders_found(choice: Choice) -> Choice:
    """Chorus with the whole path of each encoder's folder, to find it again from anywhere."""
    encoder = choice.options["encoder"]
    if not encoder:
        return choice
    whole = _whole(encoder) if isinstance(encoder, str) else [*map(_whole, encoder)]
    return choice.configured(choice.options | {"encoder": whole})


def _whole(encoder: str) -> str:
    return str(Path(encoder).resolve()) if Path(encoder).is_dir() else encoder


@contextmanager
def own_errors(slug: str) -> Iterator[None]:
    """Say whose error it is, whatever an algorithm raises."""
    try:
        yield
    except PerspectivistError:
        raise
    except Exception as error:
        raise PerspectivistError(f"{slug} raised {type(error).__name__}: {error}") from error
