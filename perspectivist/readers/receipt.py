"""What was read, how much the annotators overlap, and which analyses that allows."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.categories import Categories
from perspectivist.data.cleaning import clean
from perspectivist.data.ratings import PARTS, Ratings
from perspectivist.readers.allowed import Analysis, Overlap, analyses_of, overlap_of
from perspectivist.readers.columns.names import key
from perspectivist.readers.ledger import UNREAD
from perspectivist.readers.reading import Reading
from perspectivist.records import Record


class Counts(Record):
    """The counts of one question's ratings, once repeats are dropped."""

    name: str
    texts: int
    annotators: int
    ratings: int
    scale: tuple[float, float]
    categories: dict[str, int]
    split: dict[str, int]
    dropped: dict[str, int]
    overlap: Overlap
    analyses: dict[str, Analysis]


class Receipt(Counts):
    """The counts of a whole source. With several questions, the overlap is the largest one's."""

    format: str
    rows: int
    columns: dict[str, list[str]]
    unread_columns: list[str]
    attributes: list[str]
    fields: list[str]
    questions: list[Counts]
    notes: list[str]


def receipt_of(reading: Reading) -> Receipt:
    """Count what a run would use."""
    cleaned = [clean(ratings, seed=0) for ratings in reading.datasets]
    shared, columns = reading.ledger.dropped, reading.ledger.columns
    has_split = "split" in map(key, columns.get(UNREAD, []))
    questions = [
        _counts(
            question.name or reading.name,
            ratings,
            Counter(ratings.origin.dropped) - shared,
            has_split,
        )
        for question, ratings in zip(reading.questions, cleaned, strict=True)
    ]
    largest, attributes = max(questions, key=lambda each: each.ratings), cleaned[0].attributes
    return Receipt(
        name=reading.name,
        format=reading.format,
        texts=_distinct(cleaned, "texts"),
        annotators=_distinct(cleaned, "annotators"),
        ratings=sum(each.ratings for each in questions),
        scale=(min(q.scale[0] for q in questions), max(q.scale[1] for q in questions)),
        categories=largest.categories if len(questions) == 1 else {},
        split=sum((Counter(each.split) for each in questions), Counter()),
        fields=[] if cleaned[0].fields is None else [*cleaned[0].fields.columns],
        dropped=sum((Counter(each.dropped) for each in questions), shared),
        overlap=largest.overlap,
        analyses=largest.analyses,
        rows=reading.rows,
        columns={role: some for role, some in columns.items() if role != UNREAD},
        unread_columns=columns.get(UNREAD, []),
        attributes=[] if attributes is None else [*attributes.columns],
        questions=questions,
        notes=reading.ledger.notes,
    )


def _distinct(datasets: Sequence[Ratings], column: str) -> int:
    first, *others = (getattr(each, column).names for each in datasets)
    return int(first.append(others).nunique()) if others else len(first)


def _counts(name: str, ratings: Ratings, dropped: dict[str, int], has_split_column: bool) -> Counts:
    scale, overlap = ratings.scale, overlap_of(ratings)
    return Counts(
        name=name,
        texts=ratings.texts.count,
        annotators=ratings.annotators.count,
        ratings=len(ratings),
        scale=(ratings.scale.low, ratings.scale.high),
        categories=_tally(ratings.values, scale.names) if isinstance(scale, Categories) else {},
        split={} if ratings.parts is None else +Counter(_tally(ratings.parts, PARTS)),
        dropped=dropped,
        overlap=overlap,
        analyses=analyses_of(ratings, overlap, has_split_column=has_split_column),
    )


def _tally(codes: FloatArray | IntArray, names: Sequence[str]) -> dict[str, int]:
    return dict(
        zip(names, np.bincount(codes.astype(int), minlength=len(names)).tolist(), strict=True)
    )
