"""Putting judges' answers on the humans' texts, and on their scale."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.categories import Categories
from perspectivist.data.scale import Scale
from perspectivist.readers.cells import MISSING, Cells, as_typed, column
from perspectivist.readers.layouts.pairwise import is_by_side
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.values.categories import spelling
from perspectivist.readers.values.levels import BINARY, labelled_as, loose
from perspectivist.readers.values.numbers import rating_numbers
from perspectivist.readers.values.orders import side_of
from perspectivist.readers.values.repeats import Question

_COLUMNS = ["judge", "text", "answer", "value", "status", "pair", "swapped"]


def matched(answers: pd.DataFrame, question: Question, options: ReadOptions) -> pd.DataFrame:
    """The answers to one question, with the columns that `read_judged` describes."""
    scale = question.every.scale
    rows = answers[answers["question"] == question.name] if question.name else answers
    rows = _on_texts(rows.reset_index(drop=True), question)
    codes, distinct = pd.factorize(rows["answer"])
    values, status = _on_scale(pd.Series(distinct, dtype="str"), scale, options.labels)
    mirrored = rows["swapped"].to_numpy() & is_by_side(options.labels)
    value = np.where(mirrored, scale.low + scale.high - values[codes], values[codes])
    rows = rows.assign(value=value, status=status[codes])
    is_empty = (rows["text"] == "") & (rows["status"] == "missing")
    return rows.loc[~is_empty, _COLUMNS].reset_index(drop=True)


def _on_texts(rows: pd.DataFrame, question: Question) -> pd.DataFrame:
    """Add `text`, `pair` and `swapped`. Items that share a wording share its answers."""
    ratings = question.every
    known = pd.DataFrame({"text": ratings.texts.names, "wording": column(ratings.pairs.wordings())})
    wording, mirrored = _respelt(rows["wording"], known["wording"]), rows["mirrored"]
    is_pair, is_known = mirrored != "", _among(wording, known["wording"])
    turns = is_pair & ~is_known & (_among(mirrored, known["wording"]) | (mirrored < wording))
    aligned = wording.mask(turns, mirrored)
    rows = rows.assign(pair=aligned.where(is_pair, ""), swapped=turns)
    # Some files use the wording as the id, so an id may match a wording, and the other way round.
    ways = [(aligned, "wording"), (rows["item"], "wording"), (aligned, "text")]
    ways = [(rows["item"], "text")] * (ratings.wording is not None) + ways
    keys, by = next((way for way in ways if _among(way[0], known[way[1]]).any()), ways[0])
    if question.turned is not None and by == "text":
        # An id stands for its pair in the order that the humans saw.
        is_turned = ratings.texts.sums(question.turned) == ratings.texts.sizes()
        bare = ~is_pair & _among(keys, known["text"])
        rows["swapped"] |= bare & _among(keys, known["text"][is_turned])
        rows["pair"] = rows["pair"].mask(bare, keys.map(known.set_index("text")["wording"]))
    texts = known.assign(key=known[by]).query("key != ''")[["key", "text"]]
    return rows.assign(key=keys).merge(texts, "left", "key").fillna({"text": ""})


def _respelt(texts: Cells, known: Cells) -> Cells:
    """Give the known spelling to texts that a word processor, or copying them, has changed."""
    if not len(others := texts[~_among(texts, known) & (texts != "")]):
        return texts
    spelt = known.set_axis(as_typed(known))
    return (
        as_typed(others)
        .map(spelt[~spelt.index.duplicated()])
        .reindex(texts.index)
        .fillna(texts)
        .astype("str")
    )


def _among(cells: Cells, known: Cells) -> BoolArray:
    """Which cells are filled and known. `isin` would make a Python object of each known one."""
    places = pd.Index(known.unique()).get_indexer(pd.Index(cells))
    return np.asarray((places >= 0) & (cells != ""))


def _on_scale(
    answers: Cells, scale: Scale, labels: Mapping[str, float | None]
) -> tuple[FloatArray, np.ndarray]:
    """The value and the status of each distinct answer."""
    values, is_skipped = _values(answers, scale, labels)
    # Models like to answer `**Yes.**`
    bare, _ = _values(answers.str.strip(" \t\r\n*_`'\"“”.![]"), scale, labels)
    values = np.where(np.isnan(values), bare, values)
    cases = {
        "missing": is_skipped | (np.isnan(values) & loose(answers).isin(MISSING).to_numpy()),
        "answered": scale.holds(values),
        "off scale": np.isfinite(values) | bool(scale.words),
    }
    status = np.select([*cases.values()], [*cases], "unparseable")
    return np.where(status == "answered", values, np.nan), status


def _values(
    answers: Cells, scale: Scale, labels: Mapping[str, float | None]
) -> tuple[FloatArray, BoolArray]:
    """What a human would have meant by each answer, or NaN; and whether `--labels` skips it."""
    numbers, words = rating_numbers(answers), column(word for _, word in scale.words)
    points = [point for point, _ in scale.words]
    labelled, stated = labelled_as(answers, numbers, labels)
    is_skipped = labelled & np.isnan(stated)
    meanings = [spelling(answers).map(dict(zip(spelling(words), points, strict=True)))]
    if isinstance(scale, Categories):
        # `--labels` may make one category of several words.
        _, of_word = labelled_as(words, rating_numbers(words), labels)
        codes = {to: code for to, code in zip(of_word, points, strict=True) if not np.isnan(to)}
        meanings.append(pd.Series(stated).map(codes))
    else:
        meanings = [pd.Series(stated), *meanings, pd.Series(numbers)]
        if (scale.low, scale.high) == (0, 1):
            meanings.append(loose(answers).map(BINARY))
    sides = dict(zip(map(side_of, loose(words)), points, strict=True))
    if len(sides) == len(words) and {"0", "2"} <= sides.keys() <= {"0", "1", "2"}:
        meanings.append(loose(answers).map(side_of).map(sides))
    values = pd.concat(meanings, axis=1).astype(float).bfill(axis=1).iloc[:, 0]
    return values.to_numpy(), is_skipped
