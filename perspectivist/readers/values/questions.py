"""From a table of answers to the ratings of each question."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.as_written import AsWritten
from perspectivist.data.details import Details
from perspectivist.data.keys import Keys
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, listing, quote
from perspectivist.readers import limits
from perspectivist.readers.cells import (
    TYPESET,
    as_typed,
    column,
    recode,
    tidy_ids,
    tidy_texts,
)
from perspectivist.readers.columns.parts import parts_of
from perspectivist.readers.layouts.pairwise import is_by_side, unswapped
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import CATEGORIES, ReadOptions
from perspectivist.readers.sheet import ANSWER, FIELD, ITEM, QUESTION, SECONDS, WHO, WORDING, Sheet
from perspectivist.readers.table import Table
from perspectivist.readers.values.blanks import with_blanks_read
from perspectivist.readers.values.choices import (
    allow_several,
    are_points,
    chosen_options,
    in_one_spelling,
)
from perspectivist.readers.values.codes import have_no_order, require_no_skip_code
from perspectivist.readers.values.confusions import Votes
from perspectivist.readers.values.entries import unrated_among
from perspectivist.readers.values.gold import (
    gold_options,
    gold_values,
    spelt_as,
    with_gold,
)
from perspectivist.readers.values.levels import Levels, levels_of
from perspectivist.readers.values.repeats import Question, sorted_question
from perspectivist.readers.values.scales import as_preferences

# Up to this share of answers to a single choice may be left empty by mistake.
_MOST_SLIPS = 0.05


def questions_of(sheet: Sheet) -> Iterator[Question]:
    """The questions that have any rating. Each option of check boxes is a question."""
    for name, part in _parts(sheet):
        answers = Keys.encode(with_blanks_read(part, part.table[ANSWER], is_lone=not name))
        chosen = chosen_options(pd.Series(answers.names), [*part.options.labels])
        if chosen is None:
            yield from _question(name, part, answers)
        elif _are_check_boxes(chosen, answers, part):
            yield from _by_option(name, part, answers, chosen)
        else:
            if right := gold_options(part, pd.Series(answers.names)):
                part = with_gold(part, column(", ".join(some or ()) for some in right))
            several = np.array([len(some or ()) > 1 for some in chosen])[answers.codes]
            single = recode(answers, lambda _: column(s[0] if s else "" for s in chosen))  # noqa: B023
            part = part.dropping(pd.Series(several), "several answers to one question")
            yield from _question(name, part, single.take(~several))


def _parts(sheet: Sheet) -> Iterator[tuple[str, Sheet]]:
    """Each question's name and rows. A lone question has no name."""
    if (
        QUESTION not in sheet.table.names
        or (names := tidy_ids(sheet.table[QUESTION])).nunique() < 2
    ):
        yield "", sheet
        return
    sheet.ledger.drop("missing question", (names == "").sum())
    limits.QUESTIONS.check(names.nunique(), sheet.table.title.strip("'"))
    for name, rows in sorted(names.groupby(names).indices.items()):
        if name:
            yield str(name), sheet.updated(table=sheet.table.take(rows))


def _are_check_boxes(chosen: list[list[str] | None], answers: Keys, sheet: Sheet) -> bool:
    """Whether some answers tick several options, or more than a few tick none."""
    options, labels = column({each for some in chosen for each in some or ()}), sheet.options.labels
    if allow_several(chosen, labels):
        return True
    empty = answers.sizes()[[some == [] for some in chosen]].sum()
    if not len(options) or not empty or sheet.options.blank == "missing":
        return False
    is_common = empty > _MOST_SLIPS * len(answers.codes)
    return bool(is_common or sheet.options.blank) and not are_points(options, labels)


