"""One question's rankings, as rows of the stored tables."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from perspectivist.data.scale import Scale
from perspectivist.errors import counted
from perspectivist.measures.annotators.flags import FLAGS
from perspectivist.measures.systems.biases import POSITION, biases
from perspectivist.measures.systems.disagreement import disagreement
from perspectivist.measures.systems.leaderboard import leaderboard
from perspectivist.measures.systems.outcomes import Outcomes
from perspectivist.measures.systems.sources import Source, humans_and_judges, parts_of
from perspectivist.readers.systems import HUMANS, Contest
from perspectivist.runs.tables.systems import BIASES, MOVES, SOURCES, SYSTEMS
from perspectivist.study.outputs import Note, Output, Rows
from perspectivist.study.subject import Subject

# With fewer raters who differ, simulated 95% intervals cover clearly less.
_FEWEST_RATERS = 5


def measured(contest: Contest, subject: Subject) -> Iterator[Output]:
    """The rows and notes of every source."""
    humans, *judges = humans_and_judges(contest)
    profiles = subject.assessment.profiles.set_index("annotator").reindex(contest.annotators)
    sources = [humans, *judges, *parts_of(humans.outcomes, profiles["faction"].astype("Int64"))]
    for attribute, levels in subject.groups.levels.reindex(contest.annotators).items():
        sources += parts_of(humans.outcomes, levels, str(attribute))
    comparisons = sum(source.reference is not None for source in sources)
    for source in sources:
        rows = _leaderboard(source, contest, subject.given.scale)
        yield Rows(SYSTEMS, _named(rows, source, contest))
        row = _described(source, contest)
        if source.reference:
            found = disagreement(source.scores, source.reference.scores, comparisons)
            row |= {"compared_with": source.reference.name, "pairs": found.pairs}
            row |= {"same_order": found.same_order, "tested": found.tested, "p": found.p}
            yield Rows(MOVES, _named(found.moved, source, contest))
        yield Rows.one(SOURCES, row)
    for source in (humans, *judges):
        yield from _biases(source, contest)
    yield from map(Note, contest.notes)
    yield from map(Note, _reservations(humans, contest, int(profiles["flag"].isin(FLAGS).sum())))


def _leaderboard(source: Source, contest: Contest, scale: Scale) -> pd.DataFrame:
    if source.outcomes.are_pairs:
        return leaderboard(source.scores)
    if not contest.is_lowest_first:
        return leaderboard(source.scores, (scale.low, scale.high))
    rows = leaderboard(source.scores, (-scale.high, -scale.low))
    return rows.assign(score=0 - rows["score"], low=0 - rows["high"], high=0 - rows["low"])


def _named(rows: pd.DataFrame, source: Source, contest: Contest) -> pd.DataFrame:
    columns = rows.columns.intersection(["system", "rival"])
    names = {column: contest.systems[rows[column]] for column in columns}
    return rows.assign(source=source.name, **names)


def _described(source: Source, contest: Contest) -> dict[str, Any]:
    outcomes, overlap = source.outcomes, source.scores[0].overlap
    remarks = [contest.remarks.get(source.name, ""), *_on_overlap(source, contest.cluster)]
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
        "is_adjusted": overlap is not None and bool(overlap.is_adjusted.any()),
        "remark": " ".join(filter(None, remarks)),
    }


def _on_overlap(source: Source, cluster: str) -> Iterator[str]:
    scores = source.scores[0]
    overlap = scores.overlap
    if overlap is None or not cluster:
        return
    whose = "The" if source.kind == HUMANS else f"For “{source.name}”, the"
    if overlap.is_adjusted.any():
        yield (
            f"{whose} systems were not all rated on the same values of {cluster}, so their means "
            "are adjusted: those that they share decide the order."
        )
    if scores.is_contradicted.any():
        yield (
            f"{whose} order of some means is not that within the values of {cluster} that the "
            "systems share. Such a lead is never called clear."
        )
    if overlap.rests_on_unshared:
        yield (
            f"{whose} ranking compares systems that share few values of {cluster}, or none. It "
            "holds only if theirs are equally hard."
        )


def _as_rated(outcomes: Outcomes, contest: Contest) -> Outcomes:
    return replace(outcomes, values=-outcomes.values) if contest.is_lowest_first else outcomes


def _biases(source: Source, contest: Contest) -> Iterator[Rows]:
    humans = _as_rated(source.reference.outcomes, contest) if source.reference else None
    for bias in biases(_as_rated(source.outcomes, contest), humans):
        if bias.kind == POSITION and not contest.has_positions:
            continue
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
    raters = len(pd.unique(humans.outcomes.raters))
    if 1 < raters < _FEWEST_RATERS:
        yield (
            f"Only {raters} people rated, which says little of how others would. If tastes differ, "
            "the intervals are too narrow for raters at large."
        )
    if flagged:
        yield (
            f"Flagged as worth a look: {counted(flagged, 'annotator')}. They count in the humans' "
            "ranking. `perspectivist annotators` has the evidence."
        )
