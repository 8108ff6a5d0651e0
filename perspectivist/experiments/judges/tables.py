"""Every table about the judges of one question."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import Ratings
from perspectivist.experiments.judges import habits, serving
from perspectivist.experiments.judges.agreement import agreement, told_apart
from perspectivist.experiments.judges.alt_test import Duels
from perspectivist.experiments.judges.bench import UNREADABLE, Bench, Scoring, sides_of
from perspectivist.experiments.judges.reference import Reference
from perspectivist.experiments.judges.resampling import SHARE, Resamples
from perspectivist.experiments.judges.signoff import Evidence, Reason
from perspectivist.readers.judges.values import MISSING, OFF_SCALE, UNPARSEABLE
from perspectivist.seeds import generator

JUDGES, PEOPLE, QUESTIONS = "judges", "judge_annotators", "judge_questions"
AGREEMENT, PAIRS, ALLOWANCES = "judge_agreement", "judge_pairs", "judge_epsilons"
GROUPS, CONSENSUS, OVERRULED = "judge_groups", "judge_consensus", "judge_overruled"
SHARES, STRAYS = "judge_answers", "judge_off_scale"
RECALL, CONFUSION = "judge_recall", "judge_confusion"
TABLES = (
    *(JUDGES, PEOPLE, QUESTIONS, AGREEMENT, PAIRS, ALLOWANCES),
    *(GROUPS, CONSENSUS, OVERRULED, SHARES, STRAYS, RECALL, CONFUSION),
)

_EPSILONS = (0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
_NULLABLE = {"verdict": "str", "missed": "str", "unproven": "str", "favours": "Int64"}


def default_scoring(ratings: Ratings) -> Scoring:
    """Matches for categories, preferences and yes or no, and distances on any other scale."""
    levels = ratings.scale.levels(ratings.values)
    is_binary = levels is not None and len(levels) == 2
    is_nominal = isinstance(ratings.scale, Categories) or sides_of(ratings.scale)
    return "accuracy" if is_nominal or is_binary else "neg_rmse"


@dataclass(frozen=True, eq=False)
class _Answers:
    """One answer of a judge for each text.

    Attributes:
        judge: As `Bench` takes it.
        readable: Which are clear, even if no human gave them.
        counts: Its columns of `JUDGES` that count answers.
    """

    judge: FloatArray
    readable: BoolArray
    counts: dict[str, int]


def tables_about(
    bench: Bench, answers: pd.DataFrame, levels: pd.DataFrame, epsilon: float, seed: int
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the rows of `TABLES`, by name.

    Args:
        bench: The humans' ratings.
        answers: The judges' answers, as `read_judged` gives them.
        levels: Each annotator's faction and groups: see `serving.by_group`.
        epsilon: The judges' allowance in the test.
        seed: Decides the resamples, and which of repeated answers counts.
    """
    resamples, reference = Resamples(bench, seed), Reference(bench)
    strict, rows = {}, []
    for name, own in answers.groupby("judge", observed=True):
        given = _one_per_text(bench, own, seed)
        judge, scores = given.judge, agreement(bench, given.judge, resamples)
        evidence = Evidence.of(reference, judge, given.readable, scores, resamples)
        strict[str(name)] = evidence.strict
        reason = evidence.reason(epsilon) if given.counts["answered"] else Reason.UNREAD
        overruled, united = habits.overruled(bench, judge)
        tables = {STRAYS: _strays(bench, own)}
        if given.counts["answered"]:
            tables |= {AGREEMENT: scores, OVERRULED: overruled}
            tables |= _on_the_test(bench, judge, evidence, epsilon)
            tables[GROUPS] = serving.by_group(bench, judge, levels, seed)
            tables[CONSENSUS] = habits.by_consensus(bench, judge, resamples)
            tables[SHARES] = habits.answer_shares(bench, judge, resamples)
        for key, table in tables.items():
            yield key, table.assign(judge=name)[["judge", *table]]
        score = scores.set_index("measure")["score"]
        rows.append(
            {"judge": name, **reason.columns(), "missed": evidence.missed, **given.counts}
            | {"unproven": evidence.recall.unproven}
            | {"problem": own["problem"].max(), "scoring": bench.scoring, "epsilon": epsilon}
            | _test_columns("", evidence.published, epsilon, resamples)
            | _test_columns("strict_", evidence.strict, epsilon, resamples)
            | {each: score.get(each, np.nan) for each in ("accuracy", "kappa", "correlation")}
            | {"favours": serving.favoured(tables.get(GROUPS, pd.DataFrame()))}
            | {"overruled": len(overruled), "united": united}
            | habits.leaning(bench, judge, resamples)
            | _on_position(bench, judge, own, resamples)
        )
    judges = pd.DataFrame(rows).astype(_NULLABLE)
    by = ["strict_advantage_probability", "accuracy"]
    yield JUDGES, judges.sort_values(by, ascending=False, kind="stable")
    yield PAIRS, told_apart(strict, resamples)
    yield QUESTIONS, pd.DataFrame([_about_humans(bench, levels, epsilon)])


