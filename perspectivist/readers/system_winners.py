"""Which side of a pair an answer favours, where the answer does not name a side."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from perspectivist.errors import InputError, listing, quote
from perspectivist.readers.cells import column, folded
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, key
from perspectivist.readers.layouts.pairwise import column_pairs
from perspectivist.readers.options import ReadOptions, option
from perspectivist.readers.table import Table
from perspectivist.readers.values.numbers import plain_numbers
from perspectivist.readers.values.orders import side_of

_DEGREE = "(much|far|clear(ly)?|slight(ly)?|somewhat|alittle|big)?"
_WON = "wins?|won|better|preferred|yes|y|true"
_LOST = "loss|loses?|lost|worse|no|n|false"
_WINS = "(?:is)?(?:wins?|won|better|preferred|winner)"
_CHOSEN, _REJECTED = "chosen|winner|winning|preferred", "rejected|loser|losing"
WINNER = "winning side"
_SIDES = "first", "tie", "second"
_MARKED, _UNMARKED = ("1", "1.0", "true", "yes", "y", "x"), ("0", "0.0", "false", "no", "n")
# More numbers than this are a slider or a probability, and get no label each.
_MOST_LEVELS = 11


@dataclass(frozen=True)
class Winners:
    """How to read the answers about pairs.

    Attributes:
        options: The user's, with labels from the first side to the second where those will do.
        is_high_first: Whether the top of the scale is a win of the first side, and not the second.
        is_by_column: Whether the answers go by the systems' columns, and not by a side's place.
    """

    options: ReadOptions
    is_high_first: bool = False
    is_by_column: bool = False


def is_sorted_by_outcome(table: Table, systems: Sequence[str], options: ReadOptions) -> bool:
    """Whether there are no answers, but a column of winners and one of losers.

    Raises:
        InputError: If a column of grades beside those may or may not say which side won.
    """
    if len(systems) != 2 or options.rating:
        return False
    if not all(any(re.search(each, key(n)) for n in systems) for each in (_CHOSEN, _REJECTED)):
        return False
    others = [n for n in table.headings if n not in (*systems, *table.named(options.ignore))]
    answers = called(others, *names.RATING[:2], "humans?")
    for name in answers:
        numbers = plain_numbers(column(table.sample(name)))
        if len(numbers) > len(_SIDES) and np.isfinite(numbers).all():
            raise InputError(
                f"{listing(systems)} seem to say which side won. If so, pass "
                f"{option('--ignore', name)}\nIf {quote(name)} says it, pass "
                f"{option('--rating', name)}"
            )
    return not answers


def with_winner_column(table: Table, systems: Sequence[str], options: ReadOptions) -> Table | None:
    """The table with a column `WINNER`, if it has a mark for each side or is sorted by outcome."""
    if is_sorted_by_outcome(table, systems, options):
        side = "first" if re.search(_CHOSEN, key(systems[0])) else "second"
        ties = called(table.headings, "(is|was)?(tied?|draw)")
        is_tie = folded(table[ties[0]] if ties else table.get()).isin(_MARKED)
        return table.with_columns({WINNER: column(np.where(is_tie, "tie", side))}, ties[:1])
    if options.rating:
        return None
    return _from_marks(table, systems, WINNER)


def with_sides_named(table: Table, systems: Sequence[str]) -> Table:
    """A judge's table, with `first` and `second` for marks under headings such as `b_wins`."""
    marked = _from_marks(table, systems, "winner")
    if marked is not None:
        return marked
    for name in table.headings:
        side = _side_headed(name, systems)
        if side is None:
            continue
        words = {"": "", "0.5": "tie", "tie": "tie"} | dict.fromkeys(_MARKED, _SIDES[2 * side])
        answers = folded(table[name]).map(words | dict.fromkeys(_UNMARKED, _SIDES[2 - 2 * side]))
        if answers.notna().mean() > 0.5:
            table = table.with_columns({name: column(answers.fillna(table[name]))})
    return table


def _from_marks(table: Table, systems: Sequence[str], heading: str) -> Table | None:
    """The table with one column for those that mark each side's wins, if it has such."""
    if table.has("winner"):
        return None
    marks = [n for n in table.headings if re.search(_WINS, key(n)) or side_of(n.lower()) == "1"]
    for first, second in column_pairs([name for name in marks if name not in systems]):
        cells = {cell.lower() for name in (first, second) for cell in table.sample(name)}
        if cells <= {"0", "1", "0.0", "1.0", "true", "false"}:
            ties = [name for name in marks if re.search("tie|draw", key(name))]
            won = [folded(table[name]).isin(_MARKED) for name in (first, second, *ties)]
            is_tie = np.any(won[2:], axis=0) if ties else table[first] != ""
            sides = np.select(
                [won[0] & ~won[1], won[1] & ~won[0], is_tie], ["first", "second", "tie"], ""
            )
            return table.with_columns({heading: column(sides)}, [first, second, *ties])
    return None


