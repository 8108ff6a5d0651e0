"""Simulated ratings by annotators who have attributes."""

import numpy as np
import pandas as pd


def panel(effect, seed=0, people=40):
    """Everyone objects to insults. With an effect, one `side` objects to swearing too. `hand` never matters."""
    rng = np.random.default_rng(seed)
    text, who = np.nonzero(rng.random((240, people)) < 0.3)
    kind, side = np.array(["insult", "swearing", "greeting"])[text % 3], who % 2
    logit = (
        np.where(kind == "insult", 2, -2)
        + effect * side * (kind == "swearing")
        + rng.normal(0, 0.5, people)[who]
    )
    return pd.DataFrame(
        {
            "text": [f"{k} number {t}" for k, t in zip(kind, text, strict=True)],
            "annotator": [f"p{n}" for n in who],
            "rating": (rng.logistic(size=len(text)) < logit).astype(int),
            "side": np.array(["east", "west"])[side],
            "hand": np.where(who % 8 < 2, "left", "right"),
            "kind": kind,
            "wave": who % 3,
        }
    )


def table(points=5, lean=0.8, seed=0, texts=45):
    """Twenty raters. Those of the west rate higher by `lean`."""
    rng = np.random.default_rng(seed)
    text, who = np.nonzero(rng.random((texts, 20)) < 0.5)
    value = rng.normal(size=texts)[text] + lean * (who % 2) + rng.normal(0, 0.6, len(text))
    return pd.DataFrame(
        {
            "text": [f"text {n}" for n in text],
            "annotator": [f"p{n}" for n in who],
            "rating": (value * points / 5 + (points + 1) / 2).round().clip(1, points).astype(int),
            "side": np.array(["east", "west"])[who % 2],
            "age": 20 + who,
        }
    )
