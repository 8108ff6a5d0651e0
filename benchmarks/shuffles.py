"""How often the within-text test finds H1 when ratings are shuffled among a text's raters.

After a shuffle the annotators differ only in which texts they were dealt, so every rejection is a
false one. The models are refitted each time.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

import perspectivist
from perspectivist.algorithms.registry import choose
from perspectivist.data.cleaning import clean
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.trial import evaluate
from perspectivist.measures.hypotheses.halves import halves_of
from perspectivist.measures.hypotheses.summary import Regression
from perspectivist.measures.hypotheses.within_text import within_text_regression
from perspectivist.stats.seeds import generator


def shuffled(ratings: Ratings, seed: int) -> Ratings:
    """Each text keeps its ratings and its raters, but not who gave which."""
    order = np.lexsort((generator(seed, "shuffle").random(len(ratings)), ratings.texts.codes))
    return replace(ratings, values=ratings.values[order])


def regression_of(ratings: Ratings, algorithms: str, seed: int) -> Regression:
    """The within-text test of cleaned ratings, as a run makes it."""
    made, choices = (
        Splitter.named("crossfit").split(ratings, seed),
        choose(algorithms.split(","), {}),
    )
    gaps = [
        evaluate(made, each, seed).predictions["prediction"] - ratings.values for each in choices
    ]
    errors = (np.column_stack(gaps) / ratings.scale.width) ** 2
    families = {each.slug: each.family for each in choices}
    return within_text_regression(halves_of(ratings, errors, families, seed), seed)


def main(data: Path, datasets: list[str], algorithms: str = "mean,bias", runs: int = 500) -> None:
    """Print the share of one-sided rejections at the 5% level, before and after Holm."""
    for slug in datasets:
        ratings = clean(perspectivist.load(slug, data_dir=data), seed=0)
        found = [
            regression_of(shuffled(ratings, n), algorithms, n).disagreement for n in range(runs)
        ]
        rates = np.mean([(each.p_one_sided < 0.05, each.p_holm < 0.05) for each in found], axis=0)
        print(
            f"{slug}, {algorithms}: {rates[0]:.1%} of {runs}; {rates[1]:.1%} after Holm", flush=True
        )


if __name__ == "__main__":
    typer.run(main)
