"""Finding the right answers: in columns of the ratings, or in a file beside them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.readers.cells import MISSING, Cells, folded, tidy_ids, tidy_texts
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, is_id, key, matching, tail
from perspectivist.readers.columns.ratings import holds_answers
from perspectivist.readers.formats.load import load_table
from perspectivist.readers.sheet import GOLD, Sheet
from perspectivist.readers.table import KEY, Table

_RIGHT = "(gold(en|standard)?|(ground)?truth|true|correct|right|expected)(answer|label|rating)?"
# Under one id, at most this share of the wordings may differ between the two files.
_MOST_RETYPED = 0.3
_REMARKS = "notes?|remarks?|reason|explanation|rationale"


def with_gold_apart(sheet: Sheet, *, is_last: bool) -> Sheet:
    """Rename the columns that `--gold` names, so that they get no other role.

    Until `is_last`, they may not exist yet.
    """
    asked, table = sheet.options.gold, sheet.table
    if sheet.has_gold_apart or not isinstance(asked, str):
        return sheet
    if not (is_last or matching(asked, table.headings, {})):
        return sheet
    columns = table.select([asked], "--gold")
    sheet.ledger.record_role("gold", columns)
    apart = {GOLD + name: table[name] for name in columns}
    texts, ratings = (
        [name for name in some if name not in columns] for some in (sheet.texts, sheet.ratings)
    )
    renamed = sheet.with_columns(apart, [*columns, *table.starting(GOLD)])
    return renamed.updated(texts=texts, ratings=ratings, has_gold_apart=True)


def with_gold_of(sheet: Sheet, ratings: Sequence[str], annotator: str) -> Sheet:
    """The sheet with the right answers to each column of ratings, if any, as `GOLD` + its name."""
    table, asked = sheet.table, sheet.options.gold
    given = {name.removeprefix(GOLD): table[name] for name in table.starting(GOLD)}
    if isinstance(asked, Path):
        given = _from_file(sheet, asked, ratings, annotator)
    elif not asked:
        given = {name: cells for name, cells in given.items() if name in ratings}
    if asked and len(ratings) == 1:
        given = _not_of_other_columns(given, ratings[0], table)
    columns = {GOLD + _question_of(name, ratings): cells for name, cells in given.items()}
    if len(columns) < len(given):
        raise InputError(f"--gold gives one question several columns: {listing(given)}. Name one.")
    return sheet.with_columns(columns, table.starting(GOLD))


def _not_of_other_columns(given: dict[str, Cells], rating: str, table: Table) -> dict[str, Cells]:
    """Leave out the gold of questions that are not read, such as `fair_gold` beside `rude`."""
    others = {key(tail(name)) for name in table.headings if name != rating}
    others -= {key(tail(rating)), *map(key, called(table.headings, _RIGHT, *names.RATING))}
    own = {
        name: cells
        for name, cells in given.items()
        if re.sub(_RIGHT, "", key(tail(name))) not in others
    }
    if given and not own:
        raise InputError(
            f"By its heading, {listing(given)} answers another question than {quote(rating)}. Read "
            "that one with --rating, or head the right answers `gold`."
        )
    return own


def _question_of(gold: str, ratings: Sequence[str]) -> str:
    """The column of ratings whose name is part of a gold column's, as in `toxic_gold`."""
    if len(ratings) == 1:
        return ratings[0]
    fitting = [name for name in ratings if key(tail(name)) in key(gold)]
    if not fitting:
        raise InputError(
            f"Which of the questions {listing(ratings)} does {quote(gold)} answer? Put the "
            f"question's name into its heading, as in {quote(tail(ratings[0]) + '_gold')}."
        )
    return max(fitting, key=len)


