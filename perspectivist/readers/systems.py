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
from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.readers.cells import Cells, folded
from perspectivist.readers.columns.names import is_called
from perspectivist.readers.judges import Judged, read_humans, read_judged
from perspectivist.readers.judges.clusters import FEWEST_CLUSTERS, NO_CLUSTERS
from perspectivist.readers.judges.texts import Clusters, Texts
from perspectivist.readers.judges.vocabulary import sides_in
from perspectivist.readers.ledger import UNREAD
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.reading import Reading
from perspectivist.readers.system_columns import SystemColumns, system_columns
from perspectivist.readers.system_losses import (
    PLACE,
    require_known_scale,
    require_one_direction,
    require_usable,
    uneven_losses,
)
from perspectivist.readers.system_winners import with_sides_named
from perspectivist.readers.table import Table
from perspectivist.readers.values.numbers import plain_numbers
from perspectivist.readers.values.repeats import Question

HUMANS = "humans"
# With only a few values, such a column holds kinds of text, and no prompts.
_KIND = "source"


@dataclass(frozen=True, eq=False)
class Contest:
    """Every usable answer to one question.

    Attributes:
        answers: A row for each: `source`, which is `HUMANS` or a judge; the codes `rater` (among
            `annotators`; 0 for a judge), `text` and `cluster`; `value`, a rating or the first
            side's share of the win; and `system_0` and `length_0`, with `system_1` and `length_1`
            for the side that was shown second. Systems are codes among `systems`. A higher
            `value` is always better.
        systems, annotators: The names.
        cluster: What the texts share, as a sentence says it. If it is empty, `cluster` is `text`.
        notes: What was left out, and why.
        remarks: What must be said beside a source's ranking, such as how its answers were read.
        is_lowest_first: Whether a low rating is best. `value` is then the rating's negative.
        has_positions: Whether the order of a pair's sides is that in which they were shown.
    """

    answers: pd.DataFrame
    systems: pd.Index
    annotators: pd.Index
    cluster: str
    notes: Sequence[str]
    remarks: Mapping[str, str]
    is_lowest_first: bool
    has_positions: bool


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
            said = [*each.systems], each.cluster, each.notes, each.remarks, each.has_positions
            hashed.update(repr(said).encode())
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
    high_wins: str | None = None,
    lowest_first: bool | None = None,
    seed: int = 0,
) -> Contests:
    """Read the answers as `read_judged` does, with the systems that each is about.

    There may be no judge. `systems` is the column with an output's system, or those of a pair's
    first and second side. `lengths` has, for each of those, a column with the output or its length.
    `seed` decides which of a person's repeated ratings counts. `high_wins` and `lowest_first` are
    as for `perspectivist.rank`.
    """
    columns = system_columns(humans, options, systems, lengths, cluster, high_wins)
    if lowest_first and len(columns.systems) == 2:
        raise InputError("--lowest-first is for single outputs. For pairs, see --high-wins.")
    shared = columns.shared if cluster is None else [cluster]
    shared = [name for name in shared if name != NO_CLUSTERS]
    wanted = [*dict.fromkeys([*columns.systems, *columns.lengths, *shared])]
    # Reading would refuse a stated column of fewer clusters than a ranking can do with.
    sought = None if cluster is None else NO_CLUSTERS
    if judges is None and not patterns:
        if judge_labels:
            raise InputError("--judge-labels needs judges. Name their file, or use --judges.")
        judged = _humans_alone(columns.source, columns.options, wanted, sought)
    else:
        judged = _with_judges(columns, judges, patterns, judge_labels, wanted, sought)
    contests = {
        question.every.origin.name: _contest(question, judged, columns, cluster, lowest_first, seed)
        for question in judged.humans.questions
    }
    for role, names in {"system": columns.systems, "length": columns.lengths}.items():
        for name in names:
            if name in judged.humans.ledger.columns.get(UNREAD, []):
                judged.humans.ledger.read_after_all(name, role)
    return Contests(judged.humans, contests, [*columns.notes, *judged.notes])


def _with_judges(
    columns: SystemColumns,
    judges: Any,
    patterns: Sequence[str],
    labels: str | Mapping[Any, Any] | None,
    wanted: Sequence[str],
    cluster: str | None,
) -> Judged:
    """`read_judged`, heeding what the judges' own headings say of which answer is best."""
    tables: list[Table] = []

    def prepare(table: Table) -> Table:
        if labels:
            return table
        tables.append(table)
        return with_sides_named(table, columns.systems) if len(columns.systems) == 2 else table

    source, options = columns.source, columns.options
    judged = read_judged(source, judges, options, patterns, labels, wanted, cluster, prepare)
    if len(columns.systems) == 1:
        for table in tables:
            require_one_direction(table, judged.humans.ledger.columns.get("rating", []))
    require_usable(pd.concat(judged.answers.values()))
    return judged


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
    question: Question,
    judged: Judged,
    columns: SystemColumns,
    stated: str | None,
    lowest_first: bool | None,
    seed: int,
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
    answers, are_pairs = judged.answers[ratings.origin.name], len(columns.systems) == 2
    is_numbered = any(to is not None for to in columns.options.labels.values())
    if not (are_pairs or columns.options.scale or is_numbered or scale.words):
        require_known_scale(answers, scale)
    rows = pd.concat(
        [pd.DataFrame(of_humans), _of_judges(answers, texts, notes)], ignore_index=True
    )
    is_lowest_first = bool(lowest_first)
    if are_pairs:
        first, second = _wins(scale, is_high_first=columns.is_high_first)
        # A slight preference is a part of a win.
        rows["value"] = (rows["value"] - second) / (first - second)
        how_read = _how_pairs_are_read(first, second, scale, columns)
    else:
        heading = question.name or "".join(judged.humans.ledger.columns.get("rating", []))
        if lowest_first is None and not is_numbered:
            is_lowest_first = is_called(heading, PLACE)
        if is_lowest_first:
            rows["value"] = -rows["value"]
        how_read = _how_ratings_are_read(scale, is_lowest_first=is_lowest_first)
    names = _with_sides(rows, texts, columns, notes)
    clusters = _clusters(texts, columns, stated)
    rows["cluster"] = rows["text"]
    if clusters:
        rows["cluster"] = pd.factorize(clusters.of_text, sort=True)[0][rows["text"]]
    remarks = {HUMANS: how_read} | uneven_losses(rows[~_is_blank(rows)], names)
    rows = rows[rows["value"].notna()]
    for is_unusable, reason in _unusable(rows):
        if is_unusable.any():
            notes.append(f"The ranking leaves out {counted(is_unusable.sum(), 'answer')} {reason}.")
            rows = rows.drop(is_unusable.index[is_unusable])
    return Contest(
        rows.drop(columns="swapped"),
        names,
        ratings.annotators.names,
        clusters.name if clusters else "",
        notes,
        remarks,
        is_lowest_first,
        has_positions=not columns.is_sorted,
    )


