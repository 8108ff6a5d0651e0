"""Which of a judge's rows answer the humans' question. Others must not pass for repeats."""

from collections.abc import Sequence

import pandas as pd

from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import is_called, is_id, key
from perspectivist.readers.judges.headings import AGAIN, is_aside
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import option
from perspectivist.readers.table import Table

# The prefix of the columns of a judges' table that have no role.
UNREAD = "@unread:"
_FEWEST_REPEATS = 5


def telling_columns(table: Table, keys: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """The columns with few values that differ between all the rows of each text, as a turn does."""
    if keys.duplicated().sum() < _FEWEST_REPEATS:
        return []
    few = (name for name in columns if table[name].nunique() <= names.MOST_QUESTIONS)
    return [name for name in few if not keys.assign(other=table[name]).duplicated().any()]


def may_tell_apart(table: Table, name: str) -> bool:
    """Whether a column could say that two answers to one text are about different things."""
    if is_aside(name) or is_called(name, AGAIN, *names.TIME):
        return False
    is_row_number = is_id(name) and table[name].is_unique
    return not is_row_number and 1 < table[name].nunique() <= names.MOST_QUESTIONS


def by_question(
    answers: pd.DataFrame, questions: Sequence[str], lone_name: str, ledger: Ledger
) -> dict[str, pd.DataFrame]:
    """The answers to each of the humans' questions.

    Args:
        answers: They name their `question`, or leave it blank.
        questions: The names of the humans' questions; one blank if there is just one.
        lone_name: What that one is about, if its heading says.
        ledger: Takes a note on the answers to other questions.
    """
    asked = answers["question"].map({each: key(each) for each in answers["question"].unique()})
    if len(questions) > 1 and (asked == "").any():
        raise InputError(
            f"The humans answered several questions: {listing(questions)}. Name the judges' "
            "columns after them, or choose one with --rating or --where."
        )
    if len(questions) > 1:
        wanted = {name: asked == key(name) for name in questions}
    else:
        is_named = (asked == key(questions[0] or lone_name)) & (asked != "")
        # A judge that never names the question may still have just one answer for each text.
        names_it = is_named.groupby(answers["judge"]).transform("any")
        wanted = {questions[0]: is_named | ~names_it}
        others = answers["question"][~names_it & (asked != "")].unique()
        if lone_name and len(others) == 1:
            ledger.note(f"Answers on {quote(others[0])} were held to {quote(lone_name)}.")
    unwanted = answers["question"][~pd.concat(wanted, axis=1).any(axis=1)]
    if len(unwanted):
        ledger.note(
            f"Left out, since the humans did not rate {listing(unwanted.unique())}: "
            f"{counted(len(unwanted), 'answer')} of the judges."
        )
    return {name: answers[rows] for name, rows in wanted.items()}


def require_true_repeats(rows: pd.DataFrame) -> None:
    """Refuse a judge's repeated answers to a text if an unread column tells most of them apart."""
    keys = ["judge", "text", "swapped"]
    repeats = rows[(rows["text"] != "") & rows.duplicated(keys, keep=False)]
    for unread in (name for name in rows.columns if name.startswith(UNREAD)):
        own = repeats.dropna(subset=unread)
        if len(own) and (own.groupby(keys)[unread].nunique() > 1).mean() >= 0.5:
            name, values = unread.removeprefix(UNREAD), own[unread].unique()
            raise InputError(
                f"The judges' column {quote(name)} tells apart their answers to one text: it holds "
                f"{listing(values)}. Keep those that the humans' ratings are about, as in "
                f"{option('--where', f'{name}={values[0]}')}\n"
                f"If it did answer the same thing again, pass {option('--ignore', name)}"
            )
