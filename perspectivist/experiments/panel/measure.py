"""One dataset's tables: its annotators, its texts, its agreement and its factions."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.data.collection import collection_of, tie_breakers
from perspectivist.data.ratings import Ratings
from perspectivist.data.scale import Scale
from perspectivist.experiments.panel.examples import examples
from perspectivist.inference.dependence import documents, recurring_pairs
from perspectivist.inference.signal import why_nothing_to_tell
from perspectivist.inference.summary import LEVEL
from perspectivist.people.agreement import krippendorff_alpha, most_pairs, pair_agreement
from perspectivist.people.attributes import Groups
from perspectivist.people.profiles import assess, least_leaning
from perspectivist.people.texts import (
    BY_CHANCE,
    KINDS,
    WITHIN,
    agreed_within,
    describe_texts,
    unclear_by_chance,
)
from perspectivist.runs.profiles import PROFILES
from perspectivist.seeds import generator

PANELS, TEXTS, ALPHA = "panels", "texts", "alpha"
TEXT_VOTES, FACTION_TRAITS = "text_votes", "faction_attributes"
TABLES = (PANELS, PROFILES, TEXTS, ALPHA, TEXT_VOTES, FACTION_TRAITS)

# κ and τ are for a first look here. `annotators` compares far more pairs.
_MOST_PAIRS, _MOST_COMPARISONS = 200_000, 5_000_000


def measure(ratings: Ratings, seed: int, smallest: int = 5) -> dict[str, pd.DataFrame]:
    """Those of `TABLES` that have rows for a cleaned dataset, each with the column `dataset`.

    Attributes describe only groups of at least `smallest` annotators.
    """
    assessed = assess(ratings, seed)
    profiles, factions, is_counted = assessed.profiles, assessed.factions, assessed.is_counted
    texts = describe_texts(ratings, profiles, is_counted)
    rows = _compared(assessed.merged)
    alphas = krippendorff_alpha(rows, generator(seed, "alpha"), ordered=ratings.scale.has_order)
    about = {
        "nothing_to_tell": "" if factions.count else why_nothing_to_tell(ratings),
        **_agreement(ratings.scale, rows, alphas, ratings.annotators.names[is_counted]),
        **{f"division_{name}": value for name, value in asdict(factions.division).items()},
        "least_leaning": least_leaning(ratings),
        "are_opposed": factions.are_opposed,
        **texts["kind"].value_counts().reindex(KINDS, fill_value=0),
        BY_CHANCE: unclear_by_chance(ratings, profiles, is_counted, generator(seed, "unclear")),
        WITHIN: agreed_within(ratings),
        "collection": collection_of(ratings).value,
    }
    tables = {
        PANELS: pd.DataFrame([about]),
        PROFILES: profiles,
        TEXTS: texts,
        ALPHA: alphas,
        TEXT_VOTES: examples(ratings, profiles, texts),
        FACTION_TRAITS: pd.DataFrame(_traits(ratings, profiles, smallest)),
    }
    name = ratings.origin.name
    return {
        key: table.assign(dataset=name)[
            ["dataset", *table.columns.drop("dataset", errors="ignore")]
        ]
        for key, table in tables.items()
        if len(table)
    }


def _compared(ratings: Ratings) -> pd.DataFrame:
    """The ratings on which agreement is measured. A tie-breaker's always agree with someone."""
    people = ratings.annotators
    rows = pd.DataFrame(
        {"item": ratings.texts.codes, "annotator": people.codes, "rating": ratings.values}
    )
    rows["name"] = people.to_pandas()
    units = documents(ratings) or recurring_pairs(ratings)
    if units is not None:
        rows["document"] = units.codes
    return rows[~tie_breakers(ratings)[people.codes]]


def _agreement(
    scale: Scale, rows: pd.DataFrame, alphas: pd.DataFrame, counted: "pd.Index[str]"
) -> dict[str, Any]:
    level = "interval" if scale.has_order and rows["rating"].nunique() > 2 else "nominal"
    own = alphas.set_index("level").reindex([level]).iloc[0].astype(float)
    found = {"level": level, **own[["alpha", "ci_low", "ci_high"]]}
    found |= dict.fromkeys(["alpha_unflagged", "same", "same_by_chance", "kappa", "tau"], np.nan)
    is_counted = rows["name"].isin(counted)
    if not is_counted.all():
        without = krippendorff_alpha(rows[is_counted], None, ordered=scale.has_order)
        found["alpha_unflagged"] = without.set_index("level")["alpha"].get(level, np.nan)
    sizes = rows.groupby("item")["rating"].transform("size")
    shared = sizes > 1
    if shared.any() and scale.levels(rows["rating"].to_numpy()) is not None:
        alike = rows.groupby(["item", "rating"])["rating"].transform("size")
        found["same"] = ((alike - 1) / (sizes - 1))[shared].mean()
        found["same_by_chance"] = (rows["rating"][shared].value_counts(normalize=True) ** 2).sum()
    if 0 < most_pairs(rows) <= _MOST_PAIRS and sizes.sum() <= _MOST_COMPARISONS:
        pairs = pair_agreement(rows, scale.low)
        found["kappa"] = pairs["kappa"].mean()
        found["tau"] = pairs["tau"].mean() if scale.has_order else np.nan
    return found


def _traits(ratings: Ratings, profiles: pd.DataFrame, smallest: int) -> Iterator[dict[str, Any]]:
    """The levels that are commoner in a faction than in the others, by Fisher's exact test.

    A level is given only if at least `smallest` of the members have it.
    """
    faction = profiles.set_index("annotator")["faction"].dropna()
    if ratings.attributes is None or faction.empty:
        return
    from scipy.stats import hypergeom

    levels = Groups.of(ratings.attributes, faction.index, smallest).levels
    tests = levels.nunique().sum() * faction.nunique()
    for attribute, own in levels.items():
        counts = pd.crosstab(faction, own)
        everyone = counts.to_numpy().sum()
        for number, level in product(counts.index, counts.columns):
            members = counts[level].to_dict()[number]
            size, have = counts.loc[number].to_numpy().sum(), counts[level].sum()
            p = hypergeom.sf(members - 1, everyone, have, size) * tests
            if p < LEVEL and smallest <= members:
                yield {
                    **{"faction": number, "attribute": attribute, "level": level},
                    **{
                        "share": members / size,
                        "others": (have - members) / (everyone - size),
                        "p": p,
                    },
                }
