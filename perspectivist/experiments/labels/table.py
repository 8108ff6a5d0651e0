"""The table of labels: a row for each text, with its label, distribution and uncertainty."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.categories import Categories
from perspectivist.data.cleaning import one_per_pair
from perspectivist.data.ratings import Ratings, by_first_use
from perspectivist.errors import InputError, counted, listing, quote, suggestion
from perspectivist.evaluation.scores import best_labels, counts, scored_levels
from perspectivist.experiments.labels.panel import levels_of, mean_bounds, predict_absent
from perspectivist.experiments.labels.truth import true_answers
from perspectivist.people.flags import FLAGS
from perspectivist.people.profiles import profile_annotators

TARGETS = ("panel", "truth")

_FLAGGED_WEIGHT = 0.1
_MOST_PAIRS = 1_000_000
_MOST_TRUE_POINTS = 21


@dataclass(frozen=True, eq=False)
class Labels:
    """The table, and a sentence on each rating that was left out or counted for little."""

    table: pd.DataFrame
    notes: list[str]


def label_texts(
    datasets: Sequence[Ratings], target: str = "panel", without: Collection[str] = (), seed: int = 0
) -> Labels:
    """Label every text of each question, leaving out the annotators in `without`.

    Raises:
        InputError: If the target does not suit a scale, or a name is unknown.
    """
    if target not in TARGETS:
        raise InputError(f"{quote(target)} is no target. Choose --target panel or --target truth.")
    everyone = {name for each in datasets for name in each.annotators.names}
    for name in sorted({*without} - everyone):
        raise InputError(
            f"There is no annotator {quote(name)}.{suggestion(name, everyone)} Give --without an "
            "id as the file has it; a report's pseudonyms.csv lists the id of each pseudonym."
        )
    tables, notes = [], []
    for ratings in datasets:
        table, said = _labelled(ratings, target, without, seed)
        if len(datasets) > 1:
            table.insert(2, "question", ratings.origin.question or ratings.origin.name)
            said = [f"For {ratings.origin.name}: {note}" for note in said]
        tables.append(table)
        notes += said
    if len({each.scale.kind for each in datasets}) > 1:
        tables = [each.astype({"label": "str"}) for each in tables]
    return Labels(pd.concat(tables, ignore_index=True), notes)


def _labelled(
    every: Ratings, target: str, without: Collection[str], seed: int
) -> tuple[pd.DataFrame, list[str]]:
    single = one_per_pair(every, seed)
    ratings, notes = by_first_use(every if single.all() else every.take(single)), []
    if repeats := len(every) - len(ratings):
        notes.append(f"Left out {counted(repeats, 'repeated rating')}: a person counts once.")
    people = ratings.annotators
    kept = ~people.names.isin(without)[people.codes]
    if not kept.any():
        raise InputError(f"--without leaves no rating of {quote(every.origin.name)}. Name fewer.")
    if not kept.all():
        notes.append(f"Left out {counted(int((~kept).sum()), 'rating')}, as you asked.")
    if target == "truth":
        columns = _truth(ratings, kept)
    else:
        flagged = _flagged(ratings.take(kept), seed)
        columns = _panel(ratings, kept, people.names.isin(flagged)[people.codes], seed)
        if ratings.texts.count == kept.sum():
            notes.append("No text has two ratings, so the labels and their intervals are rough.")
        if flagged:
            notes.append(
                f"The ratings of {listing(flagged)} look constant, random or reversed, and count "
                "for little. `annotators` shows the evidence."
            )
    first = np.unique(ratings.texts.codes, return_index=True)[1]
    named = {"item": ratings.pairs.text_ids(), "text": ratings.wording or ratings.texts}
    table = pd.DataFrame({name: keys.names[keys.codes[first]] for name, keys in named.items()})
    table["ratings"] = ratings.texts.sums(kept).astype(int)
    if unrated := int((table["ratings"] == 0).sum()):
        notes.append(f"No rating is left of {counted(unrated, 'text')}, whose label is a guess.")
    if isinstance(every.scale, Categories):
        order = ["label", "confidence", *(f"p_{name}" for name in every.scale.names)]
        columns = {name: columns[name] for name in order}
    return table.join(pd.DataFrame(columns)), notes


def _flagged(ratings: Ratings, seed: int) -> list[str]:
    profiles = profile_annotators(ratings, seed)
    return [*profiles["annotator"][profiles["flag"].isin(FLAGS)]]


def _truth(ratings: Ratings, kept: BoolArray) -> dict[str, Any]:
    levels = scored_levels(ratings)
    if levels is None or (ratings.scale.has_order and len(levels) > _MOST_TRUE_POINTS):
        raise InputError(
            f"--target truth needs categories or a scale of at most {_MOST_TRUE_POINTS} points, "
            f"and the scale {ratings.scale} is finer. Use --target panel."
        )
    codes = ratings.texts.codes, ratings.annotators.codes, levels.searchsorted(ratings.values)
    text, annotator, answer = (each[kept] for each in codes)
    shares = true_answers(text, annotator, answer, (ratings.texts.count, len(levels)))
    lower, upper = (levels[(shares.cumsum(axis=1) >= at).argmax(axis=1)] for at in (0.05, 0.95))
    mean = shares @ levels
    bounds = {"mean": mean, "lower": np.minimum(lower, mean), "upper": np.maximum(upper, mean)}
    return _chosen(ratings, levels, shares, levels[shares.argmax(axis=1)]) | bounds


def _panel(ratings: Ratings, kept: BoolArray, flagged: BoolArray, seed: int) -> dict[str, Any]:
    scale, texts, levels = ratings.scale, ratings.texts, levels_of(ratings)
    trusted = kept & ~flagged if (kept & ~flagged).any() else kept
    weights = np.where(trusted, 1.0, kept * _FLAGGED_WEIGHT)
    absent = predict_absent(ratings, trusted, levels, seed, _MOST_PAIRS)
    total = texts.sums(weights) + absent.count

    others = (absent.shares @ levels - scale.low) / scale.width
    found = others, *mean_bounds(absent, others, texts.sums(trusted).astype(np.intp))
    given = texts.sums(weights * ratings.values)
    bounds = {
        name: scale.nearest((given + absent.count * (scale.low + scale.width * place)) / total)
        for name, place in zip(("mean", "lower", "upper"), found, strict=True)
    }
    if scored_levels(ratings) is None:
        return {"label": bounds["mean"], "confidence": np.nan} | bounds
    votes = counts(texts.codes, levels.searchsorted(ratings.values), absent.shares.shape, weights)
    shares = (votes + absent.count[:, None] * absent.shares) / total[:, None]
    return _chosen(ratings, levels, shares, best_labels(ratings, shares, levels)) | bounds


def _chosen(
    ratings: Ratings, levels: FloatArray, shares: FloatArray, labels: FloatArray
) -> dict[str, Any]:
    words = ratings.scale.labels(labels)
    return {
        "label": labels if words is None else words.astype("str"),
        "confidence": shares[np.arange(len(shares)), levels.searchsorted(labels)],
        **{f"p_{ratings.scale.show(level)}": shares[:, n] for n, level in enumerate(levels)},
    }
