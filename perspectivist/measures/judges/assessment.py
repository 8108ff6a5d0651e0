"""Everything that is measured of the judges of one question."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import Ratings
from perspectivist.measures.judges import habits, serving
from perspectivist.measures.judges.agreement import agreement
from perspectivist.measures.judges.alt_test import Duels
from perspectivist.measures.judges.answers import one_per_text, strays
from perspectivist.measures.judges.bench import Bench, Scoring, sides_of
from perspectivist.measures.judges.bounds import NO_BOUNDS, Bounds
from perspectivist.measures.judges.ranking import losses_of, paired_differences
from perspectivist.measures.judges.reference import Reference
from perspectivist.measures.judges.resampling import bootstrap_of
from perspectivist.measures.judges.signoff import CANNOT_TELL, NO, YES, Evidence, Reason
from perspectivist.stats.bootstrap import SHARE, ClusterBootstrap

_EPSILONS = (0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
# Fewer answers between yes and no are slips.
_FRACTIONAL_SHARE = 0.1
_MEASURES = ("accuracy", "kappa", "correlation", "rmse")


def default_scoring(ratings: Ratings, answers: pd.DataFrame | None = None) -> Scoring:
    """Matches for categories, preferences and yes or no, and distances on any other scale.

    Yes or no has distances too if a judge gives probabilities, which could never match.
    """
    scale = ratings.scale
    if isinstance(scale, Categories) or sides_of(scale):
        return "accuracy"
    levels = scale.levels(ratings.values)
    if levels is None or len(levels) > 2:
        return "neg_rmse"
    if answers is not None:
        is_between = answers["value"].between(scale.low, scale.high) & ~answers["value"].isin(
            levels
        )
        if (is_between.groupby(answers["judge"]).mean() > _FRACTIONAL_SHARE).any():
            return "neg_rmse"
    return "accuracy"


@dataclass(frozen=True, eq=False)
class Assessed:
    """What was found of one judge. `docs/reference/tables.md` has each table's columns.

    Attributes:
        row: Its row of `judges`.
        losses: Its loss on each rating.
        advantage: Its advantage probability in each resample, with missing answers as lost.
    """

    name: str
    row: dict[str, Any]
    losses: FloatArray
    advantage: FloatArray
    strays: pd.DataFrame
    # A judge without a readable answer has no rows in these.
    agreement: pd.DataFrame = field(default_factory=pd.DataFrame)
    overruled: pd.DataFrame = field(default_factory=pd.DataFrame)
    people: pd.DataFrame = field(default_factory=pd.DataFrame)
    allowances: pd.DataFrame = field(default_factory=pd.DataFrame)
    recall: pd.DataFrame = field(default_factory=pd.DataFrame)
    confusion: pd.DataFrame = field(default_factory=pd.DataFrame)
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)
    consensus: pd.DataFrame = field(default_factory=pd.DataFrame)
    shares: pd.DataFrame = field(default_factory=pd.DataFrame)

    def on_skewed_sample(self) -> "Assessed":
        """Without a yes or a no, since the choice of the rated texts may have made either."""
        row = self.row
        if row["verdict"] in (YES, NO):
            row = row | {"reason_on_rated": row["reason"]} | Reason.NOT_RANDOM.columns()
        return replace(self, row=row, allowances=self.allowances.assign(verdict=CANNOT_TELL))


@dataclass(frozen=True, eq=False)
class JudgesOfQuestion:
    """Each judge of one question, each pair of them, and the row of `judge_questions`."""

    judges: list[Assessed]
    pairs: pd.DataFrame
    humans: dict[str, Any]

    def on_skewed_sample(self) -> "JudgesOfQuestion":
        """The same, where the rated texts do not stand for the others."""
        return replace(self, judges=[judge.on_skewed_sample() for judge in self.judges])

    def ranked(self) -> pd.DataFrame:
        """The judges' rows, the best first."""
        rows = pd.DataFrame([judge.row for judge in self.judges])
        rows["rank"] = rows["loss"].rank(method="min")
        return rows.sort_values("loss", kind="stable")


def assess_judges(
    bench: Bench,
    answers: pd.DataFrame,
    levels: pd.DataFrame,
    epsilon: float,
    seed: int,
    bounds: Bounds = NO_BOUNDS,
) -> JudgesOfQuestion:
    """Test and describe every judge.

    Args:
        bench: The humans' ratings.
        answers: The judges' answers, as `read_judged` gives them.
        levels: Each annotator's faction and groups: see `serving.by_group`.
        epsilon: The judges' allowance in the test.
        seed: Decides the resamples, and which of repeated answers counts.
        bounds: The least recall and precision that the user stated.
    """
    bootstrap, reference = bootstrap_of(bench, seed), Reference(bench)
    judges = [
        _assessed(bench, reference, bootstrap, own, levels, epsilon, seed, bounds)
        for _, own in answers.groupby("judge", observed=True)
    ]
    losses = {judge.name: judge.losses for judge in judges if judge.row["answered"]}
    pairs = paired_differences(bench, losses)
    if len(pairs):
        won = {judge.name: judge.advantage for judge in judges}
        gaps = (won[first] - won[second] for first, second in pairs[["first", "second"]].to_numpy())
        pairs = pairs.join(pd.DataFrame(bootstrap.estimate(g).columns("difference") for g in gaps))
    return JudgesOfQuestion(judges, pairs, _about_humans(bench, levels, epsilon))


