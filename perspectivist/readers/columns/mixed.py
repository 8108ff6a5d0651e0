"""An unread column which shows that one column of answers holds several questions."""

import numpy as np
import pandas as pd

from perspectivist.errors import InputError, listing, quote
from perspectivist.readers.columns.names import MOST_QUESTIONS
from perspectivist.readers.options import option
from perspectivist.readers.sheet import ITEM, OTHER, QUESTION, WORDING, Sheet
from perspectivist.readers.values.numbers import plain_numbers

# An answer that is given less often may be a slip, and few rows can part by chance.
_FEWEST_USES = 5
_MOST_ANSWERS = 100


def require_one_question(sheet: Sheet, column: str) -> None:
    """Refuse worded answers if an unread column parts the texts into sets with no answer in common.

    Each set must have two usual answers, or the column could be a gold label. And texts must have
    several rows that agree in it, or it could be a coarser version of the answer.
    """
    table = sheet.table
    if QUESTION in table.columns or sheet.options.labels or not table.starting(OTHER):
        return
    uses = table[column].value_counts()
    usual = uses.index[(uses >= _FEWEST_USES) & (uses.index.str.strip() != "")]
    if not 4 <= len(usual) <= _MOST_ANSWERS or np.isfinite(plain_numbers(pd.Series(usual))).all():
        return
    texts = table[ITEM] if ITEM in table.columns else table[WORDING]
    rows = pd.DataFrame({"text": texts, "answer": table[column]})
    is_usual = rows["answer"].isin(usual)
    if 2 * rows["text"].nunique() > len(rows):
        return
    for other in table.starting(OTHER):
        if not 2 <= table[other].nunique() <= MOST_QUESTIONS:
            continue
        parted = rows.assign(part=table[other])[is_usual].drop_duplicates()
        if _are_questions(parted):
            raise _mixed(other.removeprefix(OTHER), parted)


def _are_questions(rows: pd.DataFrame) -> bool:
    answers = rows.groupby("part")["answer"].nunique()
    return bool(
        len(answers) > 1
        and answers.min() > 1
        and answers.sum() == rows["answer"].nunique()
        and rows.groupby("text")["part"].nunique().max() == 1
    )


def _mixed(name: str, rows: pd.DataFrame) -> InputError:
    first = rows["part"].iloc[0]
    answers = rows.loc[rows["part"] == first, "answer"].unique()
    return InputError(
        f"The column {quote(name)} was not read, but each of its values has answers of its own: "
        f"{quote(first)} has {listing(answers)}.\n"
        f"If it names questions, pass {option('--question', name)}\n"
        f"If all answers are to one question, pass {option('--ignore', name)}"
    )
