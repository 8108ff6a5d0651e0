"""Reading what model judges answered, beside the humans' ratings. No answer is ever refused."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.data.ratings import Ratings
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.readers.columns import names
from perspectivist.readers.converting import FileMetadata
from perspectivist.readers.formats.load import Loaded, load
from perspectivist.readers.gathering import load_parts, long_sheets, sheets_of
from perspectivist.readers.judges.clusters import NO_CLUSTERS, clusters_of, columns_to_carry
from perspectivist.readers.judges.criteria import UNREAD, by_question, require_true_repeats
from perspectivist.readers.judges.finding import answers_of_judges, column_of
from perspectivist.readers.judges.identity import Humans
from perspectivist.readers.judges.layout import judge_columns
from perspectivist.readers.judges.matching import on_texts, with_keys
from perspectivist.readers.judges.one_human import require_one_human, with_one_human
from perspectivist.readers.judges.texts import Described, Texts, require_columns
from perspectivist.readers.judges.values import MISSING, on_scale
from perspectivist.readers.judges.vocabulary import Vocabulary, sides_in, with_side_words
from perspectivist.readers.layouts.pairwise import is_by_side
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.reading import Reading, reading_of
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table

_COLUMNS = ["judge", "text", "key", "answer", "value", "status", "problem"]
_COLUMNS += ["pair", "swapped", "turned"]


@dataclass(frozen=True, eq=False)
class Judged:
    """The humans' ratings and the judges' answers. Mappings are by the name of a dataset.

    Attributes:
        humans: Their ratings, with each id's pair in the order that was shown under that id.
        answers: A row for each answer: `judge`; `text`, one of the ratings' `texts.names` or else
            empty; `key`, one of `Texts.keys`, or empty if the row names no text; `answer`, as it
            was written; `status`, which is `answered`, `missing`,
            `off scale` or `unparseable`; its `value`, if it has one; and the `problem` that kept
            its judge's numbers from being read. For preferences, `value` refers to the text's own
            order, and `swapped` says that the judge saw the other. `pair` names the pair in one
            order for all its ids, and `turned` says that the text's own order is the reverse.
        texts: All that were rated or answered.
        notes: The choices made in reading the judges.
    """

    humans: Reading
    answers: Mapping[str, pd.DataFrame]
    texts: Mapping[str, Texts]
    notes: Sequence[str]

    def digest(self) -> str:
        """A hash of all but the humans' ratings."""
        hashed = blake2b(repr(self.notes).encode(), digest_size=16)
        for name, answers in self.answers.items():
            hashed.update(pd.util.hash_pandas_object(answers).to_numpy().tobytes())
            columns, clusters = self.texts[name].columns, self.texts[name].clusters
            hashed.update(pd.util.hash_pandas_object(columns).to_numpy().tobytes())
            if clusters is not None:
                hashed.update(clusters.name.encode())
                hashed.update(pd.util.hash_pandas_object(clusters.of_text).to_numpy().tobytes())
        return hashed.hexdigest()


def read_judged(
    humans: Any,
    judges: Any,
    options: ReadOptions,
    patterns: Sequence[str] = (),
    judge_labels: str | Mapping[Any, Any] | None = None,
    columns: Sequence[str] = (),
    cluster: str | None = None,
    prepare: Callable[[Table], Table] = lambda table: table,
) -> Judged:
    """Read the humans' ratings, and put the judges' answers on their texts and their scale.

    Args:
        humans: Any source that `read` takes.
        judges: Likewise; None if the judges are in the humans' source.
        options: How to read the humans. The judges' columns are looked for under the same names.
        patterns: The judges' columns, or their names among the annotators.
        judge_labels: The humans' answer for each of the judges' own, as in `1=A,2=B,0=tie`.
        columns: Those to give for each text.
        cluster: The column with what texts share, or `none`. By default it is looked for.
        prepare: Applied to each table of `judges` before it is read.

    Raises:
        InputError: If there is no judge, or none answered about any text that the humans rated.
    """
    is_one_sheet = judges is None or (isinstance(judges, list | tuple) and not judges)
    if is_one_sheet and not patterns:
        raise InputError("Name the judges' file, or their columns with --judges, as in 'gpt*'.")
    stated, ledger, notes = _pairs(judge_labels), Ledger(), Ledger()
    parts = load_parts(humans, options, ledger)
    tables = [table for part in parts.values() for table in part.tables]
    stored = FileMetadata.of(parts["train"].metadata)
    if is_one_sheet:
        parts = _without_columns(parts, patterns)
        sheets = list(_own_sheets([_in_words(each, stored) for each in tables], options, patterns))
        options = options.model_copy(update={"judges": tuple(patterns)})
    else:
        plain = ReadOptions(encoding=options.encoding, where=options.where)
        sheets = [Sheet(prepare(each), plain, Ledger()) for each in _tables_of(judges, plain)]
        options = _for_humans(options, tables, sheets)
        if any(sheet.table.named(options.ignore) for sheet in sheets):
            ledger.used.add("ignore")
    panel = _humans(parts, tables, options, ledger)
    _require_stated(columns, cluster, [panel.sheet.table, *(sheet.table for sheet in sheets)])
    carried = [*columns, *columns_to_carry(panel, cluster)]
    answers = answers_of_judges(sheets, panel, patterns, notes, carried)
    if is_one_sheet:
        # Reading the humans has looked at what else tells this sheet's rows apart.
        answers = answers[[name for name in answers.columns if not name.startswith(UNREAD)]]
        if len(panel.annotators) > 1:
            answers = _once_each(answers)
    # Answers are matched with one order for each pair, and then given each id's own.
    shown = panel.reading.in_own_order()
    placed = _placed(answers, panel, shown, stated, notes)
    if not any((each["text"] != "").any() for each in placed.values()):
        raise InputError(
            f"No answer of {listing(answers['judge'].unique())} is about a text that the humans "
            "rated. Give both files the same wording, or the same ids under one heading."
        )
    return _judged(panel, shown, placed, columns, cluster, notes)


