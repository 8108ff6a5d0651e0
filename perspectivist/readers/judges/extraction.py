"""Where a model's answer states its verdict: in JSON, in brackets, after `Score:`, or at an end.

Nothing here knows the scale. `places` lists what may be the verdict, and `values` keeps the first
place that holds one of the humans' answers. Two different answers in that place are no answer.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from perspectivist.readers.cells import as_cell, nested
from perspectivist.readers.columns.names import REMARK, key

_NAME = (
    "score|rating|grade|verdict|label|decision|judge?ment|winner|preference|preferred|choice"
    "|classification|class|category|prediction|answer|result|evaluation|assessment|conclusion"
)
_FINAL = rf"(?:final|overall)[ _]?(?:{_NAME})|overall"
_ASIDE = re.compile(rf"{REMARK}|reasoning|thoughts?|analysis|critique|confidence")
_TOP = re.compile("max|maximum|maxscore|outof")
_THINKING = re.compile(r"<(think|thinking|reasoning)>.*?(</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_MARKS = (
    r"\[\[(?P<said>[^\[\]\n]{1,60})\]\](?P<top> ?(?:/|out of) ?\d+)?",
    rf"<(?P<tag>(?:final_)?(?:{_NAME}))>(?P<said>[^<]{{1,80}})</(?P=tag)>",
    r"\[RESULT\]\W{0,3}(?P<said>[^\n]{1,60})",
)
_BOXED = re.compile(r"\\boxed\{(?:\\text\{)?([^{}]{1,60})\}")
# "The answer is 4" may quote the text under review, so only these sentences give a number.
_SENTENCES = re.compile(
    r"\b(?:(?:score|rating|grade|verdict|label|decision|judge?ment|winner|my (?:final )?answer) is"
    r"|answer is(?!\W*\d)"
    r"|(?:rate|give|score|assign|classify|label) (?:(?:this|the) (?!as?\b)[a-z]+|it|this)"
    r"(?: as)?(?: an?(?= \w))?(?: (?:score|rating) of)?"
    r"|deserves an?(?: (?:score|rating) of)?) ",
    re.IGNORECASE,
)
_UNMEANT = re.compile(r"\b(not|never|cannot|if|unless|whether|could|might|may)\b|n['’]t\b", re.I)
_BREAK = re.compile(
    r"[\n;:!(}]|[.,](?!\d)|\s[-–—]\s|—|\s(?:because|since|as|for|due)\b", re.IGNORECASE
)
_RETRACTED = re.compile(r"\W*(but|however|although|though|yet|wait|if|unless)\b", re.IGNORECASE)
# A list's first point, and words that open a sentence as often as they name a side.
_FALSE_START = re.compile(
    r"1[.)] +\S|(first|second|right), |(both|neither|equally|similar) ", re.IGNORECASE
)
_FILLER = re.compile(
    r"^(?:(?:so|therefore|thus|hence|overall|in conclusion|actually|that|or|and|to|maybe|perhaps"
    r"|possibly|it is|it's)\b[\s,:]*)+(?=\S)",
    re.IGNORECASE,
)
_SPACE, _QUOTES = " \t\r\n", "*_`'\"“”‘’"
_LONGEST_VERDICT = 200


@dataclass(frozen=True)
class Place:
    """The phrases in one kind of place.

    Attributes:
        phrases: Each may be the verdict.
        rivals: They are never the verdict, but may contradict it: the 4 of `3, maybe 4`.
        is_binding: Whether no later place counts, even if no phrase here can be read.
    """

    phrases: Sequence[str]
    rivals: Sequence[str] = ()
    is_binding: bool = False


def bare(phrase: str) -> str:
    """A phrase without the emphasis, quotation marks, brackets and full stop around it."""
    phrase = phrase.lstrip(f"{_SPACE}{_QUOTES}[#>").rstrip(f"{_SPACE}{_QUOTES}].!")
    return phrase[1:-1] if re.fullmatch(r"\([^()]*\)", phrase) else phrase


def places(answer: str, question: str = "") -> Iterator[Place]:
    """The places in which an answer may state its verdict, the most explicit first.

    `question` is the name of what the humans rated, by which an answer may tell its scores apart.
    """
    text = _THINKING.sub("", answer).replace("\r", "")
    text = re.sub(r"\*\*|__|```\w*", "", text).strip()
    text = re.sub(r" ?\((out of \d+)\)(?!\W{0,2}:)", r" \1", text)
    yield _in_json(text, question)
    if key(question) and not re.fullmatch(_NAME, key(question)):
        words = "[ _-]".join(map(re.escape, re.split("[ _-]", question)))
        yield _after(rf"{words}(?:[ _](?:{_NAME}))?", text)
    marks = [match for mark in _MARKS for match in re.finditer(mark, text, re.IGNORECASE)]
    final = _after(_FINAL, text)
    marked = [bare(match["said"]) + (match.groupdict().get("top") or "") for match in marks]
    yield Place([phrase for phrase in final.phrases if phrase in marked])
    yield Place(marked)
    is_final = bool(re.search(rf"final[ _]?(?:{_NAME})\W?:", text, re.IGNORECASE))
    yield Place(final.phrases, final.rivals, is_binding=is_final)
    named = _after(rf"(?<!confidence )(?:{_NAME})", text)
    yield Place([*named.phrases, *_BOXED.findall(text)], named.rivals)
    yield _in_sentences(text)
    yield _at_the_ends(text)


def _in_json(text: str, question: str) -> Place:
    """The values of the keys that name the question or a verdict, or else the only value."""
    parsed = nested(text[text.find("{") : text.rfind("}") + 1])
    if not isinstance(parsed, dict):
        return Place([])
    leaves = [(path, value) for path, value in _leaves(parsed) if not _ASIDE.search(path[-1])]
    tops = [f"/{value}" for path, value in leaves if _TOP.fullmatch(path[-1])]
    top = tops[0] if tops else ""
    choices = (
        [value for path, value in leaves if question and key(question) in path],
        [value for path, value in leaves if any(re.fullmatch(_FINAL, name) for name in path)],
        [value for path, value in leaves if re.fullmatch(_NAME, path[-1])],
        [value for path, value in leaves if re.search(f"({_NAME})$", path[-1])],
        [value for _, value in leaves if len(leaves) == 1],
    )
    phrases = [bare(value) for value in next(filter(None, choices), [])]
    with_top = [phrase + top if phrase[:1].isdigit() else phrase for phrase in phrases]
    return Place(with_top, is_binding=bool(phrases))


def _leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, (*path, key(str(name))))
    else:
        yield path, as_cell(value)


def _after(name: str, text: str) -> Place:
    """What follows `NAME:`. A range beside the name, as in `Rating (1-10): 4`, gives its top."""
    pattern = rf"(?<![^\W_])(?:{name})\b[\"'`]? ?(?:\([^()\n]*?(\d+)?\))? ?(?::|=| [-–—] )\s*"
    phrases, rivals = [], []
    for match in re.finditer(pattern, text, re.IGNORECASE):
        phrase, rival = _opening(text[match.end() : match.end() + _LONGEST_VERDICT])
        is_number = re.fullmatch(r"[\d.]+", phrase)
        phrases.append(f"{phrase}/{match[1]}" if match[1] and is_number else phrase)
        rivals.append(rival)
    return Place(phrases, rivals)


def _in_sentences(text: str) -> Place:
    """What follows `I would rate it a`, unless the sentence denies or only supposes it."""
    openings = [
        _opening(sentence[match.end() :])
        for sentence in _sentences(text)
        for match in _SENTENCES.finditer(sentence)
        if not _UNMEANT.search(sentence[: match.start()])
    ]
    return Place([phrase for phrase, _ in openings], [rival for _, rival in openings])


def _at_the_ends(text: str) -> Place:
    """The first clause and the last sentence. Headings and numbered points contradict them."""
    if not text:
        return Place([])
    first, rival = _opening(text[:_LONGEST_VERDICT])
    last = bare(_FILLER.sub("", _sentences(text)[-1]))
    phrases = [] if _FALSE_START.match(bare(text)) else [first]
    if not _FALSE_START.match(last):
        phrases.append(last)
    starts = [_clause(bare(line))[0] for line in text.splitlines()[1:]]
    return Place(phrases, [rival, *starts])


def _opening(text: str) -> tuple[str, str]:
    """A text's first clause, unless what follows takes it back; and the second clause."""
    first, rest = _clause(text)
    if _RETRACTED.match(rest):
        return "", ""
    return first, _clause(rest.split("\n")[0].lstrip(" ,;(-–—"))[0]


def _clause(text: str) -> tuple[str, str]:
    text = re.sub(r"\[\[|\]\]", "", _FILLER.sub("", text.lstrip(_SPACE + _QUOTES)))
    # "Output (a)" is one name.
    text = re.sub(r"^(\w* ?)\(([abAB])\)", r"\1\2", text)
    end = _BREAK.search(text)
    return (bare(text[: end.start()]), text[end.start() :]) if end else (bare(text), "")


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\s*\n\s*", text)
