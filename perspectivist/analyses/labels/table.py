"""The table of labels: a row for each text, with its label, distribution and uncertainty."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.analyses.labels import notes
from perspectivist.analyses.labels.layouts import (
    LONG,
    PAIRS,
    WIDE,
    as_pairs,
    as_wide,
    require_layout,
    votes_by_side,
)
from perspectivist.analyses.labels.unrated import from_features
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.annotations import details_of
from perspectivist.data.categories import Categories
from perspectivist.data.cleaning import one_per_pair
from perspectivist.data.collection import Collection, collection_of, tie_breakers
from perspectivist.data.ratings import Ratings, as_values_of, by_first_use
from perspectivist.errors import InputError, quote
from perspectivist.measures.annotators.copies import find_copies
from perspectivist.measures.annotators.gold import Gold
from perspectivist.measures.annotators.profiles import careless_or_minority
from perspectivist.measures.labels.absent import is_graded, levels_of
from perspectivist.measures.labels.choosing import Choice, choose_labels
from perspectivist.measures.labels.estimates import Estimates, votes_of
from perspectivist.measures.labels.panel import has_unlinked_teams, panel_estimates
from perspectivist.measures.labels.rows import as_in_file
from perspectivist.measures.labels.truth import truth_estimates, truth_levels
from perspectivist.measures.labels.unrated import UnratedLabels, as_one_rater
from perspectivist.runs.pseudonyms import annotators_named, pseudonyms_in
from perspectivist.stats.seeds import generator
from perspectivist.study.plan import pseudonym_key

TARGETS = ("panel", "truth")

_VOTES_THAT_TELL = 10
_WHENCE = (
    " from a report on this very file, read with the same options. For the names of any other "
    "report, such as one on an earlier export, give its folder to --pseudonyms."
)


@dataclass(frozen=True, eq=False)
class Labels:
    """The table, and what was done to make it.

    Attributes:
        notes: Sentences on what was left out, discounted, overruled and settled.
        warnings: The same, without those that say that nothing was.
        votes: For preferences, what `votes_by_side` gives.
        of_unrated: The labels of texts that only the features know, by their keys.
    """

    table: pd.DataFrame
    notes: list[str]
    warnings: list[str]
    votes: pd.DataFrame = field(default_factory=pd.DataFrame)
    of_unrated: pd.DataFrame | None = None


def require_target(target: str) -> None:
    """Refuse anything but one of `TARGETS`."""
    if target not in TARGETS:
        raise InputError(f"{quote(target)} is no target. Choose --target panel or --target truth.")


def label_texts(
    datasets: Sequence[Ratings],
    target: str = "panel",
    without: Iterable[str] = (),
    seed: int = 0,
    *,
    layout: str = LONG,
    key: "pd.Series[str] | None" = None,
    real_names: bool = False,
) -> Labels:
    """Label every text of each question, leaving out the ids or pseudonyms in `without`.

    Those who are in the `key` have its pseudonyms.

    Raises:
        InputError: If the target does not suit a scale, or a name is unknown.
    """
    require_target(target)
    require_layout(layout, datasets)
    sources = [(pseudonym_key(each), each.annotators.names) for each in datasets]
    pseudonyms = pseudonyms_in(sources, key)
    left_out = annotators_named(without, pseudonyms, "--without", _WHENCE)
    names = {str(who): quote(who) if real_names else name for who, name in pseudonyms.items()}
    parts = [_labelled(ratings, target, left_out, seed, names, layout) for ratings in datasets]
    parts = [
        _laid_out(ratings, part, layout) for ratings, part in zip(datasets, parts, strict=True)
    ]
    if len(parts) == 1:
        return parts[0]
    together = _together(datasets, parts)
    if layout == WIDE:
        return replace(together, table=as_wide(datasets, [part.table for part in parts]))
    return together


def _laid_out(ratings: Ratings, labels: Labels, layout: str) -> Labels:
    """One question's labels, which have a row for each of its texts, as the user wants them."""
    if layout != PAIRS:
        return replace(labels, table=as_in_file(ratings, labels.table, labels.of_unrated))
    pairs = as_pairs(ratings, labels.table, labels.votes)
    entries, count = ratings.as_written.entries, len(labels.table)
    merged = 0 if entries is None else int(entries["key"][entries["id"] != ""].duplicated().sum())
    ties = [*notes.on_pairs(count - len(pairs), count, merged)]
    return Labels(pairs, labels.notes + ties, labels.warnings + ties)


def _together(datasets: Sequence[Ratings], parts: Sequence[Labels]) -> Labels:
    """The labels of several questions, each under its name."""
    tables, said, warned = [], [], []
    are_alike = len({str(part.table.dtypes.get("label")) for part in parts}) == 1
    for ratings, part in zip(datasets, parts, strict=True):
        table, origin = part.table.copy(deep=False), ratings.origin
        table.insert(2, "question", origin.question or origin.name)
        tables.append(table if are_alike else table.astype({"label": "str"}))
        said += [f"For {origin.name}: {note}" for note in part.notes]
        warned += [f"For {origin.name}: {note}" for note in part.warnings]
    return Labels(pd.concat(tables, ignore_index=True), said, warned)