def read_humans(
    source: Any, options: ReadOptions, columns: Sequence[str] = (), cluster: str | None = None
) -> Judged:
    """Read the humans' ratings as `read_judged` does, without any judge."""
    ledger = Ledger()
    parts = load_parts(source, options, ledger)
    panel = _humans(parts, [t for part in parts.values() for t in part.tables], options, ledger)
    _require_stated(columns, cluster, [panel.sheet.table])
    kinds = {"value": float, "swapped": bool, "turned": bool}
    nothing = pd.DataFrame(columns=_COLUMNS, dtype="str").astype(kinds)
    placed = {each.every.origin.name: nothing for each in panel.reading.questions}
    return _judged(panel, panel.reading.in_own_order(), placed, columns, cluster, Ledger())


def _humans(
    parts: Mapping[str, Loaded], tables: Sequence[Table], options: ReadOptions, ledger: Ledger
) -> Humans:
    """Read `parts`. `tables` are the same with any columns of the judges."""
    stored = FileMetadata.of(parts["train"].metadata)
    alone = with_one_human(parts, options, ledger)
    if alone:
        parts, options = alone
    reading = _with_words(reading_of(parts, options, ledger), options)
    if alone:
        require_one_human(reading)
    return Humans(reading, tables, options, stored)


def _require_stated(columns: Sequence[str], cluster: str | None, tables: Sequence[Table]) -> None:
    require_columns(columns, tables)
    if cluster is not None and cluster != NO_CLUSTERS:
        require_columns([cluster], tables)


def _judged(
    humans: Humans,
    shown: Reading,
    placed: Mapping[str, pd.DataFrame],
    columns: Sequence[str],
    cluster: str | None,
    notes: Ledger,
) -> Judged:
    texts = {}
    for question, as_shown in zip(humans.reading.questions, shown.questions, strict=True):
        ratings = question.every
        turned = _turned_texts(ratings, as_shown.every)
        described = Described(humans, ratings, turned, placed[ratings.origin.name])
        values = {name: described.column(name, notes) for name in columns}
        texts[ratings.origin.name] = Texts(
            described.keys,
            ratings.texts.count,
            pd.DataFrame(values, described.keys),
            clusters_of(described, cluster, notes),
        )
    answers = {name: rows[_COLUMNS] for name, rows in placed.items()}
    return Judged(shown, answers, texts, notes.notes)


def _tables_of(judges: Any, options: ReadOptions) -> list[Table]:
    loaded = load(judges, options, Ledger())
    if len(loaded.tables) > 1:
        # The metadata are those of one file, and another's codes may mean other words.
        return loaded.tables
    return [_in_words(loaded.tables[0], FileMetadata.of(loaded.metadata))]


def _in_words(table: Table, stored: FileMetadata) -> Table:
    """A table that `convert` wrote, with words for its ratings: its codes are not the judges'."""
    if not any(stored.words.values()) or "rating" not in table.columns:
        return table
    answers, numbers = table["rating"], pd.to_numeric(table["rating"], errors="coerce")
    for question, words in stored.words.items():
        worded = numbers.map(dict(words))
        answers = answers.mask((table.get("question") == question) & worded.notna(), worded)
    return table.with_columns({"rating": answers.astype("str")}, ["label"])


def _with_words(reading: Reading, options: ReadOptions) -> Reading:
    questions = []
    for question in reading.questions:
        scale = with_side_words(question.every.scale, options.labels)
        questions.append(replace(question, every=replace(question.every, scale=scale)))
    return replace(reading, questions=questions)


