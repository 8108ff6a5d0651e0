"""The errors that users are meant to read, and helpers to word them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError
    from pydantic_core import ErrorDetails

_MOST_LISTED = 12
_LONGEST_QUOTED = 60
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_TYPE_NAMES = {"str", "int", "float", "bool", "bytes", "none", "callable", "list", "dict"}
# What a value must be, by the start of pydantic's name for the error.
_EXPECTED = {
    "int_": "a whole number",
    "float_": "a number",
    "finite_number": "a finite number",
    "bool_": "true or false",
    "string_type": "text",
    "path_type": "a path",
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": "a mapping of names to values",
    "model_type": "a mapping of names to values",
    "is_type": "a Python class",
    "is_subclass_of": "a Python class",
    "json_invalid": "valid JSON",
    "string_too_short": "at least {min_length} characters long",
    "string_too_long": "at most {max_length} characters long",
    "string_pattern": "text that matches {pattern}",
    "too_short": "a list of at least {min_length}",
    "too_long": "a list of at most {max_length}",
}


class PerspectivistError(Exception):
    """Base of every error that this package raises on purpose."""


class InputError(PerspectivistError, ValueError):
    """Bad input or usage. The message names the cause and the remedy."""


def quote(value: object) -> str:
    """Show a user's value in a message: on one line, escaped and of bounded length."""
    text = str(value)
    return repr(text if len(text) <= _LONGEST_QUOTED else text[:_LONGEST_QUOTED] + "…")


def listing(values: Iterable[object]) -> str:
    """List a user's values in a message, counting those that do not fit."""
    quoted = [quote(value) for value in values]
    rest = len(quoted) - _MOST_LISTED
    return ", ".join(quoted[:_MOST_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near."""
    nearest = get_close_matches(name.lower(), list(known), n=1, cutoff=0.5)
    return f" Did you mean {quote(nearest[0])}?" if nearest else ""


def problems(error: ValidationError, known: Iterable[str] = ()) -> str:
    """What pydantic rejected, in plain words, without a last full stop.

    Args:
        error: What pydantic raised.
        known: The valid names, to suggest in place of an unknown one.
    """
    said: dict[str, None] = {}
    # A union is rejected once for each of its members, and these make one sentence.
    expected: dict[tuple[str, str], dict[str, None]] = {}
    for problem in error.errors():
        name, kind = _name_of(problem), problem["type"]
        if kind == "extra_forbidden":
            hint = suggestion(name, known).strip()
            said[f"there is no option {quote(name)}{hint and f' ({hint.lower()})'}"] = None
        elif kind == "missing":
            lacks = "has too few values" if isinstance(problem["loc"][-1], int) else "is missing"
            said[f"{name} {lacks}"] = None
        elif kind in ("value_error", "assertion_error"):
            said[f"{name}: {problem['ctx']['error']}".removesuffix(".")] = None
        # A list also counts as too short if its items were rejected.
        elif kind != "too_short" or name not in (each for each, _ in expected):
            expected.setdefault((name, quote(problem["input"])), {})[_expected(problem)] = None
    for (name, value), kinds in expected.items():
        said[f"{name} must be {' or '.join(kinds)}, not {value}"] = None
    return "; ".join(list(said)[:_MOST_LISTED])


def _name_of(problem: ErrorDetails) -> str:
    """The rejected key, without positions in lists and pydantic's names for a union's members."""
    first, *rest = problem["loc"] or ["the value"]
    keys = (key for key in map(str, rest) if key.isidentifier() and key not in _TYPE_NAMES)
    return ".".join([str(first), *keys])


def _expected(problem: ErrorDetails) -> str:
    for kind, words in _EXPECTED.items():
        if problem["type"].startswith(kind):
            return words.format_map(problem.get("ctx", {}))
    # The others read well, as in "Input should be greater than 0".
    return problem["msg"].rpartition("should be ")[2]


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that it cannot steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def counted(number: int, noun: str) -> str:
    """A number and its noun, as in `1 trial` and `2,000 trials`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def by_reason(named: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Group pairs of a name and a reason into the distinct names for each reason."""
    names: dict[str, dict[str, None]] = {}
    for name, reason in named:
        names.setdefault(reason, {})[name] = None
    return {reason: list(each) for reason, each in names.items()}
