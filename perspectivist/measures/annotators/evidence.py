"""People's own answers beside those of the others who rated the same texts.

A person's evidence is every answer that a finding rests on, and a random sample of the rest.
Their most extreme answers would not do: those look alike for the careless and for a minority.
"""

import json
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.as_written import with_sides_exchanged, wording_of
from perspectivist.data.details import Details
from perspectivist.data.ratings import Ratings
from perspectivist.data.scale import Scale
from perspectivist.measures.annotators.flags import FLAGS
from perspectivist.measures.batches.people import is_in_changed_work

FINDING, SAMPLE, CONTROL = "finding", "sample", "control"
SAMPLED = 25
# About what a page spends on an answer, besides its words.
BYTES_OF_A_ROW = 30

_BYTES_OF_A_VOTE = 8
_MOST_VALUES_LISTED = 20
# No one person's findings take more than this share of a limit.
_SHARE_OF_ONE = 0.25


@dataclass(frozen=True, eq=False)
class Evidence:
    """A dataset, and what was found about its annotators.

    Attributes:
        ratings: Cleaned.
        details: Those of its ratings.
        profiles: A row for each of `ratings.annotators.names`, with `flag`, `faction` and, if
            there is gold, `gold_fails`.
        work: Its rows of `annotator_batches`, if it has batches.
        seed: Decides the samples.
    """

    ratings: Ratings
    details: Details
    profiles: pd.DataFrame
    work: pd.DataFrame | None
    seed: int

    def is_behind(self) -> BoolArray:
        """Which ratings a finding rests on. They speak for the person as well as against.

        A flag rests on all their texts that others rated too, a change on its batches, and a
        failure on their gold.
        """
        texts, people, details = self.ratings.texts, self.ratings.annotators, self.details
        is_flagged = self.profiles["flag"].isin(FLAGS).to_numpy()
        is_behind: BoolArray = (texts.sizes() > 1)[texts.codes] & is_flagged[people.codes]
        if details.batches and self.work is not None:
            is_behind |= is_in_changed_work(self.work, self.ratings, details.batches)
        if details.gold is not None and "gold_fails" in self.profiles:
            fails = self.profiles["gold_fails"].fillna(False).to_numpy(bool)
            is_behind |= fails[people.codes] & ~np.isnan(details.gold)
        return is_behind

    def of(self, people: IntArray, most_bytes: float = np.inf) -> pd.DataFrame:
        """The rows of `annotator_texts` for these people, or for as many of the first as fit."""
        drawn = self._drawn(people, most_bytes)
        if np.isfinite(most_bytes):
            drawn = self._within(drawn, most_bytes)
        drawn = drawn.sort_values(["turn", "is_behind", "row"])
        rows, scale = drawn["row"].to_numpy(), self.ratings.scale
        own, details = self.ratings.take(rows), self.details.take(rows)
        is_turned = np.zeros(len(rows), bool) if details.is_turned is None else details.is_turned
        values = _as_seen(own.values, is_turned, scale)
        columns = {
            "annotator": own.annotators.names[own.annotators.codes],
            "part": np.where(drawn["is_behind"], FINDING, SAMPLE),
            "out_of": drawn["out_of"].to_numpy(),
            "item": _ids(own, details),
            **_texts(own, details),
            "rating": values,
            "others": _as_seen(self._others_mean(rows), is_turned, scale),
            "label": pd.Categorical(values).map(scale.word).astype("str"),
            "votes": self._votes(rows, is_turned),
        }
        if details.batches:
            columns["batch"] = details.batches.labels(None)
        if details.gold is not None:
            gold = _as_seen(details.gold, is_turned, scale)
            columns["gold"] = pd.Series(gold).map(scale.word, na_action="ignore")
        return pd.DataFrame(columns)

    def _drawn(self, people: IntArray, most_bytes: float) -> pd.DataFrame:
        """Each chosen `row`, by its person's `turn`, and within a part in a random order."""
        annotators, is_behind = self.ratings.annotators, self.is_behind()
        most_rows = most_bytes / BYTES_OF_A_ROW
        parts = 2 * annotators.codes + is_behind
        sizes = np.bincount(parts, minlength=2 * annotators.count)
        wanted = np.minimum(sizes, np.tile([SAMPLED, _SHARE_OF_ONE * most_rows], annotators.count))
        people = people[wanted.reshape(-1, 2).sum(axis=1)[people].cumsum() <= most_rows]
        turns = np.full(annotators.count, -1)
        turns[people] = np.arange(len(people))
        # The lowest lots win. Leaving out those that cannot spares a sort of all the ratings.
        highest = np.where(turns.repeat(2) >= 0, (2 * wanted + 50) / sizes.clip(1), 0)
        # From the seed alone, a reader could work back from the samples to the order of the ids.
        secret = blake2b(self.ratings.values.tobytes(), digest_size=16).digest()
        lots = np.random.default_rng([self.seed, int.from_bytes(secret)]).random(len(parts))
        rows = np.flatnonzero(lots < highest[parts])
        rows = rows[np.lexsort((lots[rows], is_behind[rows], turns[annotators.codes[rows]]))]
        drawn = pd.DataFrame(
            {
                "row": rows,
                "turn": turns[annotators.codes[rows]],
                "is_behind": is_behind[rows],
                "out_of": sizes[parts[rows]],
            }
        )
        places = drawn.groupby(["turn", "is_behind"]).cumcount()
        return drawn[places.lt(wanted[parts[rows]])]

    def _within(self, drawn: pd.DataFrame, most_bytes: float) -> pd.DataFrame:
        """The first people whose answers fit. A page holds each text once."""
        own = self.ratings.take(drawn["row"].to_numpy())
        texts = self.ratings.texts.codes[drawn["row"]]
        votes = self.ratings.texts.sizes()[texts].clip(max=_MOST_VALUES_LISTED)
        drawn = drawn.assign(
            text=texts,
            words=bytes_of(pd.Series(own.pairs.wordings()))[own.texts.codes],
            rest=BYTES_OF_A_ROW + _BYTES_OF_A_VOTE * votes,
        )
        so_far = (drawn["words"] + drawn["rest"]).groupby([drawn["turn"], drawn["is_behind"]])
        drawn = drawn[so_far.cumsum() <= _SHARE_OF_ONE * most_bytes]
        sizes = drawn["rest"] + drawn["words"].mask(drawn["text"].duplicated(), 0)
        return drawn[sizes.cumsum().groupby(drawn["turn"]).transform("max") <= most_bytes]

    def _others_mean(self, rows: IntArray) -> FloatArray:
        texts, values = self.ratings.texts, self.ratings.values
        others = texts.sizes()[texts.codes[rows]] - 1
        totals = texts.sums(values)[texts.codes[rows]] - values[rows]
        return np.where(
            (others > 0) & self.ratings.scale.has_order, totals / others.clip(1), np.nan
        )

    def _votes(self, rows: IntArray, is_turned: BoolArray) -> "pd.Series[str]":
        """For each of these ratings, its text's others: `no ×4, yes ×1`, with a line a faction."""
        ratings, factions = self.ratings, self.profiles["faction"].fillna(0).to_numpy(int)
        is_near = np.isin(ratings.texts.codes, ratings.texts.codes[rows])
        own, near = (
            pd.DataFrame(
                {
                    "text": ratings.texts.codes[some],
                    "faction": factions[ratings.annotators.codes[some]],
                    "value": ratings.values[some],
                }
            )
            for some in (rows, is_near)
        )
        own["is_turned"] = is_turned
        if ratings.scale.has_order and near["value"].nunique() > _MOST_VALUES_LISTED:
            lines = _means(own, near, ratings.scale)
        else:
            lines = _counts(own, near, ratings.scale)
        if factions.any():
            voters = ("Faction " + lines["faction"].astype("str")).where(
                lines["faction"] > 0, "In no faction"
            )
            is_own = (lines["faction"] == own["faction"].to_numpy()[lines["row"]]) & (
                lines["faction"] > 0
            )
            lines["words"] = voters.mask(is_own, voters + " (own)") + ": " + lines["words"]
        return _joined(lines["words"], lines["row"].to_numpy(), len(rows), "\n")


