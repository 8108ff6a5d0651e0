"""From a long sheet to one table of answers, whose columns have fixed names."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from perspectivist.errors import InputError, quote
from perspectivist.readers.cells import Cells, folded
from perspectivist.readers.columns import names
from perspectivist.readers.columns.digits import require_whole_ids
from perspectivist.readers.columns.effort import batch_column, seconds_column, seconds_in
from perspectivist.readers.columns.gold import with_gold_of
from perspectivist.readers.columns.joins import attributes_of, text_columns, wordings
from perspectivist.readers.columns.names import called, is_called
from perspectivist.readers.columns.parts import split_column
from perspectivist.readers.columns.ratings import find_ratings
from perspectivist.readers.columns.roles import find_annotator, find_item, find_texts
from perspectivist.readers.layouts import no_annotator, pairwise
from perspectivist.readers.layouts.wide import melted
from perspectivist.readers.ledger import UNREAD
from perspectivist.readers.options import option
from perspectivist.readers.sheet import (
    ANSWER,
    BATCH,
    CARRIED,
    GOLD,
    ITEM,
    MIRROR,
    OCCASION,
    OTHER,
    OWN_ID,
    PART,
    QUESTION,
    SECONDS,
    WHEN,
    WHO,
    WORDING,
    Sheet,
)
from perspectivist.readers.table import FILE, FOLDER, KEY


@dataclass(frozen=True, eq=False)
class Answers:
    """A long sheet whose columns have fixed names.

    Attributes:
        sheet: `WORDING` and `WHO`, with `ITEM`, `QUESTION`, `WHEN`, `PART` and the text's fields if
            they are known. The columns without a role start with `OTHER`.
        ratings: Its columns of ratings: `ANSWER`, or several under their own names.
        attributes: What is known of the annotators.
    """

    sheet: Sheet
    ratings: Sequence[str]
    attributes: pd.DataFrame | None


def answers_of(sheet: Sheet) -> Answers:
    """Find every column's role."""
    split = split_column(sheet)
    annotator = find_annotator(sheet)
    if not annotator:
        raise no_annotator(sheet)
    ratings = find_ratings(sheet, [annotator])
    time = _time(sheet, {annotator, *ratings})
    taken = [annotator, *ratings, *filter(None, [time])]
    sheet = with_gold_of(sheet, ratings, annotator)
    sheet, columns, fields = _texts(sheet, ratings, taken)
    item = sheet.item or ""
    columns[WHO] = sheet.table[annotator]
    question = _question(sheet, columns, [*taken, *fields, item])
    _require_distinct(sheet, [*fields, *taken])
    keys = sheet.table.frame(filter(None, [annotator, question, item, *fields]))
    require_whole_ids(sheet, annotator, item, keys)
    _note_unwanted(sheet)
    _record_roles(sheet, annotator=[annotator], rating=ratings, time=[time], question=[question])
    _record_roles(sheet, split=[split])
    batch = batch_column(sheet, {*taken, *fields})
    _record_roles(sheet, batch=[batch])
    columns |= _time_spent(sheet, annotator, time, columns, {*taken, *fields})
    attributes = attributes_of(sheet, annotator, [*taken, *fields])

    optional = {
        WHEN: time,
        QUESTION: question,
        PART: split,
        BATCH: batch,
        OWN_ID: item,
        **{
            CARRIED + role: sheet.table.select_one(name, f"--{role}")
            for role, name in sheet.options.carried.items()
        },
    }
    also_read = [*filter(None, optional.values()), *([] if attributes is None else attributes)]
    _record_unread(sheet, also_read)
    read = {*taken, *fields, *also_read, *sheet.options.fields.values()}
    # A batch may still tell repeats apart, as a round does.
    read -= {batch}
    read |= {*sheet.ledger.columns.get("seconds", ())}
    others = [name for name in (*sheet.table.headings, KEY) if name in sheet.table.columns]
    optional |= {OTHER + name: name for name in others if name not in read}
    optional |= {OCCASION + name: name for name in _occasions(sheet, {*taken, *fields})}
    if sheet.options.batch and batch and batch not in (FILE, FOLDER):
        optional[OCCASION + batch] = batch
    columns |= {role: sheet.table[name] for role, name in optional.items() if name}
    roles = {name: ANSWER if len(ratings) == 1 else name for name in ratings}
    answers = {role: sheet.table[name] for name, role in roles.items()}
    for name in sheet.table.starting(GOLD):
        columns[GOLD + roles[name.removeprefix(GOLD)]] = sheet.table[name]
    return Answers(sheet.with_columns(columns | answers, sheet.table.names), [*answers], attributes)


