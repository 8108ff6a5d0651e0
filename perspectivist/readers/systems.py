"""Reading which systems made the outputs that the humans and the judges answered about."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.cleaning import one_per_pair
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError, counted, quote
from perspectivist.readers.cells import Cells
from perspectivist.readers.judges import Judged, read_humans, read_judged
from perspectivist.readers.judges.clusters import FEWEST_CLUSTERS
from perspectivist.readers.judges.texts import Clusters, Texts
from perspectivist.readers.judges.vocabulary import sides_in
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.reading import Reading
from perspectivist.readers.system_columns import SystemColumns, system_columns
from perspectivist.readers.values.numbers import plain_numbers
from perspectivist.readers.values.repeats import Question

HUMANS = "humans"


@dataclass(frozen=True, eq=False)
class Contest:
    """Every usable answer to one question.

    Attributes:
        answers: A row for each: `source`, which is `HUMANS` or a judge; the codes `rater` (among
            `annotators`; 0 for a judge), `text` and `cluster`; `value`, a rating or the first
            side's share of the win; and `system_0` and `length_0`, with `system_1` and `length_1`
            for the side that was shown second. Systems are codes among `systems`.
        systems, annotators: The names.
        cluster: What the texts share, as a sentence says it. If it is empty, `cluster` is `text`.
        notes: What was left out, and why.
    """

    answers: pd.DataFrame
    systems: pd.Index
    annotators: pd.Index
    cluster: str
    notes: Sequence[str]


@dataclass(frozen=True, eq=False)
class Contests:
    """The humans' ratings, a `Contest` for each of their datasets, and the choices in reading."""

    humans: Reading
    by_dataset: Mapping[str, Contest]
    notes: Sequence[str]

    def digest(self) -> str:
        """A hash of all but the humans' ratings."""
        hashed = blake2b(repr(self.notes).encode(), digest_size=16)
        for each in self.by_dataset.values():
            hashed.update(repr(([*each.systems], each.cluster, each.notes)).encode())
            hashed.update(pd.util.hash_pandas_object(each.answers).to_numpy().tobytes())
        return hashed.hexdigest()


def read_contests(
    humans: Any,
    judges: Any,
    options: ReadOptions,
    *,
    systems: Sequence[str],
    lengths: Sequence[str] = (),
    cluster: str | None = None,
    patterns: Sequence[str] = (),
    judge_labels: str | Mapping[Any, Any] | None = None,
    seed: int = 0,
) -> Contests:
    """Read the answers as `read_judged` does, with the systems that each is about.

    There may be no judge. `systems` is the column with an output's system, or those of a pair's
    first and second side. `lengths` has, for each of those, a column with the output or its length.
    `seed` decides which of a person's repeated ratings counts.
    """
    columns = system_columns(humans, options, systems, lengths, cluster)
    wanted = [*dict.fromkeys([*columns.systems, *columns.lengths, *columns.shared])]
    if judges is None and not patterns:
        if judge_labels:
            raise InputError("--judge-labels needs judges. Name their file, or use --judges.")
        judged = _humans_alone(columns.source, columns.options, wanted, cluster)
    else:
        judged = read_judged(
            columns.source, judges, columns.options, patterns, judge_labels, wanted, cluster
        )
    contests = {
        question.every.origin.name: _contest(question, judged, columns, cluster, seed)
        for question in judged.humans.questions
    }
    return Contests(judged.humans, contests, [*columns.notes, *judged.notes])


def _humans_alone(
    source: Any, options: ReadOptions, wanted: Sequence[str], cluster: str | None
) -> Judged:
    """`read_humans`, without matching rows to texts for the columns that a text holds already."""
    fields = [name for name in wanted if name in options.text and len(options.text) > 1]
    judged = read_humans(source, options, [n for n in wanted if n not in fields], cluster)
    texts = {}
    for question in judged.humans.questions:
        name, held = question.every.origin.name, question.every.pairs.text_fields()[fields]
        texts[name] = replace(judged.texts[name], columns=judged.texts[name].columns.join(held))
    return replace(judged, texts=texts)


