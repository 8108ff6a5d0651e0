"""Simulated panels of factions, with judges whose allegiance is known."""

from dataclasses import dataclass

import numpy as np

from perspectivist.data.categories import Categories
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings, from_columns
from perspectivist.data.scale import Scale


@dataclass
class Planted:
    ratings: Ratings
    faction: np.ndarray  # Of each annotator.
    judges: dict[str, np.ndarray]


def planted(
    seed, sizes=(6, 6), *, texts=300, per_text=6, categories=0, noise=(1, 1, 1), parting=0.4
):
    """Factions that part on a share of the texts, on the scale 1:5 or on some categories.

    The judges copy the first faction or the last, take a faction at random for each text, or sit
    between the factions. All are as noisy as a typical person, and on 1:5 people have offsets.
    """
    rng, count = np.random.default_rng(seed), len(sizes)
    faction = np.repeat(np.arange(count), sizes)
    text = np.repeat(np.arange(texts), per_text)
    who = rng.random((texts, len(faction))).argsort(axis=1)[:, :per_text].ravel()
    care = np.array(noise)[faction] * rng.uniform(0.7, 1.3, len(faction))
    parts = rng.random((texts, 1)) < parting
    if categories:
        turns = rng.random((texts, categories)).argsort(axis=1)
        views = np.where(parts, turns[:, np.arange(count) % categories], turns[:, :1])
        scale, offsets = Categories.of(f"c{n}" for n in range(categories)), np.zeros(len(faction))
    else:
        apart = rng.random((texts, count)).argsort(axis=1) / (count - 1) * 2 - 1
        views = rng.normal(3, 0.8, (texts, 1)) + parts * apart
        scale, offsets = Scale(1, 5), rng.normal(0, 0.3, len(faction))

    def answers(meant, noise):
        if categories:
            slips = rng.random(len(meant)) < 0.2 * noise
            return np.where(slips, rng.integers(categories, size=len(meant)), meant).astype(float)
        return (meant + 0.6 * noise * rng.normal(size=len(meant))).round().clip(1, 5)

    values = answers(views[text, faction[who]] + offsets[who], care[who])
    meant = {
        "first": views[:, 0],
        "last": views[:, -1],
        "even": views[np.arange(texts), rng.integers(count, size=texts)],
    } | ({} if categories else {"between": views.mean(axis=1)})
    origin = Origin(name="planted", family="planted", simulated=True)
    names = (
        np.char.add(mark, np.char.zfill(each.astype(str), 7))
        for mark, each in zip("ta", (text, who), strict=True)
    )
    ratings = from_columns(*names, values, scale, origin)
    return Planted(ratings, faction, {name: answers(each, 1) for name, each in meant.items()})
