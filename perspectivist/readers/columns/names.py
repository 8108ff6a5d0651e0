"""What columns are usually called, and how a user's pattern finds them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import compress

_STRONG = "an+otator|worker|rater|coder|judge|label+er|grader|turker|evaluator"
_WEAK = "user|participant|respondent|reviewer|contributor|subject|assessor|person|voter"
_MASKED = "masked|hash(ed)?|anon[a-z]*?|pseudo[a-z]*?"
_ANSWER = "rating|label|score|annotation|answer|judge?ment|vote|grade|choice|preference|winner"

# Each role has tiers of names. A name in an earlier tier wins over those in later ones.
ANNOTATOR = (
    "annotator",
    f"({_STRONG})s?(id|name|email)?s?",
    f"({_WEAK})s?(id|name)?s?|completedby|annid|prolific(pid|id)",
    f"({_MASKED}|mturk|amt|crowd|prolific)?({_STRONG}|{_WEAK})"
    f"(id(?!e)[a-z]*|{_MASKED}|code|key|no|nr|number|u?uid|idx|index)?",
)
TEXT = (
    "text",
    "(sentence|tweet|post|content|utterance|document|passage|statement|headline|review|message"
    "|body|stimulus|wording)|(item|comment|tweet|post|unit|full|raw|displayed|review|input)text",
)
RATING = ("rating", f"({_ANSWER})s?|labeldistribution", "(response|value|stars)s?|selected")
ITEM = (
    "item|(item|text|instance|task|unit|example|sample|comment|tweet|post|doc|document|sentence"
    "|rev|stimulus)id",
    "task|unit",
    "id|uid|key",
    "question(id)?|row",
)
OTHER_ITEM = (
    "(pair|comparison|question|prompt|query|news|article|message|utterance|review|passage|segment"
    "|summary|record|image|sent)id"
)
ROW_NUMBER = r"row|(column|unnamed)\d+"
# A `response_id` may be that of a model's response, which is a text.
OF_AN_OCCASION = (
    "(round|wave|session|phase|batch|hit|hittype|assignment|annotation|rating|label|judge?ment|vote"
    "|submission|result)id"
)
AGAIN = (
    "(round|wave|phase|pass|day|week|visit|attempt|repeat|repetition|rep|iteration)"
    "(id|no|nr|number|index)?"
)
TIME = (
    "time|timestamp",
    "(updated|modified)(at|on)?",
    "(created|submitted|rated|annotated|completed)(at|on)?|date|datetime|submittime",
)
BATCH = "batch(id|no|nr|num|number|name)?"
# Only names that state their unit, and Label Studio's.
SECONDS = (
    "seconds|leadtime"
    "|((work|response|total)?time(spent|taken)?|duration|elapsed)(in)?(secs?|seconds)"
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
CRITERION = "(aspect|dimension|criterion|criteria|metric|facet|construct)(name|id|type)?"
QUESTION = f"(question|emotion)(name|id|type)?|{CRITERION}"
TURN = "turn(id|idx|index|no|number)?"
MOST_QUESTIONS = 50
REMARK = "comments?|feedback|notes?|remarks?|explanation|rationale|reason|justification"
# Columns that tell apart the occasions on which one person rated one text.
OCCASION = "(round|wave|session|phase|pass|trial|order|position|batch|hit|assignment|response)(id)?"
_BOOKKEEPING = (
    "(booklet|batch|version|list|form|block|split|fold|order|position|trial|round|wave|session"
    "|condition|page|row)(id|no|nr|num|number|index)?|reward|bonus|progress|channel|country"
    "|ip(address)?|lang(uage)?|(data)?source|platform|wascancelled|.*approvalrate|rt(ms)?"
    "|.*(duration|seconds|latency|elapsed).*|time(spent|taken|in|ms|sec).*"
    "|(lead|work|response|reaction|annotation|completion|total)time.*"
)
_DERIVED = re.compile(
    "gold(en|standard)?|truth|majority|mv|mean|avg|average|median|mode|consensus|final|agg"
    "|aggregated?|adjudicated|resolved|sum|total|std|sd|variance|count|agreement|entropy|hard|soft"
    f"|pred|predicted|prediction|normali[sz]ed|confidence|time|date|{REMARK}"
)
_RUN_ON_ID = f"{OTHER_ITEM}|(item|text|doc|tweet|post|task|user|worker|story|conv|dialog|q)id"
_METRIC = (
    "(sacre|self)?(bleu(rt)?|rouge|meteor|chrf|bertscore|bartscore|moverscore|cider|perplexity"
    "|logprob|cosine).*|comet(kiwi|score|qe)?\\d*|ter|wer|ppl|(text|input|output|summary)?len(gth)?"
    "|(n|num)(tokens|words|chars|votes|likes)|(token|word|char|vote|like|retweet)s?count"
    "|(up|down)votes|retweets"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST_NAME = 4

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
    prefixed = [name for name in names if "." in name or ":" in name]
    for some, keys in ((names, [*map(key, names)]), (prefixed, [key(tail(n)) for n in prefixed])):
        for tier in tiers:
            if found := [*compress(some, map(re.compile(tier).fullmatch, keys))]:
                return found
    return []


def is_called(name: str, *tiers: str) -> bool:
    """Whether a name, with or without its prefix, is in any tier."""
    return any(map(re.compile("|".join(tiers)).fullmatch, {key(name), key(tail(name))}))


def is_id(name: str) -> bool:
    """Whether a column's name says that it holds ids or row numbers."""
    return bool(_ID.search(name)) or is_called(name, _RUN_ON_ID)


def is_metric(name: str) -> bool:
    """Whether a name is that of something which a program measured: `rouge_l`, `n_tokens`."""
    return len(name.split()) <= _LONGEST_NAME and is_called(name, _METRIC)


def is_metadata(name: str) -> bool:
    """Whether a name is that of an id, a time, a remark or a platform's bookkeeping."""
    if len(name.split()) > _LONGEST_NAME or "[" in name:
        return False  # It is a question's wording.
    return name.startswith("_") or is_id(name) or is_called(name, *TIME, REMARK, _BOOKKEEPING)


def is_derived(name: str) -> bool:
    """Whether a name such as `label_gold` or `meanScore` sums up ratings, or comments on them."""
    words = _WORD.findall(name)
    if len(words) > 1 and {"min", "max", "num"} & {*words}:
        return True  # Alone or capitalised, they are people's names.
    return len(words) <= _LONGEST_NAME and any(_DERIVED.fullmatch(each.lower()) for each in words)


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
