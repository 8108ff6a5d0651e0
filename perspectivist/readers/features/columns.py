"""From a wide or a long table to a row for each text and a column for each feature."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.features import feature_name, name_parts
from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.readers.cells import MISSING, Cells, folded, tidy_ids
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, is_called, is_metadata, key
from perspectivist.readers.judges.headings import AGAIN, JUDGE, is_reference, names_a_model
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.table import FILE, Table
from perspectivist.readers.values.categories import in_one_spelling
from perspectivist.readers.values.numbers import plain_numbers, rating_numbers, unsettled

_MOST_CRITERIA = 2000
# With fewer second ratings, the humans may agree on them all by chance.
_FEWEST_SHARED = 20
# Words that differ in more than half of the cells, and in more than these, are prose.
_MOST_WORDS = 20
# Not `45.000`, whose point may group thousands.
_AS_PROGRAMS_WRITE = r"-?(\d{1,15}(\.\d{1,2}|\.\d{4,})?|\d\.\d{3})(e-\d+)?"
# Not `expected` or `true`, which a judge's own numbers are often called.
_OF_PEOPLE = re.compile("human|gold|truth|majority|consensus|adjudicated|annotator|crowd|expert")
_ONLY_PEOPLE = re.compile(rf"(ground|({_OF_PEOPLE.pattern})s?)+(label|rating|score|vote)?s?\d*")
_OF_THE_TEXT = re.compile("human(like|ness|sounding|written|readab)|expertise")


@dataclass
class Cleanup:
    """What was left out on the way.

    Attributes:
        prose: The columns whose cells nearly all differ.
        theirs: The columns that hold what the humans said.
        annotators: How many of the humans have a column or rows. A note must not name them.
        strays: For each feature of numbers, how many words it had and where the first is.
        in_doubt: Numbers such as `1,234`, whose mark was taken for a decimal one.
        repeats: The number of rows that repeat a text and criterion.
    """

    prose: list[str] = field(default_factory=list)
    theirs: list[str] = field(default_factory=list)
    annotators: int = 0
    strays: dict[str, tuple[int, str]] = field(default_factory=dict)
    in_doubt: list[str] = field(default_factory=list)
    repeats: int = 0

    def report(self, ledger: Ledger) -> None:
        if self.theirs:
            ledger.note(
                f"Left out of the features, as the humans' own answers: {listing(self.theirs)}. If "
                "one is a model's, give it a heading that says so, and one value for each text."
            )
        if self.annotators:
            people = counted(self.annotators, "annotator")
            ledger.note(f"Left out of the features: the ratings of {people} among the humans.")
        if self.prose:
            prose = listing(dict.fromkeys(self.prose))
            ledger.note(f"Left out of the features, as words that seldom repeat: {prose}.")
        if self.strays:
            counts, places = zip(*self.strays.values(), strict=True)
            ledger.note(
                f"Found {counted(sum(counts), 'word')} among the numbers of {listing(self.strays)}"
                f", such as {places[0]}. Each counts as a gap."
            )
        if self.in_doubt:
            ledger.note(
                f"Features such as {quote(self.in_doubt[0])} were read with a decimal mark. If it "
                "groups thousands, save the file without it."
            )
        if self.repeats:
            ledger.note(
                f"The features repeat a text in {counted(self.repeats, 'row')}: numbers were "
                "averaged, and of words the commonest was taken."
            )


def is_no_feature(table: Table, name: str) -> bool:
    """Whether a column is empty, or is an id, a time or a remark. One with fractions is not."""
    if not table.sample(name):
        return True
    if not (is_metadata(name) or is_called(name, AGAIN)):
        return False
    return not np.any(plain_numbers(pd.Series(table.sample(name), dtype="str")) % 1 > 0)


def without_people(
    table: Table,
    texts: "pd.Series[int]",
    free: Sequence[str],
    annotators: Collection[str],
    cleanup: Cleanup,
) -> tuple[Table, "pd.Series[int]"]:
    """A long table without what the humans said, and the texts of its rows.

    In the humans' own rows, only what is the same for all who rated a text can be a model's. With
    one rating a text that shows nothing, and only a heading can.
    """
    for who in (name for name in free if is_called(name, *names.ANNOTATOR, JUDGE)):
        people = tidy_ids(table[who])
        humans = [*annotators] if is_called(who, *names.ANNOTATOR) else []
        # With one row a text, `human` in a column such as `model` is who wrote it.
        if people.groupby(texts).nunique().max() > 1:
            humans += [name for name in people.unique() if _ONLY_PEOPLE.fullmatch(key(name))]
        is_human = people.isin(humans)
        if not is_human.any() or _holds_answers(table, who):
            continue
        if is_human.all():
            questions = called(free, names.QUESTION)[:1]
            asked = table.frame(questions).assign(**{"@text": texts})
            calls = asked.groupby([*asked.columns]).ngroup()
            others = [name for name in free if name not in (who, *questions)]
            if calls.duplicated().sum() >= min(_FEWEST_SHARED, calls.nunique()):
                differing = [n for n in others if table[n].groupby(calls).nunique().max() > 1]
            else:
                differing = [name for name in others if not names_a_model(name)]
            cleanup.theirs += differing
            table, kept = table.with_columns({}, [who, *differing]), ~calls.duplicated()
        else:
            cleanup.annotators += people[is_human].nunique()
            kept = ~is_human
            if people[kept].nunique() == 1:
                table = table.with_columns({}, [who])
        return table.take(kept), texts[kept].reset_index(drop=True)
    return table, texts


def without_their_columns(
    columns: Sequence[str], annotators: Collection[str], cleanup: Cleanup
) -> list[str]:
    """The columns that are headed neither by an annotator nor like `human_label`."""
    # A bare `3` may as well be an answer or a dimension.
    others = [name for name in columns if name not in annotators or name.isdecimal()]
    theirs = [name for name in others if _names_people(name)]
    cleanup.annotators += len(columns) - len(others)
    cleanup.theirs += theirs
    return [name for name in others if name not in theirs]


def _names_people(name: str) -> bool:
    """True of `human_label` and `gold`, and not of `human_likeness`."""
    if _OF_THE_TEXT.search(key(name)):
        return False
    return bool(_OF_PEOPLE.search(key(name))) and is_reference(name)


def _holds_answers(table: Table, name: str) -> bool:
    """Whether a column such as `judge` has a lone judge's numbers, and no names."""
    return is_called(name, JUDGE) and _are_numbers(table, name)


