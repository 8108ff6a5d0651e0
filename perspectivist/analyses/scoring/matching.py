"""Reading a file of predictions that were made elsewhere, and matching it to a run's test pairs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perspectivist.analyses.scoring.columns import AnswerColumns
from perspectivist.data.ratings import Pairs
from perspectivist.data.splits import FOR_TUNING, Split
from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.readers.cells import Cells, tidy_ids, tidy_texts
from perspectivist.readers.columns import names
from perspectivist.readers.columns.joins import joined_fields
from perspectivist.readers.table import Table
from perspectivist.readers.values.numbers import plain_numbers
from perspectivist.runs.manifest import Manifest

_MOST_SHOWN = 5
_HOW = (
    "Give one prediction for each text, or each row, of the run's ratings/ whose split is neither "
    "`train` nor `dev`: the rows that `tasks` asks."
)


@dataclass(frozen=True, eq=False)
class Matched:
    """For each seed of a dataset, a row of the file for each test pair; and notes on the rest."""

    rows: dict[int, Table]
    notes: list[str]


def by_dataset(table: Table, manifest: Manifest) -> dict[str, Table]:
    """The rows for each dataset that the file names. A run's only dataset need not be named."""
    known = [*manifest.labels()]
    full_names = _by_short_name(manifest)
    column = "dataset"
    if not table.has(column) and table.get("question").str.strip().isin(full_names).all():
        column = "question"
    if not table.has(column):
        if len(known) > 1:
            raise InputError(
                f"{table.title} has no column 'dataset'. Add it, since the run has several: "
                f"{listing(known)}."
            )
        return {known[0]: table}
    named = table.get(column).str.strip().replace(full_names)
    if unknown := sorted(set(named) - set(known)):
        raise InputError(
            f"The run has no dataset {listing(unknown)}. Its datasets are {listing(known)}."
        )
    return {str(name): table.take(rows) for name, rows in named.groupby(named).indices.items()}


def _by_short_name(manifest: Manifest) -> dict[str, str]:
    """Each dataset's name by the short one that `labels` writes, if that is unique."""
    datasets = manifest.first_datasets()
    uses = Counter(name for each in datasets for name in {each.name, each.short_name})
    return {each.short_name: each.name for each in datasets if uses[each.short_name] == 1}


def matched(table: Table, splits: dict[int, Split]) -> Matched:
    """Match one dataset's rows to the test pairs of each seed.

    Raises:
        InputError: If a test pair has no prediction or several, or a row for an annotator is
            neither a test pair nor a dev pair.
    """
    ratings = next(iter(splits.values())).ratings
    texts, by_wording = _texts(table, ratings.pairs)
    given = pd.DataFrame({"text": texts})
    if is_personal := table.has("annotator"):
        given["annotator"] = tidy_ids(table.get("annotator"))
    if table.has("seed"):
        given["seed"] = plain_numbers(table.get("seed"))
    key, given["row"] = [*given], np.arange(len(given))
    notes: list[str] = []
    if by_wording or not is_personal:
        # Such a file may well list a text once for each of its items or ratings.
        table, notes = _without_raters_labels(table, given[key])
        said = table.frame(AnswerColumns.of(table).names).add_prefix("@")
        given = given[~given[key].join(said).duplicated()]
    every = pd.concat(
        _keys(split.ratings.pairs, by_wording).assign(seed=float(seed), fold=split.fold, of=seed)
        for seed, split in splits.items()
    )
    tests = every[every["fold"] >= 0].merge(given.drop_duplicates(key), "left", on=key)
    unused = given[~_among(given, tests, key)].drop_duplicates(key)
    is_dev = _among(unused, every[every["fold"] == FOR_TUNING], key)
    faults = {
        "given more than once": given[given.duplicated(key) & ~_among(given, unused, key)],
        "not among the run's test pairs": unused[~is_dev & is_personal],
        "missing": tests[tests["row"].isna()].drop_duplicates(key),
    }
    unit, name = "pair" if is_personal else "text", ratings.origin.name
    found = [
        f"{counted(len(rows), unit)} {what}: {_shown(rows[key], name)}."
        for what, rows in faults.items()
        if len(rows)
    ]
    if found:
        raise InputError(f"Nothing was scored. {' '.join(found)} {_HOW}")
    if len(unused):
        notes.append(
            f"Predictions for {counted(len(unused), unit)} without a test rating were ignored."
        )
    rows = {seed: tests["row"][tests["of"] == seed].to_numpy(np.intp) for seed in splits}
    return Matched({seed: table.take(own) for seed, own in rows.items()}, notes)