def _placed(
    answers: pd.DataFrame, humans: Humans, shown: Reading, stated: Mapping[str, str], notes: Ledger
) -> dict[str, pd.DataFrame]:
    questions, labels = humans.reading.questions, humans.options.labels
    lone_name = questions[0].every.origin.question
    asked = by_question(answers, [each.name for each in questions], lone_name, notes)
    placed, is_known = {}, np.zeros(len(stated), dtype=bool)
    for question, as_shown in zip(questions, shown.questions, strict=True):
        ratings = question.every
        turned = _turned_texts(ratings, as_shown.every)
        rows = with_keys(on_texts(asked[question.name], ratings, notes, turned), ratings)
        if "sides" not in humans.roles and not sides_in(ratings.scale):
            rows = rows.assign(pair="", swapped=False)
        require_true_repeats(rows)
        vocabulary = Vocabulary(ratings.scale, labels, ratings.origin.question, stated)
        is_known |= np.isfinite(vocabulary.stated_values())
        rows["mirrored"] = rows["swapped"] & is_by_side(labels)
        rows = _in_own_order(on_scale(rows, ratings, vocabulary, notes), turned, ratings.scale)
        is_empty = (rows["text"] == "") & (rows["status"] == MISSING)
        is_nameless = (rows["key"] == "") & ~is_empty
        if is_nameless.any():
            notes.note(
                "Left out, since no id or wording says which text they are about: "
                f"{counted(int(is_nameless.sum()), 'answer')} of the judges."
            )
        placed[ratings.origin.name] = rows[~is_empty].reset_index(drop=True)
    if not is_known.all():
        unknown, scale = [*stated.values()][is_known.argmin()], questions[0].every.scale
        possible = listing(word for _, word in scale.words) or f"on the scale {scale}"
        raise InputError(
            f"--judge-labels names {quote(unknown)}, but the humans' answers are {possible}."
        )
    return placed


def _turned_texts(ratings: Ratings, shown: Ratings) -> list[str]:
    """The texts whose sides were shown the other way round from those of `ratings`."""
    sides = ratings.as_written.sides
    if not sides:
        return []
    first, first_shown = (each.pairs.text_fields()[sides[0]] for each in (ratings, shown))
    return [*first.index[first != first_shown]]


def _in_own_order(rows: pd.DataFrame, turned: Sequence[str], scale: Scale) -> pd.DataFrame:
    """The answers, mirrored where their text is one of the `turned`.

    A text that nobody rated has the order in which a judge first saw it.
    """
    is_turned = rows["text"].isin(turned)
    is_unrated = (rows["text"] == "") & (rows["key"] != "")
    if (is_unrated & rows["swapped"]).any():
        is_turned |= is_unrated & rows.groupby("key")["swapped"].transform("first")
    values = rows["value"].mask(is_turned, scale.mirrored(rows["value"].to_numpy()))
    return rows.assign(value=values, swapped=rows["swapped"] != is_turned, turned=is_turned)


def _pairs(judge_labels: str | Mapping[Any, Any] | None) -> dict[str, str]:
    if not isinstance(judge_labels, str):
        return {str(own): str(theirs) for own, theirs in (judge_labels or {}).items()}
    pairs = [each.partition("=") for each in re.split(r",(?=[^,=]*=)", judge_labels)]
    if not all(own.strip() and theirs.strip() for own, _, theirs in pairs):
        raise InputError(
            f"{quote(judge_labels)} does not give each of a judge's answers the humans' answer. "
            "Write, for example, --judge-labels 1=A,2=B,0=tie"
        )
    return {own.strip(): theirs.strip() for own, _, theirs in pairs}


def _for_humans(
    options: ReadOptions, tables: Sequence[Table], judges: Sequence[Sheet]
) -> ReadOptions:
    """The options without the conditions of `--where` on columns that only the judges have."""
    if not options.where:
        return options
    theirs = [name for _, each in sheets_of(tables, options, Ledger()) for name in each.table.names]
    own = [name for sheet in judges for name in sheet.table.headings]

    def is_for_judges(condition: str) -> bool:
        column = column_of(condition)
        # Reshaping a wide sheet makes these two columns.
        is_theirs = names.matching(column, theirs, {}) or names.key(column) in (
            "annotator",
            "rating",
        )
        return bool(names.matching(column, own, {})) and not is_theirs

    where = tuple(each for each in options.where if not is_for_judges(each))
    return options.model_copy(update={"where": where})


def _without_columns(parts: Mapping[str, Loaded], patterns: Sequence[str]) -> dict[str, Loaded]:
    return {
        name: replace(part, tables=[t.with_columns({}, t.named(patterns)) for t in part.tables])
        for name, part in parts.items()
    }


def _own_sheets(
    tables: Sequence[Table], options: ReadOptions, patterns: Sequence[str]
) -> Iterator[Sheet]:
    """The sheets in which the judges are columns or, failing that, annotators."""
    wide = [table for table in tables if judge_columns(table, patterns)]
    if wide:
        plain = ReadOptions(format="wide", where=options.where)
        return (Sheet(table, plain, Ledger()) for table in wide)
    sheets = long_sheets(tables, options, Ledger())
    return (sheet.with_options(format="long") for _, sheet in sheets)


def _once_each(answers: pd.DataFrame) -> pd.DataFrame:
    """A long sheet repeats a judge's answer beside each human's, or leaves it blank there."""
    answers = answers.drop_duplicates()
    is_filled = answers["answer"].str.strip() != ""
    by_text = is_filled.groupby([answers[name] for name in answers.columns.drop("answer")])
    return answers[is_filled | ~by_text.transform("any")]