def criteria_columns(table: Table, texts: "pd.Series[int]", free: Sequence[str]) -> list[str]:
    """The columns that tell a text's rows apart in a long table: its criterion, its judge."""
    chosen = [name for name in free if is_called(name, names.CRITERION)][:1]
    rows = table.frame(chosen).assign(**{"@text": texts})
    repeats = rows.duplicated().sum()
    named = [name for name in free if is_called(name, names.QUESTION, JUDGE, *names.ANNOTATOR)]
    for name in dict.fromkeys([*named, FILE, *free]):
        if not repeats:
            break
        if name in chosen or table[name].nunique() > _MOST_CRITERIA:
            continue
        longer = rows.assign(**{name: table[name]})
        left = longer.duplicated().sum()
        if name in named or name == FILE:
            tells = left < repeats and not _holds_answers(table, name)
        else:
            # Answers, too, differ between repeated calls, but they leave some rows alike.
            tells = not left and not _are_numbers(table, name) and _is_crossed(longer, name)
        if tells:
            chosen, rows, repeats = [*chosen, name], longer, left
    return sorted(chosen, key=str.casefold)


def criteria_of_model(
    table: Table, texts: "pd.Series[int]", free: Sequence[str], features: Collection[str]
) -> list[str]:
    """The columns that hold the criteria in a model's features, even if no text repeats here."""
    parts = {part.casefold() for name in features for part in name_parts(name)[:-1]}
    if not parts:
        return []
    own = criteria_columns(table, texts, free)
    chosen = []
    for name in free:
        # Any column of answers may have the numbers that criteria have.
        if name in own or is_called(name, names.QUESTION) or not _are_numbers(table, name):
            cells = tidy_ids(pd.Series(table[name].unique(), dtype="str"))
            if any(name_parts(cell)[0].casefold() in parts for cell in cells):
                chosen.append(name)
    return sorted(chosen, key=str.casefold)


def _are_numbers(table: Table, name: str) -> bool:
    return bool(np.isfinite(plain_numbers(pd.Series(table.sample(name), dtype="str"))).all())


def _is_crossed(rows: pd.DataFrame, name: str) -> bool:
    """Whether most texts have most of a column's values, as they have criteria."""
    cells = rows["@text"].nunique() * rows[name].nunique()
    return 2 * len(rows[["@text", name]].drop_duplicates()) > cells