def _assessed(
    bench: Bench,
    reference: Reference,
    bootstrap: ClusterBootstrap,
    answers: pd.DataFrame,
    levels: pd.DataFrame,
    epsilon: float,
    seed: int,
    bounds: Bounds,
) -> Assessed:
    name, given = str(answers["judge"].iloc[0]), one_per_text(bench, answers, seed)
    judge, is_read = given.judge, bool(given.counts["answered"])
    scores = agreement(bench, judge, bootstrap)
    evidence = Evidence.of(reference, judge, given.readable, scores, bootstrap, bounds)
    reason = evidence.reason(epsilon) if is_read else Reason.UNREAD
    overruled, united = habits.overruled(bench, judge)
    groups = serving.by_group(bench, judge, levels, seed) if is_read else pd.DataFrame()
    score = scores.set_index("measure")["score"]
    losses = losses_of(bench, judge)
    loss = bootstrap.mean(losses, np.full(len(losses), is_read))
    row = {
        "judge": name,
        **reason.columns(),
        "missed": evidence.missed,
        **given.counts,
        "unproven": evidence.unproven,
        **(evidence.shortfall.columns() if evidence.shortfall else {}),
        "rounded": int((np.isfinite(judge) & (bench.rounded(judge) != judge)).sum()),
        "min_recall": evidence.bounds.recall,
        "min_precision": evidence.bounds.precision,
        **bootstrap.estimate(loss, (0, np.inf)).columns("loss"),
        "problem": answers["problem"].max(),
        "scoring": bench.scoring,
        "epsilon": epsilon,
        **_test_columns("", evidence.published, epsilon, bootstrap),
        **_test_columns("strict_", evidence.strict, epsilon, bootstrap),
        **{measure: score.get(measure, np.nan) for measure in _MEASURES},
        "favours": serving.favoured(groups),
        "overruled": len(overruled),
        "united": united,
        **habits.leaning(bench, judge, bootstrap),
        **_on_position(bench, judge, answers, bootstrap),
    }
    advantage = bootstrap.mean(evidence.strict.won, evidence.strict.weights)
    assessed = Assessed(name, row, losses, advantage, strays(bench, answers))
    if not is_read:
        return assessed
    return replace(
        assessed,
        agreement=scores,
        overruled=overruled,
        people=_by_annotator(bench, judge, evidence.published, epsilon),
        allowances=_by_allowance(evidence, epsilon),
        recall=evidence.recall.by_answer,
        confusion=evidence.recall.confusion(),
        groups=groups,
        consensus=habits.by_consensus(bench, judge, bootstrap),
        shares=habits.answer_shares(bench, judge, bootstrap),
    )


def _by_annotator(bench: Bench, judge: FloatArray, duels: Duels, epsilon: float) -> pd.DataFrame:
    people = bench.ratings.annotators
    served = serving.losses(bench, judge, people.codes, people.count).set_axis(people.names)
    return duels.by_annotator(epsilon).join(served).reset_index(names="annotator")


def _by_allowance(evidence: Evidence, epsilon: float) -> pd.DataFrame:
    rows = [
        (allowance, evidence.published.winning_rate(allowance), evidence.reason(allowance).verdict)
        for allowance in sorted({*_EPSILONS, epsilon})
    ]
    return pd.DataFrame(rows, columns=["epsilon", "winning_rate", "verdict"]).dropna()


def _test_columns(
    prefix: str, duels: Duels, epsilon: float, bootstrap: ClusterBootstrap
) -> dict[str, Any]:
    advantage = bootstrap.mean(duels.won, duels.weights)
    columns = {
        "winning_rate": duels.winning_rate(epsilon),
        **bootstrap.estimate(advantage, SHARE).columns("advantage_probability"),
        "human_advantage": bootstrap.mean(duels.lost, duels.weights)[0],
        "tested": int(duels.tested.sum()),
        "least_epsilon": duels.least_epsilon(),
    }
    return {prefix + name: value for name, value in columns.items()}


def _on_position(
    bench: Bench, judge: FloatArray, answers: pd.DataFrame, bootstrap: ClusterBootstrap
) -> dict[str, float]:
    sides = sides_of(bench.ratings.scale)
    if not sides:
        return {}
    moves = habits.position_bias(answers, sides)
    if (answers["swapped"] & (answers["text"] != "")).any():
        return moves
    return moves | habits.first_side(bench, judge, sides, bootstrap)


def _about_humans(bench: Bench, levels: pd.DataFrame, epsilon: float) -> dict[str, Any]:
    """What the panel allows, and how a judge that never reads the text would fare."""
    ratings = bench.ratings
    constant = np.full(ratings.texts.count, bench.constant)
    duels = Duels.of(bench, constant)
    return {
        "scoring": bench.scoring,
        "texts": ratings.texts.count,
        "clusters": bench.cluster_count,
        "shared_texts": int((ratings.texts.sizes() > 1).sum()),
        "annotators": ratings.annotators.count,
        "single": bench.is_single,
        "most_items": int(duels.items.max()),
        "factions": levels[serving.FACTION].nunique(),
        "constant": ratings.scale.word(bench.constant),
        "constant_winning_rate": duels.winning_rate(epsilon),
        "constant_advantage_probability": duels.advantage_probability,
        "constant_loss": losses_of(bench, constant).mean(),
    }