def bytes_of(words: "pd.Series[str]") -> FloatArray:
    """The length of each in UTF-8."""
    return np.asarray(pc.binary_length(pa.array(words.fillna("").astype("str"))), np.float64)


def _as_seen(values: FloatArray, is_turned: BoolArray, scale: Scale) -> FloatArray:
    """Preferences in the order of the sides that each rater saw."""
    return np.where(is_turned, scale.mirrored(values), values) if is_turned.any() else values


def _ids(ratings: Ratings, details: Details) -> "pd.Series[str]":
    """Each rating's id in the user's file, or else its text's."""
    ids = pd.Series(ratings.pairs.text_ids().to_pandas()).astype("str")
    if details.ids is None:
        return ids
    own = pd.Series(details.ids.to_pandas()).astype("str")
    return own.where(own != "", ids)


def _texts(ratings: Ratings, details: Details) -> dict[str, Any]:
    """The columns `text` and, if a text has several, `fields`: both as each rater saw them."""
    if ratings.fields is None:
        return {"text": np.array(ratings.pairs.wordings(), object)[ratings.texts.codes]}
    fields = ratings.pairs.text_fields().iloc[ratings.texts.codes].reset_index(drop=True)
    if details.is_turned is not None and details.sides:
        fields = with_sides_exchanged(fields, details.sides, details.is_turned)
    as_json = [json.dumps(row, ensure_ascii=False) for row in fields.to_dict("records")]
    return {"text": wording_of(fields), "fields": as_json}


