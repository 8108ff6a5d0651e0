"""What the columns of a judges' file are called."""

import re

from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import is_called, is_id, is_metadata, key

JUDGE = "(llm|judge|evaluator|grader)(model|name|id)?|model(name|id)?"
VERDICT = "verdict|prediction|pred|output|result|decision"
# Columns that tell apart calls which asked the same thing.
AGAIN = (
    "(run|sample|seed|trial|repeat|repetition|rep|attempt|iteration|call|request|round|batch)"
    "(id|idx|index|no|nr|number)?|n"
)
_SETTING = "temperature|temp|topp|.*(version|variant|template)|swap(ped)?|flipped|reversed"
_ASIDE = re.compile(
    rf"({names.REMARK}|reasoning|critique|confidence|tokens|cost|latency|logprobs?|\dprob(ability)?)$"
)
_MODEL = re.compile(
    "gpt|claude|gemini|llama|mi[sx]tral|qwen|gemma|deepseek|grok|sonnet|opus|haiku|prometheus"
    "|llm|judge(?!ment)|model|pred|verdict|^(ai|auto|o[134])(?![a-z])"
)
_REFERENCE = re.compile(
    r"human\w*|gold\w*|ground\w*|truth|gt|true|actual|expected|target|ref|reference\w*|majority\w*"
    "|consensus|adjudicated|experts?|crowd|manual|annotators?|raters?|panel"
)
_SUMMARY = "(mean|avg|average|median|mode)(rating|score|label)?|(rating|score)(mean|avg|median)"
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def is_aside(name: str) -> bool:
    """Whether a column goes with an answer, as its reasons or its cost do."""
    return bool(_ASIDE.search(key(name)))


def may_hold_answers(name: str) -> bool:
    """Whether a column is none of an id, an aside, or a setting of the calls."""
    is_setting = is_called(name, names.TURN, AGAIN, _SETTING, names.QUESTION)
    return not (is_metadata(name) or is_aside(name) or is_setting)


def names_a_model(name: str) -> bool:
    """Whether a name such as `gpt_score` or `prediction` says that a model answered."""
    return bool(_MODEL.search(" ".join(re.split(r"[\W_]+", name.lower()))))


def is_reference(name: str) -> bool:
    """Whether a name such as `human_label` or `majority` says that these are people's answers."""
    has_word = any(_REFERENCE.fullmatch(word.lower()) for word in _WORD.findall(name))
    return (has_word or is_called(name, _SUMMARY)) and not names_a_model(name)


def may_identify(name: str) -> bool:
    """Whether a column is named like the ids of texts."""
    is_other = is_called(name, *names.ANNOTATOR, names.OCCASION, AGAIN, JUDGE, names.TURN)
    return is_called(name, *names.ITEM) or (is_id(name) and not is_other)
