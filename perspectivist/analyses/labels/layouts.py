"""Labels as trainers want them: a row for each text, or preferences as chosen and rejected."""

from collections.abc import Sequence
from itertools import takewhile

import pandas as pd

from perspectivist.data.as_written import wording_of
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, quote
from perspectivist.measures.labels.rows import allowing_gaps, texts_in_file

LONG, WIDE, PAIRS = LAYOUTS = ("long", "wide", "pairs")
# A side with less of the probability than this has won by lot, or nearly so.
_LEAST_SHARE = 0.55


def require_layout(layout: str, datasets: Sequence[Ratings]) -> None:
    """Refuse a layout that is unknown, or that does not suit the ratings."""
    if layout not in LAYOUTS:
        raise InputError(f"{quote(layout)} is no layout. Choose --layout long, wide or pairs.")
    for ratings in datasets:
        if layout == PAIRS and not (ratings.as_written.sides and ratings.scale.has_order):
            raise InputError(
                f"--layout pairs needs preferences between two texts, and {ratings.origin.name} "
                "was not read as such. Name the two columns with --sides, once for each."
            )


def as_pairs(ratings: Ratings, labels: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair that clearly has a better side. `labels` has one for each of its texts.

    The chosen side is the likelier one, however its probability is spread over a graded scale.
    `confidence` is its share of the probability that is not on a tie.
    """
    scale, fields = ratings.scale, ratings.pairs.text_fields().reset_index(drop=True)
    first, second = (fields.pop(name) for name in ratings.as_written.sides)
    middle = (scale.low + scale.high) / 2
    points = {name: float(name[2:]) for name in labels.columns if name.startswith("p_")}
    below = labels[[name for name, point in points.items() if point < middle]].sum(axis=1)
    above = labels[[name for name, point in points.items() if point > middle]].sum(axis=1)
    is_second = above > below if points else labels["label"] > middle
    confidence = above.where(is_second, below) / (below + above)
    names = texts_in_file(ratings)[: len(labels)].reset_index(drop=True)
    names = names.drop(columns=["text", *ratings.pairs.text_fields()], errors="ignore")
    pairs = names.assign(
        prompt=wording_of(fields) if len(fields.columns) else "",
        chosen=second.where(is_second, first),
        rejected=first.where(is_second, second),
        ratings=labels["ratings"],
        confidence=confidence.where(labels["confidence"].notna()),
    )
    is_clear = ((labels["label"] - middle).abs() > 1e-9) & ~(confidence < _LEAST_SHARE)
    return pairs[is_clear].reset_index(drop=True)


def as_wide(datasets: Sequence[Ratings], tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join the questions' labels. Each has its label under its name, and the rest after a colon."""
    naming = [*takewhile(lambda name: name != "ratings", tables[0].columns)]
    wide = pd.concat(table[naming] for table in tables).drop_duplicates(ignore_index=True)
    for ratings, table in zip(datasets, tables, strict=True):
        question = ratings.origin.question or ratings.origin.name
        names = {name: f"{question}: {name}" for name in table.columns.drop(naming)}
        if question not in naming:
            names["label"] = question
        own = table[naming].join(allowing_gaps(table.drop(columns=naming)))
        wide = wide.merge(own.rename(columns=names), "left", naming)
        wide[names["ratings"]] = wide[names["ratings"]].fillna(0).astype(int)
    return wide
