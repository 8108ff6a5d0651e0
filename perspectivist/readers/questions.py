"""From a table of answers to the ratings of each question."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray
from perspectivist.data.keys import Keys
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, listing, quote
from perspectivist.readers import limits
from perspectivist.readers.cells import column, recode, tidy_ids, tidy_texts
from perspectivist.readers.choices import chosen_options
from perspectivist.readers.log import Log
from perspectivist.readers.numbers import rating_numbers
from perspectivist.readers.pairwise import SWAPPED
from perspectivist.readers.repeats import Question, in_order
from perspectivist.readers.sheet import ANSWER, ITEM, QUESTION, WHO, WORDING, Sheet
from perspectivist.readers.table import Table
from perspectivist.readers.values import levels_of


def questions_of(sheet: Sheet) -> Iterator[Question]:
    """The questions that have any rating. One that allows several choices is one per option."""
    for name, part in _parts(sheet):
        answers = Keys.encode(part.table[ANSWER])
        chosen = chosen_options(pd.Series(answers.names), [*part.options.labels])
        if chosen is None:
            yield from _question(name, part, answers)
        elif _allows_several(chosen, part):
            yield from _by_option(name, part, answers, chosen)
        else:
            several = np.array([len(some or ()) > 1 for some in chosen])[answers.codes]
            single = recode(answers, lambda _: column(s[0] if s else "" for s in chosen))  # noqa: B023
            part = part.dropping(pd.Series(several), "several answers to one question")
            yield from _question(name, part, single.take(~several))


def _parts(sheet: Sheet) -> Iterator[tuple[str, Sheet]]:
    if QUESTION not in sheet.table.names:
        yield "", sheet
        return
    names = tidy_ids(sheet.table[QUESTION])
    if (names == "").all() or names.nunique() == 1:
        yield "", sheet
        return
    sheet.log.drop("missing question", (names == "").sum())
    limits.QUESTIONS.check(names.nunique(), sheet.table.title.strip("'"))
    for name, rows in sorted(names.groupby(names).indices.items()):
        if name:
            yield str(name), sheet.knowing(table=sheet.table.take(rows))


def _allows_several(chosen: list[list[str] | None], sheet: Sheet) -> bool:
    """Whether these are check boxes. Points of a scale exclude one another."""
    options = column({option for some in chosen for option in some or ()})
    is_scale = np.isfinite(rating_numbers(options)) | options.isin([*sheet.options.labels])
    several = [len(some or ()) > 1 for some in chosen]
    return any(several) and not (is_scale.all() and 2 * sum(several) <= len(several))


def _by_option(
    name: str, sheet: Sheet, answers: Keys, chosen: list[list[str] | None]
) -> Iterator[Question]:
    options = sorted({option for some in chosen for option in some or ()})
    limits.QUESTIONS.check(len(options), sheet.table.title.strip("'"))
    sheet.log.note(
        f"Several options could be chosen, so each is a yes/no question: {listing(options)}."
    )
    binary = sheet.asking(labels={}, scale=(0, 1))
    for option in options:
        ticks = Keys.encode(
            column(None if some is None else int(option in some) for some in chosen)
        )
        own = Keys(ticks.names, ticks.codes[answers.codes])
        yield from _question(f"{name}: {option}" if name else option, binary, own)


def _question(name: str, sheet: Sheet, answers: Keys) -> Iterator[Question]:
    table, own = sheet.table, Log()
    texts, items, people = _keys(table)
    no_one, no_text = _is_blank(people), _is_blank(items or texts)
    own.drop("missing annotator", np.count_nonzero(no_one))
    own.drop("missing text", np.count_nonzero(no_text & ~no_one))
    rows = np.flatnonzero(~(no_one | no_text))
    answers = answers.take(rows)

    def place(answer: int) -> str:
        where = table.place(rows[np.argmax(answers.codes == answer)])
        return f"{where} ({quote(name)})" if name else where

    levels = levels_of(pd.Series(answers.names), sheet.options, sheet.log, place)
    own.drop("skipped by --labels", answers.sizes()[levels.skipped].sum())
    own.drop("missing rating", answers.sizes()[np.isnan(levels.values) & ~levels.skipped].sum())
    if levels.scale is None:
        sheet.log.dropped += own.dropped
        return
    values = np.full(len(table), np.nan)
    values[rows] = levels.values[answers.codes]
    if SWAPPED in table.names:
        mirrored = levels.scale.low + levels.scale.high - values
        values = np.where(table[SWAPPED] == "true", mirrored, values)
    _note_lookalikes(people, sheet.log)
    kept, origin = ~np.isnan(values), Origin(name=name, family=name, dropped=own.dropped)
    ratings = Ratings(items or texts, people, values + 0.0, levels.scale, origin, items and texts)
    skipped = np.zeros(len(table), dtype=bool)
    skipped[rows] = levels.skipped[answers.codes]

    def question(wanted: BoolArray) -> Question:
        return in_order(
            name, _with_one_wording(ratings, wanted, sheet), np.flatnonzero(wanted), sheet
        )

    yield replace(question(kept), undecided=partial(question, skipped) if skipped.any() else None)


def _keys(table: Table) -> tuple[Keys, Keys | None, Keys]:
    """The wordings, items and annotators. Arrow frees the interpreter, so threads gain time."""

    def encoded(name: str) -> Keys:
        return recode(Keys.encode(table[name]), tidy_texts if name == WORDING else tidy_ids)

    with ThreadPoolExecutor() as threads:
        texts, people = (threads.submit(encoded, name) for name in (WORDING, WHO))
        items = encoded(ITEM) if ITEM in table.names else None
    return texts.result(), items, people.result()


def _note_lookalikes(people: Keys, log: Log) -> None:
    if alike := people.names.str.lower().str.rstrip(".").duplicated().sum():
        log.note(
            "Annotators whose ids differ only in letter case or a final dot were kept apart: "
            f"{alike:,}. If they are the same people, correct the file."
        )


def _is_blank(keys: Keys) -> BoolArray:
    # The names are sorted, so the empty one comes first.
    return np.equal(keys.codes, 0 if keys.count and keys.names[0] == "" else -1)


def _with_one_wording(ratings: Ratings, kept: BoolArray, sheet: Sheet) -> Ratings:
    """Give each item its wording, also in rows that leave it blank."""
    if ratings.wording is None:
        return ratings
    items, wording = ratings.texts, ratings.wording
    worded = kept & ~_is_blank(wording)
    of_item = np.zeros(items.count, dtype=np.intp)
    of_item[items.codes[worded]] = wording.codes[worded]
    if (differs := worded & (of_item[items.codes] != wording.codes)).any():
        row = int(differs.argmax())
        raise InputError(
            f"The item {quote(items.names[items.codes[row]])} has several wordings, one in "
            f"{sheet.table.place(row)}. Correct them, or check --item: without it, the wording "
            "identifies a text."
        )
    return replace(ratings, wording=Keys(wording.names, of_item[items.codes]))
