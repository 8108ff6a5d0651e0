"""Ratings whose annotators each weigh a judge's criteria in their own way."""

import numpy as np
import pandas as pd

PEOPLE = ["ann", "bob", "cat", "dan"]


def project(texts=120, rated=80, noise=0.4, seed=0, per_text=3):
    """All the ratings, those of the first `rated` texts, and a wide table of features.

    Everyone follows `quality`. Ann and Bob like `humour`, and Cat and Dan dislike it.
    """
    rng = np.random.default_rng(seed)
    quality, humour = rng.normal(size=(2, texts))
    items = np.array([f"t{number:03}" for number in range(texts)])
    text = np.repeat(np.arange(texts), per_text)
    who = (text + np.tile(np.arange(per_text), texts)) % len(PEOPLE)
    opinion = 3 + 0.8 * quality[text] + np.where(who < 2, 0.6, -0.6) * humour[text]
    rating = (opinion + rng.normal(0, noise, len(text))).round().clip(1, 5).astype(int)
    rows = pd.DataFrame({"item": items[text], "annotator": np.array(PEOPLE)[who], "rating": rating})
    features = pd.DataFrame({"item": items, "quality": quality, "humour": humour})
    return rows, rows[text < rated], features


def topics(texts=400, rated=200, seed=0):
    """The same for categories. The judge is nearly always right where it says that it is sure."""
    rng, words = np.random.default_rng(seed), np.array(["cat", "dog", "fish"])
    truth, is_sure = rng.integers(3, size=texts), rng.random(texts) < 0.6
    said = np.where(
        rng.random(texts) < np.where(is_sure, 0.99, 0.2), truth, rng.integers(3, size=texts)
    )
    text = np.repeat(np.arange(texts), 3)
    given = np.where(rng.random(len(text)) < 0.97, truth[text], rng.integers(3, size=len(text)))
    items = np.array([f"t{number:03}" for number in range(texts)])
    who = np.array(PEOPLE)[(text + np.tile(range(3), texts)) % len(PEOPLE)]
    rows = pd.DataFrame({"item": items[text], "annotator": who, "rating": words[given]})
    answers = np.where(is_sure, words[said], np.char.add("maybe ", words[said]))
    return rows, rows[text < rated], pd.DataFrame({"item": items, "answer": answers})


def scored(texts=1000, sharpness=3.0, bias=0.0, seed=0):
    """One yes or no for each text, a judge's `score` beside `noise`, and each chance of a yes."""
    rng = np.random.default_rng(seed)
    score, noise = rng.normal(size=(2, texts))
    items = np.array([f"t{number:04}" for number in range(texts)])
    chance = pd.Series(1 / (1 + np.exp(-sharpness * score - bias)), items)
    rating = (rng.random(texts) < chance.to_numpy()).astype(int)
    rows = pd.DataFrame({"item": items, "annotator": np.resize(PEOPLE, texts), "rating": rating})
    return rows, pd.DataFrame({"item": items, "score": score, "noise": noise}), chance