def _by_option(
    name: str, sheet: Sheet, answers: Keys, chosen: list[list[str] | None]
) -> Iterator[Question]:
    chosen = in_one_spelling(chosen, answers.sizes())
    options = sorted({option for some in chosen for option in some or ()})
    limits.QUESTIONS.check(len(options), sheet.table.title.strip("'"))
    sheet.ledger.note(
        f"Several options could be chosen, so each is a yes/no question: {listing(options)}."
    )
    if sheet.options.scale:
        sheet.ledger.note("--scale had no effect on the yes/no questions.")
    binary = sheet.with_options(labels={}, scale=(0, 1), preferences=())
    right = spelt_as(options, gold_options(sheet, pd.Series(answers.names)), sheet)
    for option in options:
        if right:
            is_right = (None if some is None else int(option in some) for some in right)
            binary = with_gold(binary, column(is_right))
        ticks = Keys.encode(
            column(None if some is None else int(option in some) for some in chosen)
        )
        own = Keys(ticks.names, ticks.codes[answers.codes])
        if name and len(options) == 1:
            yield from _question(name, binary, own)
        else:
            yield from _question(f"{name}: {option}" if name else option, binary, own)


def _question(name: str, sheet: Sheet, answers: Keys) -> Iterator[Question]:
    table, own = sheet.table, Ledger()
    texts, items, people = _keys(table)
    no_one, no_text = _is_blank(people), _is_blank(items or texts)
    own.drop("missing annotator", np.count_nonzero(no_one))
    own.drop("missing text", np.count_nonzero(no_text & ~no_one))
    rows = np.flatnonzero(~(no_one | no_text))
    answers = answers.take(rows)

    def place(answer: int) -> str:
        where = table.place(rows[np.argmax(answers.codes == answer)])
        return f"{where} ({quote(name)})" if name else where

    options = sheet.options
    if options.categories and (words := options.categories.get(table.get(QUESTION).iloc[0])):
        skipping = {word.lower() for word in options.labels}
        labels = {
            word: float(code) for code, word in enumerate(words) if word.lower() not in skipping
        } | options.labels
        options = options.model_copy(update={"scale": CATEGORIES, "labels": labels})

    def levels_under(stated: ReadOptions, ledger: Ledger) -> Levels:
        return levels_of(answers, stated, ledger, place, is_lone=not name)

    # Whether bare numbers are a scale shows only once they are read, so notes wait for that.
    trial = Ledger()
    levels = levels_under(options, trial)
    if levels.may_be_codes and not sheet.sides:
        given = levels.values[answers.codes]
        votes = Votes((items or texts).codes[rows], people.codes[rows], given).take(
            ~np.isnan(given)
        )
        if not sheet.positional and have_no_order(votes, _heading_of_ratings(name, sheet)):
            trial = Ledger([_no_order(name, votes)])
            levels = levels_under(options.model_copy(update={"scale": CATEGORIES}), trial)
        else:
            require_no_skip_code(
                votes, options, lambda at: place(int(np.argmax(levels.values == at)))
            )
    sheet.ledger.adopt(trial)
    own.drop(levels.why_skipped, answers.sizes()[levels.skipped].sum())
    own.drop("missing rating", answers.sizes()[np.isnan(levels.values) & ~levels.skipped].sum())
    if levels.scale is None:
        sheet.ledger.dropped += own.dropped
        if name:
            sheet.ledger.note(f"The question {quote(name)} has no ratings, and is left out.")
        return
    values = np.full(len(table), np.nan)
    values[rows] = levels.values[answers.codes]
    scale = as_preferences(levels.scale, values, levels.spellings, has_sides=_is_by_side(sheet))
    values = unswapped(values, scale, table)
    gold = gold_values(sheet, pd.Series(answers.names), levels, scale, items or texts)
    controls = _controls(_heading_of_ratings(name, sheet), sheet)
    details = Details(seconds=_seconds(table), gold=gold, controls=controls)
    _note_lookalikes(people, None if items else texts, sheet.ledger)
    kept = ~np.isnan(values)
    origin = Origin(name=name, family=name, dropped=own.dropped, positional=sheet.positional)
    written = AsWritten(
        item_column=_heading(sheet.item),
        sides=tuple(sheet.sides) if _is_by_side(sheet) else (),
        spellings=levels.spellings,
        unrated=unrated_among(sheet, texts, kept),
    )
    ratings = Ratings(
        items or texts, people, values + 0.0, scale, origin, items and texts, as_written=written
    )
    skipped = np.zeros(len(table), dtype=bool)
    skipped[rows] = levels.skipped[answers.codes]

    def question(wanted: BoolArray, sheet: Sheet, parts: IntArray | None) -> Question:
        described = replace(
            _with_one_wording(ratings, wanted, sheet),
            fields=_fields(ratings.texts, wanted & ~_is_blank(texts), table),
            parts=parts,
        )
        return sorted_question(name, described, np.flatnonzero(wanted), sheet, details)

    rated = question(kept, sheet, parts_of(sheet, np.flatnonzero(kept)))
    if skipped.any():
        # The ledger has counted these rows as dropped, and needs no further note on them.
        rated = replace(rated, abstentions=question(skipped, sheet.updated(ledger=Ledger()), None))
    yield rated