def _one_per_text(bench: Bench, answers: pd.DataFrame, seed: int) -> _Answers:
    """Of repeated answers, one is drawn. If none is on the scale, no text has an answer."""
    names = bench.ratings.texts.names
    text, values = names.get_indexer(pd.Index(answers["text"])), _values(bench, answers)
    rows = np.flatnonzero(text >= 0)
    # The ids of one pair rank its answers alike, whichever side each shows first.
    ranks = np.where(answers["turned"] & np.isfinite(values), -values, values)
    rows = rows[np.lexsort((ranks[rows], text[rows]))]
    starts = np.flatnonzero(np.diff(text[rows], prepend=-1))
    drawn = rows[starts + generator(seed, "answers").integers(np.diff(starts, append=len(rows)))]
    judge, readable = np.full(len(names), np.nan), np.zeros(len(names), dtype=bool)
    judge[text[drawn]] = values[drawn]
    readable[text[drawn]] = ~answers["status"].isin([MISSING, UNPARSEABLE]).to_numpy()[drawn]
    answered, missing = int(bench.is_on_scale(judge).sum()), int(np.isnan(judge).sum())
    counts = {
        "answered": answered,
        "missing": missing,
        "off_scale": len(judge) - answered - missing,
        "repeated": len(rows) - len(drawn),
        "unmatched": len(text) - len(rows),
    }
    if not answered:
        return _Answers(np.full(len(names), np.nan), np.zeros_like(readable), counts)
    return _Answers(judge, readable, counts)


def _values(bench: Bench, answers: pd.DataFrame) -> FloatArray:
    """Each answer's value. A number off an ordered scale keeps its distance from the humans'."""
    values = answers["value"].to_numpy(np.float64, copy=True)
    values[np.isnan(values) & (answers["status"] != MISSING).to_numpy()] = UNREADABLE
    if bench.is_exact:
        values[(answers["status"] == OFF_SCALE).to_numpy()] = UNREADABLE
    return values


def _strays(bench: Bench, answers: pd.DataFrame) -> pd.DataFrame:
    """Each answer off the scale, as it was written, with its count."""
    values = _values(bench, answers)
    stray = ~np.isnan(values) & ~bench.is_on_scale(values) & (answers["text"] != "")
    return answers["answer"][stray].astype("str").value_counts().reset_index(name="times")


def _on_the_test(
    bench: Bench, judge: FloatArray, evidence: Evidence, epsilon: float
) -> dict[str, pd.DataFrame]:
    people, duels = bench.ratings.annotators, evidence.published
    served = serving.losses(bench, judge, people.codes, people.count).set_axis(people.names)
    allowances = pd.DataFrame(
        (each, duels.winning_rate(each), evidence.reason(each).verdict)
        for each in sorted({*_EPSILONS, epsilon})
    )
    return {
        PEOPLE: duels.by_annotator(epsilon).join(served).reset_index(names="annotator"),
        ALLOWANCES: allowances.set_axis(["epsilon", "winning_rate", "verdict"], axis=1).dropna(),
        RECALL: evidence.recall.by_answer,
        CONFUSION: evidence.recall.confusion(),
    }


def _test_columns(
    prefix: str, duels: Duels, epsilon: float, resamples: Resamples
) -> dict[str, Any]:
    advantage = resamples.mean(duels.won, duels.weights)
    columns = {
        "winning_rate": duels.winning_rate(epsilon),
        **resamples.estimate("advantage_probability", advantage, SHARE),
        "human_advantage": resamples.mean(duels.lost, duels.weights)[0],
        "tested": int(duels.tested.sum()),
        "least_epsilon": duels.least_epsilon(),
    }
    return {prefix + name: value for name, value in columns.items()}


def _on_position(
    bench: Bench, judge: FloatArray, answers: pd.DataFrame, resamples: Resamples
) -> dict[str, float]:
    sides = sides_of(bench.ratings.scale)
    if not sides:
        return {}
    moves = habits.position_bias(answers, sides)
    if (answers["swapped"] & (answers["text"] != "")).any():
        return moves
    return moves | habits.first_side(bench, judge, sides, resamples)


def _about_humans(bench: Bench, levels: pd.DataFrame, epsilon: float) -> dict[str, Any]:
    """What the panel allows, and how a judge that never reads the text would fare."""
    ratings = bench.ratings
    duels = Duels.of(bench, np.full(ratings.texts.count, bench.constant))
    return {
        "scoring": bench.scoring,
        "texts": ratings.texts.count,
        "clusters": 0 if bench.clusters is None else len(np.unique(bench.clusters)),
        "shared_texts": int((ratings.texts.sizes() > 1).sum()),
        "annotators": ratings.annotators.count,
        "most_items": int(duels.items.max()),
        "factions": levels[serving.FACTION].nunique(),
        "constant": ratings.scale.word(bench.constant),
        "constant_winning_rate": duels.winning_rate(epsilon),
        "constant_advantage_probability": duels.advantage_probability,
    }
