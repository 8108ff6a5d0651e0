"""Reading a file of outside features, and putting them on the texts that people rated."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from perspectivist.data.as_written import ID, TIDIED
from perspectivist.data.features import name_parts, unrated_keys
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.readers.columns.names import matching
from perspectivist.readers.features.columns import (
    Cleanup,
    by_text,
    criteria_columns,
    criteria_of_model,
    is_no_feature,
    once_each,
    without_people,
    without_their_columns,
)
from perspectivist.readers.features.leaks import SUSPECT, Leaks
from perspectivist.readers.features.texts import KnownTexts, StatedTexts, matched, texts_in
from perspectivist.readers.formats.load import IN_MEMORY, load
from perspectivist.readers.judges.headings import names_a_model
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.table import stack

__all__ = ["Featured", "KnownTexts", "features_of", "with_features"]


@dataclass(frozen=True, eq=False)
class Featured:
    """Datasets with their features.

    Attributes:
        receipt: A sentence on what was read.
        warnings: Sentences on what is missing, was left out or looks wrong.
    """

    datasets: list[Ratings]
    receipt: str
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class _File:
    """A features file: its texts, and their `values` by the same index.

    Attributes:
        unread: Its other columns.
        idle: The patterns of `--ignore` that name nothing in it.
    """

    title: str
    digest: str
    texts: StatedTexts
    values: pd.DataFrame
    unread: list[str]
    idle: list[str]


def with_features(datasets: Sequence[Ratings], source: Any, options: ReadOptions) -> Featured:
    """Give each dataset its features. Texts that only the features name join its unrated ones.

    Of the `options`, `encoding` and `ignore` apply.

    Raises:
        InputError: If no feature is left, or none is about a text that was rated.
    """
    ledger, known = Ledger(), [*map(_known_texts, datasets)]
    people = {name for each in datasets for name in each.annotators.names}
    everything = replace(known[0], rows=pd.concat(each.rows for each in known))
    file = _read(source, options, everything, people, None, ledger)
    placed = [_placed(file, each, ledger) for each in known]
    tables = [table for table, _ in placed]
    covered = [
        len(r.texts.names.intersection(t.index)) for r, t in zip(datasets, tables, strict=True)
    ]
    if not any(covered):
        raise _no_match(file, everything, "that the humans rated")
    theirs = _beside_the_ratings(file, datasets, tables, ledger)
    copies = [*theirs, *_copies(datasets, [each.drop(columns=theirs) for each in tables], ledger)]
    names = [name for name in file.values.columns if name not in copies]
    _require_some(names, file.title, ledger)
    featured, unrated = [], 0
    for ratings, (table, others), count in zip(datasets, placed, covered, strict=True):
        if count < ratings.texts.count:
            ledger.note(
                f"{ratings.origin.name} has no features for {ratings.texts.count - count:,} of "
                f"{counted(ratings.texts.count, 'rated text')}, which are predicted without."
            )
        listed, of_others = _with_others(ratings, file, others, ledger)
        features = pd.concat([table, of_others])[names]
        unrated = max(unrated, len(features) - count)
        featured.append(replace(listed, features=features[~features.index.duplicated()]))
    receipt = (
        f"Read {counted(len(names), 'feature')} from {file.title}, for "
        f"{counted(max(covered), 'rated text')} and {unrated:,} unrated: {listing(names)}."
    )
    if file.unread:
        receipt += f" Not read: {listing(file.unread)}."
    if file.idle:
        receipt += f" --ignore names nothing there by {listing(file.idle)}."
    said = (receipt, *ledger.notes)
    noted = [
        replace(r, origin=r.origin.model_copy(update={"notes": (*r.origin.notes, *said)}))
        for r in featured
    ]
    return Featured(noted, receipt, ledger.notes)


def features_of(
    known: KnownTexts,
    source: Any,
    people: Collection[str],
    kinds: Mapping[str, bool],
    ledger: Ledger,
) -> pd.DataFrame:
    """The features of texts to predict, by their keys. `kinds` says which are needed, as words.

    Raises:
        InputError: If one is absent, or none is about any of these texts.
    """
    file = _read(source, ReadOptions(), known, people, kinds, ledger)
    absent = [name for name in kinds if name not in file.values]
    if absent:
        raise InputError(
            f"The model was fitted with features that {file.title} lacks: {listing(absent)}. Give "
            "the same columns, and in a long file the same criteria, as for `fit`."
        )
    table, _ = _placed(file, known, ledger)
    if not len(table):
        raise _no_match(file, known, "that is asked about")
    return table


def _read(
    source: Any,
    options: ReadOptions,
    known: KnownTexts,
    people: Collection[str],
    kinds: Mapping[str, bool] | None,
    ledger: Ledger,
) -> _File:
    loaded = load(source, ReadOptions(encoding=options.encoding), Ledger())
    table = stack(loaded.tables)
    title = "the table" if table.title == quote(IN_MEMORY) else table.title
    idle = [pattern for pattern in options.ignore if not table.named([pattern])]
    table = table.with_columns({}, table.named(options.ignore))
    texts, cleanup = texts_in(table, known), Cleanup()
    free = [name for name in table.headings if name not in texts.columns]
    in_doubt = [name for name in free if name not in (kinds or ())]
    table, codes = without_people(table, texts.codes, in_doubt, people, cleanup)
    free = [name for name in free if name in table.columns]
    if kinds is None:
        criteria = criteria_columns(table, codes, free)
    else:
        criteria = criteria_of_model(table, codes, free, kinds)
    columns = [name for name in free if name not in criteria]
    unread = []
    if kinds is None:
        unread = [name for name in columns if is_no_feature(table, name)]
        columns = [name for name in columns if name not in unread]
        columns = without_their_columns(columns, people, cleanup)
    values = by_text(table, codes, criteria, columns, kinds, cleanup)
    cleanup.report(ledger)
    ignored = {pattern: _named_by(pattern, values.columns) for pattern in idle}
    values = values.drop(columns=[name for names in ignored.values() for name in names])
    if kinds is None:
        _require_some([*values.columns], title, ledger)
    is_named = (texts.rows["item"] != "") | (texts.rows["wording"] != "")
    nameless = int((~is_named).to_numpy()[codes].sum())
    if nameless:
        ledger.note(f"Left out {counted(nameless, 'row')} of features without an id or a wording.")
    values = values[is_named.to_numpy()[values.index.to_numpy(int)]].dropna(how="all")
    idle = [pattern for pattern in idle if not ignored[pattern]]
    return _File(title, loaded.digest, texts, values, unread, idle)


def _named_by(pattern: str, features: Iterable[str]) -> list[str]:
    """The features that a pattern names, in whole or by a criterion or a judge."""
    return [name for name in features if matching(pattern, [name, *name_parts(name)], {})]


def _require_some(names: Sequence[str], title: str, ledger: Ledger) -> None:
    if not names:
        said = "".join(f" {note}" for note in ledger.notes)
        raise InputError(
            f"No column of {title} is a feature.{said} Give a model's numbers or answers for each "
            "text, beside its id or its wording."
        )


def _no_match(file: _File, known: KnownTexts, which: str) -> InputError:
    def examples(rows: pd.DataFrame) -> str:
        return listing(rows["item"].mask(rows["item"] == "", rows["wording"]).iloc[:2])

    return InputError(
        f"No feature in {file.title} is about a text {which}. It has texts such as "
        f"{examples(file.texts.rows)}, in {listing(dict.fromkeys(file.texts.columns))}, and those "
        f"are such as {examples(known.rows)}. Give both the same ids, or the same wording."
    )


def _known_texts(ratings: Ratings) -> KnownTexts:
    """The rated texts under each of their ids, and the unrated ones."""
    written, keys = ratings.as_written, ratings.texts.names
    wordings = pd.Series(ratings.pairs.wordings(), keys, dtype="str")
    rows = [pd.DataFrame({"key": keys, "item": "" if ratings.wording is None else keys})]
    if written.entries is not None:
        own = written.entries[["key", "id"]].rename(columns={"id": "item"})
        rows.insert(0, own[keys.get_indexer(pd.Index(own["key"])) >= 0])
    rows = [each.assign(wording=each["key"].map(wordings)) for each in rows]
    if written.unrated is not None:
        unrated = written.unrated
        named = {"item": unrated[ID], "wording": unrated[TIDIED]}
        rows.append(pd.DataFrame({"key": unrated_keys(ratings, unrated), **named}))
    fields = () if ratings.fields is None else tuple(ratings.fields.columns)
    texts = pd.concat(rows, ignore_index=True).astype("str")
    return KnownTexts(texts, written.item_column, fields, written.sides)


def _placed(file: _File, known: KnownTexts, ledger: Ledger) -> tuple[pd.DataFrame, "pd.Index[int]"]:
    """The features of the known texts by their keys, and the file's other texts."""
    pairs = matched(file.texts, known, file.title.strip("'"), ledger)
    pairs = pairs[pairs["row"].isin(file.values.index)].drop_duplicates()
    others = pd.Index(pairs["row"][pairs["key"] == ""])
    if pairs["swapped"].any():
        ledger.note(
            f"Left out the features of {counted(int(pairs['swapped'].sum()), 'pair')} whose sides "
            "are the other way round: a feature cannot be mirrored."
        )
    pairs = pairs[(pairs["key"] != "") & ~pairs["swapped"]]
    values = file.values.loc[pairs["row"]].set_axis(pd.Index(pairs["key"].array))
    shared = int(values.index.duplicated().sum())
    if shared:
        Cleanup(repeats=shared).report(ledger)
        values = pd.DataFrame({name: once_each(values[name]) for name in values.columns})
    return values, others


