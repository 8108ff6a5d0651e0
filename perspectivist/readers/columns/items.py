"""Choosing, among the columns that no option names, the file's own ids for its texts."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import hash_of_wording
from perspectivist.errors import quote
from perspectivist.readers.cells import recode, tidy_ids
from perspectivist.readers.columns import names
from perspectivist.readers.columns.digits import lost_digits
from perspectivist.readers.columns.names import is_called, is_derived, is_id, is_metadata, is_metric
from perspectivist.readers.columns.roles import holds_codes
from perspectivist.readers.layouts.pairwise import texts_in_either_order
from perspectivist.readers.sheet import ITEM, OTHER, OWN_ID, WHO, Sheet
from perspectivist.readers.table import KEY, Table

# A few ids with a slip in their wording, or left blank, do not make a column something else.
_MOST_FAULTY, _FEWEST_IDS_BESIDE_A_SLIP = 0.05, 5
# A whole number, or one word with a digit in it, such as `C-017` or `img_01.jpg`.
_NUMBER, _CODE = r"\d+", r"\d+|\S*[^\W\d]\S*\d\S*|\S*\d\S*[^\W\d]\S*"
# The last ranks of columns that may hold ids, after those that are named like them.
_NUMBERS_ROWS, _HOLDS_IDS = 3, 4
_REFERENCE = "(ref|reference|serial|case|ticket)?(no|nr|num|number|code)?"


class Fit(Enum):
    """What a column of ids is to the texts."""

    IDENTIFIES = auto()
    SPLITS_RATERS = auto()
    NUMBERS_RATINGS = auto()
    UNRELATED = auto()


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A column, its number of ids, and the rows whose id is blank or has several wordings."""

    name: str
    count: int
    fit: Fit
    faulty: BoolArray


def row_ids(table: Table, columns: Iterable[str]) -> list[str]:
    """Those columns of a table with a row for each text that give each row a code of its own."""
    return [name for name in columns if name in table.columns and _holds_row_ids(table, name)]


def _holds_row_ids(table: Table, name: str) -> bool:
    if is_metadata(name) or is_metric(name) or is_derived(name):
        return False
    cells = tidy_ids(table[name])
    ids = cells[cells != ""]
    if len(ids) < max(2, (1 - _MOST_FAULTY) * len(cells)) or not ids.is_unique:
        return False
    if not ids.str.fullmatch(_NUMBER).all():
        return bool(ids.str.fullmatch(_CODE).all())
    # Counts, too, may all differ.
    is_in_order = ids.astype(float).is_monotonic_increasing
    return is_in_order or name == table.headings[0] or is_called(name, _REFERENCE)


def with_own_ids(sheet: Sheet) -> Sheet:
    """A sheet of answers with `ITEM` if a column identifies its texts, and `OWN_ID` if one fits.

    Ids that would share out each wording's raters identify nothing, but labels are still listed
    under them.
    """
    if ITEM in sheet.table.columns or not (ranked := _by_rank(sheet)):
        return sheet
    texts = texts_in_either_order(sheet)
    people = recode(Keys.encode(sheet.table[WHO]), tidy_ids)
    candidates = [_candidate(sheet, name, texts, people) for name in ranked]
    # A bare row number is worth keeping only where it tells equal wordings apart.
    candidates = [
        each
        for each in candidates
        if not is_called(each.name, names.ROW_NUMBER)
        or (each.fit is Fit.IDENTIFIES and each.count > texts.count)
    ]
    usable = [each for each in candidates if each.fit in (Fit.IDENTIFIES, Fit.SPLITS_RATERS)]
    # A platform numbers its tasks anew, so the ids that the user uploaded come first.
    usable = [each for each in usable if each.name in sheet.texts] or usable
    if identifying := [each for each in usable if each.fit is Fit.IDENTIFIES]:
        return _identified_by(sheet, max(identifying, key=lambda each: each.count), texts)
    if usable:
        name = usable[0].name
        sheet.ledger.note(
            f"The wording identifies a text, since {quote(name)} gives it other ids for other "
            "annotators. Labels are still listed under those ids. See --item."
        )
        sheet.ledger.read_after_all(name, "id")
        return sheet.with_columns({OWN_ID: sheet.table[OTHER + name]}).updated(item=name)
    if unrelated := [each.name for each in candidates if _is_for_items(each.name)]:
        sheet.ledger.note(
            f"The wording identifies a text, since {quote(unrelated[0])} does not give each text "
            "an id of its own. See --item."
        )
    return sheet


def _identified_by(sheet: Sheet, chosen: _Candidate, texts: Keys) -> Sheet:
    ledger, name = sheet.ledger, chosen.name
    ledger.read_after_all(name, "item")
    if chosen.count > texts.count:
        ledger.note(
            f"Items that share a wording stay apart under their {quote(name)}. To pool their "
            "ratings, give that column to --ignore."
        )
    items = ids = sheet.table[OTHER + name]
    if chosen.faulty.any():
        wordings = pd.Series(texts.names[texts.codes], dtype="str")[chosen.faulty]
        items = ids.mask(chosen.faulty, ids.str.strip() + "/" + wordings.map(hash_of_wording))
        ledger.note(
            f"Where {quote(name)} is blank or has several wordings, first in "
            f"{sheet.table.place(int(chosen.faulty.argmax()))}, each wording is an item of its own."
        )
    return sheet.with_columns({ITEM: items, OWN_ID: ids}, [OTHER + name]).updated(item=name)


