"""What columns are usually called, and how a user's pattern finds them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache

_STRONG = "an+otator|worker|rater|coder|judge|label+er|grader|turker|evaluator"
_WEAK = "user|participant|respondent|reviewer|contributor|subject|assessor|person"
_ANSWER = "rating|label|score|annotation|answer|judge?ment|vote|grade|choice|preference|winner"

# Each role has tiers of names. A name in an earlier tier wins over those in later ones.
ANNOTATOR = (
    "annotator",
    f"({_STRONG})s?(id|name|email)?s?",
    f"({_WEAK})s?(id|name)?s?|completedby|annid|prolific(pid|id)",
)
TEXT = (
    "text",
    "(sentence|tweet|post|content|utterance|document|passage|statement|headline|review|message"
    "|body|stimulus|wording)|(item|comment|tweet|post|unit|full|raw|displayed|review|input)text",
)
RATING = ("rating", f"({_ANSWER})s?|labeldistribution", "(response|value|stars)s?")
ITEM = (
    "item|(item|text|instance|task|unit|example|sample|comment|tweet|post|doc|document|sentence"
    "|rev|stimulus)id",
    "task",
    "id|uid|key",
)
TIME = (
    "time|timestamp",
    "(updated|modified)(at|on)?",
    "(created|submitted|rated|annotated|completed)(at|on)?|date|datetime|submittime",
)
NUMBERED_ANNOTATOR = (
    rf"({_STRONG}|ann|expert|turk|reviewer|participant|a|r)(id)?\d+|({_STRONG})[a-r]"
)
NUMBERED_RATING = rf"({_ANSWER})(\d+|[a-r])"
ATTRIBUTE = (
    f"({_STRONG}|{_WEAK})?s?(age|agegroup|gender|sex|race|ethnicity|education|occupation|income"
    "|religion|politics|ideology|nationality|nativelanguage)"
    f"|({_STRONG})s?(group|country)"
)
QUESTION = (
    "(question|aspect|dimension|criterion|criteria|metric|facet|construct|emotion)(name|id|type)?"
)
MOST_QUESTIONS = 50
REMARK = "comments?|feedback|notes?|remarks?|explanation|rationale|reason|justification"

_ID = re.compile(
    r"(^|[\W_])(?i:id|ids|idx|index|uid|key)$|[A-Za-z]Id$|[a-z]ID$|^(?i:column|unnamed:) \d+$"
)


@lru_cache(maxsize=100_000)
def key(name: str) -> str:
    """A name without letter case, spaces or punctuation, for comparing."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def tail(name: str) -> str:
    """A name without its prefix: `text` for `Input.text`."""
    return re.split(r"[.:]", name)[-1]


def called(names: Iterable[str], *tiers: str) -> list[str]:
    """The names that fit the first tier that any fits; failing that, without their prefixes."""
    names = list(names)
    for part in (str, tail):
        for tier in tiers:
            if found := [name for name in names if re.fullmatch(tier, key(part(name)))]:
                return found
    return []


def is_called(name: str, *tiers: str) -> bool:
    """Whether a name, with or without its prefix, is in any tier."""
    return bool(called([name], *tiers))


def is_id(name: str) -> bool:
    """Whether a column's name says that it holds ids or row numbers."""
    return bool(_ID.search(name))


def is_header(names: Iterable[str]) -> bool:
    """Whether these are usual names for at least two of text, annotator and rating."""
    names = [name for name in names if len(name) < 100]
    roles = (TEXT, (*ANNOTATOR, NUMBERED_ANNOTATOR), RATING)
    return sum(bool(called(names, *tiers)) for tiers in roles) >= 2


def matching(pattern: str, names: Iterable[str], wording: Mapping[str, str]) -> list[str]:
    """The names that fit a pattern most closely. Only `*` has a special meaning."""
    names = list(names)
    if pattern in names:
        return [pattern]
    parts: list[Callable[[str], str]] = [str, tail, lambda name: wording.get(name, name)]
    for loosen in (str.casefold, key):
        for part in parts:
            pieces = (re.sub(r"([\[?])", r"[\1]", loosen(piece)) for piece in pattern.split("*"))
            glob = "*".join(pieces)
            if found := [name for name in names if glob and fnmatchcase(loosen(part(name)), glob)]:
                return found
    return []
