"""Designs whose trap is the form of the question."""

from dataclasses import replace

import numpy as np
import pandas as pd

from perspectivist.testing.projects.crowd import ORDERED, YES_NO, Crowd
from perspectivist.testing.projects.project import Project, made_up_texts

PREFERENCE = "preference"

_OPTIONS = ("hate", "spam", "threat")
_SIDES = ("A", "tie", "B")


def tick_all_that_apply(crowd: Crowd) -> Project:
    """Three options to tick, and most texts have none."""
    rated, options = crowd.deal(500, 8, 3), {}
    for option in _OPTIONS:
        values = crowd.texts(500, -1.0)
        options[option] = Project.of(crowd, values, crowd.answers(values, 8), rated)
    ticked = pd.DataFrame({name: each.table["rating"] == "yes" for name, each in options.items()})
    answers = ["; ".join(np.array(_OPTIONS)[row]) for row in ticked.to_numpy()]
    first = options[_OPTIONS[0]]
    return Project(
        first.table.assign(rating=answers),
        pd.concat(each.truth.assign(question=name) for name, each in options.items()),
        np.concatenate([each.panel for each in options.values()]),
        np.concatenate([each.votes for each in options.values()]),
        (0, 1),
        YES_NO,
    )


def swapped_pairs(crowd: Crowd) -> Project:
    """Each of 150 pairs recurs under another id, with its sides swapped."""
    graded, rng = replace(crowd, scale=ORDERED), crowd.rng
    values = graded.texts(150)
    values = np.r_[values, -values]
    five = Project.of(graded, values, graded.answers(values, 12), graded.deal(300, 12, 3))
    # The two points at either end of five prefer a side, and the middle is a tie.
    side_of = np.array([0, 0, 1, 2, 2])
    prompts, first, second = (made_up_texts(150, rng) for _ in range(3))
    pair = five.truth["item"].searchsorted(five.table["item"])
    table = pd.DataFrame(
        {
            "item": five.table["item"],
            "prompt": np.r_[prompts, prompts][pair],
            "response_a": np.r_[first, second][pair],
            "response_b": np.r_[second, first][pair],
            "annotator": five.table["annotator"],
            "winner": np.array(_SIDES)[side_of[five.table["rating"] - 1]],
        }
    )
    truth = five.truth.assign(answer=side_of[five.truth["answer"]])
    merge = np.eye(len(_SIDES))[side_of]
    return Project(table, truth, five.panel @ merge, five.votes @ merge, _SIDES, PREFERENCE)
