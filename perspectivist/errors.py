"""The errors that users are meant to read, and helpers to word them."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError

_MOST_LISTED = 12
_LONGEST_QUOTED = 60
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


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


def problems(error: ValidationError) -> str:
    """What pydantic rejected, on one line."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg']} (got {quote(problem['input'])})"
        for problem in error.errors()
    )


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
