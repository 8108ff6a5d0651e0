"""Preferences between two texts: 0 for the first, 1 for a tie, 2 for the second."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.data.as_written import with_sides_exchanged
from perspectivist.data.keys import Keys
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError, quote
from perspectivist.readers.cells import (
    Cells,
    Mask,
    as_typed,
    column,
    folded,
    recode,
    tidy_ids,
    tidy_texts,
)
from perspectivist.readers.columns.joins import joined_fields
from perspectivist.readers.columns.names import REMARK, called, is_called, key
from perspectivist.readers.options import option
from perspectivist.readers.sheet import FIELD, ITEM, MIRROR, WORDING, Sheet
from perspectivist.readers.table import Table
from perspectivist.readers.values.orders import side_of

SWAPPED = "@swapped"
PROMPT = "prompt|instruction|input|question|query|context|original|source|text"

_SIDES = (("a", "b"), ("1", "2"), ("left", "right"), ("first", "second"))
_SIDE_WORDS = ("first", "tie", "second")
_PREFERENCE = "winner|prefer(ence|red)?|better|best|chosen"
_COMPARED = "response|answer|output|completion|summary|candidate"


def find_sides(sheet: Sheet, rating: str) -> list[str]:
    """The two columns between which the ratings state a preference; none if they state none."""
    table, options = sheet.table, sheet.options
    if options.sides:
        sides = table.select(options.sides, "--sides")
        if len(sides) != 2:
            raise InputError("Name two columns as the sides: give --sides twice, once for each.")
        sheet.ledger.used.add("sides")
        return sides
    texts = table.select(options.text, "--text", sheet.texts) if not options.texts else []
    free = [name for name in texts or table.names if name not in options.fields.values()]
    pairs = [pair for pair in column_pairs(free) if rating not in pair]
    if not pairs:
        return []
    sides = max(pairs, key=lambda pair: table[pair[0]].str.count(r"\s|$").mean())
    answers = table.sample(rating)
    is_coded = bool(re.search(_COMPARED, key(sides[0]))) and set(answers) == {"0", "1", "2"}
    if is_coded and options.labels:
        is_coded = options.labels.get("0") not in (min(_ends(sheet)), max(_ends(sheet)))
    worded = _worded(sheet, rating)
    is_worded = worded.isin(["0", "2"]).any() and worded.isin(["0", "1", "2", ""]).all()
    is_named = is_called(rating, _PREFERENCE) and bool(options.labels)
    return sides if is_worded or is_named or (is_coded and not options.scale) else []


def with_preferences(sheet: Sheet, rating: str, sides: Sequence[str]) -> Sheet:
    """The sheet with its preferences as numbers, unless `--labels` or `--scale` gives them."""
    if len(set(_ends(sheet))) > 1:
        return sheet
    answers, worded = sheet.table[rating], _worded(sheet, rating)
    if sheet.options.scale and not worded.isin(["0", "2"]).any():
        return sheet
    if (worded == "?").all() or answers[worded == "?"].str.fullmatch(r"\s*\d\s*").any():
        codes = sorted({*answers[answers.str.fullmatch(r"\s*-?\d\s*")].astype(int)})
        remedy = "Give each its number with --labels."
        if len(codes) > 1:
            ends = option("--scale", f"{codes[0]}:{codes[-1]}")
            remedy = f"If they are in that order already, pass {ends}"
            if codes in ([0, 1], [-1, 1], [-1, 0, 1]):
                turned = f"1=0,{(codes[0] + 1) / 2:g}=1,{codes[0]}=2"
                remedy = f"If 1 means that the first won, pass --labels {turned}. {remedy}"
            if codes == [0, 1, 2]:
                remedy = f"If 0 is the tie, pass --labels 1=0,0=1,2=2 to move it. {remedy}"
        raise InputError(
            f"{sheet.table.title} seems to hold preferences between {quote(sides[0])} and "
            f"{quote(sides[1])}, whose codes need an order: first, tie, second. {remedy}"
        )
    sheet.ledger.note("Preferences were read as 0 for the first, 1 for a tie and 2 for the second.")
    read = sheet.with_columns({rating: worded.where(worded != "?", answers)})
    return read.with_options(preferences=_words(answers, worded))


def _words(answers: Cells, worded: Cells) -> tuple[str, ...]:
    """The file's commonest word for the first side, a tie and the second, or else our own."""
    words = []
    for side, ours in zip("012", _SIDE_WORDS, strict=True):
        used = answers[worded == side].str.strip()
        # The name of the winning system is no word for a side.
        is_word = len(used) and {*map(side_of, folded(used).unique())} == {side}
        words.append(used.mode().min() if is_word else ours)
    return tuple(words)