def by_text(
    table: Table,
    texts: "pd.Series[int]",
    criteria: Sequence[str],
    columns: Sequence[str],
    kinds: Mapping[str, bool] | None,
    cleanup: Cleanup,
) -> pd.DataFrame:
    """The features, indexed by the codes in `texts`.

    With `kinds`, only those features are read, each as words if it says so and else as numbers.
    """
    features, parsed = {}, {name: _Parsed.of(table[name]) for name in columns}
    as_fitted = {name.casefold(): name for name in kinds or ()}
    for criterion, rows in _by_criterion(table, criteria):
        own = texts.to_numpy()[rows]
        cleanup.repeats += len(own) - len(np.unique(own))
        for column, cells in parsed.items():
            name, codes = feature_name(criterion, column), cells.codes[rows]
            if name not in (kinds or ()):
                name = as_fitted.get(name.casefold(), name)
            filled = codes[cells.is_filled[codes]]
            strays = rows[cells.is_word[codes]]
            are_words = 2 * len(strays) > len(filled)
            if kinds is None and are_words and _is_prose(filled):
                cleanup.prose.append(column)
                continue
            is_wanted = len(filled) > 0 if kinds is None else name in kinds
            if not is_wanted:
                continue
            if (kinds or {}).get(name, are_words):
                features[name] = once_each(cells.words.iloc[codes].set_axis(own))
                continue
            if len(strays):
                _count_strays(table, column, name, strays, cleanup, are_most=are_words)
            cleanup.in_doubt += cells.in_doubt
            features[name] = once_each(pd.Series(cells.numbers[codes], own))
    return pd.DataFrame(features)


@dataclass(frozen=True, eq=False)
class _Parsed:
    """A column's distinct cells as words and as numbers, with NaN for a gap, and each row's."""

    codes: IntArray
    words: Cells
    numbers: FloatArray
    is_filled: BoolArray
    is_word: BoolArray
    in_doubt: list[str]

    @classmethod
    def of(cls, cells: Cells) -> Self:
        codes, found = pd.factorize(cells)
        words = pd.Series(found, dtype="str")
        if words.str.fullmatch(_AS_PROGRAMS_WRITE).all():
            # Allowing for every other spelling takes ten times as long, in each of many columns.
            plain, every = (
                np.asarray(words.astype("float64[pyarrow]"), np.float64),
                np.ones(len(words), bool),
            )
            return cls(codes, words, plain, every, ~every, [])
        words = folded(words)
        is_filled = ~words.isin(MISSING).to_numpy()
        words = words.where(is_filled, "")
        numbers = rating_numbers(words)
        is_word, in_doubt = is_filled & np.isnan(numbers), [*unsettled(words)[:1]]
        return cls(codes, tidy_ids(words).where(is_filled), numbers, is_filled, is_word, in_doubt)


def _by_criterion(table: Table, criteria: Sequence[str]) -> Iterator[tuple[list[str], IntArray]]:
    """Each criterion, with its rows."""
    if not criteria:
        yield [], np.arange(len(table))
        return
    named = table.frame(criteria).apply(tidy_ids).apply(in_one_spelling)
    for criterion, rows in named.groupby([*criteria]):
        yield [*map(str, criterion)], rows.index.to_numpy()


def _is_prose(codes: IntArray) -> bool:
    return len(np.unique(codes)) > max(_MOST_WORDS, len(codes) / 2)


def _count_strays(
    table: Table, column: str, name: str, rows: IntArray, cleanup: Cleanup, *, are_most: bool
) -> None:
    """Count the words among a feature's numbers, or refuse a feature that has become words."""
    place = f"{quote(table[column].iloc[rows[0]])} in {table.place(rows[0])}"
    if are_most:
        raise InputError(
            f"The model takes numbers for the feature {quote(name)}, and most of these are words, "
            f"such as {place}. Write them as they were for `fit`."
        )
    cleanup.strays[name] = len(rows), place


def once_each(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """One value for each label of the index: the mean of numbers, or the commonest word."""
    if values.index.is_unique:
        return values
    if pd.api.types.is_numeric_dtype(values):
        return values.groupby(level=0).mean()
    counts = values.groupby([values.index, values.array]).size()
    commonest = counts.sort_values(ascending=False, kind="stable").index.to_frame()
    first = commonest.drop_duplicates(commonest.columns[0])
    return pd.Series(first.iloc[:, 1].array, first.iloc[:, 0].array, dtype="str")