def _contest(
    question: Question, judged: Judged, columns: SystemColumns, stated: str | None, seed: int
) -> Contest:
    ratings = question.every
    notes: list[str] = []
    texts, scale = judged.texts[ratings.origin.name], ratings.scale
    kept = _once_each(question, seed)
    of_humans = {
        "source": HUMANS,
        "rater": ratings.annotators.codes[kept],
        "text": ratings.texts.codes[kept],
        "value": ratings.values[kept],
        "swapped": False if question.turned is None else question.turned[kept],
    }
    of_judges = _of_judges(judged.answers[ratings.origin.name], texts, notes)
    rows = pd.concat([pd.DataFrame(of_humans), of_judges], ignore_index=True)
    if len(columns.systems) == 2:
        rows["value"] = _first_share(rows["value"], scale)
    names = _with_sides(rows, texts, columns)
    clusters = _clusters(texts, columns, stated)
    rows["cluster"] = rows["text"]
    if clusters:
        rows["cluster"] = pd.factorize(clusters.of_text, sort=True)[0][rows["text"]]
    for is_unusable, reason in _unusable(rows):
        if is_unusable.any():
            notes.append(f"The ranking leaves out {counted(is_unusable.sum(), 'answer')} {reason}.")
            rows = rows.drop(is_unusable.index[is_unusable])
    cluster = clusters.name if clusters else ""
    return Contest(rows.drop(columns="swapped"), names, ratings.annotators.names, cluster, notes)


def _once_each(question: Question, seed: int) -> IntArray:
    """The rows that cleaning keeps."""
    latest = np.flatnonzero(question.is_latest())
    return np.asarray(latest[one_per_pair(question.every.take(latest), seed)])


def _of_judges(answers: pd.DataFrame, texts: Texts, notes: list[str]) -> pd.DataFrame:
    if (answers["judge"] == HUMANS).any():
        raise InputError(f"A judge is called {quote(HUMANS)}, as the panel is. Rename it.")
    places = texts.keys.get_indexer(pd.Index(answers["key"]))
    is_usable = (answers["status"] == "answered") & (places >= 0)
    for judge, own in is_usable.groupby(answers["judge"]):
        if not own.all():
            notes.append(
                f"The ranking by {quote(judge)} leaves out {(~own).sum():,} of its "
                f"{counted(len(own), 'answer')}: missing, unreadable, off the scale, or about no "
                "known text. `perspectivist judge` shows them."
            )
    rows = answers[["value", "swapped"]].assign(source=answers["judge"], rater=0, text=places)
    return rows[is_usable]


def _first_share(values: "pd.Series[float]", scale: Scale) -> "pd.Series[float]":
    """A preference as the first side's share of the win. A slight one is a part of a win."""
    sides = sides_in(scale)
    first, second = (sides["0"], sides["2"]) if sides else (scale.low, scale.high)
    return (values - second) / (first - second)


def _with_sides(rows: pd.DataFrame, texts: Texts, columns: SystemColumns) -> pd.Index:
    """Add each side's system and length, in the order that was shown. Returns the systems."""
    cells = texts.columns[[*columns.systems]]
    every = pd.concat(each for _, each in cells.items())
    names: pd.Index = pd.Index(every.unique()).difference([""])
    systems = np.column_stack([names.get_indexer(pd.Index(each)) for _, each in cells.items()])
    lengths = np.full(systems.shape, np.nan)
    if columns.lengths:
        outputs = (texts.columns[name] for name in columns.lengths)
        lengths = np.column_stack(
            [_lengths(each, may_be_numbers=columns.are_lengths_stated) for each in outputs]
        )
    text, swapped = rows["text"].to_numpy(), rows["swapped"].to_numpy(bool)
    sides = len(columns.systems)
    for side in range(sides):
        shown = np.where(swapped, sides - 1 - side, side)
        rows[f"system_{side}"], rows[f"length_{side}"] = systems[text, shown], lengths[text, shown]
    if sides == 2:
        rows["value"] = rows["value"].mask(swapped, 1 - rows["value"])
    return names


def _lengths(cells: Cells, *, may_be_numbers: bool) -> FloatArray:
    """The numbers in a column of lengths, or else the characters of each output."""
    if may_be_numbers:
        numbers = plain_numbers(cells)
        if (np.isfinite(numbers) | (cells == "")).all():
            return numbers
    return np.asarray(cells.str.len().where(cells != ""), np.float64)


def _clusters(texts: Texts, columns: SystemColumns, stated: str | None) -> Clusters | None:
    """Many texts share a system or an output, but those are what is ranked, and no sample."""
    ranked = {*map(quote, (*columns.systems, *columns.lengths, *columns.options.sides))}
    if stated is not None or (texts.clusters and texts.clusters.name not in ranked):
        return texts.clusters
    for name in columns.shared:
        values = texts.columns[name]
        values = values.mask(values == "", " " + values.index.to_series())
        if FEWEST_CLUSTERS <= values.nunique() < len(values):
            return Clusters(quote(name), values)
    return None


def _unusable(rows: pd.DataFrame) -> Iterator[tuple["pd.Series[bool]", str]]:
    systems = rows.filter(like="system_")
    is_blank = (systems < 0).any(axis=1)
    yield is_blank, "whose system is blank"
    if "system_1" in rows:
        yield ~is_blank & (rows["system_0"] == rows["system_1"]), "on a system against itself"