def _once_each(question: Question, seed: int) -> IntArray:
    """The rows that cleaning keeps."""
    latest = np.flatnonzero(question.is_latest())
    return np.asarray(latest[one_per_pair(question.every.take(latest), seed)])


def _of_judges(answers: pd.DataFrame, texts: Texts, notes: list[str]) -> pd.DataFrame:
    """The answers about known texts. One that cannot be used has no `value`."""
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
    problems = answers[answers["problem"] != ""].drop_duplicates("judge")
    notes += [f"{quote(row['judge'])}: {row['problem']}" for _, row in problems.iterrows()]
    rows = answers[["swapped"]].assign(source=answers["judge"], rater=0, text=places)
    return rows.assign(value=answers["value"].where(is_usable))[places >= 0]


def _wins(scale: Scale, *, is_high_first: bool) -> tuple[float, float]:
    """The ratings that are a whole win of the first side, and of the second."""
    if is_high_first:
        return scale.high, scale.low
    sides = sides_in(scale)
    return (sides["0"], sides["2"]) if sides else (scale.low, scale.high)


def _how_pairs_are_read(first: float, second: float, scale: Scale, columns: SystemColumns) -> str:
    if columns.is_sorted:
        return "The headings of the systems' columns say which won."
    options = columns.options
    words = dict(scale.words)
    if options.scale and not options.preferences and not any(options.labels.values()):
        # The words of such a scale may be ours, and not the file's.
        words = {}
    words |= {to: word for word, to in reversed(options.labels.items()) if to is not None}
    one, other = (words.get(each, scale.show(each)) for each in (first, second))
    left, right = map(quote, columns.systems)
    return f"“{one}” means that {left} won, and “{other}” that {right} did."


def _how_ratings_are_read(scale: Scale, *, is_lowest_first: bool) -> str:
    if is_lowest_first:
        best = scale.with_word(scale.low)
        return f"Lower is taken for better, with {best} the best; --highest-first reverses that."
    best = scale.with_word(scale.high)
    return f"Higher is taken for better, with {best} the best; --lowest-first reverses that."


def _with_sides(
    rows: pd.DataFrame, texts: Texts, columns: SystemColumns, notes: list[str]
) -> pd.Index:
    """Add each side's system and length, in the order that was shown. Returns the systems."""
    cells = _in_one_spelling(texts.columns[[*columns.systems]], notes)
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


def _in_one_spelling(systems: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Names that differ only in letter case are one system, unless they were compared."""
    written = pd.Series(systems.to_numpy().ravel()).value_counts().index.to_series()
    usual = written.groupby(folded(written)).transform("first")
    if (usual == written).all():
        return systems
    joined: pd.DataFrame = systems.apply(lambda names: names.map(usual))
    is_compared = (joined.iloc[:, 0] == joined.iloc[:, -1]) & (
        systems.iloc[:, 0] != systems.iloc[:, -1]
    )
    if is_compared.any():
        return systems
    notes.append(
        "Names that differ only in letter case are one system: "
        f"{listing(usual[usual != written].unique())}."
    )
    return joined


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
    if stated == NO_CLUSTERS:
        return None
    if stated is not None:
        if texts.columns[stated].replace("", None).nunique() < 2:
            raise InputError(
                f"--cluster {quote(stated)} has fewer than two values, and an interval needs two. "
                "Rate texts from more of them, or drop --cluster."
            )
        return _clusters_by(stated, texts)
    if texts.clusters and texts.clusters.name not in ranked:
        return texts.clusters
    for fewest in (FEWEST_CLUSTERS, 2):
        for name in columns.shared:
            clusters = _clusters_by(name, texts)
            is_kind = fewest < FEWEST_CLUSTERS and is_called(name, _KIND)
            if fewest <= clusters.of_text.nunique() < len(texts.keys) and not is_kind:
                return clusters
    return None


def _clusters_by(name: str, texts: Texts) -> Clusters:
    """A text without a value shares nothing."""
    values = texts.columns[name]
    return Clusters(quote(name), values.mask(values == "", " " + values.index.to_series()))


def _is_blank(rows: pd.DataFrame) -> "pd.Series[bool]":
    return (rows.filter(like="system_") < 0).any(axis=1)


def _unusable(rows: pd.DataFrame) -> Iterator[tuple["pd.Series[bool]", str]]:
    is_blank = _is_blank(rows)
    yield is_blank, "whose system is blank"
    if "system_1" in rows:
        yield ~is_blank & (rows["system_0"] == rows["system_1"]), "on a system against itself"
