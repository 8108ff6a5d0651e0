"""A judge's mistakes in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from perspectivist.errors import counted, quote
from perspectivist.measures.judges.mistakes import Kind
from perspectivist.topics.mistakes.tallies import Tally

_MOST_QUESTIONS = 3
# For each kind that is no cell of the confusion matrix: its name, when it arises, and the remedy.
_OTHER_KINDS = {
    Kind.FAR: (
        "Far from all the votes",
        "it is far from all the votes",
        "Show {judge} examples of each level",
    ),
    Kind.MISSING: ("No answer", "it gives no answer", "Get {judge} to answer every text"),
    Kind.UNREADABLE: (
        "Unreadable",
        "its answer is unreadable",
        "Give {judge} a fixed form for its answer",
    ),
    Kind.OFF_SCALE: (
        "Off the scale",
        "its answer is off the scale",
        "Tell {judge} which answers are allowed",
    ),
}


def name_of(kind: str, panel: object, answer: object) -> str:
    """A kind of mistake in a table or a menu."""
    if kind == Kind.DIFFERS:
        return f"{panel} → {answer}"
    return _OTHER_KINDS[Kind(kind)][0]


def answer(tallies: Sequence[Tally]) -> str:
    """What the leading judge of each question gets wrong. Of many questions, the worst."""
    worst = sorted(tallies, key=lambda tally: -tally.clear_mistakes / tally.texts)
    sentences = [summary(tally) for tally in worst[:_MOST_QUESTIONS]]
    if len(worst) > _MOST_QUESTIONS:
        rest = counted(len(worst) - _MOST_QUESTIONS, "other question")
        sentences.append(f"The report also has {rest}.")
    return " ".join(sentences)


def summary(tally: Tally) -> str:
    """How many mistakes a judge makes, and the commonest kind."""
    texts = counted(tally.texts, "text")
    if not tally.mistakes:
        sentences = [f"{_who(tally)} parts from the humans on none of {texts}."]
    else:
        sentences = [f"{_who(tally)} parts from the humans on {tally.mistakes:,} of {texts}."]
    if tally.close:
        sentences.append(f"On {tally.close:,} of those it is close to their mean.")
    if tally.clear_mistakes:
        lead = "Close ones aside, most often" if tally.close else "Most often"
        kind = tally.commonest
        sentences.append(f"{lead} {_when(kind)} ({counted(kind['texts'], 'text')}).")
    if tally.overruled:
        sentences.append(f"It overrules a united panel on {counted(tally.overruled, 'text')}.")
    if tally.split:
        sentences.append(
            f"Not counted: {counted(tally.split, 'text')} on which the panel is split."
        )
    return " ".join(sentences)


def action(tally: Tally) -> tuple[str, str]:
    """The title and the words of what to do about a judge's most pressing mistakes."""
    kind = tally.most_pressing
    if kind["kind"] == Kind.DIFFERS:
        title = f"Tell {tally.judge} when people say {quote(kind['panel'])}"
    else:
        title = _OTHER_KINDS[Kind(kind["kind"])][2].format(judge=tally.judge)
    where = f" on {quote(tally.question)}" if tally.question else ""
    return title, (
        f"In {kind['texts']:,} of its {counted(tally.mistakes, 'mistake')}{where}, {_when(kind)}. "
        "Read those, mend the prompt, and test it on texts that you did not read."
    )


def _who(tally: Tally) -> str:
    return f"On {quote(tally.question)}, {tally.judge}" if tally.question else tally.judge


def _when(kind: Mapping[Any, Any]) -> str:
    if kind["kind"] == Kind.DIFFERS:
        return f"people say {quote(kind['panel'])} and it says {quote(kind['answer'])}"
    return _OTHER_KINDS[Kind(kind["kind"])][1]
