"""What was read, how much the annotators overlap, and which analyses that allows."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.categories import Categories
from perspectivist.data.cleaning import clean
from perspectivist.data.ratings import PARTS, Ratings
from perspectivist.data.splits import FEWEST_RATINGS
from perspectivist.readers.ledger import UNREAD
from perspectivist.readers.reading import Reading
from perspectivist.records import Record

_ENOUGH_ANNOTATORS = 20


class Overlap(Record):
    """How far the annotators rated the same texts."""

    ratings_per_text: float
    median_ratings_per_annotator: float
    texts_with_several_annotators: int
    annotators_who_share_a_text: int
    annotators_with_one_rating: int


class Analysis(Record):
    """Whether an analysis is possible, and what it lacks or why it is unreliable."""

    possible: bool
    reason: str | None = None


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
    questions = [
        _counts(question.name or reading.name, ratings, Counter(ratings.origin.dropped) - shared)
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


def _counts(name: str, ratings: Ratings, dropped: dict[str, int]) -> Counts:
    scale = ratings.scale
    per_text, per_annotator = ratings.texts.sizes(), ratings.annotators.sizes()
    shared = ratings.annotators.sums(per_text[ratings.texts.codes] > 1)
    overlap = Overlap(
        ratings_per_text=per_text.mean(),
        median_ratings_per_annotator=np.median(per_annotator),
        texts_with_several_annotators=np.count_nonzero(per_text > 1),
        annotators_who_share_a_text=np.count_nonzero(shared),
        annotators_with_one_rating=np.count_nonzero(per_annotator == 1),
    )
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
        analyses=_analyses(ratings, overlap),
    )


def _tally(codes: FloatArray | IntArray, names: Sequence[str]) -> dict[str, int]:
    return dict(
        zip(names, np.bincount(codes.astype(int), minlength=len(names)).tolist(), strict=True)
    )


def _analyses(ratings: Ratings, overlap: Overlap) -> dict[str, Analysis]:
    too_few = len(ratings) < FEWEST_RATINGS and f"needs {FEWEST_RATINGS} ratings"
    if overlap.annotators_with_one_rating == ratings.annotators.count:
        too_few = too_few or "needs annotators with several ratings"
    sharing = overlap.annotators_who_share_a_text
    alone = not sharing and "needs texts that several annotators rated"
    even = np.ptp(ratings.annotators.sizes()) == 0 and "needs annotators with unequal workloads"
    weak = (
        f"unreliable with fewer than {_ENOUGH_ANNOTATORS} annotators, unless the split is crossfit"
    )
    caveat = weak if sharing < _ENOUGH_ANNOTATORS else None
    return {
        "errors per annotator": _analysis(too_few),
        "disagreement (H1)": _analysis(too_few or alone, caveat),
        "sparsity (H2)": _analysis(too_few or alone or even, caveat),
    }


def _analysis(lack: str | bool, caveat: str | None = None) -> Analysis:
    return Analysis(possible=not lack, reason=str(lack) if lack else caveat)
