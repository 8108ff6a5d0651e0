"""Unread columns that tell apart rows which would otherwise be dropped as repeats."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtr

from perspectivist.arrays import IntArray
from perspectivist.data.keys import Keys
from perspectivist.errors import InputError, counted, quote
from perspectivist.readers.cells import recode, tidy_ids
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import is_called, is_derived
from perspectivist.readers.layouts.pairwise import texts_in_either_order
from perspectivist.readers.options import option
from perspectivist.readers.sheet import BATCH, ITEM, OTHER, QUESTION, WHEN, WHO, Sheet

_MOST_CHANCE = 0.001
# As for copied rows: people who rate again change more of their answers than this.
_MOST_CHANGED = 0.02
_MOST_ROUNDS = 20
# In a large file any slight shortfall is significant, so the rate is lowered a little.
_MARGIN = 0.2
_DATE = r"\s*(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4})\b"


def require_true_repeats(sheet: Sheet, ratings: Sequence[str]) -> None:
    """Refuse repeated ratings if an unread column says that they are about different things.

    A column that varies from rating to rating, as a time or another answer does, is equal in one
    person's two rows at least as often as in two people's rows of that text. One that belongs to
    the design, as a turn or a system does, is shared by people and differs between the repeats.
    So the count of repeats that agree in it is tested against the rate between people.
    """
    table = sheet.table
    columns = [name for name in table.starting(OTHER) if _may_tell_apart(sheet, name)]
    if not columns:
        return
    if ITEM in table.columns:
        texts = recode(Keys.encode(table[ITEM]), tidy_ids)
    else:
        texts = texts_in_either_order(sheet)
    within = [Keys.encode(table[name]).codes for name in _questions_and_rounds(sheet)]
    text = _groups(texts.codes, *within)
    # Rows without a text are dropped as such.
    text = np.where(texts.names[texts.codes] == "", len(text) + np.arange(len(text)), text)
    act = _groups(text, recode(Keys.encode(table[WHO]), tidy_ids).codes)
    if not (repeats := _pairs(act)):
        return
    answer = _groups(*(Keys.encode(table[name]).codes for name in ratings))
    changed = repeats - _pairs(_groups(act, answer))
    if max(changed, 1) < _MOST_CHANGED * repeats:
        return  # Copies of a row, of which nothing is lost.
    between_people = _pairs(text) - repeats
    chances = {}
    for name in columns:
        value = Keys.encode(table[name]).codes
        agreeing = _pairs(_groups(act, value))
        rate = (_pairs(_groups(text, value)) - agreeing) / max(between_people, 1)
        if not between_people:
            # Where no text has two raters, any two rows stand in for theirs.
            rate = _pairs(value) / (len(value) * (len(value) - 1) / 2)
        chances[name] = float(bdtr(agreeing, repeats, rate - _MARGIN * rate * (1 - rate)))
    telling = min(chances, key=chances.__getitem__)
    if chances[telling] < _MOST_CHANCE:
        raise _told_apart(sheet, telling, act)


def _questions_and_rounds(sheet: Sheet) -> list[str]:
    """The columns within which repeats are looked for. Anything may change between rounds."""
    table = sheet.table
    found = [name for name in table.starting(OTHER) if is_called(name, names.AGAIN)]
    if sheet.options.batch and BATCH in table.columns:
        found.append(BATCH)
    if sheet.options.time and table[WHEN].nunique() <= _MOST_ROUNDS:
        found.append(WHEN)
    return [*found, QUESTION] if QUESTION in table.columns else found


def _may_tell_apart(sheet: Sheet, column: str) -> bool:
    name = column.removeprefix(OTHER)
    # A platform's own columns differ between two postings of one task.
    if sheet.texts and name not in sheet.texts and not name.startswith(("meta.", "metadata.")):
        return False
    is_occasion = is_called(name, names.OCCASION, names.AGAIN, *names.TIME)
    if (is_occasion and not is_called(name, "responseid")) or is_derived(name):
        return False
    first = sheet.table[column].head(100)
    return not (first.str.match(_DATE).any() or first.str.startswith("{").all())


def _told_apart(sheet: Sheet, column: str, act: IntArray) -> InputError:
    table, name = sheet.table, column.removeprefix(OTHER)
    rows = pd.DataFrame({"act": act, "value": table[column]}).drop_duplicates()
    lost = rows.index[rows["act"].duplicated()]
    remedies = []
    if QUESTION not in table.columns and table[column].nunique() <= names.MOST_QUESTIONS:
        remedies.append(f"If it names questions, pass {option('--question', name)}")
    if ITEM in table.columns:
        remedies.append("If it tells texts apart, give --item a column with an id for each text")
    else:
        texts = [*sheet.ledger.columns.get("text", []), name]
        remedies.append(f"If it tells texts apart, pass {option('--text', *texts)}")
    value = table[column].iloc[lost[0]].strip()
    remedies.append(f"To read one part, pass {option('--where', f'{name}={value[:60]}')}")
    remedies.append(f"If people did rate the same thing again, pass {option('--ignore', name)}")
    return InputError(
        f"The column {quote(name)} was not read, but it tells apart {counted(len(lost), 'row')} "
        f"that would be dropped as repeats, first in {table.place(lost[0])}.\n"
        + "\n".join(remedies)
    )


def _groups(*codes: IntArray) -> IntArray:
    """One number for each combination of these codes."""
    joint = codes[0]
    for more in codes[1:]:
        joint = pd.factorize(joint * (more.max() + 1) + more)[0]
    return joint


def _pairs(groups: IntArray) -> int:
    """The number of pairs of rows within a group."""
    sizes = np.bincount(groups)
    return int((sizes * (sizes - 1) // 2).sum())