def _from_file(
    sheet: Sheet, path: Path, ratings: Sequence[str], annotator: str
) -> dict[str, Cells]:
    """Each column of right answers in a file, with a cell for each row of the sheet."""
    file = load_table(path, sheet.options.encoding, sheet.ledger)
    answers = _answer_columns(file, ratings)
    keys = _keys(file, sheet, {*answers, *ratings, annotator})
    sheet.ledger.record_role("gold", answers)
    is_filled = ~file.frame(answers).apply(lambda cells: folded(cells).isin(MISSING)).all(axis=1)
    rows = file.frame(answers).assign(**{KEY: _joined(file, [*keys])})[is_filled]
    if (rows[KEY] == "").any():
        where = file.place(rows.index[rows[KEY] == ""][0])
        raise InputError(f"The right answer in {where} has no {listing(keys)}. Fill it in.")
    rows = rows[~rows.assign(**{name: folded(rows[name]) for name in answers}).duplicated()]
    doubled = rows[KEY].duplicated()
    if doubled.any():
        raise InputError(
            f"{quote(rows[KEY][doubled].iloc[0])} has a second right answer in "
            f"{file.place(doubled.index[doubled][0])}. Keep one row for each text."
        )
    rated = _joined(sheet.table, [*keys.values()])
    unknown = rows[KEY][~rows[KEY].isin(rated.unique())]
    if len(unknown) == len(rows):
        raise InputError(
            f"{file.title} answers none of the rated texts. Its {listing(keys)} holds "
            f"{listing(unknown)}, and the ratings have {listing(rated.unique())}. Use the same ids."
        )
    if len(unknown):
        sheet.ledger.note(
            f"{file.title} has right answers to {counted(len(unknown), 'text')} that nobody has "
            f"rated here, which count for nothing: {listing(unknown)}."
        )
    at = rows.index.to_series(index=pd.Index(rows[KEY])).reindex(rated).reset_index(drop=True)
    _require_same_wording(file, sheet.table, at.dropna().astype(int), keys)
    found = rows.set_index(KEY).reindex(rated).fillna("").reset_index(drop=True)
    return {name: found[name] for name in answers}


def _require_same_wording(
    file: Table, table: Table, rows: "pd.Series[int]", keys: Mapping[str, str]
) -> None:
    """Refuse ids that stand for other texts. `rows` has the file's row for rows of the table."""
    for name in called(file.names, *names.TEXT):
        if name in keys or not (own := table.find(name)):
            continue
        theirs, ours = (
            folded(cells).str.replace(r"\W", "", regex=True).to_numpy()
            for cells in (file[name][rows], table[own][rows.index])
        )
        if np.mean((theirs != ours) & (theirs != "")) > _MOST_RETYPED:
            raise InputError(
                f"The {listing(keys)} of {file.title} stands for other texts than in the ratings. "
                f"Remove that column, so that {quote(name)} says which text is meant."
            )


def _answer_columns(file: Table, ratings: Sequence[str]) -> list[str]:
    if len(ratings) > 1:
        named = [n for n in file.names if any(key(tail(each)) in key(n) for each in ratings)]
    else:
        alike = [*filter(None, [file.find(ratings[0], tail(ratings[0]))])]
        named = called(file.names, _RIGHT) or alike or called(file.names, *names.RATING)
    if not named and len(file.names) == 2:
        named = [n for n in file.names if not is_id(n) and not called([n], *names.ITEM)][-1:]
    if not named or (len(ratings) == 1 and len(named) > 1):
        raise InputError(
            f"Which of {listing(named or file.names)} in {file.title} holds the right answers? "
            "Head that column `gold`, or like the column of ratings that it answers."
        )
    return named


def _keys(file: Table, sheet: Sheet, taken: set[str]) -> dict[str, str]:
    """The file's columns that say which text and question a row is about, and the sheet's own."""
    table, options = sheet.table, sheet.options
    by_tail = {key(tail(name)): name for name in table.headings}
    shared = {name: table.find(name) or by_tail.get(key(name)) for name in file.names}
    keys = {name: own for name, own in shared.items() if own and not {name, own} & taken}
    stated = table.named(filter(None, [options.item, sheet.item]))
    of_question = table.named(filter(None, [options.question, sheet.question]))
    also = [n for n, own in keys.items() if own in of_question or called([n], names.QUESTION)]
    if ids := [n for n, own in keys.items() if own in stated] or called(keys, *names.ITEM):
        # With an id, a wording that was typed again need not match.
        return {name: keys[name] for name in (*ids, *also)}
    asides = called(keys, _REMARKS, names.BATCH, *names.TIME)
    if texts := called(keys, *names.TEXT):
        # Those may be the right answers to another question.
        asides += [
            name for name in keys if name not in (*texts, *also) and holds_answers(file, name)
        ]
    if keys := {name: own for name, own in keys.items() if name not in asides}:
        return keys
    free = [name for name in file.names if name not in taken]
    for usual, own in ((names.ITEM, stated), (names.TEXT, table.named(options.text))):
        theirs, ours = called(free, *usual), own or called(table.headings, *usual)
        if len(theirs) == len(ours) == 1:
            return {theirs[0]: ours[0]}
    raise InputError(
        f"{file.title} does not say which text each answer is for. Give it the ratings' column of "
        f"ids or texts, under the same heading: one of {listing(table.headings)}."
    )


def _joined(table: Table, columns: Sequence[str]) -> Cells:
    first, *others = (tidy_ids(tidy_texts(table[name])) for name in columns)
    joined: Cells = first.str.cat(pd.concat(others, axis=1), sep=", ") if others else first
    return joined
