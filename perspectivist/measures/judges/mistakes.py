"""The texts on which a judge parts from the humans, and of which kind each mistake is.

The humans' answer is that of the confusion matrix: the commonest among the raters without a flag.
"""

import json
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.measures.judges import habits
from perspectivist.measures.judges.answers import OneAnswerEach
from perspectivist.measures.judges.bench import Bench
from perspectivist.measures.judges.reference import NO_ANSWER, Reference

_SLACK = 1e-9


class Kind(StrEnum):
    """What became of one text."""

    DIFFERS = "differs"
    # Votes of 4 and 5 have no commonest answer, and yet a 1 is wrong.
    FAR = "far from all"
    MISSING = "missing"
    UNREADABLE = "unreadable"
    OFF_SCALE = "off the scale"
    AGREES = "agrees"
    SPLIT = "split"


NO_MISTAKES = (Kind.AGREES, Kind.SPLIT)
_KINDS = [*Kind]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One judge's answer to each text, beside the panel's. Arrays have a value for each text."""

    reference: Reference
    given: OneAnswerEach

    def counts(self) -> pd.DataFrame:
        """The rows of `judge_outcomes`: the commonest first, not counting the close ones."""
        is_cell = self._is(Kind.DIFFERS) | self._is(Kind.AGREES)
        texts = pd.DataFrame(
            {
                "kind": self._kinds,
                "panel": np.where(is_cell, self.reference.of_panel, NO_ANSWER),
                "answer": np.where(is_cell, self._answers, NO_ANSWER),
                "texts": 1,
                "overruled": self._overruled,
                "close": self._close,
            }
        )
        rows = texts.groupby(["kind", "panel", "answer"], as_index=False).sum()
        rows = rows.iloc[np.argsort(rows["close"] - rows["texts"], kind="stable")]
        return self._worded(rows)

    def mistakes(self) -> pd.DataFrame:
        """The rows of `judge_mistakes` without ids and votes, by the number of their text."""
        texts = pd.DataFrame(
            {
                "kind": self._kinds,
                "panel": self.reference.of_panel,
                "answer": self._answers,
                "written": pd.array(self.given.written, dtype="str"),
                "raters": self._bench.ratings.texts.sizes(),
                "overruled": self._overruled,
                "gap": self._gaps.round(9),
            }
        )
        rows = texts[~(self._is(Kind.AGREES) | self._is(Kind.SPLIT))]
        return self._worded(rows.sort_values(["overruled", "gap", "raters"], ascending=False))

    @property
    def _bench(self) -> Bench:
        return self.reference.bench

    @cached_property
    def _answers(self) -> IntArray:
        return self.reference.codes(self.given.judge)

    @cached_property
    def _kinds(self) -> IntArray:
        """Each text's place in `_KINDS`."""
        given, panel = self.given, self.reference.of_panel
        is_missing = np.isnan(given.judge)
        if not given.counts["answered"]:
            # Nothing of such a judge is scored, but what it wrote shows why.
            is_missing = pd.Series(given.written, dtype="str").fillna("").eq("").to_numpy()
        first_that_holds = {
            Kind.MISSING: is_missing,
            Kind.UNREADABLE: ~given.readable,
            Kind.OFF_SCALE: self._answers == NO_ANSWER,
            Kind.DIFFERS: (panel != NO_ANSWER) & (panel != self._answers),
            Kind.FAR: self._overruled,
            Kind.SPLIT: panel == NO_ANSWER,
        }
        places = [*map(_KINDS.index, first_that_holds)]
        return np.select([*first_that_holds.values()], places, _KINDS.index(Kind.AGREES))

    def _is(self, kind: Kind) -> BoolArray:
        return np.equal(self._kinds, _KINDS.index(kind))

    @cached_property
    def _overruled(self) -> BoolArray:
        items = habits.overruled(self._bench, self.given.judge)[0]["item"]
        return self._bench.ratings.texts.names.isin(items)

    @cached_property
    def _gaps(self) -> FloatArray:
        """How stark each answer on the scale is, from 0 to 1."""
        reference, ratings = self.reference, self._bench.ratings
        raters, text = ratings.texts.sizes(), self._bench.text
        if self._bench.is_exact:
            theirs, own = (
                ratings.texts.sums(reference.own == answers[text])
                for answers in (reference.of_panel, self._answers)
            )
            gaps = (theirs - own).clip(0) / raters
        else:
            means = ratings.texts.sums(ratings.values) / raters
            gaps = np.abs(self.given.judge - means) / ratings.scale.width
        return np.where(self._answers == NO_ANSWER, np.nan, gaps)

    @cached_property
    def _close(self) -> BoolArray:
        """Mistakes only by the drawing of a line: 61 against 59, or 3 against 2, 2 and 5."""
        if self._bench.is_exact:
            return np.zeros(len(self._kinds), dtype=bool)
        half_a_band = 0.5 / len(self.reference.words)
        return self._is(Kind.DIFFERS) & (self._gaps < half_a_band - _SLACK)

    def _worded(self, rows: pd.DataFrame) -> pd.DataFrame:
        words = pd.array([*self.reference.words, None], dtype="str")  # `NO_ANSWER` is the last.
        kinds = pd.array([kind.value for kind in _KINDS], dtype="str")
        return rows.assign(
            kind=kinds[rows["kind"].to_numpy()],
            panel=words[rows["panel"].to_numpy()],
            answer=words[rows["answer"].to_numpy()],
        )


def votes_of(bench: Bench, texts: IntArray) -> "pd.Series[str]":
    """The votes on some texts as JSON, in the order of the scale, by the number of the text."""
    rows = np.isin(bench.text, texts)
    cells = pd.DataFrame({"text": bench.text[rows], "value": bench.ratings.values[rows]})
    counts = cells.groupby(["text", "value"]).size().reset_index(name="votes")
    codes, values = pd.factorize(counts["value"])
    words = [json.dumps(bench.ratings.scale.word(value), ensure_ascii=False) for value in values]
    pieces = pd.Series(pd.array(words, dtype="str")[codes]) + ": " + counts["votes"].astype("str")
    numbers, starts = np.unique(counts["text"], return_index=True)
    lists = pa.ListArray.from_arrays(
        pa.array(np.r_[starts, len(counts)], pa.int32()), pa.array(pieces.tolist(), pa.string())
    )
    joined = pd.Series(pc.binary_join(lists, ", ").to_pylist(), numbers, dtype="str")
    return "{" + joined + "}"
