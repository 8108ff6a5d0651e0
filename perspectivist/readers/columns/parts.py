"""A split that comes with the ratings: which of them are train, dev and test."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from perspectivist.arrays import IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import PARTS, TEST, Ratings
from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.readers.cells import Cells, tidy_ids, tidy_texts
from perspectivist.readers.columns.names import key
from perspectivist.readers.options import PLAIN_SPLIT, option
from perspectivist.readers.sheet import ITEM, PART, WORDING, Sheet
from perspectivist.readers.table import FILE, FOLDER

_WORDS = ("train(ing)?|trn", "dev(el|elopment)?|val(id|idation)?", "test(ing)?|tst")
_PARTS = [re.compile(f"(?:{words})(?:set|split|data)?") for words in _WORDS]


def split_column(sheet: Sheet) -> str | None:
    """The column that says which part each rating is in."""
    table, name = sheet.table, sheet.options.split_column
    if name != PLAIN_SPLIT:
        return name and table.select_one(name, "--split-column")
    if not (found := table.find("split")):
        raise InputError(
            f"{table.title} has no column called split, so no split is given. Name one of "
            f"{listing(table.headings)} with --split-column, or give the test ratings with --test."
        )
    return found


def parts_of(sheet: Sheet, rows: IntArray) -> IntArray | None:
    """Each row's place in `PARTS`. Only the `rows` have to name one."""
    if PART not in sheet.table.names:
        return None
    column, words = sheet.options.split_column, Keys.encode(sheet.table[PART])
    places = [_place(word, in_name=column in (FILE, FOLDER)) for word in words.names]
    parts = np.array(places, dtype=np.intp)[words.codes]
    unknown = rows[parts[rows] < 0]
    if len(unknown):
        found = words.take(unknown).names
        name = "split" if column == PLAIN_SPLIT else column
        raise InputError(
            f"The split has words other than train, dev and test: {listing(found)}, first in "
            f"{sheet.table.place(unknown[0])}. Correct them, or leave those rows out: "
            f"{option('--where', *(f'{name}!={word.strip()}' for word in found[:12]))}"
        )
    return parts


def _place(word: str, *, in_name: bool) -> int:
    """The one part that a word, or a word of a file's name, stands for; otherwise -1."""
    words = [*map(key, re.split(r"[\W_]+", word) if in_name else [word])]
    places = [at for at, part in enumerate(_PARTS) if any(map(part.fullmatch, words))]
    return places[0] if len(places) == 1 else -1


def require_one_part(ratings: Ratings, rows: IntArray, place: Callable[[int], str]) -> None:
    """Refuse an annotator's rating of a text in two parts. `rows` are sorted by pair."""
    if ratings.parts is None:
        return
    pairs, parts = ratings.pairs.codes()[rows], ratings.parts[rows]
    twice = np.flatnonzero((np.diff(pairs) == 0) & (np.diff(parts) != 0))
    if len(twice):
        one, other = sorted(rows[twice[0] : twice[0] + 2])
        by_item = " If equal wordings are different texts, name their ids with --item."
        raise InputError(
            f"The split puts {counted(len(np.unique(pairs[twice])), 'rating')} in two parts, so a "
            "model would be scored on what it was shown. One annotator rated "
            f"{quote(ratings.texts.names[ratings.texts.codes[one]])} in "
            f"{PARTS[ratings.parts[one]]} ({place(one)}) and in {PARTS[ratings.parts[other]]} "
            f"({place(other)}). Keep each in one part.{by_item if ratings.wording is None else ''}"
        )


def note_on_shown(ratings: Ratings) -> str | None:
    """A sentence on test ratings whose annotator rated that wording, under another id, before."""
    if ratings.parts is None or ratings.wording is None:
        return None
    acts = ratings.pairs.alike().codes * ratings.annotators.count + ratings.annotators.codes
    is_test = ratings.parts == TEST
    if not (shown := int(np.isin(acts[is_test], acts[~is_test]).sum())):
        return None
    return (
        f"For {counted(shown, 'test rating')}, the annotator rated the same wording in another "
        "part under another id, so a model has seen much of the answer."
    )


def require_parts(ratings: Ratings, wanted: list[str]) -> None:
    """Refuse a split that lacks one of these parts."""
    found = [] if ratings.parts is None else [PARTS[each] for each in np.unique(ratings.parts)]
    if absent := [part for part in wanted if part not in found]:
        raise InputError(
            f"The {absent[0]} part of {quote(ratings.origin.name)} is empty: its ratings are all "
            f"in {' and '.join(found)}. Check the split's column or files. A file without ratings "
            "cannot be scored, but predict takes it."
        )


def items_apart(sheet: Sheet, files: Cells) -> Sheet:
    """Put a file's name before its ids, if it uses an earlier file's ids for other texts."""
    if ITEM not in sheet.table.names or files.nunique() < 2:
        return sheet
    items, wordings = tidy_ids(sheet.table[ITEM]), tidy_texts(sheet.table[WORDING])
    rows = pd.DataFrame({"item": items, "file": files, "wording": wordings})
    worded = rows[(items != "") & (wordings != "")].drop_duplicates(["item", "file"])
    first = worded.drop_duplicates("item").set_index("item")["wording"]
    restarting = worded["file"][worded["wording"] != worded["item"].map(first)].unique()
    if not len(restarting):
        return sheet
    is_shared = items.isin(rows["item"][~files.isin(restarting)]) & (items.map(first) == wordings)
    renamed = files.isin(restarting) & (items != "") & ~is_shared
    example = f"{files[renamed].iloc[0]}/{items[renamed].iloc[0]}"
    sheet.ledger.note(
        f"Ids start again in each file, so later ones are named like {quote(example)}."
    )
    return sheet.with_columns({ITEM: items.mask(renamed, files + "/" + items)})
