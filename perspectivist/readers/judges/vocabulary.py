"""What a judge's answers mean in the humans' words, or which number they give."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.data.categories import Categories
from perspectivist.data.preferences import Preferences
from perspectivist.data.scale import Scale
from perspectivist.readers.cells import MISSING, Cells, column
from perspectivist.readers.judges.extraction import Place, bare, places
from perspectivist.readers.layouts.pairwise import is_by_side
from perspectivist.readers.values.categories import spelling
from perspectivist.readers.values.levels import BINARY, labelled_as, loose
from perspectivist.readers.values.numbers import plain_numbers, rating_numbers
from perspectivist.readers.values.orders import side_of

_NUMBER = r"[-+−]?(?:\d+(?:[.,]\d+)?|\.\d+)"
_COUNTED = (
    rf"(?i)^(?P<number>{_NUMBER})\s*(?:(?:/|out of|of)\s*(?P<top>\d+(?:\.0)?)|(?P<percent>%))?"
    r"(?: stars?| points?)?$"
)
# "4 - Agree" and "Agree (4)" are ratings. "3 errors", "3 or 4" and "Yes (0.9)" are none.
_DRESSED = r"(?!\d+ [a-z])(?:\D*\d+|\W*\d+[.,]\d+)\D*"
_MOST_DRESSED_WORDS, _MOST_SIDE_WORDS = 5, 4
_THING = r"(?:(?:assistant|response|answer|output|option|model|summary|candidate)[ _]?)"
_BETTER = r"(?: wins| is (?:(?:slightly|much|clearly) )?(?:better|preferred|superior))?"
# How judges' prompts name the sides. Beside A and B, C is MT-Bench's tie.
_SIDES = {
    "0": rf"(?:{_THING}?\(?a\)?|{_THING}\(?1\)?){_BETTER}|a ?>+ ?b|b ?<+ ?a",
    "1": r"c|a ?=+ ?b|b ?=+ ?a|(?:it's |it is )?a tie",
    "2": rf"(?:{_THING}?\(?b\)?|{_THING}\(?2\)?){_BETTER}|b ?>+ ?a|a ?<+ ?b",
}


class Meaning(NamedTuple):
    """What a phrase says.

    Attributes:
        value: The rating that its words stand for.
        number: A number whose scale is still to be checked.
        top: The 10 of `4/10`.
        is_skipped: Whether it is blank, or `--labels` skips it.
    """

    value: float | None = None
    number: float | None = None
    top: float | None = None
    is_skipped: bool = False


UNREAD = Meaning()


def sides_in(scale: Scale) -> dict[str, float]:
    """The value of the first side ("0"), any tie ("1") and the second ("2"), for preferences."""
    sides = {side_of(word.lower()): value for value, word in scale.words}
    are_sides = len(sides) == len(scale.words) and {"0", "2"} <= sides.keys() <= {"0", "1", "2"}
    return sides if are_sides else {}


def with_side_words(scale: Scale, labels: Mapping[str, float | None]) -> Scale:
    """A scale of three preferences with a word for each, even if the humans gave codes."""
    if not (isinstance(scale, Preferences) and scale.width == 2 and is_by_side(labels)):
        return scale
    words = {scale.low + step: word for step, word in enumerate(("first", "tie", "second"))}
    words |= {to: w for w, to in labels.items() if to in words and side_of(w.lower()) != "?"}
    worded = replace(scale, words=tuple(words.items()))
    return worded if sides_in(worded) and not sides_in(scale) else scale


@dataclass(frozen=True)
class Vocabulary:
    """The humans' answers to one question.

    Attributes:
        labels: `--labels`, which hold for the judges too.
        question: The name of what was rated.
        stated: `--judge-labels`: the humans' answer for some of the judges' own.
    """

    scale: Scale
    labels: Mapping[str, float | None]
    question: str = ""
    stated: Mapping[str, str] = field(default_factory=dict)

    def read(self, answers: Iterable[str]) -> list[Meaning]:
        """The meaning of each answer: of the whole, or else of the verdict that it states."""
        answers = list(answers)
        meanings = self._meanings([*answers, *map(bare, answers)])
        whole = {
            answer: meanings[answer] if meanings[answer] != UNREAD else meanings[bare(answer)]
            for answer in answers
        }
        long = {a: [*places(a, self.question)] for a in answers if whole[a] == UNREAD}
        parts = (place for some in long.values() for place in some)
        meanings = self._meanings(each for p in parts for each in (*p.phrases, *p.rivals))
        return [self._verdict(long[a], meanings) if a in long else whole[a] for a in answers]

    def stated_values(self) -> FloatArray:
        """The rating for each of `stated`; NaN if no human could have given its answer."""
        answers = column(self.stated.values())
        numbers = rating_numbers(answers)
        values = self._worded(answers, numbers)[0]
        if not isinstance(self.scale, Categories):
            values = np.where(np.isnan(values), numbers, values)
        return np.where(self.scale.holds(values), values, np.nan)

    def _verdict(self, candidates: Iterable[Place], meanings: Mapping[str, Meaning]) -> Meaning:
        for place in candidates:
            said, rivals = (
                {meanings[each] for each in phrases if not meanings[each].is_skipped} - {UNREAD}
                for phrases in (place.phrases, place.rivals)
            )
            if said:
                return self._agreed(said, rivals)
            if place.is_binding:
                break
        return UNREAD

    def _agreed(self, said: set[Meaning], rivals: set[Meaning]) -> Meaning:
        """The one meaning of some phrases, or `UNREAD` if they contradict each other."""
        every = said | rivals
        if any(each.value is not None for each in said):
            # Beside one of the humans' words, a number is a confidence or a list's point.
            every = {each for each in every if each.value is not None}
        tops = {each.top for each in every} - {None}
        if len({each._replace(top=None) for each in every}) > 1 or len(tops) > 1:
            return UNREAD
        return every.pop()._replace(top=next(iter(tops), None))

    def _meanings(self, phrases: Iterable[str]) -> dict[str, Meaning]:
        distinct = [*dict.fromkeys(phrases)]
        cells = column(distinct)
        numbers, tops = _numbers(cells)
        # The 4 of `4/10` need not be the humans' 4, whatever --labels says of that.
        values, is_skipped = self._worded(cells, np.where(np.isnan(tops), numbers, np.nan))
        own = dict(zip(self.stated, self.stated_values(), strict=True))
        is_stated, stated = labelled_as(cells, numbers, own)
        values = np.where(is_stated, stated, values)
        is_skipped = np.isnan(values) & (is_skipped | loose(cells).isin(MISSING).to_numpy())
        meanings = {}
        for phrase, value, number, top, skips in zip(
            distinct, values, numbers, tops, is_skipped, strict=True
        ):
            if skips:
                meanings[phrase] = Meaning(is_skipped=True)
            elif not np.isnan(value):
                meanings[phrase] = Meaning(value)
            elif not np.isnan(number):
                meanings[phrase] = Meaning(None, number, None if np.isnan(top) else top)
            else:
                meanings[phrase] = UNREAD
        return meanings

    def _worded(self, phrases: Cells, numbers: FloatArray) -> tuple[FloatArray, np.ndarray]:
        """What a human would have meant by each phrase, or NaN; and whether `--labels` skips it."""
        scale = self.scale
        words, points = column(word for _, word in scale.words), [at for at, _ in scale.words]
        labelled, stated = labelled_as(phrases, numbers, self.labels)
        meanings = [spelling(phrases).map(dict(zip(spelling(words), points, strict=True)))]
        if isinstance(scale, Categories):
            # `--labels` may make one category of several words.
            _, of_word = labelled_as(words, rating_numbers(words), self.labels)
            codes = {to: at for to, at in zip(of_word, points, strict=True) if not np.isnan(to)}
            meanings.append(pd.Series(stated).map(codes))
        else:
            meanings.insert(0, pd.Series(stated))
        if sides := sides_in(scale):
            meanings.append(loose(phrases).map(_side).map(sides))
        elif yes_and_no := _yes_and_no(scale):
            meanings.append(loose(phrases).map(BINARY).map(yes_and_no))
        values = pd.concat(meanings, axis=1).astype(float).bfill(axis=1).iloc[:, 0]
        return values.to_numpy(), labelled & np.isnan(stated)


def _yes_and_no(scale: Scale) -> dict[int, float]:
    """The values that no (0) and yes (1) stand for. Which of pass and fail is yes is not known."""
    if not scale.words:
        return {0: 0.0, 1: 1.0} if (scale.low, scale.high) == (0, 1) else {}
    return {BINARY[word.lower()]: at for at, word in scale.words if word.lower() in BINARY}


def _side(phrase: str) -> str:
    for side, pattern in _SIDES.items():
        if re.fullmatch(pattern, phrase):
            return side
    # "Both are good, but A is better" starts like a tie.
    is_name = len(phrase.split()) <= _MOST_SIDE_WORDS and not re.search(r"[,;:.]", phrase)
    return side_of(phrase) if is_name else "?"


def _numbers(phrases: Cells) -> tuple[FloatArray, FloatArray]:
    """The number that each phrase is, and what it is out of; NaN where there is none."""
    phrases = phrases.str.normalize("NFKC").str.strip()
    counted = phrases.str.extract(_COUNTED).fillna("")
    is_short = phrases.str.count(r"\s+") < _MOST_DRESSED_WORDS
    dressed = rating_numbers(phrases.where(is_short & phrases.str.fullmatch(_DRESSED), ""))
    numbers = plain_numbers(counted["number"].where(counted["number"] != "", phrases))
    tops = np.where(counted["percent"] != "", 100, plain_numbers(counted["top"]))
    return np.where(np.isnan(numbers), dressed, numbers), tops
