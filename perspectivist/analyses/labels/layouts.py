"""Labels as trainers want them: a row for each text, or preferences as chosen and rejected."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray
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


def votes_by_side(counted: Ratings, is_gold: BoolArray, names: "pd.Index[str]") -> pd.DataFrame:
    """For each of these texts, the votes for its `first` side, a `tie` and its `second`."""
    signs = np.sign(counted.values - (counted.scale.low + counted.scale.high) / 2)
    sides = {"first": -1, "tie": 0, "second": 1}
    votes = {side: counted.texts.sums(signs == sign) for side, sign in sides.items()}
    table = pd.DataFrame(votes | {"is_gold": is_gold}, counted.texts.names).astype(int)
    return table.reindex(names, fill_value=0).astype({"is_gold": bool}).reset_index(drop=True)


def as_pairs(ratings: Ratings, labels: pd.DataFrame, votes: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair that clearly has a better side. `labels` has one for each of its texts.

    The chosen side is the likelier one, however its probability is spread over a graded scale.
    `confidence` is its share of the probability that is not on a tie. Unless gold
    settles the pair, that side must also have more votes than the other, and as many as a tie:
    a reward model must not be taught a preference that only our model has.
    """
    scale, fields = ratings.scale, ratings.pairs.text_fields().reset_index(drop=True)
    first, second = (fields.pop(name) for name in ratings.as_written.sides)
    middle = (scale.low + scale.high) / 2
    points = {name: float(name[2:]) for name in labels.columns if name.startswith("p_")}
    below = labels[[name for name, point in points.items() if point < middle]].sum(axis=1)
    above = labels[[name for name, point in points.items() if point > middle]].sum(axis=1)
    is_second = above > below if points else labels["label"] > middle
    confidence = above.where(is_second, below) / (below + above)
    won = votes["second"].where(is_second, votes["first"])
    lost = votes["first"].where(is_second, votes["second"])
    names = texts_in_file(ratings)[: len(labels)].reset_index(drop=True)
    names = names.drop(columns=["text", *ratings.pairs.text_fields()], errors="ignore")
    pairs = names.assign(
        prompt=wording_of(fields) if len(fields.columns) else "",
        chosen=second.where(is_second, first),
        rejected=first.where(is_second, second),
        ratings=labels["ratings"],
        votes_chosen=won,
        votes_rejected=lost,
        confidence=confidence.where(labels["confidence"].notna()),
    )
    is_clear = ((labels["label"] - middle).abs() > 1e-9) & ~(confidence < _LEAST_SHARE)
    is_clear &= ((won > lost) & (won >= votes["tie"])) | votes["is_gold"]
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
    # The labels first, side by side.
    questions = (ratings.origin.question or ratings.origin.name for ratings in datasets)
    return wide[[*dict.fromkeys([*naming, *filter(wide.__contains__, questions), *wide.columns])]]