def _seconds(table: Table) -> FloatArray | None:
    if SECONDS not in table.columns:
        return None
    return table[SECONDS].replace("", None).to_numpy(np.float64, na_value=np.nan)


def _controls(heading: str, sheet: Sheet) -> pd.DataFrame | None:
    if sheet.controls is None:
        return None
    own = sheet.controls[sheet.controls["column"] == heading]
    own = own.drop(columns="column").sort_values(["item", "annotator", "answer"], ignore_index=True)
    return own if len(own) else None


def _heading_of_ratings(name: str, sheet: Sheet) -> str:
    return name or " ".join(sheet.ledger.columns.get("rating", [])[:1])


def _no_order(name: str, votes: Votes) -> str:
    numbers = f"The numbers of {quote(name)}" if name else "The numbers"
    return (
        f"{numbers} were read as codes for categories: annotators confuse far ones as often as "
        f"near ones. If they are a scale, pass --scale {votes.value.min():g}:{votes.value.max():g}"
    )


def _is_by_side(sheet: Sheet) -> bool:
    return bool(sheet.sides) and is_by_side(sheet.options.labels)


def _heading(column: str | None) -> str:
    """A column's name, unless reading gave it one."""
    if not column or column.startswith("@") or re.fullmatch(r"column \d+", column):
        return ""
    return column


def _keys(table: Table) -> tuple[Keys, Keys | None, Keys]:
    """The wordings, items and annotators, encoded in threads: Arrow frees the interpreter."""

    def encoded(name: str) -> Keys:
        return recode(Keys.encode(table[name]), tidy_texts if name == WORDING else tidy_ids)

    with ThreadPoolExecutor() as threads:
        texts, people = (threads.submit(encoded, name) for name in (WORDING, WHO))
        items = encoded(ITEM) if ITEM in table.names else None
    return texts.result(), items, people.result()


def _note_lookalikes(people: Keys, texts: Keys | None, ledger: Ledger) -> None:
    if texts and len(typeset := texts.names[texts.names.str.contains(f"[{TYPESET}]")]):
        typed = pd.Index(as_typed(pd.Series(typeset)))
        if alike := (typed.duplicated() | (texts.names.get_indexer(typed) >= 0)).sum():
            ledger.note(
                "Texts that differ only in their kind of space, dash or quotation mark were kept "
                f"apart: {alike:,}. If they are the same, correct the file or pass --item."
            )
    if alike := people.names.str.lower().str.rstrip(".").duplicated().sum():
        ledger.note(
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
    np.maximum.at(of_item, items.codes[worded], wording.codes[worded])
    typed = pd.factorize(as_typed(pd.Series(wording.names)))[0]
    differs = worded & (typed[of_item[items.codes]] != typed[wording.codes])
    if differs.any():
        row = int(differs.argmax())
        raise InputError(
            f"The item {quote(items.names[items.codes[row]])} has several wordings, one in "
            f"{sheet.table.place(row)}. Correct them, or name another column with --item. "
            "Without --item, such ids do not identify the texts."
        )
    return replace(ratings, wording=Keys(wording.names, of_item[items.codes]))


def _fields(texts: Keys, worded: BoolArray, table: Table) -> pd.DataFrame | None:
    """The fields of each text that has several, from the first row that gives its wording."""
    if not (columns := table.starting(FIELD)):
        return None
    codes, first = np.unique(texts.codes[worded], return_index=True)
    rows = np.flatnonzero(worded)[first]
    fields = {name.removeprefix(FIELD): tidy_texts(table[name].iloc[rows]) for name in columns}
    return pd.DataFrame(fields).set_axis(texts.names[codes])