def _labelled(
    every: Ratings,
    target: str,
    without: Container[str],
    seed: int,
    names: Mapping[str, str],
    layout: str,
) -> Labels:
    single = every.take(one_per_pair(every, seed))
    kept = np.array([who not in without for who in single.annotators.names])
    if not kept.any():
        raise InputError(f"--without leaves no rating of {quote(every.origin.name)}. Name fewer.")
    ratings = by_first_use(single.take(kept[single.annotators.codes]))
    gold = _gold(every, single, ratings)
    is_gold = ~np.isnan(gold) & (target == "truth")
    estimates, taught, warned = _estimates(ratings, target, seed, names, gold)
    if estimates.obstacle is not None:
        warned.append(notes.on_obstacle(estimates.obstacle))
    columns: dict[str, Any] = {"ratings": ratings.texts.sizes()}
    routine = [*notes.on_gold(int(np.sum(~np.isnan(gold))), is_used=target == "truth")]
    if estimates.shares is None:
        columns |= {"label": estimates.mean, "confidence": np.nan}
    else:
        choice = _choice(ratings, estimates.shares, target, seed).held_to(estimates.shares, is_gold)
        columns |= _columns(every, ratings, estimates.shares, choice.level)
        if target == "truth":
            taught = as_one_rater(ratings, levels_of(ratings)[choice.level])
        if estimates.obstacle is not None:
            # Many votes tell what share of a panel would agree, but not who is right.
            is_known = (ratings.texts.sizes() >= _VOTES_THAT_TELL) & (target == "panel")
            columns["confidence"] = np.where(is_known | is_gold, columns["confidence"], np.nan)
        if choice.is_overruled.any() or choice.was_tied.any():
            warned.append(notes.on_choice(choice))
        else:
            routine.append(notes.on_choice(choice))
    if not isinstance(ratings.scale, Categories):
        columns |= {"mean": estimates.mean, "lower": estimates.lower, "upper": estimates.upper}
    of_unrated, said = None, [*notes.on_features_in_pairs(has_features=every.features is not None)]
    if layout != PAIRS:
        unrated, said = from_features(every, ratings, taught, target, seed)
        of_unrated = _of_unrated(every, ratings, unrated) if unrated else None
    warned += said
    # A text whose ratings were all left out is among those of `every`, and of the unrated too.
    table = pd.concat([pd.DataFrame(columns, ratings.texts.names), of_unrated])
    table = table.reindex(every.texts.names)
    table["ratings"] = table["ratings"].fillna(0).astype(int)
    blank = int(table["label"].isna().sum())
    warned = [*notes.on_rows(len(every) - len(single), len(single) - len(ratings), blank), *warned]
    labels = Labels(table.reset_index(drop=True), warned + routine, warned, of_unrated=of_unrated)
    if every.as_written.sides:
        return replace(labels, votes=votes_by_side(ratings, is_gold, every.texts.names))
    return labels


def _of_unrated(every: Ratings, ratings: Ratings, unrated: UnratedLabels) -> pd.DataFrame:
    columns: dict[str, Any] = {"ratings": 0, "label": unrated.mean, "confidence": np.nan}
    if unrated.level is not None:
        columns |= _columns(every, ratings, unrated.shares, unrated.level)
        columns["confidence"] = unrated.confidence
    if not isinstance(ratings.scale, Categories):
        columns |= {"mean": unrated.mean, "lower": unrated.lower, "upper": unrated.upper}
    return pd.DataFrame(columns, unrated.texts)


def _gold(every: Ratings, single: Ratings, ratings: Ratings) -> FloatArray:
    """The right answer to each text of `ratings`, on its own scale, or NaN."""
    gold = Gold.of(single, details_of(every, single))
    if gold is None:
        return np.full(ratings.texts.count, np.nan)
    return as_values_of(ratings, gold.for_texts(ratings), single)


def _estimates(
    ratings: Ratings, target: str, seed: int, names: Mapping[str, str], gold: FloatArray
) -> tuple[Estimates, Ratings, list[str]]:
    """Estimate with copies as one rater. Also give the ratings that count, and say whose do not."""
    copies, everyone = find_copies(ratings), ratings.annotators.names
    said = [
        notes.on_copies(
            [names[who] for who in everyone[group]], copies.same[group[0]], copies.usual[group[0]]
        )
        for group in copies.groups
    ]
    merged = copies.merged(ratings)
    if target == "truth":
        return truth_estimates(merged, truth_levels(ratings), gold), merged, said
    people = merged.annotators
    careless, minority = careless_or_minority(merged, seed)
    said += notes.on_flags(
        *([names[who] for who in people.names[each]] for each in (careless, minority))
    )
    if has_unlinked_teams(merged):
        said.append(notes.ON_UNLINKED_TEAMS)
    is_flagged = careless[people.codes]
    estimates = panel_estimates(merged, levels_of(ratings), is_flagged, seed)
    return estimates, merged.take(~is_flagged), said


def _choice(ratings: Ratings, shares: FloatArray, target: str, seed: int) -> Choice:
    return choose_labels(
        shares,
        votes_of(ratings, levels_of(ratings)),
        generator(seed, "ties"),
        by_median=is_graded(ratings) and target == "panel",
        may_overrule=not _has_last_word(ratings, target),
    )


def _has_last_word(ratings: Ratings, target: str) -> bool:
    """Whether the votes stand, since raters were called in to settle disputes.

    Under `truth` that takes a senior. Ordinary raters, as `next` sends them, are weighed as ever.
    """
    if collection_of(ratings) != Collection.ESCALATED:
        return False
    return target == "panel" or bool(tie_breakers(ratings).any())


def _columns(
    every: Ratings, ratings: Ratings, shares: FloatArray, level: IntArray
) -> dict[str, FloatArray]:
    """`label`, `confidence` and `p_VALUE`, with any categories numbered as they were read."""
    levels = as_read = levels_of(ratings)
    if isinstance(every.scale, Categories):
        as_read = np.array([every.scale.names.index(ratings.scale.show(each)) for each in levels])
    return {
        "label": as_read[level],
        "confidence": shares[np.arange(len(shares)), level],
        **{f"p_{every.scale.show(as_read[at])}": shares[:, at] for at in np.argsort(as_read)},
    }
