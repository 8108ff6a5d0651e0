"""Simulated panels in which there is nothing to find, and one with planted effects."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings, from_columns
from perspectivist.data.scale import Scale
from perspectivist.data.simulate import simulate_panel

SIZES = (3, 5, 8, 12, 20, 40, 100)
RANDOM, ALIKE, VARIED, PLANTED = "random", "alike", "varied", "planted"

# The wording hints at a text's value, so that a classifier has something to learn.
_WORDS = ("kind", "plain", "rude")
_CUTS = {2: (0.6,), 5: (-1.2, -0.4, 0.4, 1.2)}


@dataclass(frozen=True)
class Panel:
    """How a panel is made.

    Attributes:
        annotators: How many people rate.
        raters: `RANDOM` ones ignore the text. `ALIKE` ones all see its value through equal noise.
            `VARIED` ones each have an offset and a noise of their own, unrelated to anything else.
            `PLANTED` ones are `simulate_panel`'s, with 100 ratings each.
        dense: Whether people rate the same texts, or three of them rate each text.
        balanced: Whether all rate equally much, or their activity is log-normal.
        points: 2 or 5, the points of the scale.
        questions: How many questions the same people answer. Their answers correlate at 0.8.
        seeds: How many seeds a study of the panel takes.
        families: How many such panels a study has.
    """

    annotators: int
    raters: str = RANDOM
    dense: bool = True
    balanced: bool = True
    points: int = 5
    questions: int = 1
    seeds: int = 1
    families: int = 1

    def datasets(self, rng: np.random.Generator) -> list[Ratings]:
        """The ratings of each family and question."""
        if self.raters == PLANTED:
            shape = {"texts": 20 * self.annotators, "annotators": self.annotators, "per_text": 5}
            return [simulate_panel(**shape, noise=0.8, seed=int(rng.integers(2**31)))]
        return [each for n in range(self.families) for each in self._questions(f"panel {n}", rng)]

    def attributes(self, rng: np.random.Generator) -> pd.DataFrame:
        """Two groupings and a trait. They are random, except in a planted panel."""
        people = np.arange(self.annotators)
        half, quarter = (rng.permutation(people) % each == 0 for each in (2, 4))
        trait = rng.normal(size=len(people))
        if self.raters == PLANTED:
            half = np.isin(people % 10, (0, 7, 8, 9))
            trait += 3 * (people % 10 == 7) * np.where(people % 20 < 10, 1, -1)
        columns = {"half": np.where(half, "a", "b"), "quarter": np.where(quarter, "a", "b")}
        return pd.DataFrame({"annotator": _names(people), **columns, "trait": trait})

    def _questions(self, family: str, rng: np.random.Generator) -> list[Ratings]:
        text, who = self._assignments(rng)
        people, varied = self.annotators, self.raters == VARIED
        values = rng.normal(size=text.max() + 1) * (self.raters != RANDOM)
        tone = np.digitize(values + rng.normal(size=len(values)), (-0.6, 0.6))
        offsets = rng.normal(0, 0.5 * varied, people)
        noises = 0.8 * rng.lognormal(0, 0.3 * varied, people)
        shared, found = rng.normal(size=len(text)), []
        for question in range(self.questions):
            noise = 0.8**0.5 * shared + 0.2**0.5 * rng.normal(size=len(text))
            seen = values[text] + offsets[who] + noises[who] * noise
            found.append(
                from_columns(
                    [f"{_WORDS[tone[each]]} text {each}" for each in text],
                    _names(who),
                    np.digitize(seen, _CUTS[self.points]),
                    Scale(0, self.points - 1),
                    Origin(name=f"{family}, question {question}", family=family),
                )
            )
        return found

    def _assignments(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        people = self.annotators
        activity = rng.lognormal(0, 0 if self.balanced else 1.2, people)
        if self.dense:
            shares = np.maximum(activity / np.quantile(activity, 0.9), 0.05)
            return np.nonzero(rng.random((200 if people <= 20 else 100, people)) < shares)
        turns = rng.exponential(size=(max(200, 15 * people), people)) / activity
        return np.nonzero(turns.argsort(axis=1).argsort(axis=1) < min(3, people - 1))


def any_panel(annotators: int, rng: np.random.Generator) -> Panel:
    """A panel of this size, all else drawn. One in six has 3 seeds, and one 3 questions."""
    dense, balanced, binary = (bool(each) for each in rng.integers(2, size=3))
    panel = Panel(
        annotators, str(rng.choice([RANDOM, ALIKE, VARIED])), dense, balanced, 2 if binary else 5
    )
    return replace(panel, **[{"seeds": 3}, {"questions": 3}, *[{}] * 4][rng.integers(6)])


def _names(people: np.ndarray) -> list[str]:
    return [f"simulated-{each:03d}" for each in people]
