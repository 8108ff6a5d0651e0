"""Which column of `labels` to train on: one learner, taught by each, and tested on new texts.

The learner is ridge regression on TF-IDF, with its penalty chosen by leaving training texts out. It
sees at most `KEPT` ratings of each training text. It is scored against the plain mean of all the
ratings of each test text, which no label has seen.
"""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeCV

import perspectivist
from perspectivist.data.cleaning import clean

DATASETS = ("popquorn-offensiveness", "politeness", "convabuse", "md-agreement", "hs-brexit")
KEPT, MOST_TEXTS, TESTED = 3, 2500, 0.3


def _targets(train: perspectivist.Ratings, rng: np.random.Generator) -> pd.DataFrame:
    ours = perspectivist.labels(train)
    votes = pd.Series(train.values).sample(frac=1, random_state=rng)
    by_text = votes.groupby(train.texts.codes[votes.index])
    columns = {
        "plain mean": by_text.mean(),
        "one rating": by_text.first(),
        "plain median": by_text.median(),
        "label": ours["rating" if "rating" in ours else "label"].astype(float),
        "mean": ours["mean"],
    }
    return pd.DataFrame(
        {name: each.to_numpy()[: train.texts.count] for name, each in columns.items()}
    )


def _scores(ratings: perspectivist.Ratings, features: np.ndarray, seed: int) -> pd.DataFrame:
    rng, texts = np.random.default_rng(seed), ratings.texts
    is_test = rng.random(texts.count) < TESTED
    is_kept = texts.ranks(rng.random(len(ratings))) < KEPT
    targets = _targets(ratings.take(is_kept & ~is_test[texts.codes]), rng)
    learner = RidgeCV(np.logspace(-2, 2, 17), alpha_per_target=True)
    predicted = learner.fit(features[~is_test], targets).predict(features[is_test])
    predicted = pd.DataFrame(predicted, columns=targets.columns)
    wanted = pd.Series((texts.sums(ratings.values) / texts.sizes())[is_test])
    errors = (predicted.sub(wanted, axis=0) ** 2).mean()
    return pd.DataFrame({"error": errors / errors["plain mean"], "r": predicted.corrwith(wanted)})


def main(data: Path, seeds: int = 10) -> None:
    """Print each target's squared error over the plain mean's, and its correlation."""
    warnings.simplefilter("ignore")
    for slug in DATASETS:
        ratings = clean(perspectivist.load(slug, data_dir=data), 0)
        lots = np.random.default_rng(0).permutation(ratings.texts.count)
        ratings = ratings.take(lots[ratings.texts.codes] < MOST_TEXTS)
        letters = TfidfVectorizer(
            analyzer="char_wb", ngram_range=(3, 5), min_df=3, sublinear_tf=True
        )
        counts = letters.fit_transform(ratings.pairs.wordings())
        features = TruncatedSVD(400, random_state=0).fit_transform(counts)
        scores = pd.concat(_scores(ratings, features, seed) for seed in range(seeds))
        table = scores.groupby(level=0, sort=False).agg(["mean", "sem"])
        print(f"{slug}\n{table.round(3)}\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