def _time_spent(
    sheet: Sheet, annotator: str, time: str | None, columns: dict[str, Cells], taken: set[str]
) -> dict[str, Cells]:
    """The column `SECONDS`, if the sheet has any."""
    name = seconds_column(sheet, taken)
    # A row of a wide sheet is several people's work.
    if not name or (annotator == WHO and not sheet.options.seconds):
        return {}
    seconds = seconds_in(sheet, name, annotator, columns.get(ITEM, columns[WORDING]), time)
    if seconds is None:
        return {}
    _record_roles(sheet, seconds=[name])
    return {SECONDS: seconds}


def _record_roles(sheet: Sheet, **roles: Sequence[str | None]) -> None:
    for role, columns in roles.items():
        named = (each for each in columns if each and (each[0] != "@" or each in (FILE, FOLDER)))
        sheet.ledger.record_role(role, named)


def _record_unread(sheet: Sheet, also_read: Iterable[Hashable]) -> None:
    """Record the columns without a role. A nested field counts as read with its parent."""
    read = {
        *map(str, also_read),
        *(name for some in sheet.ledger.columns.values() for name in some),
    }
    parents = {name.rpartition(".")[0] for name in read}
    rest = (name for name in sheet.table.headings if name not in read and name not in parents)
    unread = dict.fromkeys(name for name in rest if name.split(".")[0] not in read)
    outer = (name for name in unread if "." not in name or name.split(".")[0] not in unread)
    sheet.ledger.record_role(UNREAD, outer)


def _occasions(sheet: Sheet, taken: set[str]) -> list[str]:
    """The columns by which two equal ratings of one text are two acts, not copies of a row."""
    table, usual = sheet.table, (names.OCCASION, *names.ITEM, *names.TIME)
    found = [name for name in table.names if name not in taken and is_called(name, *usual)]
    # An `id` that differs in every row only numbers the rows.
    return [n for n in found if not (is_called(n, *names.ITEM[2:]) and table[n].is_unique)]


def _time(sheet: Sheet, taken: set[str]) -> str | None:
    if sheet.options.time:
        return sheet.table.select_one(sheet.options.time, "--time")
    if sheet.time:
        return sheet.time if sheet.time in sheet.table.names else None
    found = called([name for name in sheet.table.names if name not in taken], *names.TIME)
    if len(found) > 1:
        sheet.ledger.note(f"Of several columns of times, {quote(found[0])} was read. See --time.")
    return found[0] if found else None


def _texts(
    sheet: Sheet, ratings: Sequence[str], taken: Sequence[str]
) -> tuple[Sheet, dict[str, Cells], list[str]]:
    """The sheet, the columns `WORDING` and perhaps `ITEM`, and the names of the wording's columns.

    The sheet's `item` is the column that an option, or the lack of a wording, makes the items.
    """
    options = sheet.options
    if options.texts:
        item = find_item(sheet, taken)
        _record_roles(sheet, item=[item])
        columns = wordings(sheet, options.texts, item) | {ITEM: sheet.table[item]}
        return sheet.updated(item=item), columns, []
    if sides := pairwise.find_sides(sheet, ratings[0]):
        prompts = find_texts(sheet, taken) if options.text else pairwise.prompts_of(sheet, taken)
        fields = list(dict.fromkeys([*prompts, *sides]))
        _record_roles(sheet, sides=sides)
        before = sheet
        # The right answers come first, so that the raters' words name the sides.
        for rating in (*sheet.table.starting(GOLD), *ratings):
            read = pairwise.with_preferences(before, rating, sides)
            sheet = sheet.with_columns({rating: read.table[rating]}).updated(options=read.options)
        sheet = sheet.updated(sides=[name.removeprefix("text.") for name in sides])
        columns = text_columns(sheet.table, fields, {})
        columns[MIRROR] = pairwise.mirror_of(sheet.table, fields, sides)
    else:
        fields = find_texts(sheet, taken)
        has_ids = options.item or called(sheet.table.names, *names.ITEM)
        if has_ids and not options.text and all((sheet.table[n] == "").all() for n in fields):
            taken, fields = [*taken, *fields], []
        columns = text_columns(sheet.table, fields, options.fields)
    item = find_item(sheet, taken) if options.item or not fields else ""
    if not fields:
        sheet.ledger.note("There is no wording, so each text is known by its id. --texts adds it.")
    _record_roles(sheet, text=fields, item=[item])
    if item:
        columns[ITEM] = sheet.table[item]
    return sheet.updated(item=item or None), columns, fields


