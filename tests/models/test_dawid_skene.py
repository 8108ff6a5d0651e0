import numpy as np
import pytest

from perspectivist.models.dawid_skene import DawidSkene
from perspectivist.testing import simulate_project


def textbook(text, who, answer, answers):
    """Dawid and Skene's estimate, with a loop for each of their sums."""
    belief = np.zeros((text.max() + 1, answers))
    np.add.at(belief, (text, answer), 1)
    for _ in range(30):
        belief /= belief.sum(axis=1, keepdims=True)
        confusion = np.full((who.max() + 1, answers, answers), 0.01)
        for t, person, said in zip(text, who, answer, strict=True):
            confusion[person, said] += belief[t]
        confusion /= confusion.sum(axis=1, keepdims=True)
        belief = np.tile(belief.mean(axis=0), (len(belief), 1))
        for t, person, said in zip(text, who, answer, strict=True):
            belief[t] *= confusion[person, said]
    return belief.argmax(axis=1)


@pytest.mark.parametrize("scale", ["yes/no", "categories"])
def test_an_identified_model_gives_the_textbooks_labels(scale):
    project = simulate_project("careless-raters", scale, target="truth")
    (ratings,) = project.read()
    levels = np.arange(len(project.answers), dtype=float)
    ours = DawidSkene.fit(ratings, levels).posterior
    theirs = textbook(
        ratings.texts.codes, ratings.annotators.codes, ratings.values.astype(int), len(levels)
    )
    assert (ours.argmax(axis=1) == theirs).mean() > 0.97
    assert ours.sum(axis=1) == pytest.approx(1)
