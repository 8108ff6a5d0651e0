"""Designs whose trap is how some raters behave."""

from dataclasses import replace

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.testing.projects.crowd import Crowd
from perspectivist.testing.projects.project import Project

_BATCHES = 4


def rater_collapses(crowd: Crowd) -> Project:
    """Four weekly batches. In the last, one of eight raters answers at random."""
    values, batch = crowd.texts(600), np.arange(600) * _BATCHES // 600
    honest, rated = crowd.answers(values, 8), crowd.deal(600, 8, 3)
    answers, is_last = honest.copy(), batch == _BATCHES - 1
    answers[is_last, 0] = crowd.rng.integers(crowd.levels, size=is_last.sum())
    project = Project.of(crowd, values, answers, rated, planted={0: "collapsed"}, honest=honest)
    return _dated(project, batch, rated)


def guideline_changes(crowd: Crowd) -> Project:
    """Four weekly batches. From the third, the guideline is stricter and half the team is new."""
    batch = np.arange(600) * _BATCHES // 600
    is_late = batch >= _BATCHES // 2
    values = crowd.texts(600, np.where(is_late, 0.9, 0.0))
    own, nobody = crowd.deal(600, 8, 3), np.zeros((600, 4), bool)
    rated = np.where(is_late[:, None], np.hstack([nobody, own]), np.hstack([own, nobody]))
    return _dated(Project.of(crowd, values, crowd.answers(values, 12), rated), batch, rated)


def _dated(project: Project, batch: IntArray, rated: BoolArray) -> Project:
    days = pd.Timestamp("2026-01-05") + pd.to_timedelta(7 * batch[np.nonzero(rated)[0]], "D")
    return replace(project, table=project.table.assign(time=days.strftime("%Y-%m-%d")))


def copies(crowd: Crowd) -> Project:
    """Of six raters, three paste one poor source, and change one answer in fifty."""
    values = crowd.texts(300)
    own, source = crowd.answers(values, 3), crowd.answers(values, 1, skill=0.45)
    changed = crowd.rng.random((300, 3)) < 0.02
    answers = np.c_[own, np.where(changed, crowd.answers(values, 3), source)]
    planted = dict.fromkeys((3, 4, 5), "copied")
    everything = np.ones(answers.shape, bool)
    return Project.of(
        crowd, values, answers, everything, planted=planted, honest=np.c_[own, source]
    )


def crowd_pastes_a_model(crowd: Crowd) -> Project:
    """Of thirty raters, who give five ratings a text, nine paste one model's answers."""
    values = crowd.texts(800)
    own, model = crowd.answers(values, 21), crowd.answers(values, 1, skill=0.6)
    answers, planted = np.c_[own, model.repeat(9, axis=1)], dict.fromkeys(range(21, 30), "copied")
    rated = crowd.deal(800, 30, 5)
    return Project.of(crowd, values, answers, rated, planted=planted, honest=np.c_[own, model])


def human_and_model(crowd: Crowd, humans: int = 1) -> Project:
    """One human, and a model as the second rater. The human accepts a third of its answers."""
    values = crowd.texts(600)
    own, model = crowd.answers(values, humans, skill=0.85), crowd.answers(values, 1, skill=0.6)
    answers = np.c_[np.where(crowd.rng.random(own.shape) < 1 / 3, model, own), model]
    rated = np.c_[crowd.deal(600, humans, 1), np.ones(600, bool)]
    return Project.of(crowd, values, answers, rated, planted={humans: "model"})


def humans_and_model(crowd: Crowd) -> Project:
    """The same, where five humans share the texts out."""
    return human_and_model(crowd, humans=5)


def careless_raters(crowd: Crowd) -> Project:
    """Of twenty raters, one is constant, one random and one reversed."""
    values = crowd.texts(700)
    honest = crowd.answers(values, 17)
    constant = np.full(700, crowd.levels - 1)
    at_random = crowd.rng.integers(crowd.levels, size=700)
    answers = np.c_[honest, constant, at_random, crowd.opposite(crowd.answers(values, 1))]
    planted = {17: "constant", 18: "random", 19: "reversed"}
    return Project.of(
        crowd, values, answers, crowd.deal(700, 20, 5), planted=planted, honest=honest
    )


def minority_of_two(crowd: Crowd) -> Project:
    """Two of twenty raters say the opposite of the rest on seven texts in ten."""
    values = crowd.texts(600)
    answers, is_contested = crowd.answers(values, 20), crowd.rng.random((600, 1)) < 0.7
    answers[:, :2] = np.where(is_contested, crowd.opposite(answers[:, :2]), answers[:, :2])
    planted = dict.fromkeys((0, 1), "minority")
    return Project.of(crowd, values, answers, crowd.deal(600, 20, 4), planted=planted)


def one_expert(crowd: Crowd) -> Project:
    """One expert among four raters who are often mistaken. All rate every text."""
    values = crowd.texts(400)
    answers = np.c_[crowd.answers(values, 1, skill=0.97), crowd.answers(values, 4, skill=0.5)]
    return Project.of(crowd, values, answers, np.ones((400, 5), bool), planted={0: "expert"})
