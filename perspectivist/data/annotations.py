"""Every answer to one question as it was given, before any is chosen or dropped."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from hashlib import blake2b

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.details import Details
from perspectivist.data.ratings import TEST, Ratings, fingerprint
from perspectivist.stats.seeds import generator

REPEATED = "repeated rating"


@dataclass(frozen=True, eq=False)
class Annotations:
    """The rows of one question. `Ratings` that were read keep theirs: see `annotations_of`.

    Attributes:
        every: The ratings, repeats included.
        times: For each rating; NaN where unknown.
        are_dates: Whether the times are seconds since 1970, rather than rounds.
        carried: Further columns that were asked for, with a value for each rating.
        abstentions: The answers that `--labels` skips, if there are any. Their values are NaN.
        details: The batch, the time spent and the right answer of each rating.
    """

    every: Ratings
    times: FloatArray | None = None
    are_dates: bool = False
    carried: Mapping[str, "pd.Series[str]"] = field(default_factory=dict)
    abstentions: "Annotations | None" = None
    details: Details = field(default_factory=Details)

    def is_latest(self) -> BoolArray:
        """Which ratings no later one replaces. Without times that is all."""
        if self.times is None:
            return np.ones(len(self.every), dtype=bool)
        return is_latest(self.every.pairs.codes(), self.times)

    def latest(self) -> Ratings:
        """The ratings that no later one replaces, which keep all that they alone would not tell."""
        if self.times is None and not (self.carried or self.abstentions or self.details):
            return self.every
        is_kept = self.is_latest()
        if is_kept.all():
            return replace(self.every, annotations=self)
        origin = self.every.origin.dropping(REPEATED, int((~is_kept).sum()))
        # These have no `source_digest`, so their pseudonyms depend on how they were read. Passing
        # it on would rename everyone in the reports that were made from such files.
        return replace(self.every.take(is_kept), origin=origin, annotations=self)

    def take(self, rows: BoolArray) -> "Annotations":
        """Select ratings. The abstentions stay."""
        return replace(
            self,
            every=self.every.take(rows),
            times=None if self.times is None else self.times[rows],
            carried={name: c[rows].reset_index(drop=True) for name, c in self.carried.items()},
            details=self.details.take(rows),
        )

    def digest(self) -> str:
        """A hash of all the rows, with all that is known of each."""
        hashed = blake2b(f"{fingerprint(self.every)} {self.are_dates}".encode(), digest_size=16)
        if self.times is not None:
            hashed.update(self.times.tobytes())
        for name, cells in self.carried.items():
            hashed.update(name.encode() + pd.util.hash_array(cells.to_numpy(object)).tobytes())
        if self.abstentions is not None:
            hashed.update(self.abstentions.digest().encode())
        if self.details:
            hashed.update(self.details.digest())
        return hashed.hexdigest()


def annotations_of(ratings: Ratings) -> Annotations:
    """The rows that these ratings were chosen from. Ratings that were changed stand alone."""
    given = ratings.annotations
    if given is not None and np.array_equal(given.every.values[given.is_latest()], ratings.values):
        return given
    return Annotations(ratings)


def without_test_part(ratings: Ratings) -> Ratings:
    """The ratings of a given split's train and dev parts, with their times and details."""
    if ratings.parts is None or TEST not in ratings.parts:
        return ratings
    annotations = annotations_of(ratings)
    if annotations.every.parts is None:
        return ratings.take(ratings.parts != TEST)
    kept = annotations.take(annotations.every.parts != TEST)
    if kept.abstentions:
        # An abstention has no part of its own, so it goes with its text.
        tested = annotations.every.texts.names.difference(kept.every.texts.names)
        texts = kept.abstentions.every.texts
        stays = ~texts.names.isin(tested)[texts.codes]
        kept = replace(kept, abstentions=kept.abstentions.take(stays) if stays.any() else None)
    return replace(kept.latest(), origin=ratings.origin)


def details_of(given: Ratings, chosen: Ratings) -> Details:
    """The details of each chosen rating, such as those that cleaning leaves of the given ones."""
    annotations = annotations_of(given)
    if not annotations.details:
        return annotations.details
    every, latest = annotations.every, np.flatnonzero(annotations.is_latest())
    texts = chosen.texts.positions_in(every.texts.names)
    annotators = chosen.annotators.positions_in(every.annotators.names)
    # Rows are sorted by pair and then by rating, which is also how complex numbers sort.
    keys = every.pairs.codes()[latest] + 1j * every.values[latest]
    wanted = texts * every.annotators.count + annotators + 1j * chosen.values
    first, stop = (keys.searchsorted(wanted, side) for side in ("left", "right"))
    # Equal repeats go by lot. If the last always won, early batches would keep only changed minds.
    places = first + generator(0, "details").integers(np.maximum(stop - first, 1))
    return annotations.details.take(latest[places])


def once_in_each_batch(given: Ratings) -> tuple[Ratings, Details]:
    """Every batch's ratings, also those given again in another. Within one, the latest counts."""
    annotations = annotations_of(given)
    every, batches, times = annotations.every, annotations.details.batches, annotations.times
    cells = pd.DataFrame(
        {
            "pair": every.pairs.codes(),
            "batch": batches.codes if batches else 0,
            "time": 0 if times is None else times,
            "lot": generator(0, "details").random(len(every)),
        }
    )
    cells = cells.sort_values(["time", "lot"], na_position="first")
    rows = np.sort(cells.drop_duplicates(["pair", "batch"], keep="last").index)
    return every.take(rows), annotations.details.take(rows)


def is_latest(pairs: IntArray, times: FloatArray) -> BoolArray:
    """Which times are the latest of their pair. An unknown time counts as the earliest."""
    known = pd.Series(np.nan_to_num(times, nan=-np.inf))
    return (known == known.groupby(pairs).transform("max")).to_numpy()
