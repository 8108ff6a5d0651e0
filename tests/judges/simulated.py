"""Simulated panels with one truth, and judges whose quality is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perspectivist.data.categories import Categories
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings, from_columns
from perspectivist.data.scale import Scale
from perspectivist.measures.judges.agreement import agreement
from perspectivist.measures.judges.assessment import default_scoring
from perspectivist.measures.judges.bench import Bench
from perspectivist.measures.judges.reference import Reference
from perspectivist.measures.judges.resampling import bootstrap_of
from perspectivist.measures.judges.signoff import Evidence

# Each kind's answers with their shares, the one that matters first, and how often a human slips.
KINDS = {
    "yes/no": ({"fail": 0.2, "pass": 0.8}, 0.15),
    "rare label": ({"fail": 0.02, "pass": 0.98}, 0.15),
    "categories": ({"bug": 0.1, "account": 0.4, "billing": 0.3, "other": 0.18, "legal": 0.02}, 0.2),
    "preferences": ({"tie": 0.2, "first": 0.4, "second": 0.4}, 0.3),
}
ORDERED = "1 to 5"


@dataclass
class Simulated:
    ratings: Ratings
    judges: dict[str, np.ndarray]
    document: np.ndarray  # Of each text.

    def bench(self, **facts):
        return Bench(self.ratings, default_scoring(self.ratings), **facts)

    def sheet(self, *judges):
        """A row for each text, with a column for each annotator and for each of these judges."""
        words = np.vectorize(self.ratings.scale.word)
        rows = self.ratings.to_pandas().assign(rating=words(self.ratings.values))
        wide = rows.pivot(index="text", columns="annotator", values="rating")
        return wide.assign(**{f"gpt {name}": words(self.judges[name]) for name in judges})


def simulated(kind, seed, *, texts=300, humans=3, documents=None, variety=0.0):
    """A panel in which everyone rates every text, and judges of each quality.

    `variety` is how much people differ: the standard deviation of their leaning on 1 to 5, and of
    the logarithm of their rate of slips. The human-like judge is one more such person. With
    `documents`, each person and judge is better on some documents than on others.
    """
    rng = np.random.default_rng(seed)
    document = np.arange(texts) % (documents or texts)

    def care(factor):
        by_document = rng.gamma(2, 1 / 2, documents)[document] if documents else 1
        return factor * by_document * np.exp(rng.normal(0, variety))

    if kind == ORDERED:
        truth, scale = rng.normal(3.3, 1, texts), Scale(1, 5)

        def rater(factor=1.0):
            noise = 0.6 * care(factor) * rng.normal(size=texts)
            return (truth + factor * rng.normal(0, variety) + noise).round().clip(1, 5)

        careful = rater(0.5)
        is_missed = (careful <= 2) & (rng.random(texts) < 0.5)
        judges = {"constant": np.full(texts, 3.0), "never low": careful.clip(2)}
        judges["misses half"] = np.where(is_missed, 3, careful)
    else:
        shares, slips = KINDS[kind]
        scale, weights = Categories.of(shares), np.array([*shares.values()])
        truth = rng.choice(len(shares), texts, p=weights)

        def rater(factor=1.0):
            # A slip follows the answers' shares, so that a rare label stays rare.
            is_slip = rng.random(texts) < slips * care(factor)
            return np.where(is_slip, rng.choice(len(shares), texts, p=weights), truth) * 1.0

        usual = rater()
        is_missed = (usual == 0) & (rng.random(texts) < 0.5)
        judges = {"constant": np.full(texts, 1.0), "misses half": np.where(is_missed, 1, usual)}
    judges |= {"random": rng.permutation(rater()), "human-like": rater(), "better": rater(0.3)}
    ratings = from_columns(
        [f"t{n:05}" for n in range(texts)] * humans,
        np.repeat([f"rater{n}" for n in range(humans)], texts),
        np.concatenate([rater() for _ in range(humans)]),
        scale,
        Origin(name="simulated", family="simulated", simulated=True),
    )
    return Simulated(ratings, judges, document)


def evidence(bench, judges):
    """The evidence on each of some judges, whose unreadable answers are infinite."""
    reference, bootstrap = Reference(bench), bootstrap_of(bench, 0)
    return {
        name: Evidence.of(
            reference, judge, np.isfinite(judge), agreement(bench, judge, bootstrap), bootstrap
        )
        for name, judge in judges.items()
    }


def reasons(bench, judges, epsilon=0.15):
    """The reason for each judge's verdict."""
    found = evidence(bench, judges)
    return pd.Series({name: each.reason(epsilon) for name, each in found.items()}, dtype=object)