def _counts(own: pd.DataFrame, near: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """For each `row` of `own` and `faction`, the others' count of each answer in `words`."""
    cells = own.reset_index(names="row").merge(
        near.value_counts().reset_index(), on="text", suffixes=("_own", "")
    )
    cells["count"] -= (cells["value"] == cells["value_own"]) & (
        cells["faction"] == cells["faction_own"]
    )
    cells["value"] = _as_seen(cells["value"].to_numpy(), cells["is_turned"].to_numpy(), scale)
    cells = cells[cells["count"] > 0].sort_values(["row", "faction", "value"])
    words = pd.Categorical(cells["value"]).map(scale.word).astype("str")
    said = pd.Series(words, cells.index, "str") + " ×" + cells["count"].astype("str")
    lines = cells[["row", "faction"]].drop_duplicates(ignore_index=True)
    line = np.asarray(cells.groupby(["row", "faction"]).ngroup(), np.intp)
    return lines.assign(words=_joined(said, line, len(lines), ", "))


def _means(own: pd.DataFrame, near: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """The same on a fine scale, with the others' mean."""
    totals = near.groupby(["text", "faction"])["value"].agg(["sum", "size"]).reset_index()
    lines = own.reset_index(names="row").merge(totals, on="text", suffixes=("_own", ""))
    is_own = lines["faction"] == lines["faction_own"]
    lines["size"] -= is_own
    lines["sum"] -= lines["value"].where(is_own, 0)
    lines = lines[lines["size"] > 0].sort_values(["row", "faction"], ignore_index=True)
    seen = _as_seen((lines["sum"] / lines["size"]).to_numpy(), lines["is_turned"].to_numpy(), scale)
    means = pd.Series(seen).round(9).map("{:z.4g}".format).astype("str")
    return lines.assign(words="mean " + means + " of " + lines["size"].astype("str"))


def _joined(words: "pd.Series[str]", groups: IntArray, count: int, by: str) -> "pd.Series[str]":
    """The words of each of `count` groups, which are in order."""
    starts = np.r_[0, np.bincount(groups, minlength=count).cumsum()]
    lists = pa.ListArray.from_arrays(starts, pa.array(words.tolist(), pa.string()))
    return pd.Series(pc.binary_join(lists, by), dtype="str")
