"""The table of ratings to buy: a row for each, with who should give it and why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perspectivist.analyses.labels.table import require_target
from perspectivist.analyses.purchases import notes
from perspectivist.analyses.purchases.questions import Question
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.as_written import typed_ids
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, counted, quote
from perspectivist.measures.labels.rows import texts_in_file
from perspectivist.measures.labels.truth import truth_levels
from perspectivist.measures.purchases.gains import MoreAccuracy, best_order
from perspectivist.measures.purchases.lacks import teams_of
from perspectivist.measures.purchases.people import NOBODY, Lacks, assign
from perspectivist.stats.seeds import generator
from perspectivist.study.subject import Subject

# A text's first new rating may settle it, and the next round can still buy a second.
_DISCOUNT = 0.5


@dataclass(frozen=True, eq=False)
class Purchases:
    """The table, and sentences on what it should gain and on who was passed over."""

    table: pd.DataFrame
    notes: list[str]


@dataclass(frozen=True, eq=False)
class _Together:
    """The gains on all questions, since whoever is given a text answers all that is asked of it."""

    questions: Sequence[Question]

    def after(self, more: IntArray) -> FloatArray:
        total = np.zeros(more.shape)
        for question in self.questions:
            total[question.texts] += question.after(more[question.texts])
        return total


def next_purchases(
    datasets: Sequence[Ratings], count: int, target: str = "panel", seed: int = 0
) -> Purchases:
    """Choose ratings that nobody has given yet, from raters against whom nothing speaks.

    Raises:
        InputError: If the target does not suit a scale, or fewer ratings can be given.
    """
    _require_possible(datasets, count, target)
    rows, people, questions = _questions(datasets, target, seed)
    shape = len(rows), len(people)
    weights, is_barred, is_open = (
        np.zeros(len(people)),
        np.zeros(len(people), bool),
        np.zeros(len(rows), bool),
    )
    for question in questions:
        weights[question.people] += question.weights
        is_barred[question.people] |= question.is_barred
        is_open[question.texts] |= ~question.is_settled
    weights[is_barred] = 0
    met = [question.pairs(given) for question, given in zip(questions, datasets, strict=True)]
    rated = np.unique(np.concatenate([text * len(people) + who for text, who in met]))
    text, who = np.divmod(rated, len(people))
    room = (np.sum(~is_barred) - np.bincount(text[~is_barred[who]], minlength=len(rows))) * is_open
    _require_room(count, int(room.sum()), int(np.sum(~is_barred)), int(is_barred.sum()))

    lacks = _lacks(questions, *teams_of(text, who, shape))
    ties = generator(seed, "next").random(len(rows)) - (lacks.voices != NOBODY)
    is_modelled = all(isinstance(question.gains, MoreAccuracy) for question in questions)
    texts = best_order(_Together(questions), room, count, ties, _DISCOUNT if is_modelled else 1)
    raters, choices = assign(texts, weights, rated.tolist(), lacks)
    table = rows.iloc[texts].reset_index(drop=True)
    table["annotator"] = typed_ids(pd.Series(people[raters]))
    table["reason"] = notes.reasons(questions, texts, choices, len(rows))
    bought = np.bincount(texts, minlength=len(rows))
    said = [*notes.on_features(questions), *notes.on_gain(questions, bought, target)]
    said += notes.on_people(choices, is_barred)
    return Purchases(table, said)


def _require_possible(datasets: Sequence[Ratings], count: int, target: str) -> None:
    require_target(target)
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < 1:
        raise InputError(f"The ratings to buy are a whole number, 1 or more, not {quote(count)}.")
    for ratings in datasets:
        if target == "truth":
            truth_levels(ratings)
        if ratings.origin.positional:
            raise InputError(
                f"The columns of {quote(ratings.origin.name)} are positions and not people, so "
                "nobody can be chosen. Export the ratings with the annotators' ids."
            )


def _require_room(count: int, room: int, people: int, barred: int) -> None:
    if count <= room:
        return
    others = f", leaving out {barred:,} whose work is in doubt," if barred else ""
    remedy = f"Ask for at most {room:,}, or add" if room else "Add"
    raise InputError(
        f"{counted(count, 'rating')} cannot be bought: the {counted(people, 'annotator')} in this "
        f"file{others} can give only {room:,} more before each has rated every text that needs "
        f"one. {remedy} texts or new raters, who need one rating each to be known."
    )


def _questions(
    datasets: Sequence[Ratings], target: str, seed: int
) -> tuple[pd.DataFrame, "pd.Index[str]", list[Question]]:
    """A row for each text of the file, everyone who rated, and each question's part."""
    subjects = [Subject(each, seed, datasets=len(datasets)) for each in datasets]
    listed = [texts_in_file(subject.ratings) for subject in subjects]
    rows = pd.concat(listed)
    rows = rows[~rows.index.duplicated()]
    # A question that was left blank on a rated text may not apply to it.
    rated = {name for subject in subjects for name in subject.ratings.texts.names}
    listed = [
        own[(np.arange(len(own)) < subject.ratings.texts.count) | ~own.index.isin(rated)]
        for subject, own in zip(subjects, listed, strict=True)
    ]
    names = (subject.ratings.annotators.names for subject in subjects)
    people = pd.Index(sorted({who for some in names for who in some}), dtype="str")
    questions = [
        Question.of(
            subject,
            target,
            rows.index.get_indexer(own.index),
            people.get_indexer(subject.ratings.annotators.names),
            own.index,
        )
        for subject, own in zip(subjects, listed, strict=True)
    ]
    return rows, people, questions


def _lacks(questions: Sequence[Question], teams: IntArray, text_teams: IntArray) -> Lacks:
    """The factions are those of the question on which their voices are missed most."""
    wanted, factions = np.zeros(len(teams), np.intp), np.full(len(teams), NOBODY)
    for question in questions:
        wanted[question.people] = np.maximum(wanted[question.people], question.wanted)
    divided = max(questions, key=lambda question: np.sum(question.voices != NOBODY))
    voices = np.full(len(text_teams), NOBODY)
    factions[divided.people] = divided.factions
    voices[divided.texts[: len(divided.voices)]] = divided.voices
    return Lacks(teams, text_teams, factions, voices, wanted)
