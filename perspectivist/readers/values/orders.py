"""Worded answers whose order is plain from the words: preferences and the usual English scales."""

import re
from collections.abc import Sequence

from perspectivist.readers.cells import MISSING
from perspectivist.readers.columns.names import key

_THING = "(response|answer|output|completion|summary|option|candidate|model|system|text|side)?"
_FIRST = re.compile(rf"{_THING}(a|left|first){_THING}(isbetter|better)?|[a-z]{{4,}}1")
_SECOND = re.compile(rf"{_THING}(b|right|second){_THING}(isbetter|better)?|[a-z]{{4,}}2")
_TIE = re.compile("tie.*|draw|equal(ly.*)?|same|similar|both.*|neither|nopreference")

_POLES = (
    *(("disagree", "agree"), ("negative", "positive"), ("bad", "good"), ("poor", "good")),
    *(("low", "high"), ("no", "yes"), ("false", "true"), ("against", "favou?r|for")),
)
_DEGREES = {"slightly": 1, "somewhat": 2, "": 3, "very": 4, "strongly": 4, "extremely": 5}
_MIDDLE = re.compile("neutral|neither.*|medium|maybe|perhaps")
_UNDECIDED = re.compile("mixed|unsure|notsure|unclear|i?do(no|n)?tknow|can(no)?ttell|other|skip")


def side_of(answer: str) -> str:
    """The side that an answer prefers: "0", "1" for a tie or "2"; blank if missing, else "?"."""
    if answer in MISSING:
        return ""
    patterns = (_FIRST, _TIE, _SECOND)
    return next((str(n) for n, each in enumerate(patterns) if each.fullmatch(key(answer))), "?")


def known_order(words: Sequence[str]) -> dict[str, float | None]:
    """Each word's rank from 0, or None for one such as "unsure". Empty if the order is unknown."""
    undecided = dict.fromkeys(word for word in words if _UNDECIDED.fullmatch(key(word)))
    decided = [word for word in words if word not in undecided]
    if {"0", "2"} <= {*map(side_of, decided)} <= {"0", "1", "2"}:
        return {word: int(side_of(word)) for word in sorted(decided, key=side_of)} | undecided
    negations = ((f"(not|non|un|in|im|dis){each}", each) for each in map(key, decided))
    for low, high in (*_POLES, *negations):
        places = {_place(key(word), low, high): word for word in decided}
        known = sorted(place for place in places if place is not None)
        if len(known) == len(decided) > 1 and known[0] < 0 < known[-1]:
            return {places[place]: rank for rank, place in enumerate(known)} | undecided
    return {}


def _place(word: str, low: str, high: str) -> int | None:
    """How far a word lies below or above the middle between two poles."""
    for sign, pole in ((-1, low), (1, high)):
        if match := re.fullmatch(f"({'|'.join(_DEGREES)})(?:{pole})", word):
            return sign * _DEGREES[match[1]]
    return 0 if _MIDDLE.fullmatch(word) else None