def _with_others(
    ratings: Ratings, file: _File, others: "pd.Index[int]", ledger: Ledger
) -> tuple[Ratings, pd.DataFrame]:
    """The ratings with these texts of the file listed as unrated, and their features by key."""
    listed = file.texts.as_written.loc[others]
    keys = unrated_keys(ratings, listed)
    # Where texts go by their wording, an unknown id alone is no text.
    is_new = (
        (keys != "") & ~keys.duplicated() & (ratings.texts.names.get_indexer(pd.Index(keys)) < 0)
    )
    values = file.values.loc[others[is_new.to_numpy()]].set_axis(pd.Index(keys[is_new].array))
    if not is_new.all():
        ledger.note(
            f"Left out the features of {counted(int((~is_new).sum()), 'unrated text')} whose id or "
            "wording is missing, or is that of another text."
        )
    if not is_new.any():
        return ratings, values
    unrated = pd.concat([ratings.as_written.unrated, listed[is_new]], ignore_index=True).fillna("")
    return replace(ratings, as_written=replace(ratings.as_written, unrated=unrated)), values


def _beside_the_ratings(
    file: _File, datasets: Sequence[Ratings], tables: Sequence[pd.DataFrame], ledger: Ledger
) -> list[str]:
    """In the humans' own sheet with a row a text, the columns of answers that name no model."""
    if not file.texts.codes.is_unique:
        return []
    theirs: dict[str, None] = {}
    for ratings, table in zip(datasets, tables, strict=True):
        if ratings.source_digest == file.digest:
            leaks = Leaks(ratings)
            unnamed = (name for name in table.columns if not names_a_model(name))
            theirs |= {name: None for name in unnamed if leaks.has_their_answers(table[name])}
    Cleanup(theirs=[*theirs]).report(ledger)
    return [*theirs]


def _copies(
    datasets: Sequence[Ratings], tables: Sequence[pd.DataFrame], ledger: Ledger
) -> list[str]:
    """The features that repeat the ratings of any question. Those that nearly do are named."""
    likeness = dict.fromkeys(tables[0].columns, 0.0)
    for ratings, table in zip(datasets, tables, strict=True):
        leaks, rated = Leaks(ratings), table.reindex(ratings.texts.names)
        likeness = {name: max(most, leaks.likeness(rated[name])) for name, most in likeness.items()}
    copies = [name for name, each in likeness.items() if each == 1]
    if copies:
        ledger.note(
            f"Left out of the features, as copies of the humans' ratings: {listing(copies)}. With "
            "them, a model would be told what it is to predict."
        )
    suspects = [name for name, each in likeness.items() if SUSPECT <= each < 1]
    if suspects:
        ledger.note(
            f"These features all but equal the humans' ratings: {listing(suspects)}. If they were "
            "made from those, leave them out with --ignore, or every figure is too good."
        )
    return copies