def winners_of(
    table: Table, systems: Sequence[str], options: ReadOptions, high_wins: str | None
) -> Winners:
    """Settle which side wins. `high_wins` is the column of the system that a high answer favours.

    Raises:
        InputError: If the answers, such as 1 and 0 or win and loss, may be about either side.
    """
    headings = table.named(options.rating) or called(table.headings, *names.RATING, "humans?")
    if not headings and len(table.named(options.annotator)) > 1:
        headings = table.named(options.annotator)
    if not headings:
        headings = [name for name in table.headings if _side_headed(name, systems) is not None]
        options = options.model_copy(update={"rating": tuple(headings)})
    skipped = [key(word) for word, to in options.labels.items() if to is None]
    answers = sorted({a for name in headings for a in table.sample(name) if key(a) not in skipped})
    side = _favoured(table, headings, systems, high_wins)
    if side is None and (points := _named_columns(answers, systems)):
        return Winners(_labelled(options, points, is_high_first=False), is_by_column=True)
    points, is_doubtful = _points(answers, options)
    if side is None:
        if is_doubtful:
            raise _whose(points, systems)
        return Winners(options)
    if not is_doubtful and {"0", "2"} & {side_of(answer.lower()) for answer in answers}:
        raise InputError(f"The answers {listing(answers)} name their side. Drop --high-wins.")
    if not high_wins and not is_doubtful and _numbered(options):
        return Winners(options)
    if 0 < len(points) <= _MOST_LEVELS and np.ptp(_ends(points, options)):
        return Winners(_labelled(options, points, is_high_first=side == 0), is_by_column=True)
    if points and not options.scale:
        options = options.model_copy(update={"scale": _ends(points, options)})
    return Winners(options, is_high_first=side == 0, is_by_column=True)


def _favoured(
    table: Table, headings: Sequence[str], systems: Sequence[str], high_wins: str | None
) -> int | None:
    """The side that the option names, or that every heading does."""
    if high_wins is None:
        sides = {_side_headed(name, systems) for name in headings}
        return sides.pop() if len(sides) == 1 else None
    if table.find(high_wins) not in systems:
        raise InputError(f"--high-wins names {quote(high_wins)}. Name one of {listing(systems)}.")
    return systems.index(table.find(high_wins))


def _side_headed(heading: str, systems: Sequence[str]) -> int | None:
    """The side of a heading such as `a_wins` or `candidate_is_better`."""
    match = re.fullmatch(f"(?:is)?(.+?){_WINS}", key(heading))
    if not match:
        return None
    sides = {key(name): side for side, name in enumerate(systems)}
    if match[1] in sides:
        return sides[match[1]]
    return {"0": 0, "2": 1}.get(side_of(match[1])) if column_pairs(systems) else None


def _named_columns(answers: Sequence[str], systems: Sequence[str]) -> dict[str, float]:
    """The points of answers such as `baseline` and `candidate`, where those head the systems."""
    sides = {key(systems[0]): 0.0, key(systems[1]): 2.0}
    named = {answer: sides[key(answer)] for answer in answers if key(answer) in sides}
    ties = {answer: 1.0 for answer in answers if side_of(answer.lower()) == "1"}
    is_new = any(side_of(answer.lower()) == "?" for answer in named)
    if is_new and len(named | ties) == len(answers):
        return named | {systems[0]: 0.0, systems[1]: 2.0} | ties
    return {}


def _numbered(options: ReadOptions) -> dict[str, float]:
    return {word: to for word, to in options.labels.items() if to is not None}


def _points(answers: Sequence[str], options: ReadOptions) -> tuple[dict[str, float], bool]:
    """Each answer's number, with a win highest; and whether either side may be the one it means."""

    def meaning(outcome: str, words: Sequence[str]) -> list[str]:
        return [word for word in words if re.fullmatch(outcome, key(word))]

    if labels := _numbered(options):
        won, lost = (meaning(f"{_DEGREE}({each})", [*labels]) for each in (_WON, _LOST))
        if won and lost:
            sign = 1 if labels[won[0]] > labels[lost[0]] else -1
            return {word: sign * to for word, to in labels.items()}, True
        return labels, False
    won, lost = meaning(_WON, answers), meaning(_LOST, answers)
    if won or lost:
        ties = [answer for answer in answers if side_of(answer.lower()) == "1"]
        points = dict.fromkeys(won, 1.0) | dict.fromkeys(ties, 0.5) | dict.fromkeys(lost, 0.0)
        if len(points) == len(answers):
            return {"win": 1.0, "loss": 0.0} | points if not (won and lost) else points, True
    numbers = plain_numbers(column(answers))
    points = {a: float(n) for a, n in zip(answers, numbers, strict=True) if np.isfinite(n)}
    if not points and (answers or not isinstance(options.scale, tuple)):
        return {}, False
    low, high = _ends(points, options)
    return points, low < 0 or high <= 1


def _ends(points: Mapping[str, float], options: ReadOptions) -> tuple[float, float]:
    """The stated scale of numbers, or else the one whose middle is the likeliest tie."""
    are_numbers = np.isfinite(plain_numbers(column(points))).all() and not _numbered(options)
    if are_numbers and isinstance(options.scale, tuple):
        return options.scale
    low, high = min(points.values()), max(points.values())
    if not are_numbers:
        return low, high
    if low < 0:
        return min(low, -high), max(high, -low)
    return (0.0, 1.0) if high <= 1 else (low, high)


def _labelled(
    options: ReadOptions, points: Mapping[str, float], *, is_high_first: bool
) -> ReadOptions:
    """Options whose labels run from 0 for the first side to 2 for the second."""
    low, high = _ends(points, options)
    first, second = (high, low) if is_high_first else (low, high)
    labels = {word: 2 * abs((to - first) / (second - first)) for word, to in points.items()}
    skipped = {word: None for word, to in options.labels.items() if to is None}
    # With words for the sides among them, the answers are turned with their pair.
    labels |= {"first": 0.0, "second": 2.0}
    return options.model_copy(update={"labels": labels | skipped, "scale": None})


def _whose(points: Mapping[str, float], systems: Sequence[str]) -> InputError:
    top = quote(max(points, key=points.__getitem__)) if points else "the highest answer"
    first, second = systems
    return InputError(
        f"The answers do not say which side won. If {top} means that {quote(first)} did, pass "
        f"{option('--high-wins', first)}\nIf it means that {quote(second)} did, pass "
        f"{option('--high-wins', second)}"
    )
