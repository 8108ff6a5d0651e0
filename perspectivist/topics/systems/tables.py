"""One question's rankings, as rows of the stored tables."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.annotators.flags import FLAGS
from perspectivist.measures.systems.biases import biases
from perspectivist.measures.systems.disagreement import disagreement
from perspectivist.measures.systems.leaderboard import leaderboard
from perspectivist.measures.systems.sources import Source, humans_and_judges, parts_of
from perspectivist.readers.systems import Contest
from perspectivist.runs.tables.systems import BIASES, MOVES, SOURCES, SYSTEMS
from perspectivist.study.outputs import Note, Output, Rows
from perspectivist.study.subject import Subject


def measured(contest: Contest, subject: Subject) -> Iterator[Output]:
    """The rows and notes of every source."""
    humans, *judges = humans_and_judges(contest)
    profiles = subject.assessment.profiles.set_index("annotator").reindex(contest.annotators)
    sources = [humans, *judges, *parts_of(humans.outcomes, profiles["faction"].astype("Int64"))]
    for attribute, levels in subject.groups.levels.reindex(contest.annotators).items():
        sources += parts_of(humans.outcomes, levels, str(attribute))
    comparisons = sum(source.reference is not None for source in sources)
    scale = subject.given.scale
    for source in sources:
        rows = leaderboard(
            source.scores, None if source.outcomes.are_pairs else (scale.low, scale.high)
        )
        yield Rows(SYSTEMS, _named(rows, source, contest))
        row = _described(source, contest)
        if source.reference:
            found = disagreement(source.scores, source.reference.scores, comparisons)
            row |= {"compared_with": source.reference.name, "pairs": found.pairs}
            row |= {"same_order": found.same_order, "tested": found.tested, "p": found.p}
            yield Rows(MOVES, _named(found.moved, source, contest))
        yield Rows.one(SOURCES, row)
    for source in (humans, *judges):
        yield from _biases(source)
    yield from map(Note, contest.notes)
    yield from map(Note, _reservations(humans, contest, int(profiles["flag"].isin(FLAGS).sum())))


def _named(rows: pd.DataFrame, source: Source, contest: Contest) -> pd.DataFrame:
    columns = rows.columns.intersection(["system", "rival"])
    names = {column: contest.systems[rows[column]] for column in columns}
    return rows.assign(source=source.name, **names)


def _described(source: Source, contest: Contest) -> dict[str, Any]:
    outcomes = source.outcomes
    return {
        "source": source.name,
        "kind": source.kind,
        "attribute": source.attribute,
        "level": source.level,
        "are_pairs": outcomes.are_pairs,
        "answers": len(outcomes),
        "annotators": len(pd.unique(outcomes.raters)),
        "cluster": contest.cluster,
        "clusters": len(pd.unique(outcomes.clusters)),
    }


def _biases(source: Source) -> Iterator[Rows]:
    for bias in biases(source.outcomes, source.reference.outcomes if source.reference else None):
        row = {"source": source.name, "bias": bias.kind, "answers": bias.answers}
        figures = bias.raw.columns("raw") | bias.adjusted.columns("adjusted")
        yield Rows.one(BIASES, row | figures | bias.excess.columns("excess"))


def _reservations(humans: Source, contest: Contest, flagged: int) -> Iterator[str]:
    if not contest.cluster:
        yield (
            "The intervals take the texts for independent. If several share a prompt or a "
            "document, name that column with --cluster, or the intervals are too narrow."
        )
    elif within := sum(scores.covariance.is_by_text for scores in humans.scores):
        yield (
            f"All the texts have one value of {contest.cluster} in "
            f"{counted(within, 'linked set')}. The intervals there hold for that value alone."
        )
    if any(scores.covariance.raters is None for scores in humans.scores):
        yield "Where one person gave all the ratings, the intervals hold for that person alone."
    if flagged:
        yield (
            f"Flagged as worth a look: {counted(flagged, 'annotator')}. They count in the humans' "
            "ranking. `perspectivist annotators` has the evidence."
        )
