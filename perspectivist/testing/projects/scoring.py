"""How a table of labels does on a simulated project, beside the plain mean and majority."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.testing.projects.crowd import CATEGORIES
from perspectivist.testing.projects.project import Project

_SURE = 0.95
_RARE = 0.05


def score_labels(project: Project, labels: pd.DataFrame, target: str = "panel") -> dict[str, float]:
    """Score what `perspectivist.labels` returned for a project. What does not apply is NaN.

    Under `panel` the aim is what the honest raters would say: their shares of the answers, and
    their commonest answer or, on a scale of 1 to 5, their median. Under `truth` it is the right
    answer.

    Returns:
        `error`, the mean squared distance from the aim; `order`, the correlation with it; and
        `accuracy`, which is balanced if under 5% of the texts have some answer of yes/no or of
        categories. Each has a twin `plain_…` for the plain mean or majority, whose ties count as
        settled at random. Also `coverage`, of the 90% intervals, and the numbers of labels that
        are `sure`, with a confidence above 0.95, and `sure_and_right`.
    """
    keys = [name for name in ("item", "question") if name in project.truth]
    rows = project.truth[keys].merge(labels, "left", keys, validate="one_to_one")
    if rows["label"].isna().any():
        raise ValueError(f"{rows['label'].isna().sum()} items of the project have no label.")
    spelt = pd.Index([str(answer) for answer in project.answers])
    said = spelt.get_indexer(pd.Index(rows["label"].astype("str")))
    if (said < 0).any():
        raise ValueError(f"The label {rows['label'][said.argmin()]!r} is none of {[*spelt]}.")

    one_hot = np.eye(len(spelt))
    plain = project.votes / project.votes.sum(axis=1, keepdims=True)
    aim = project.panel if target == "panel" else one_hot[project.truth["answer"]]
    is_graded = project.scale == "ordered" and target == "panel"
    right = _medians(aim) if is_graded else _modes(aim)
    plain_labels = _medians(plain) if is_graded else _modes(plain)
    weights = _weights(right, is_balanced=project.scale != "ordered")
    is_right = right[np.arange(len(said)), said] > 0

    if project.scale == CATEGORIES:
        ours = rows.reindex(columns=[f"p_{answer}" for answer in spelt]).fillna(0).to_numpy()
        coverage = np.nan
    else:
        lowest = 1 if project.scale == "ordered" else 0
        steps = lowest + np.arange(len(spelt))[:, None]
        ours, plain, aim = rows[["mean"]].to_numpy(), plain @ steps, aim @ steps
        within = (rows["lower"] - 1e-9 <= aim[:, 0]) & (aim[:, 0] <= rows["upper"] + 1e-9)
        coverage = within.mean()
    is_sure = (rows["confidence"] > _SURE).to_numpy()
    return {
        "error": float(((ours - aim) ** 2).sum(axis=1).mean()),
        "plain_error": float(((plain - aim) ** 2).sum(axis=1).mean()),
        "order": _correlation(ours, aim),
        "plain_order": _correlation(plain, aim),
        "accuracy": float(weights @ is_right),
        "plain_accuracy": float(weights @ (plain_labels * (right > 0)).sum(axis=1)),
        "coverage": float(coverage),
        "sure": float(is_sure.sum()),
        "sure_and_right": float((is_sure & is_right).sum()),
    }


def broken_rules(scores: Iterable[Mapping[str, float]]) -> list[str]:
    """Which promises a label breaks, given its `score_labels` on several draws of one design.

    Returns:
        Those of: `error`, if it is above 1.05 times the plain mean's; `order` and `accuracy`, if
        they are more than 0.01 below the plain answer's; `coverage`, if it is under 80%; and
        `confidence`, if under 90% of the sure labels are right.
    """
    mean = pd.DataFrame([*scores]).mean()
    is_broken = {
        "error": mean["error"] > 1.05 * mean["plain_error"] + 1e-12,
        "order": mean["order"] < mean["plain_order"] - 0.01,
        "accuracy": mean["accuracy"] < mean["plain_accuracy"] - 0.01,
        "coverage": mean["coverage"] < 0.8,
        "confidence": mean["sure_and_right"] < 0.9 * mean["sure"],
    }
    return [rule for rule, broken in is_broken.items() if broken]


def _modes(shares: FloatArray) -> FloatArray:
    """Each row's commonest answers, with equal weights that add up to 1."""
    is_mode = np.isclose(shares, shares.max(axis=1, keepdims=True))
    modes: FloatArray = is_mode / is_mode.sum(axis=1, keepdims=True)
    return modes


def _medians(shares: FloatArray) -> FloatArray:
    """Each row's medians, from the lower to the upper, with equal weights that add up to 1."""
    so_far = shares.cumsum(axis=1)
    is_median = (so_far > 0.5 - 1e-9) & (so_far - shares < 0.5 + 1e-9)
    medians: FloatArray = is_median / is_median.sum(axis=1, keepdims=True)
    return medians


def _weights(right: FloatArray, *, is_balanced: bool) -> FloatArray:
    """The weight of each text in the accuracy: equal, or else equal for each right answer."""
    answers: IntArray = right.argmax(axis=1)
    counts = np.bincount(answers)
    if is_balanced and counts[counts > 0].min() < _RARE * len(answers):
        return 1 / counts[answers] / np.count_nonzero(counts)
    return np.full(len(answers), 1 / len(answers))


def _correlation(first: FloatArray, second: FloatArray) -> float:
    """Pearson's correlation over all columns, each centred by itself."""
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    return float((first * second).sum() / np.sqrt((first**2).sum() * (second**2).sum() + 1e-300))
