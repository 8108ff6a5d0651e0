"""Answers about systems whose true scores are known."""

import numpy as np
import pandas as pd
from scipy.special import expit

from perspectivist.measures.systems.outcomes import Outcomes


def comparisons(rng, strengths, prompts=15, raters=20, pairs=30, votes=3, spread=0.5, first=0.0):
    """A row for each vote. Each prompt and each rater has its own liking for each system."""
    count = len(strengths)
    left = rng.integers(count, size=prompts * pairs)
    right = (left + rng.integers(1, count, len(left))) % count
    texts = np.repeat(np.arange(len(left)), votes)
    prompt = texts // pairs
    rater = rng.random((len(left), raters)).argsort(axis=1)[:, :votes].ravel()
    by_prompt = rng.normal(0, spread, (prompts, count))
    by_rater = rng.normal(0, spread, (raters, count))
    sides = [
        np.asarray(strengths)[side] + by_prompt[prompt, side] + by_rater[rater, side]
        for side in (left[texts], right[texts])
    ]
    rows = pd.DataFrame({"id": texts, "prompt": prompt, "worker": rater})
    rows = rows.assign(left=left[texts], right=right[texts])
    return rows.assign(value=votes_for(rng, sides[0] - sides[1] + first))


def votes_for(rng, leads, ties=0.0):
    """The first side's share of each win."""
    wins = (rng.random(len(leads)) < expit(leads)).astype(float)
    return np.where(rng.random(len(leads)) < ties, 0.5, wins)


def scores_in_the_long_run(strengths, spread=0.5):
    """The log strengths that endless prompts and raters give, whose likings flatten the wins."""
    from perspectivist.models.bradley_terry import log_strengths

    noise, weights = np.polynomial.hermite_e.hermegauss(40)
    leads = np.subtract.outer(strengths, strengths)[..., None] + 2 * spread * noise
    return log_strengths(expit(leads) @ weights / weights.sum() * (1 - np.eye(len(strengths))))


def ratings(rng, means, prompts=15, raters=8, votes=2, spread=0.5):
    """A row for each rating of each system's output for each prompt."""
    count = len(means)
    texts = np.repeat(np.arange(prompts * count), votes)
    prompt, system = np.divmod(texts, count)
    rater = rng.random((prompts * count, raters)).argsort(axis=1)[:, :votes].ravel()
    value = np.asarray(means)[system] + rng.normal(0, spread, len(texts))
    value += rng.normal(0, 2 * spread, prompts)[prompt] + rng.normal(0, spread, raters)[rater]
    value += rng.normal(0, spread / 2, prompts * count)[texts]
    columns = {"id": texts, "prompt": prompt, "worker": rater, "system": system, "value": value}
    return pd.DataFrame(columns)


def outcomes_of(rows):
    """Such rows as the measures take them. Without a `worker`, they are one judge's."""
    systems = rows[["left", "right"] if "left" in rows else ["system"]].to_numpy()
    lengths = rows.filter(like="length").to_numpy(float)
    return Outcomes(
        systems,
        rows["value"].to_numpy(float),
        rows["id"].to_numpy(),
        rows.get("prompt", rows["id"]).to_numpy(),
        rows.get("worker", 0 * rows["id"]).to_numpy(),
        lengths if lengths.size else np.full(systems.shape, np.nan),
    )


def as_written(rows):
    """Comparisons as a user's file has them."""
    names = {side: "model " + rows[side].astype(str) for side in ("left", "right")}
    winners = rows["value"].map({1: "left", 0.5: "tie", 0: "right"})
    return rows.drop(columns="value").assign(**names, winner=winners)
