"""Designs whose trap is who rates what, or which texts are kept."""

from dataclasses import replace

import numpy as np

from perspectivist.arrays import FloatArray
from perspectivist.testing.projects.crowd import CATEGORIES, Crowd
from perspectivist.testing.projects.project import Project, made_up_texts

# The severities at which about 2% of the texts have the last answer.
_RARE = {"yes/no": -1.75, "categories": -1.75}


def tidy(crowd: Crowd) -> Project:
    """Every text gets three of twenty raters at random."""
    values = crowd.texts(500)
    return Project.of(crowd, values, crowd.answers(values, 20), crowd.deal(500, 20, 3))


def one_rating(crowd: Crowd) -> Project:
    """One rating a text."""
    values = crowd.texts(600)
    return Project.of(crowd, values, crowd.answers(values, 8), crowd.deal(600, 8, 1))


def one_rating_in_piles(crowd: Crowd) -> Project:
    """One rating a text, and the first rater was dealt the severe pile."""
    rater = np.arange(600) % 6
    values = crowd.texts(600, np.where(rater == 0, 1.5, -1.0))
    return Project.of(crowd, values, crowd.answers(values, 6), rater[:, None] == np.arange(6))


def tenth_rated_thrice(crowd: Crowd) -> Project:
    """One rating a text, and three for a tenth of them."""
    return _tenth_thrice(crowd, crowd.texts(1000))


def _tenth_thrice(crowd: Crowd, values: FloatArray) -> Project:
    per_text = np.where(np.arange(len(values)) % 10 == 0, 3, 1)
    rated = crowd.deal(len(values), 8, per_text)
    return Project.of(crowd, values, crowd.answers(values, 8), rated)


def tie_breaker(crowd: Crowd) -> Project:
    """Two of ten raters for each text, and a senior who rates only their disputes."""
    values = crowd.texts(1000)
    answers, rated = crowd.answers(values, 10), crowd.deal(1000, 10, 2)
    first, second = answers[rated].reshape(-1, 2).T
    answers = np.c_[answers, crowd.answers(values, 1, skill=0.97)]
    return Project.of(crowd, values, answers, np.c_[rated, first != second], planted={10: "senior"})


def flagged_for_review(crowd: Crowd) -> Project:
    """One rating a text, and two more for each text that was given the last answer."""
    values = crowd.texts(1000, -0.5)
    answers, turn = crowd.answers(values, 8), crowd.rng.random((1000, 8)).argsort(axis=1)
    is_flagged = answers[turn == 0] == crowd.levels - 1
    return Project.of(crowd, values, answers, turn < np.where(is_flagged, 3, 1)[:, None])


def two_teams(crowd: Crowd, bridges: int = 0) -> Project:
    """One team of ten has the mild texts and another the severe ones. They share no text."""
    team = np.arange(300) % 2
    gap = 1.6 if crowd.scale == CATEGORIES else 1.1
    values = crowd.texts(300, np.where(team == 0, -gap, gap), sd=0.6)
    own = crowd.deal(300, 10, 3)
    rated = np.c_[own & (team == 0)[:, None], own & (team == 1)[:, None]]
    rated[:bridges] = True
    return Project.of(crowd, values, crowd.answers(values, 20), rated)


def two_teams_bridged(crowd: Crowd) -> Project:
    """The same two teams, and five texts that everyone rated."""
    return two_teams(crowd, bridges=5)


def agreed_only(crowd: Crowd) -> Project:
    """Five of forty raters for each text, and only the texts on which four agreed were kept."""
    values = crowd.texts(900)
    answers, rated = crowd.answers(values, 40), crowd.deal(900, 40, 5)
    votes = np.eye(crowd.levels)[answers[rated].reshape(-1, 5)].sum(axis=1)
    kept = votes.max(axis=1) >= 4
    return Project.of(crowd, values[kept], answers[kept], rated[kept])


def rare_label(crowd: Crowd) -> Project:
    """A label that 2% of the texts have, with three ratings a text."""
    values = crowd.texts(2000, _RARE[crowd.scale])
    return Project.of(crowd, values, crowd.answers(values, 15), crowd.deal(2000, 15, 3))


def rare_label_rated_once(crowd: Crowd) -> Project:
    """A label that 2% of the texts have, with one rating a text and three for a tenth."""
    return _tenth_thrice(crowd, crowd.texts(2500, _RARE[crowd.scale]))


def few_documents(crowd: Crowd) -> Project:
    """Forty questions about each of ten documents, which each rater sees in their own light."""
    rng, document = crowd.rng, np.repeat(np.arange(10), 40)
    values = crowd.texts(10, sd=0.8)[document] + crowd.texts(400, sd=0.6)
    answers = np.concatenate([crowd.answers(values[document == each], 12) for each in range(10)])
    # Whoever reads a document answers all the questions about it.
    rated = crowd.deal(10, 12, 4)[document]
    project = Project.of(crowd, values, answers, rated)
    wording = made_up_texts(10, rng)[document][np.nonzero(rated)[0]]
    table = project.table.assign(document=wording)
    return replace(project, table=table, options={"text": ["document", "text"]})
