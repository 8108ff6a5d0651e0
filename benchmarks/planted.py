"""Simulated panels without factions, and ways to plant people in any panel."""

from dataclasses import replace

import numpy as np

from perspectivist.data.categories import Categories
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings, from_columns
from perspectivist.data.scale import Scale

FIVE, FLOOR, RARE = (-1.3, -0.4, 0.4, 1.3), (0.4, 1.0, 1.5, 2.0), (1.6,)
UNEQUAL = {"offsets": 0.5, "slopes": 0.3, "noises": 0.4}
# Everyone in these sees the texts alike.
PANELS = {
    "alike": {},
    "unequal noise": {"noises": 0.6},
    "offsets": {"offsets": 0.7},
    "slopes": {"slopes": 0.5},
    "floor": {"cuts": FLOOR, **UNEQUAL},
    "floor, dense": {"cuts": FLOOR, "people": 40, "per_text": 40, "texts": 300, **UNEQUAL},
    "skewed texts": {"cuts": FLOOR, "skewed": True, "people": 20, **UNEQUAL},
    "two levels of harshness": {"cuts": FLOOR, "people": 20, "tiers": 0.6},
    "blocks": {"blocks": True, "per_text": 6, **UNEQUAL},
    "rare label, six people": {"cuts": RARE, "people": 6, "per_text": 6, "texts": 1000, **UNEQUAL},
    "rare label": {"cuts": RARE, "people": 30, "texts": 1500, **UNEQUAL},
    "continuous": {"cuts": None, **UNEQUAL},
    "four categories": {"categories": 4, **UNEQUAL},
    "four categories, dense": {"categories": 4, "people": 12, "per_text": 12, **UNEQUAL},
}


def one_view(
    seed: int,
    *,
    texts: int = 600,
    people: int = 60,
    per_text: int = 8,
    cuts: tuple[float, ...] | None = FIVE,
    categories: int = 0,
    offsets: float = 0.0,
    slopes: float = 0.0,
    noises: float = 0.0,
    tiers: float = 0.0,
    skewed: bool = False,
    blocks: bool = False,
) -> Ratings:
    """Ratings of offset + slope × the text's value + noise, cut into levels.

    With `categories`, a text has a value for each, and a person names the one that seems highest.
    `offsets`, `slopes` and `noises` are their spreads between people.
    """
    rng, width = np.random.default_rng(seed), categories or 1
    text = np.repeat(np.arange(texts), per_text)
    who = rng.random((texts, people)).argsort(axis=1)[:, :per_text].ravel()
    if blocks:
        who = text % (people // per_text) * per_text + np.arange(len(text)) % per_text
    value = rng.exponential(size=(texts, width)) - 1 if skewed else rng.normal(size=(texts, width))
    offset = rng.normal(size=(people, width)) * offsets + tiers * (-1) ** np.arange(people)[:, None]
    slope, noise = (np.exp(rng.normal(size=(people, 1)) * each) for each in (slopes, noises))
    seen = offset[who] + slope[who] * value[text]
    seen += 0.7 * noise[who] * rng.normal(size=seen.shape)
    if categories:
        values, scale = seen.argmax(axis=1), Categories.of(f"kind {n}" for n in range(categories))
    elif cuts is None:
        values, scale = (50 + 15 * seen[:, 0]).clip(0, 100).round(2), Scale(0, 100)
    else:
        values, scale = 1 + np.digitize(seen[:, 0], cuts), Scale(1, len(cuts) + 1)
    origin = Origin(name="simulated", family="simulated", simulated=True)
    return from_columns([f"t{n}" for n in text], [f"a{n:03}" for n in who], values, scale, origin)


def opposite(ratings: Ratings) -> np.ndarray:
    """Each rating on the scale turned round or, without an order, the next category."""
    scale = ratings.scale
    if scale.has_order:
        return scale.low + scale.high - ratings.values
    return (ratings.values + 1) % (scale.high + 1)


def chosen(ratings: Ratings, count: int, rng: np.random.Generator) -> np.ndarray:
    """Some of the annotators who gave at least 40 ratings."""
    return rng.permutation(np.flatnonzero(ratings.annotators.sizes() >= 40))[:count]


def with_careless(ratings: Ratings, each: int, seed: int) -> tuple[Ratings, dict[int, str]]:
    """Make `each` annotators constant, as many random and as many reversed, and tell which.

    Every other random one draws evenly from the scale, and the rest from the panel's ratings.
    """
    rng, values = np.random.default_rng(seed), ratings.values.copy()
    people, levels = chosen(ratings, 3 * each, rng), np.unique(ratings.values)
    names = ("constant", "random", "reversed")[: 2 + ratings.scale.has_order]
    kinds = {int(who): names[n // each] for n, who in enumerate(people[: each * len(names)])}
    for n, (who, kind) in enumerate(kinds.items()):
        own = ratings.annotators.codes == who
        drawn = rng.choice(ratings.values if (n + seed) % 2 else levels, own.sum())
        planted = {"constant": rng.choice(levels), "random": drawn}
        values[own] = planted.get(kind, opposite(ratings)[own])
    return replace(ratings, values=values), kinds


def with_minority(
    ratings: Ratings, people: float, opposed: float, seed: int
) -> tuple[Ratings, np.ndarray]:
    """Let this share of the annotators say the opposite on this share of the texts."""
    rng = np.random.default_rng(seed)
    members = chosen(ratings, round(people * (ratings.annotators.sizes() >= 40).sum()), rng)
    turned = (rng.random(ratings.texts.count) < opposed)[ratings.texts.codes]
    turned &= np.isin(ratings.annotators.codes, members)
    return replace(ratings, values=np.where(turned, opposite(ratings), ratings.values)), members


def with_circle(
    ratings: Ratings, people: int, opposed: float, seed: int
) -> tuple[Ratings, np.ndarray]:
    """Add a few people who rate one annotator's texts, and say the opposite on a share of them.

    Each starts from a rating that someone in the panel gave the text, drawn for them alone.
    """
    rng, texts = np.random.default_rng(seed), ratings.texts
    own = texts.codes[ratings.annotators.codes == chosen(ratings, 1, rng)[0]]
    turned = np.tile(rng.random(len(own)) < opposed, people)
    rated = np.tile(own, people)
    rows = np.searchsorted(texts.codes, rated) + rng.integers(texts.sizes()[rated])
    names = [f"planted {n}" for n in range(people)]
    planted = from_columns(
        [*texts.names[np.r_[texts.codes, rated]]],
        [*ratings.annotators.names[ratings.annotators.codes], *np.repeat(names, len(own))],
        np.r_[ratings.values, np.where(turned, opposite(ratings)[rows], ratings.values[rows])],
        ratings.scale,
        ratings.origin,
    )
    return planted, planted.annotators.names.get_indexer(names)
