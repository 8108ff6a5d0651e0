"""Putting rows on the humans' texts: by id where the wording bears it out, and else by wording."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray
from perspectivist.data.ratings import Ratings
from perspectivist.errors import quote
from perspectivist.readers.cells import Cells, as_typed, column
from perspectivist.readers.ledger import Ledger


def on_texts(
    rows: pd.DataFrame, ratings: Ratings, ledger: Ledger, turned: Sequence[str] = ()
) -> pd.DataFrame:
    """Add `text`, `pair` and `swapped` to the rows of `texts_of`, each of which has a `judge`.

    `turned` are the ids whose pair was shown the other way round from its wording in `ratings`.
    """
    known = pd.DataFrame({"text": ratings.texts.names, "wording": column(ratings.pairs.wordings())})
    known["turned"] = known["text"].isin(turned)
    judges = [own for _, own in rows.groupby("judge", sort=False)] or [rows]
    placed = pd.concat(_of_one_judge(own, known, ledger) for own in judges)
    return placed.sort_index(kind="stable").reset_index(drop=True)


def _of_one_judge(rows: pd.DataFrame, known: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    wording, swapped = _aligned(rows["wording"], rows["mirror"], known["wording"])
    id_wording, id_swapped = _aligned(rows["id_wording"], rows["id_mirror"], known["wording"])
    is_worded = _among(wording, known["wording"])
    item = rows["id_item"].where(rows["id_item"] != "", rows["item"])
    if not (is_worded.any() or _among(item, known["text"]).any() or (id_wording != "").any()):
        # Some files use the wording as the id, or the other way round.
        wording, item = _respelt(rows["item"], known["wording"]), wording
        is_worded = _among(wording, known["wording"])
    # A text without an id is known by its wording.
    item = item.where(_among(item, known["text"]), id_wording)
    has_id = _among(item, known["text"])
    by_id = has_id & (item.map(known.set_index("text")["wording"]) == wording).to_numpy()
    if 2 * by_id.sum() >= is_worded.sum():
        by_id |= has_id & ~is_worded
    elif (has_id & ~by_id).any():
        ledger.note(
            f"The ids of {quote(rows['judge'].iloc[0])} are not the humans', so its answers were "
            "matched by wording."
        )
    is_looked_up = by_id & ~is_worded
    # Where no wording tells the order, the judge saw the id's own.
    is_turned = _among(item, known["text"][known["turned"]])
    id_swapped = np.where(rows["id_mirror"] != "", id_swapped, is_turned)
    pair = wording.where(rows["mirror"] != "", "")
    rows = rows.assign(
        pair=pair.mask(is_looked_up, id_wording.where(rows["id_mirror"] != "", item)),
        swapped=np.where(is_looked_up, id_swapped != rows["id_exchanged"], swapped),
    )
    # Items that share a wording share its answers, unless they have one of their own.
    waiting = known[~_among(known["text"], item[by_id]) & (known["wording"] != "")]
    texts = waiting.set_index("wording")["text"]
    rest = rows[~by_id].assign(wording=wording[~by_id]).join(texts, "wording")
    return pd.concat([rows[by_id].assign(text=item[by_id]), rest.fillna({"text": ""})])


def with_keys(rows: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
    """Add `key` to what `on_texts` gave: `text`, or else a name for a text that nobody rated.

    That is its id, if the judge's ids are the humans', or else its wording, or else whatever it
    was looked up by. It is blank for a row that names no text.
    """
    is_rated = rows["text"] != ""
    if is_rated.all():
        return rows.assign(key=rows["text"])
    item = rows["id_item"].where(rows["id_item"] != "", rows["item"])
    fits = (item == rows["text"]).astype(float).where(is_rated)
    has_their_ids = fits.groupby(rows["judge"]).transform("mean") >= 0.5
    is_new = ~_among(item, column(ratings.texts.names))
    keys = item.where(has_their_ids & is_new, "")
    # One judge may give the id of a wording that another gives alone.
    ids = keys[keys != ""].groupby(rows["wording"]).first().drop("", errors="ignore")
    by_wording = rows["wording"].map(ids).astype("str").fillna(rows["wording"])
    for other in (by_wording, rows["id_key"], item.where(is_new, "")):
        keys = keys.mask(keys == "", other)
    keys = keys.mask(_among(keys, column(ratings.texts.names)), "")
    return rows.assign(key=rows["text"].where(is_rated, keys))


def _aligned(wording: Cells, mirror: Cells, known: Cells) -> tuple[Cells, BoolArray]:
    """Each wording with its sides in the humans' order, and whether that took a turn."""
    wording, mirror = _respelt(wording, known), _respelt(mirror, known)
    is_other_way = _among(mirror, known) | (mirror < wording)
    turns = ((mirror != "") & ~_among(wording, known) & is_other_way).to_numpy()
    return wording.mask(turns, mirror), turns


def _respelt(texts: Cells, known: Cells) -> Cells:
    """Give the known spelling to texts that a word processor, or copying them, has changed."""
    others = texts[~_among(texts, known) & (texts != "")]
    if others.empty:
        return texts
    spelt = known.set_axis(as_typed(known))
    respelt = as_typed(others).map(spelt[~spelt.index.duplicated()])
    return respelt.reindex(texts.index).fillna(texts).astype("str")


def _among(cells: Cells, known: Cells) -> BoolArray:
    """Which cells are filled and known. `isin` would make a Python object of each known one."""
    places = pd.Index(known.unique()).get_indexer(pd.Index(cells))
    return np.asarray((places >= 0) & (cells != ""))
