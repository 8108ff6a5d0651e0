"""How often equal models are told apart: in a dataset's score, and for some annotator.

Two models see each text's true value with noise of one size. Their luck in training, if any, makes
that noise larger or smaller under each seed, so they are equal only on average over seeds.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import typer
from scipy.stats import ttest_1samp

from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings, from_columns
from perspectivist.data.scale import Scale
from perspectivist.evaluation.scores import Labelling
from perspectivist.measures.errors.by_text import ModelOutput, ScoredRatings
from perspectivist.measures.errors.gains import GAINS, LOSES, annotator_gains, with_verdicts
from perspectivist.stats.paired import paired_test

_LEVELS = np.arange(1.0, 6)
_METRICS = ("nmse", "error_rate", "absolute_distance", "macro_f1", "wasserstein")
_NOISE, _RATERS = 0.7, 4


@dataclass(frozen=True)
class Design:
    """A study.

    Attributes:
        tested: The share of the ratings that each seed tests. With 1, the split is given.
        luck: The SD of the logarithm of a model's noise between seeds.
        handicap: How many times noisier the second model is.
    """

    texts: int = 200
    annotators: int = 20
    seeds: int = 1
    tested: float = 1.0
    luck: float = 0.0
    handicap: float = 1.0


DESIGNS = {
    "200 texts, 1 seed": Design(),
    "50 texts, 4 annotators": Design(50, 4),
    "3,000 texts, 800 annotators": Design(3000, 800),
    "given split, 5 seeds": Design(seeds=5),
    "random fifths, 5 seeds": Design(500, seeds=5, tested=0.2),
    "given split, 5 seeds, luck in training": Design(seeds=5, luck=0.2),
    "given split, 3 seeds, luck in training": Design(seeds=3, luck=0.2),
    "given split, 2 seeds, luck in training": Design(seeds=2, luck=0.2),
    "unequal: 40% more noise, 1 seed": Design(handicap=1.4),
}


def _panel(design: Design, rng: np.random.Generator) -> tuple[Ratings, np.ndarray]:
    truth = rng.normal(3, 1, design.texts)
    text = np.repeat(np.arange(design.texts), _RATERS)
    person = rng.random((design.texts, design.annotators)).argsort()[:, :_RATERS].ravel()
    leaning = rng.normal(0, 0.5, design.annotators)
    values = (truth[text] + leaning[person] + rng.normal(0, 0.6, len(text))).round().clip(1, 5)
    names = [f"{code:05}" for code in text], [f"{code:05}" for code in person]
    return from_columns(*names, values, Scale(1, 5), Origin(name="a", family="a")), truth


def _seeds(
    design: Design, rng: np.random.Generator
) -> Iterator[tuple[ScoredRatings, list[ModelOutput]]]:
    """Most of a model's error on a text is the same under every seed."""
    ratings, truth = _panel(design, rng)
    lasting = rng.normal(size=(2, design.texts))
    for _ in range(design.seeds):
        rows = rng.random(len(ratings)) < design.tested
        test, text, outputs = ratings.take(rows), ratings.texts.codes[rows], []
        for own, handicap in zip(lasting, (1, design.handicap), strict=True):
            size = _NOISE * handicap * np.exp(rng.normal(0, design.luck))
            noise = size * (0.9 * own + 0.44 * rng.normal(size=design.texts))
            guesses = (truth + noise).clip(1, 5)[text]
            labels = guesses.round()
            shares = np.column_stack([test.texts.sums(labels == level) for level in _LEVELS])
            labelling = Labelling(_LEVELS, labels, shares)
            outputs.append(ModelOutput(test.scale.loss(test.values, guesses), labelling))
        yield ScoredRatings(test, text), outputs


def rejections(design: Design, rng: np.random.Generator) -> dict[str, bool]:
    """Whether one simulated study tells its two models apart, in each way."""
    first, second, errors = [], [], []
    for test, (one, other) in _seeds(design, rng):
        first.append(test.scores(one))
        second.append(test.scores(other))
        people = test.ratings.annotators
        columns = {
            "annotator": people.names.astype(int).to_numpy()[people.codes],
            "unit": test.units,
            "error": test.errors(one, "absolute_distance"),
            "error_against": test.errors(other, "absolute_distance"),
        }
        errors.append(pd.DataFrame(columns))
    rejected = {
        metric: paired_test([a[metric] for a in first], [b[metric] for b in second]).p < 0.05
        for metric in _METRICS
    }
    verdicts = with_verdicts(annotator_gains(pd.concat(errors)))["verdict"]
    by_text = pd.concat(rows.groupby("unit").mean() for rows in errors)
    pooled = ttest_1samp(by_text["error"] - by_text["error_against"], 0)
    return rejected | {
        "names someone": verdicts.isin([GAINS, LOSES]).any(),
        "t-test, seeds pooled": pooled.pvalue < 0.05,
    }


def main(studies: int = 1000) -> None:
    """Print the share of the studies with p < 0.05, for each design."""
    rng, rates = np.random.default_rng(0), {}
    for name, design in DESIGNS.items():
        rates[name] = pd.DataFrame(rejections(design, rng) for _ in range(studies)).mean()
    print(pd.DataFrame(rates).T.to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    typer.run(main)
