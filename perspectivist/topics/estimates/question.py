"""A dataset and the judges' answers, as a sample of all the texts."""

from collections.abc import Iterator

import pandas as pd

from perspectivist.data.keys import Keys
from perspectivist.measures.estimates import population
from perspectivist.measures.estimates.answers import JudgeAnswers
from perspectivist.measures.estimates.question import FACTION, GROUP, Question, Status, Voice
from perspectivist.readers.judges.texts import Texts
from perspectivist.study.subject import Subject

_BLANK = "(blank)"


def question_of(subject: Subject, answers: pd.DataFrame, texts: Texts, by: str | None) -> Question:
    """`answers` and `texts` are the dataset's, and `by` is the column of the slices."""
    clusters, slices = None, None
    if texts.clusters is not None:
        clusters, _ = pd.factorize(texts.clusters.of_text.reindex(texts.keys), sort=True)
    if by is not None:
        slices = Keys.encode(texts.columns[by].replace("", _BLANK))
    return Question(
        subject.ratings,
        JudgeAnswers.of(answers, texts.keys),
        texts.keys,
        clusters,
        slices,
        by,
        [*_voices(subject)],
        subject.seed,
        _obstacle(subject, answers),
    )


def _obstacle(subject: Subject, answers: pd.DataFrame) -> Status | None:
    if population.has_other_sides(answers):
        return Status.OTHER_SIDES
    if subject.ratings.wording is None and population.has_uneven_repeats(answers):
        return Status.REPEATS
    return None


def _voices(subject: Subject) -> Iterator[Voice]:
    """Each faction, and each group that is large enough to be shown."""
    names = subject.ratings.annotators.names
    factions = subject.assessment.profiles.set_index("annotator")["faction"].dropna()
    for number, members in factions.groupby(factions.astype(int)):
        columns = {"slice": f"faction {number}", "slice_of": FACTION, "level": str(number)}
        yield Voice(columns, names.isin(members.index))
    for (attribute, level), people in subject.groups.members().items():
        columns = {"slice": f"{attribute} = {level}", "slice_of": GROUP}
        yield Voice({**columns, "attribute": attribute, "level": level}, names.isin(people))