def mirror_of(table: Table, fields: Sequence[str], sides: Sequence[str]) -> Cells:
    """Each row's wording, with its two sides exchanged."""
    other = dict(zip(sides, reversed(sides), strict=True))
    return joined_fields(table, [other.get(name, name) for name in fields])


def texts_in_either_order(sheet: Sheet) -> Keys:
    """The wording of each answer, whichever side came first and however it is typeset."""
    wording = sheet.table[WORDING]
    if sheet.sides:
        wording = wording.mask(_is_backward(sheet.table), sheet.table[MIRROR])
    return recode(Keys.encode(wording), lambda texts: as_typed(tidy_texts(texts)))


def _is_backward(table: Table) -> Mask:
    return (table[MIRROR] != "") & (table[WORDING] > table[MIRROR])


def aligned(sheet: Sheet) -> Sheet:
    """Put a pair that was shown both ways round into one order, and mark the answers that turn."""
    if not sheet.sides:
        return sheet
    table = sheet.table
    backward = _is_backward(table)
    swapped: Mask = backward & ~backward.groupby(texts_in_either_order(sheet).codes).transform(
        "all"
    )
    _note_both_orders(sheet, swapped)
    sides = [FIELD + name for name in sheet.sides]
    fields = with_sides_exchanged(table.frame(sides), sides, swapped)
    turned = {name: fields[name] for name in sides}
    turned[WORDING] = table[WORDING].mask(swapped, table[MIRROR])
    turned[SWAPPED] = column(swapped & is_by_side(sheet.options.labels))
    return sheet.with_columns(turned)


def unswapped(values: FloatArray, scale: Scale, table: Table) -> FloatArray:
    """The values of a table that is `aligned`, mirrored in the rows whose pair was turned."""
    if SWAPPED not in table.names:
        return values
    return np.where(table[SWAPPED] == "true", scale.mirrored(values), values)


def _note_both_orders(sheet: Sheet, swapped: Mask) -> None:
    if ITEM not in sheet.table.columns:
        if swapped.any():
            sheet.ledger.note(
                f"Pairs that were shown the other way round were turned: {swapped.sum():,}. Labels "
                "come back in each order."
            )
    elif both := int((swapped.groupby(tidy_ids(sheet.table[ITEM])).nunique() > 1).sum()):
        sheet.ledger.note(
            f"Ids whose pair was shown both ways round: {both:,}. Each is kept in the order that "
            "most people saw, which its text shows, and the others' answers are mirrored."
        )


def is_by_side(labels: Collection[str]) -> bool:
    """Whether answers name a side. Labels for the names of systems mean the same on either."""
    return not labels or any(
        side_of(word.lower()) in ("0", "2") or word.lstrip("-").isdigit() for word in labels
    )


def prompts_of(sheet: Sheet, taken: Sequence[str]) -> list[str]:
    """The columns that say what both sides respond to."""
    table = sheet.table
    paired = {name for pair in column_pairs(table.names) for name in pair}
    free = [name for name in table.names if name not in {*taken, *paired}]
    sentences = (name for name in free if column(table.sample(name)).str.contains(" ").mean() > 0.5)
    return called(free, PROMPT) or [name for name in sentences if not is_called(name, REMARK)]


def _ends(sheet: Sheet) -> list[float]:
    return [each for each in sheet.options.labels.values() if each is not None] or [0]


def column_pairs(columns: Sequence[str]) -> list[list[str]]:
    """The columns that are named alike for the first side and the second."""
    keys = {key(name): name for name in columns}
    return [
        [name, keys[other]]
        for stem, name in keys.items()
        for first, second in _SIDES
        for other in {re.sub(f"{first}$", second, stem), re.sub(f"^{first}", second, stem)}
        if other != stem and other in keys
    ]


def _worded(sheet: Sheet, rating: str) -> Cells:
    """Each answer as "0", "1" or "2"; blank if it is missing, and "?" if it names no side."""
    answers = folded(sheet.table[rating])
    worded = answers.map({each: side_of(each) for each in answers.unique()}).astype("str")
    # The winner may be named: by its wording, or by the system that wrote it.
    for pair in column_pairs(sheet.table.names):
        first, second = (answers == folded(sheet.table[name]) for name in pair)
        named = (first | second) & ~answers.str.fullmatch(r"[\d.]*")
        if rating not in pair and named.any() and (named | worded.isin(["1", ""])).all():
            sides = np.where(first == second, "1", np.where(first, "0", "2"))
            return worded.where(~named, pd.Series(sides, dtype="str"))
    return worded