def _by_rank(sheet: Sheet) -> list[str]:
    """The unread columns that are named or filled like ids of texts, the likeliest first."""
    ranks = {}
    for column in sheet.table.starting(OTHER):
        name = column.removeprefix(OTHER)
        if is_called(name, *names.ANNOTATOR, names.OF_AN_OCCASION):
            continue
        if is_called(name, "item|task|question|unit") and not holds_codes(sheet.table, column):
            continue
        if _is_for_items(name):
            ranks[name] = 0
        elif is_called(name, names.ROW_NUMBER):
            ranks[name] = _NUMBERS_ROWS
        elif name == KEY or is_called(name, *names.ITEM, "idx|index"):
            ranks[name] = 1
        elif is_id(name):
            ranks[name] = 2
        elif name in sheet.row_ids:
            ranks[name] = _HOLDS_IDS
        else:
            continue
        if lost_digits(sheet.table[column]):
            del ranks[name]
            sheet.ledger.note(
                f"The ids in {quote(name)} have lost digits, as in a spreadsheet, so the wording "
                "identifies a text. To keep the ids, export that column as text."
            )
    return _likeliest_first(ranks)


def _likeliest_first(ranks: dict[str, int]) -> list[str]:
    """What a column holds counts only where none is named like an id."""
    if min(ranks.values(), default=0) < _NUMBERS_ROWS:
        ranks = {name: rank for name, rank in ranks.items() if rank != _HOLDS_IDS}
    return sorted(ranks, key=ranks.__getitem__)


def _is_for_items(name: str) -> bool:
    """Whether the name says that the ids are of texts. An `id` or a task's id may be a copy's."""
    return is_called(name, names.ITEM[0], names.OTHER_ITEM) and not is_called(name, "taskid")


def _candidate(sheet: Sheet, name: str, texts: Keys, people: Keys) -> _Candidate:
    ids = recode(Keys.encode(sheet.table[OTHER + name]), tidy_ids)
    is_worded, has_id = _is_filled(texts), _is_filled(ids)
    rows = pd.DataFrame({"id": ids.codes, "text": texts.codes, "who": people.codes})
    rows = rows[is_worded & has_id]
    wordings_of_id = rows.drop_duplicates(["id", "text"])["id"].value_counts()
    is_ambiguous = np.isin(ids.codes, wordings_of_id.index[wordings_of_id > 1])
    faulty = is_worded & (is_ambiguous | ~has_id)
    faults = (wordings_of_id > 1).sum() + len(np.unique(texts.codes[is_worded & ~has_id]))
    is_one_slip = faults == 1 and len(wordings_of_id) >= _FEWEST_IDS_BESIDE_A_SLIP
    if not len(rows) or (faults > _MOST_FAULTY * len(wordings_of_id) and not is_one_slip):
        fit = Fit.UNRELATED
    else:
        fit = _fit_to_overlap(rows[~is_ambiguous[rows.index]], is_for_items=_is_for_items(name))
    return _Candidate(name, len(wordings_of_id), fit, faulty)


def _fit_to_overlap(rows: pd.DataFrame, *, is_for_items: bool) -> Fit:
    """Whether ids, each of which has one wording, leave the annotators their shared texts.

    Args:
        rows: The codes `id`, `text` and `who` of each answer.
        is_for_items: Whether their column's name says that they identify texts.
    """
    ids_of_text = _count_by(rows.drop_duplicates("id"), "text")
    if ids_of_text.max() == 1:
        return Fit.IDENTIFIES
    rated = rows.drop_duplicates(["id", "who"])
    raters_of_id = _count_by(rated, "id")
    wordings = np.count_nonzero(ids_of_text)
    is_mostly_alone = 2 * np.count_nonzero(raters_of_id == 1) > np.count_nonzero(raters_of_id)
    if is_mostly_alone and 2 * np.count_nonzero(ids_of_text > 1) > wordings:
        return Fit.NUMBERS_RATINGS
    # The copies of a task go to different people. Equal wordings meet the same people by chance.
    raters_of_text = _count_by(rows.drop_duplicates(["text", "who"]), "text")
    is_shared_out = (ids_of_text > 1) & (raters_of_text == _count_by(rated, "text"))
    among = wordings if is_for_items else np.count_nonzero(raters_of_text > 1)
    return Fit.SPLITS_RATERS if 2 * np.count_nonzero(is_shared_out) > among else Fit.IDENTIFIES


def _count_by(rows: pd.DataFrame, column: str) -> IntArray:
    return np.bincount(rows[column].to_numpy())


def _is_filled(keys: Keys) -> BoolArray:
    return np.asarray(keys.names != "")[keys.codes]