def _without_raters_labels(table: Table, keys: pd.DataFrame) -> tuple[Table, list[str]]:
    """Drop a column `label` that differs between rows which the model answered as one."""
    label = table.find("label")
    if label is None or AnswerColumns.of(table).names == [label]:
        return table, []
    if keys.assign(label=table[label]).duplicated().sum() == keys.duplicated().sum():
        return table, []
    note = f"The file's column {quote(label)} has several labels for one text, and was not scored."
    return table.with_columns({}, without=[label]), [note]


def pair_ids(pairs: Pairs) -> pd.MultiIndex:
    """What identifies each pair in any selection of a dataset's rows."""
    return pd.MultiIndex.from_frame(_keys(pairs, by_wording=False))


def _texts(table: Table, pairs: Pairs) -> tuple[Cells, bool]:
    """What names each row's text, and whether that is its wording."""
    items = names.called(table.names, *names.ITEM) if pairs.wording else []
    fields = [] if pairs.fields is None else [*map(str, pairs.fields)]
    by_id, by_wording = [*filter(None, [table.find("text_id")]), *items], []
    if table.has("text") or not fields:
        by_wording = names.called(table.names, *names.TEXT)[:1]
    elif table.has(*fields):
        by_wording = [*filter(None, map(table.find, fields))]
    ways = [(_ids(table[name], pairs), False) for name in by_id]
    ways += [(tidy_texts(joined_fields(table, by_wording)), True)] if by_wording else []
    if not ways:
        raise InputError(
            f"{table.title} has no column 'text_id', 'item' or 'text' to say which text is "
            f"predicted. Its columns are {listing(table.headings)}. See the run's ratings/."
        )
    # A column called id may only number the rows, so the way that fits the run best is taken.
    known = {False: pairs.text_ids().names, True: (pairs.wording or pairs.texts).names}
    return max(ways, key=lambda way: known[way[1]].isin(way[0].unique()).mean())


def _ids(cells: Cells, pairs: Pairs) -> Cells:
    """Items as the run calls them. Those of a test file that restart at 1 are `test/1` there."""
    ids = tidy_ids(cells)
    return ids.mask(("test/" + ids).isin(pairs.texts.names), "test/" + ids)


def _keys(pairs: Pairs, by_wording: bool) -> pd.DataFrame:
    texts = (pairs.wording or pairs.texts) if by_wording else pairs.text_ids()
    columns = {"text": texts, "annotator": pairs.annotators}
    return pd.DataFrame({name: keys.names[keys.codes] for name, keys in columns.items()})


def _among(rows: pd.DataFrame, others: pd.DataFrame, key: Sequence[str]) -> "pd.Series[bool]":
    first, second = (pd.MultiIndex.from_frame(each[[*key]]) for each in (rows, others))
    return pd.Series(first.isin(second), rows.index)


def _shown(rows: pd.DataFrame, dataset: str) -> str:
    listed = (
        f"text {quote(row['text'])}"
        + (f" by {quote(row['annotator'])}" if "annotator" in row else "")
        + f" in {quote(dataset)}"
        + (f" under seed {row['seed']:g}" if "seed" in row else "")
        for row in rows.head(_MOST_SHOWN).to_dict("records")
    )
    return "; ".join(listed) + ("; …" if len(rows) > _MOST_SHOWN else "")
