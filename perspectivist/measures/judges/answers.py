"""One answer of a judge for each text that the humans rated."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.measures.judges.bench import UNREADABLE, Bench
from perspectivist.readers.judges.values import MISSING, OFF_SCALE, UNPARSEABLE
from perspectivist.stats.seeds import generator


@dataclass(frozen=True, eq=False)
class OneAnswerEach:
    """One answer of a judge for each text.

    Attributes:
        judge: As `Bench` takes it.
        readable: Which are clear, even if no human gave them.
        written: Each as it was written, or blank.
        counts: Its columns of `judges` that count answers.
    """

    judge: FloatArray
    readable: BoolArray
    written: NDArray[np.object_]
    counts: dict[str, int]


def one_per_text(bench: Bench, answers: pd.DataFrame, seed: int) -> OneAnswerEach:
    """Of repeated answers, one is drawn. If none is on the scale, no text has an answer."""
    names = bench.ratings.texts.names
    text, values = names.get_indexer(pd.Index(answers["text"])), _values(bench, answers)
    rows = np.flatnonzero(text >= 0)
    # The ids of one pair rank its answers alike, whichever side each shows first.
    ranks = np.where(answers["turned"] & np.isfinite(values), -values, values)
    rows = rows[np.lexsort((ranks[rows], text[rows]))]
    starts = np.flatnonzero(np.diff(text[rows], prepend=-1))
    drawn = rows[starts + generator(seed, "answers").integers(np.diff(starts, append=len(rows)))]
    judge, readable = np.full(len(names), np.nan), np.zeros(len(names), dtype=bool)
    judge[text[drawn]] = values[drawn]
    readable[text[drawn]] = ~answers["status"].isin([MISSING, UNPARSEABLE]).to_numpy()[drawn]
    written = np.full(len(names), "", dtype=object)
    written[text[drawn]] = answers["answer"].iloc[drawn].to_numpy(object)
    answered, missing = int(bench.is_on_scale(judge).sum()), int(np.isnan(judge).sum())
    counts = {
        "answered": answered,
        "missing": missing,
        "absent": len(names) - len(drawn),
        "off_scale": len(judge) - answered - missing,
        "repeated": len(rows) - len(drawn),
        "unmatched": len(text) - len(rows),
    }
    if not answered:
        return OneAnswerEach(np.full(len(names), np.nan), np.zeros_like(readable), written, counts)
    return OneAnswerEach(judge, readable, written, counts)


def _values(bench: Bench, answers: pd.DataFrame) -> FloatArray:
    """Each answer's value. A number off an ordered scale keeps its distance from the humans'."""
    values = answers["value"].to_numpy(np.float64, copy=True)
    values[np.isnan(values) & (answers["status"] != MISSING).to_numpy()] = UNREADABLE
    if bench.is_exact:
        values[(answers["status"] == OFF_SCALE).to_numpy()] = UNREADABLE
    return values


def strays(bench: Bench, answers: pd.DataFrame) -> pd.DataFrame:
    """Each answer off the scale, as it was written, with its count."""
    values = _values(bench, answers)
    stray = ~np.isnan(values) & ~bench.is_on_scale(values) & (answers["text"] != "")
    return answers["answer"][stray].astype("str").value_counts().reset_index(name="times")
