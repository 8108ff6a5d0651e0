import numpy as np
import pytest

from perspectivist.models.dawid_skene import DawidSkene
from perspectivist.testing import simulate_project
from tests.panels import ratings_of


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


def posterior_of(rows, answers):
    rows = [(f"t{text:04}", str(who), answer) for text, who, answer in rows]
    return DawidSkene.fit(ratings_of(rows, (0, answers - 1)), np.arange(answers)).posterior


def answer(right, skill, rng):
    return right if rng.random() < skill else rng.integers(12)


def test_single_ratings_after_a_pilot_are_no_surer_than_the_pilot_shows():
    rng = np.random.default_rng(0)
    truth = rng.integers(12, size=1200)
    rows = [
        (text, who, answer(right, 0.5, rng))
        for text, right in enumerate(truth)
        for who in rng.choice(40, 12 if text < 40 else 1, replace=False)
    ]
    single = posterior_of(rows, 12)[40:]
    assert single.max(axis=1).mean() < (single.argmax(axis=1) == truth[40:]).mean() + 0.1


def test_a_busy_rater_does_not_outweigh_those_who_rated_once():
    rng = np.random.default_rng(0)
    truth = rng.integers(12, size=400)
    said = np.array([[answer(right, skill, rng) for skill in (0.2, 0.55, 0.55)] for right in truth])
    rows = [(t, f"{t}-{n}" if n else "busy", said[t, n]) for t, n in np.ndindex(said.shape)]
    found = posterior_of(rows, 12).argmax(axis=1)
    is_tied = np.array([len({*each}) == 3 for each in said])
    assert (found == said[:, 0])[is_tied].mean() < 0.4


def test_a_few_ticks_on_borderline_texts_make_no_sure_yes():
    rng = np.random.default_rng(0)
    chances = rng.choice([0.02, 0.3, 0.9], 400, p=[0.75, 0.22, 0.03])
    said = rng.random((400, 15)) < chances[:, None]
    yes = posterior_of([(t, who, int(said[t, who])) for t, who in np.ndindex(said.shape)], 2)[:, 1]
    assert yes[said.sum(axis=1) <= 5].max() < 0.5 < yes[said.sum(axis=1) >= 10].min()
