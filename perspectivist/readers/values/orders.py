"""Worded answers whose order is plain from the words: preferences and the usual English scales."""

import re
from collections.abc import Sequence

from perspectivist.readers.cells import MISSING
from perspectivist.readers.columns.names import key

_THING = "(response|answer|output|completion|summary|option|candidate|model|system|text|side)?"
# Any noun with a number may name a side, as `translation 1` does, except those of a failed call.
_NOUN = "(?!.*(error|fail|code|status|retry|attempt|timeout|step))[a-z]{4,}"
_FIRST = re.compile(rf"{_THING}(a|left|first){_THING}(isbetter|better)?|({_NOUN}|a)1")
_SECOND = re.compile(rf"{_THING}(b|right|second){_THING}(isbetter|better)?|({_NOUN}|a)2")
_TIE = re.compile("tie.*|draw|equal(ly.*)?|same|similar|both.*|neither|nopreference")

BINARY = {"no": 0, "n": 0, "false": 0, "reject": 0, "yes": 1, "y": 1, "true": 1, "accept": 1}
_IN_FULL = {"y": "yes", "n": "no"}

_POLES = (
    *(("disagree", "agree"), ("negative", "positive"), ("bad", "good"), ("poor", "good")),
    *(
        ("low", "high"),
        ("no|not", "yes"),
        ("false", "true"),
        ("against|oppose", "favou?r|for|support"),
    ),
    *(("rude", "polite"), ("worse", "better"), ("difficult|hard", "easy"), ("weak", "strong")),
)
_DEGREES = {
    **dict.fromkeys(("slightly", "mildly", "alittle", "weakly"), 1),
    **dict.fromkeys(("somewhat", "partly", "partially", "rather", "fairly", "tendto"), 2),
    **dict.fromkeys(("moderately", "mostly", "probably"), 2.5),
    "": 3,
    "quite": 3.5,
    **dict.fromkeys(("very", "strongly", "highly", "definitely", "much"), 4),
    **dict.fromkeys(("extremely", "completely", "totally", "fully", "verystrongly"), 5),
}
_MIDDLE = re.compile(
    "neutral|neither.*|medium|moderate|average|fair|maybe|perhaps|undecided|mightormightnot"
    "|(aboutthe)?same"
)
# Scales that run one way, from the lowest point. Words of one point are alternatives.
_RUNS = (
    "never|almostnever|veryrarely|rarely,seldom|occasionally|sometimes|abouthalfthetime"
    "|often,frequently|veryoften,usually,mostofthetime|almostalways|always",
    "terrible,awful|verypoor,verybad|poor,bad|belowaverage|fair,average,ok,okay,acceptable"
    "|aboveaverage|good|verygood|great|excellent|outstanding,perfect",
    "none|minimal|mild,minor,low,slight|moderate,medium|severe,major,high|verysevere,veryhigh"
    "|extreme,critical",
)
_AMOUNTS = (
    "notatall,not|notvery,notso,hardly|slightly,alittle,alittlebit,mildly|somewhat,partially,partly"
    "|moderately,fairly,amoderateamount||quite,quiteabit,mostly|very,verymuch,alot,highly"
    "|extremely,completely,fully,agreatdeal"
)
_MOST_POINTS = 11
_UNSURE = re.compile("unsure|notsure")
_NO_ANSWER = re.compile(
    "unsure|notsure|i?do(no|n)?tknow|can(no)?t(tell|say|decide)|skip(ped)?|notapplicable|noopinion"
    "|prefernotto(say|answer)"
)
_UNDECIDED = re.compile(f"mixed|unclear|other|{_NO_ANSWER.pattern}")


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
    keys = [*dict.fromkeys(map(_word, decided))]
    unsure = [word for word in undecided if _UNSURE.fullmatch(key(word))]
    # A bare mark such as `?` is no point of any scale.
    if not 1 < len(keys) <= _MOST_POINTS or "" in keys:
        return {}
    if places := _between_poles(keys):
        if unsure and len(keys) >= 4 and 0 not in places.values():
            # It stands where such a scale has its middle.
            places |= dict.fromkeys(map(_word, unsure), 0.0)
        points = _points_between_poles({*places.values()})
    elif places := _along_a_run(keys):
        points = sorted(places.values())
    else:
        return {}
    lowest = points.index(min(places.values()))
    ranked = {w: points.index(places[_word(w)]) - lowest for w in words if _word(w) in places}
    in_order = [*sorted(ranked, key=ranked.__getitem__), *undecided]
    return {word: ranked.get(word) for word in in_order}


def scale_in(words: Sequence[str]) -> dict[str, float | None]:
    """The `known_order` of words that are plainly a scale of three points or more.

    Sides, and words beside an answer such as "mixed" or "other", are left to be categories.
    """
    ranks = known_order(words)
    points = {rank for rank in ranks.values() if rank is not None}
    is_answer = (rank is not None or _NO_ANSWER.fullmatch(key(w)) for w, rank in ranks.items())
    are_sides = {"0", "2"} <= {side_of(word.lower()) for word in ranks}
    return ranks if len(points) > 2 and all(is_answer) and not are_sides else {}


def _word(answer: str) -> str:
    """What the spellings of one point of a scale share."""
    return _IN_FULL.get(key(answer), key(answer))


def _between_poles(keys: Sequence[str]) -> dict[str, float]:
    """How far each word lies below or above the middle, if all lie between two poles."""
    plain = {re.sub(f"^({'|'.join(filter(None, _DEGREES))})", "", each) for each in keys}
    negations = [(f"(?:not|non|un|in|im|ir|il|dis){each}", each) for each in sorted(plain) if each]
    for low, high in (*_POLES, *negations):
        places = {each: place for each in keys if (place := _place(each, low, high)) is not None}
        found = sorted({*places.values()})
        if len(found) == len(keys) and found[0] < 0 < found[-1]:
            return places
    return {}


def _points_between_poles(places: set[float]) -> list[float]:
    """The points of a scale. If both sides are graded, each has those of the other, used or not.

    `Not helpful`, `Somewhat helpful`, `Very helpful` is graded on one side, and has three points.
    """
    plain = _DEGREES[""]
    if all(any(sign * place > plain for place in places) for sign in (-1, 1)):
        return sorted(places | {-place for place in places})
    return sorted(places)


def _place(word: str, low: str, high: str) -> float | None:
    degrees = "|".join(_DEGREES)
    for sign, pole in ((-1, low), (1, high)):
        if match := re.fullmatch(f"({degrees})(?:{pole})|(?:{pole})({degrees})", word):
            return sign * _DEGREES[match[1] or match[2] or ""]
    return 0 if _MIDDLE.fullmatch(word) else None


def _along_a_run(keys: Sequence[str]) -> dict[str, float]:
    """Each word's place on a scale such as never to always, or not at all rude to very rude."""
    for run in _RUNS:
        if places := _places_in(run, keys, ""):
            return places
    shortest = min(keys, key=len)
    for quality in (shortest[at:] for at in range(len(shortest) + 1)):
        if places := _places_in(_AMOUNTS, keys, quality):
            return places
    return {}


def _places_in(run: str, keys: Sequence[str], quality: str) -> dict[str, float]:
    known = {
        word + quality: float(place)
        for place, words in enumerate(run.split("|"))
        for word in words.split(",")
    }
    known[f"not{quality}atall"] = 0.0
    places = {each: known[each] for each in keys if each in known}
    return places if len({*places.values()}) == len(keys) else {}