def _question(sheet: Sheet, columns: dict[str, Cells], taken: Sequence[str]) -> str | None:
    """The column of question names: the stated one, or one that asks several of the same texts."""
    table = sheet.table
    if sheet.options.question:
        return table.select_one(sheet.options.question, "--question")
    if sheet.question:
        return sheet.question
    named = [name for name in table.headings if is_called(name, names.QUESTION, names.TURN)]
    for name in named:
        if name in taken or not 1 < table[name].nunique() <= names.MOST_QUESTIONS:
            continue
        text = columns[ITEM if ITEM in columns else WORDING]
        rows = pd.DataFrame({"text": text, "who": columns[WHO], "question": table[name]})
        asked = rows.drop_duplicates(["text", "question"])
        # With one text for each value, these are the texts' ids.
        if asked["question"].is_unique and is_called(name, "question(id)?"):
            continue
        repeats = rows.duplicated(["text", "who"]).sum()
        tells_repeats_apart = repeats and rows.duplicated().sum() <= repeats / 10
        of_most_texts = (asked["text"].value_counts() > 1).mean() > 0.5
        if is_called(name, names.TURN):
            # A turn may also be a text's place in a conversation, where "Yes." recurs.
            is_question = of_most_texts
        else:
            is_question = tells_repeats_apart or (
                of_most_texts and is_called(name, names.CRITERION)
            )
        if is_question:
            sheet.ledger.note(f"{quote(name)} tells a text's ratings apart, so it names questions.")
            return name
    return None


def _note_unwanted(sheet: Sheet) -> None:
    """Note rows that a status column marks as rejected: only a platform's reader drops them."""
    for name in called(sheet.table.names, "(assignment|annotation|review)?(status|state)"):
        cells = sheet.table[name]
        found = cells[folded(cells).isin(["rejected", "draft", "discarded", "skipped"])]
        if len(found):
            remedy = option("--where", *(f"{name}!={each}" for each in sorted({*found})))
            sheet.ledger.note(f"Rows marked {quote(found.min())} were kept. To drop them: {remedy}")


def _require_distinct(sheet: Sheet, columns: Sequence[str]) -> None:
    if twice := [name for at, name in enumerate(columns) if name in columns[:at]]:
        raise InputError(
            f"The column {quote(twice[0])} of {sheet.table.title} was given two roles. Name "
            "different columns as --text, --annotator, --rating and --time."
        )


def by_question(sheet: Sheet, ratings: Sequence[str]) -> Sheet:
    """The sheet with one column of answers. Several columns of ratings become questions."""
    if len(ratings) == 1:
        return sheet
    long = melted(sheet, ratings, "@column", blanks=True)
    heading = long.table["@column"]
    if golds := long.table.starting(GOLD):
        right = pd.Series("", heading.index, dtype="str")
        for name in golds:
            right = right.mask(heading == name.removeprefix(GOLD), long.table[name])
        long = long.with_columns({GOLD + ANSWER: right}, golds)
    within = QUESTION in long.table.names
    return long.with_columns(
        {QUESTION: long.table[QUESTION] + ": " + heading if within else heading}
    )
