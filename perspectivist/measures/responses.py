"""One question's answers as a long table, including repeats and no-decisions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.data.annotations import Annotations, annotations_of
from perspectivist.data.cleaning import clean, one_per_pair
from perspectivist.data.ratings import Ratings
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError
from perspectivist.measures.groups.logistic import even_cut
from perspectivist.stats.seeds import generator

_COMMON_ZERO = 0.1


@dataclass(frozen=True, eq=False)
class Responses:
    """Every answer to one question.

    Attributes:
        every: `item`, `text`, `annotator`, `rating` (NaN for no decision), `time` (NaN if unknown),
            `counts` (whether no repeat replaces it) and any carried column. Each annotator's rows
            are in order of time, and ties in a seeded order.
        ratings: The ratings that count, as a run would take them.
        are_dates: Whether the times are seconds since 1970.
        threshold: Ratings above it count as positive, where an analysis needs yes or no.
    """

    every: pd.DataFrame
    ratings: Ratings
    scale: Scale
    are_dates: bool
    threshold: float

    @classmethod
    def of(cls, ratings: Ratings, seed: int, threshold: float | None) -> Self:
        """Collect a dataset's answers. Those that `--labels` skips are "no decision"."""
        annotations = annotations_of(ratings)
        every = _rows(annotations, seed)
        if annotations.abstentions:
            undecided = _rows(annotations.abstentions, seed).assign(rating=np.nan)
            every = pd.concat([every, undecided], ignore_index=True)
            # A decision counts before the lack of one, as it does in a run.
            every["counts"] &= ~every.duplicated(["item", "annotator", "counts"])
        every = every.iloc[generator(seed, "ties").permutation(len(every))]
        every = every.sort_values(["annotator", "time"], na_position="first", ignore_index=True)
        cleaned = clean(ratings, seed)
        if threshold is None:
            threshold = _default_threshold(cleaned)
        return cls(every, cleaned, ratings.scale, annotations.are_dates, threshold)

    def amounts(self, rows: pd.DataFrame) -> "pd.Series[float]":
        """The ratings of these rows as quantities: NaN for categories, whose codes mean nothing."""
        if self.scale.has_order:
            return rows["rating"]
        return pd.Series(np.nan, rows.index, name="rating")

    @cached_property
    def current(self) -> pd.DataFrame:
        """One answer for each item and annotator."""
        return self.every[self.every["counts"]]

    @cached_property
    def decided(self) -> pd.DataFrame:
        """The current answers that are ratings, with `positive` as 0 or 1."""
        rows = self.current.dropna(subset="rating")
        return rows.assign(positive=(rows["rating"] > self.threshold).astype(float))


def require_threshold(scale: Scale, threshold: float | None) -> None:
    """Refuse a threshold that does not divide this scale."""
    if threshold is None:
        return
    if not scale.has_order:
        raise InputError(
            "--threshold needs an order, and these ratings are categories. Drop it, or order them "
            "with --labels."
        )
    if not scale.low <= threshold < scale.high:
        raise InputError(
            f"--threshold {threshold:g} does not divide the scale {scale}. Give the highest "
            "rating that still counts as no."
        )


def _default_threshold(ratings: Ratings) -> float:
    """Zero where it means "none of it", as in the published measures; else the most even cut."""
    scale = ratings.scale
    if scale.low == 0 and not scale.words and np.mean(ratings.values == 0) >= _COMMON_ZERO:
        return 0.0
    return even_cut(ratings.values)


def _rows(annotations: Annotations, seed: int) -> pd.DataFrame:
    latest = np.flatnonzero(annotations.is_latest())
    counts = np.zeros(len(annotations.every), dtype=bool)
    counts[latest[one_per_pair(annotations.every.take(latest), seed)]] = True
    rows = annotations.every.to_pandas()
    items = {} if "item" in rows else {"item": rows["text"]}
    times = np.nan if annotations.times is None else annotations.times
    if batches := annotations.details.batches:
        rows["batch"] = batches.labels("")
    return rows.assign(**items, time=times, counts=counts, **annotations.carried)
