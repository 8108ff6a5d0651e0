"""The organisers' published baselines check our metrics (Leonardelli et al., arXiv 2510.08460)."""

import gzip
import json
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.algorithms.choice import Choice
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.trial import evaluate


def commonest_of(path):
    """The model that gives each annotator's most frequent label; of several, the file's first."""
    given = defaultdict(Counter)
    with (gzip.open if path.suffix == ".gz" else open)(path) as file:
        for text in json.load(file).values():
            for annotator, label in text["annotations"].items():
                given[annotator][int(label)] += 1
    fallback = sum(given.values(), Counter())

    class Commonest:
        def fit(self, train, context):
            pass

        def predict(self, pairs):
            people = pairs.to_pandas()["annotator"]
            return [given.get(each, fallback).most_common(1)[0][0] for each in people]

    return Commonest


class Constant:
    """The mean of the training texts' soft labels."""

    def fit(self, train, context):
        self.shares = pd.crosstab(train.texts.codes, train.values, normalize="index").mean()

    def predict(self, pairs):
        return np.full(len(pairs), self.shares @ self.shares.index)

    def distribution(self, pairs):
        return pd.DataFrame(np.tile(self.shares, (len(pairs), 1)), columns=self.shares.index)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "train", "distance", "wasserstein"),
    [
        ("CSC", "lewidi-2025-more/CSC_train.json.gz", 0.2385, 1.170),
        ("Paraphrase", "lewidi-2025/Paraphrase_train.json", 0.3618, 3.231),
    ],
)
def test_the_baselines_score_what_was_published(name, train, distance, wasserstein, data_dir):
    parts = {part: data_dir / f"lewidi-2025/{name}_{part}.json" for part in ("dev", "test")}
    split = Splitter.named("given").split(perspectivist.read(data_dir / train, **parts), 0)
    models = commonest_of(data_dir / train), Constant
    labels, shares = (evaluate(split, Choice.of(each), 0).metrics for each in models)
    assert labels["absolute_distance"] == pytest.approx(distance, abs=5e-5)
    assert shares["wasserstein"] == pytest.approx(wasserstein, abs=5e-4)
