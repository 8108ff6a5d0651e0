"""A simulated project: the file that its lead would have, and what is true of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.readers.reading import read_all
from perspectivist.testing.projects.crowd import ANSWERS, Crowd

_WORDS_PER_TEXT, _VOCABULARY = 8, 400


@dataclass(frozen=True, eq=False)
class Project:
    """One draw of a design. `simulate_project` makes one.

    Attributes:
        table: The export, with a row for each rating.
        truth: A row for each `item` and, if there are several, each `question`. `answer` is the
            right one, as its position in `answers`.
        panel: For each row of `truth`, the share of the honest raters who would give each answer.
        votes: For each row of `truth`, how many ratings in `table` give each answer.
        answers: The possible answers, as `labels` writes them.
        scale: `yes/no`, `ordered`, `categories` or `preference`.
        planted: What was planted, by annotator: `constant`, `random`, `reversed`, `copied`,
            `minority`, `expert` and so on.
        options: What `read` needs to be told about `table`.
    """

    table: pd.DataFrame
    truth: pd.DataFrame
    panel: FloatArray
    votes: FloatArray
    answers: tuple[str, ...] | tuple[int, ...]
    scale: str
    planted: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        crowd: Crowd,
        values: FloatArray,
        answers: IntArray,
        rated: BoolArray,
        *,
        planted: Mapping[int, str] | None = None,
        honest: IntArray | None = None,
    ) -> Self:
        """Assemble a project of one question.

        Args:
            crowd: What drew the texts and the answers.
            values: The texts' hidden values.
            answers: What each rater would say, of shape (texts, raters).
            rated: Which of those answers were collected.
            planted: The role of some raters, by their column.
            honest: The answers that make up the panel's opinion, if not all of `answers`.
        """
        spelt = ANSWERS[crowd.scale]
        items = np.array([f"t{number:05}" for number in range(len(values))])
        names = np.array([f"rater-{number:02}" for number in range(answers.shape[1])])
        text, rater = np.nonzero(rated)
        table = pd.DataFrame(
            {
                "item": items[text],
                "text": made_up_texts(len(values), crowd.rng)[text],
                "annotator": names[rater],
                "rating": np.array(spelt)[answers[text, rater]],
            }
        )
        one_hot = np.eye(crowd.levels)
        return cls(
            table,
            pd.DataFrame({"item": items, "answer": crowd.right_answers(values)}),
            one_hot[answers if honest is None else honest].mean(axis=1),
            (one_hot[answers] * rated[..., None]).sum(axis=1),
            spelt,
            crowd.scale,
            {str(names[column]): role for column, role in (planted or {}).items()},
        )

    def read(self) -> list[Ratings]:
        """The table as `perspectivist.read_all` reads it, marked as simulated."""
        return [
            replace(ratings, origin=ratings.origin.model_copy(update={"simulated": True}))
            for ratings in read_all(self.table, **self.options)
        ]


def made_up_texts(count: int, rng: np.random.Generator) -> np.ndarray:
    """Strings of nonsense words, which tell nothing about any rating."""
    letters = rng.choice([*"abcdefghijklmnop"], (_VOCABULARY, 6))
    vocabulary = np.array(["".join(word) for word in letters])
    return np.array([" ".join(words) for words in rng.choice(vocabulary, (count, _WORDS_PER_TEXT))])
