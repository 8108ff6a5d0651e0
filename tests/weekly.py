"""Simulated projects of five batches, in the fourth of which something may happen."""

import numpy as np
import pandas as pd

from perspectivist.testing.projects.crowd import ANSWERS, Crowd

WEEKS, ODD = 5, 3
# What can befall the first two raters, and what the whole panel.
COLLAPSES = ("random", "shuffled", "constant", "half")
OF_THE_PANEL = ("steady", "rare label", "minority", "stricter", "harder texts", "all careless")


def weekly(event, scale="ordered", seed=0, *, raters=8, per_text=3, skill=None, each=150):
    """An export in which everyone gives about `each` ratings a batch."""
    rng = np.random.default_rng([seed, len(scale)])
    crowd, week = Crowd(scale, "panel", rng), np.repeat(range(WEEKS), each * raters // per_text)
    severity = {"stricter": 1.0 * (week >= ODD), "rare label": -1.75}.get(event, 0.0)
    values, is_odd = crowd.texts(len(week), severity), week == ODD
    if event == "harder texts":
        values[is_odd] *= 0.35
    answers = crowd.answers(values, raters, skill)
    own, shuffled = answers[is_odd, :2], rng.permuted(answers[is_odd], axis=0)
    lots = rng.random(shuffled.shape)
    replaced = {
        "random": rng.integers(crowd.levels, size=own.shape),
        "shuffled": shuffled[:, :2],
        "constant": crowd.levels // 2,
        "half": np.where(lots[:, :2] < 0.5, shuffled[:, :2], own),
        "reversed": np.c_[crowd.opposite(own[:, 0]), own[:, 1]],
        "together": rng.permutation(own),
    }
    answers[is_odd, :2] = replaced.get(event, own)
    if event == "all careless":
        answers[is_odd] = np.where(lots < 0.6, shuffled, answers[is_odd])
    if event == "harsher":
        answers[week >= ODD, :1] = crowd.answers(values[week >= ODD] + 1.5, 1, skill=0.8)
    if event == "minority":
        is_contested = rng.random((len(week), 1)) < 0.4
        answers[:, :2] = np.where(is_contested, crowd.opposite(answers[:, :2]), answers[:, :2])
    text, rater = np.nonzero(crowd.deal(len(week), raters, per_text))
    columns = {
        "item": text,
        "annotator": np.char.add("rater-", rater.astype(str)),
        "rating": np.array(ANSWERS[scale])[answers[text, rater]],
        "batch": week[text] + 1,
    }
    return pd.DataFrame(columns)
