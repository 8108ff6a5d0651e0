"""Parsing a corpus's files into rows of strings, and mapping those to one dataset's ratings."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.catalog.copies import Copy
from perspectivist.catalog.declarations import FIELD, TRAIT, Corpus, Dataset, File
from perspectivist.catalog.raw_files import damaged
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings, from_columns
from perspectivist.errors import InputError, listing, quote
from perspectivist.readers.cells import attribute_values, tidy_texts

_CORPORA_KEPT = 24


def parse(copy: Copy) -> pd.DataFrame:
    """Read a corpus's files, once for all its datasets while their content stays the same.

    Returns:
        The strings `text`, `annotator` and each label, and the `file` of each row. The table is
        shared, and must not be changed.
    """
    return _parse(copy.corpus, tuple(copy.local_paths.items()), tuple(copy.checksums.values()))


@lru_cache(maxsize=_CORPORA_KEPT)
def _parse(
    corpus: Corpus, places: tuple[tuple[File, Path], ...], _checksums: tuple[str, ...]
) -> pd.DataFrame:
    paths = dict(places)
    parts = [_read_part(corpus, paths[part]) for part in corpus.parts if part in paths]
    rows = pd.concat(parts, ignore_index=True).astype({"file": "category"})
    rows["annotator"] = _normalised(rows["annotator"])
    if corpus.texts and corpus.texts_layout:
        wordings = corpus.texts_layout(paths[corpus.texts])
        rows["text"] = _look_up(rows["text"], wordings, paths[corpus.texts])
    if corpus.people and corpus.people_layout and corpus.people in paths:
        try:
            people = corpus.people_layout(paths[corpus.people])
        except InputError:
            rows.attrs["note"] = f"No attributes could be read from {corpus.people.name}."
        else:
            people = people.set_index(_normalised(people.pop("annotator")))
            rows = rows.join(people[~people.index.duplicated(keep=False)], on="annotator")
    if corpus.platform_ids:
        rows["annotator"] = _pseudonyms(rows["annotator"])
    return rows


def _read_part(corpus: Corpus, path: Path) -> pd.DataFrame:
    rows = corpus.layout(path, corpus.labels)
    if rows.empty:
        raise damaged(path, "holds no ratings")
    return rows.assign(file=str(path))


def _normalised(ids: pd.Series) -> pd.Series:
    """Strip ids, and turn `7.0`, as a column of floats is written, back into `7`."""
    return ids.str.strip().str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)


def _look_up(ids: pd.Series, wordings: pd.DataFrame, path: Path) -> pd.Series:
    """The text that has each id, or the empty string if none has."""
    distinct = wordings.assign(id=_normalised(wordings["id"])).drop_duplicates()
    by_id = distinct[distinct["id"] != ""].set_index("id")["text"]
    if by_id.index.has_duplicates:
        repeated = by_id.index[by_id.index.duplicated()][0]
        raise damaged(path, f"gives several texts the id {quote(repeated)}")
    texts = by_id.reindex(_normalised(ids))
    if texts.isna().all():
        raise damaged(path, "holds none of the texts that were rated")
    return texts.fillna("").set_axis(ids.index)


def _pseudonyms(ids: pd.Series) -> pd.Series:
    """Number the ids in sorted order. A hash could be matched against a list of known ids."""
    codes, distinct = pd.factorize(ids, sort=True)
    numbers = (distinct != "").cumsum()
    names = pd.Index([f"worker-{number:04d}" if number else "" for number in numbers], dtype="str")
    return pd.Series(names[codes], index=ids.index)


_NO_LABEL = ("", "NA", "NaN", "nan")
_LONGEST_SAFE_LABEL = 8


def to_ratings(dataset: Dataset, rows: pd.DataFrame, origin: Origin) -> Ratings:
    """Drop the rows that cannot be used, and map the labels of the others to the scale."""
    kept = np.ones(len(rows), dtype=bool)
    origin = origin.noting(rows.attrs["note"]) if rows.attrs else origin
    for reason, unusable in _unusable(dataset, rows, origin).items():
        origin = origin.dropping(reason, int((kept & unusable).sum()))
        kept &= ~unusable
    if not kept.any():
        reasons = ", ".join(f"{why}: {count:,}" for why, count in origin.dropped.items())
        raise damaged(Path(rows["file"].iloc[0]), f"has no rating for {dataset.slug} ({reasons})")
    rows = rows[kept]
    values = _values(dataset, rows)
    words = tuple((float(level), word) for level, word in enumerate(dataset.words))
    scale = replace(dataset.scale, words=words)
    ratings = from_columns(rows["text"], rows["annotator"], values, scale, origin)
    return replace(ratings, fields=_fields(rows), attributes=_attributes(rows))


def _starting(rows: pd.DataFrame, prefix: str) -> pd.DataFrame:
    return rows.filter(regex=f"^{prefix}").rename(columns=lambda name: name.removeprefix(prefix))


def _fields(rows: pd.DataFrame) -> pd.DataFrame | None:
    if not len(_starting(rows, FIELD).columns):
        return None
    texts = rows.drop_duplicates("text").set_index("text").rename_axis(None)
    return _starting(texts, FIELD).fillna("").apply(tidy_texts)


def _attributes(rows: pd.DataFrame) -> pd.DataFrame | None:
    """What is known of each annotator. Where their rows differ, it is unknown."""
    told = _starting(rows, TRAIT).assign(annotator=rows["annotator"]).drop_duplicates()
    people = told.pop("annotator").rename(None)
    if told.empty:
        return None
    by_person = told.apply(lambda cells: attribute_values(cells.fillna(""))).groupby(people)
    known = by_person.first().mask(by_person.nunique() > 1).dropna(axis=1, how="all")
    return None if known.empty else known


def _unusable(dataset: Dataset, rows: pd.DataFrame, origin: Origin) -> dict[str, BoolArray]:
    labels = rows[dataset.label].str.strip()
    reasons = {"in another split": ~rows["split"].isin(dataset.splits)} if dataset.splits else {}
    reasons["missing rating"] = labels.isin(_NO_LABEL)
    reasons |= {
        f"label {quote(word)} is not on the scale": labels == word for word in dataset.unordered
    }
    reasons["missing text"] = rows["text"].str.strip() == ""
    reasons["missing annotator"] = rows["annotator"] == ""
    # Cleaning draws the same sample for two questions only if they have the same rows.
    if len(dataset.corpus.labels) > 1 and _is_sampled(rows, origin):
        gaps = [rows[label].str.strip().isin(_NO_LABEL) for label in dataset.corpus.labels]
        reasons["missing rating of another question"] = pd.concat(gaps, axis=1).any(axis=1)
    return {reason: unusable.to_numpy(dtype=bool) for reason, unusable in reasons.items()}


def _is_sampled(rows: pd.DataFrame, origin: Origin) -> bool:
    most = origin.sample
    return most is not None and (
        rows["annotator"].nunique() > most.annotators or rows["text"].nunique() > most.texts
    )


def _values(dataset: Dataset, rows: pd.DataFrame) -> FloatArray:
    codes, labels = pd.factorize(rows[dataset.label].str.strip())
    levels: FloatArray = _levels(dataset, pd.Series(labels)).to_numpy(np.float64)
    valid = np.isin(levels, np.arange(dataset.scale.low, dataset.scale.high + 1))
    if not valid.all():
        raise _bad_label(dataset, rows.iloc[int(np.argmin(valid[codes]))])
    return levels[codes]


def _levels(dataset: Dataset, labels: pd.Series) -> pd.Series:
    """The rating that each label stands for, or NaN."""
    if dataset.words:
        return labels.map({word: level for level, word in enumerate(dataset.words)})
    return pd.to_numeric(labels, errors="coerce") * dataset.factor + dataset.shift


def _bad_label(dataset: Dataset, row: pd.Series) -> InputError:
    ends = dataset.scale.low, dataset.scale.high
    low, high = ((end - dataset.shift) / dataset.factor for end in ends)
    allowed = listing(dataset.words) or f"{low:g} to {high:g} in steps of {1 / dataset.factor:g}"
    label = row[dataset.label]
    # A cell that has slipped into the wrong column may hold a worker's id.
    hidden = dataset.corpus.platform_ids and len(label) > _LONGEST_SAFE_LABEL
    found = "a label" if hidden else f"the label {quote(label)}"
    problem = f"has {found} in {quote(dataset.label)}, which allows only {allowed}"
    return damaged(Path(row["file"]), problem)
