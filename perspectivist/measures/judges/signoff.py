"""The verdict on a judge: yes, no or cannot tell, and the reason for it.

A no rests only on answers that could be read. A yes must also hold with every other answer counted
as wrong. So a gap in the answers can neither condemn a judge nor help it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.measures.judges.alt_test import PASS_MARK, Duels
from perspectivist.measures.judges.bench import ADVISED_HUMANS
from perspectivist.measures.judges.bounds import NO_BOUNDS, Bounds, Shortfall
from perspectivist.measures.judges.ranking import losses_of
from perspectivist.measures.judges.recall import Recall
from perspectivist.measures.judges.reference import Reference
from perspectivist.readers.judges.clusters import FEWEST_CLUSTERS
from perspectivist.stats.bootstrap import ClusterBootstrap
from perspectivist.stats.significance import LEVEL

YES, NO, CANNOT_TELL = "yes", "no", "cannot tell"
# A gap that is not clear still blocks a yes if the judge finds no more than this part of what a
# human finds, with an uncorrected p-value below this level.
_SUSPECT_RATIO, _SUSPECT_LEVEL = 2 / 3, 0.1
# So does never giving an answer that this many texts have, and that a human finds this often.
_FEWEST_DROPPED, _REPEATABLE = 3, 1 / 3
# A κ or a correlation this near a human's does not count as lower, however many texts there are.
_SLIGHT = 0.05


class Reason(StrEnum):
    """Why a judge has its verdict, as `judges.parquet` says it."""

    UNREAD = "no readable answers"
    MISSES = "misses an answer"
    BELOW_BOUND = "below a bound"
    BEHIND = "behind the humans"
    UNTESTED = "not tested"
    GAPS = "missing or unreadable answers"
    FEW_TEXTS = "too few texts"
    CARELESS = "flagged annotators"
    FEW_CLUSTERS = "too few clusters"
    MAY_MISS = "may miss an answer"
    CHANCE = "not above chance"
    CONSTANT = "no better than a constant"
    EASY_TEST = "easy test"
    FEW_CASES = "too few cases"
    NEAR_BOUND = "too near a bound"
    FEW_ANNOTATORS = "too few annotators"
    NOT_RANDOM = "no random sample"
    EARLIER_RELEASE = "earlier release"
    WITHIN_BOUNDS = "within the bounds"
    APPROVED = "approved"

    @property
    def verdict(self) -> str | None:
        if self is Reason.UNREAD:
            return None
        if self in (Reason.APPROVED, Reason.WITHIN_BOUNDS):
            return YES
        return NO if self in (Reason.MISSES, Reason.BELOW_BOUND, Reason.BEHIND) else CANNOT_TELL

    def columns(self) -> dict[str, Any]:
        """The columns of `judges.parquet` that follow from it."""
        passes = self.verdict == YES
        named = {"verdict": self.verdict, "reason": self.value}
        return named | {"passes": passes, "strict_passes": passes}


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that a verdict rests on, whatever the allowance.

    Attributes:
        published: The duels of the published test.
        given: The same with each answer at the nearest point of the scale, as all those below
            have it. The test counts draws, so a judge that says 3.9 would lose to a human's 4.
        readable: Those without the answers that could not be read.
        strict: Those with missing answers as lost.
        constant: The duels of a judge that always gives the most usual answer.
        lead_low: The lower 95% bound of the humans' lead, W_human − W_judge, on readable answers.
        recall: On the texts with a readable answer.
        strict_recall: On all texts.
        agreement: The judge's row of `agreement` for κ or, on an ordered scale, the correlation.
        bounds: The least recall and precision that are asked of it.
        whole_recall, strict_whole_recall: What they apply to: against the whole panel's answer.
        unusable: The share of the texts without an answer on the scale.
        beats_constant: Whether its loss is lower than that of the best constant answer. It is only
            asked where the bounds leave out the middle of a scale.
    """

    published: Duels
    given: Duels
    readable: Duels
    strict: Duels
    constant: Duels
    lead_low: float
    recall: Recall
    strict_recall: Recall
    agreement: Mapping[Any, Any]
    bounds: Bounds
    whole_recall: Recall
    strict_whole_recall: Recall
    unusable: float
    beats_constant: bool

    @classmethod
    def of(
        cls,
        reference: Reference,
        judge: FloatArray,
        readable: BoolArray,
        agreement: pd.DataFrame,
        bootstrap: ClusterBootstrap,
        bounds: Bounds = NO_BOUNDS,
    ) -> "Evidence":
        """`readable` says which of the judge's answers are clear, on the scale or off it."""
        bench, everywhere = reference.bench, np.ones_like(readable)
        points, constant = bench.rounded(judge), np.full(len(judge), bench.constant)
        clear = Duels.of(bench, np.where(readable, points, np.nan))
        lead = bootstrap.mean(1.0 * clear.lost - clear.won, clear.held & bench.trusted)
        recall = Recall(reference, judge, readable)
        measure = "kappa" if bench.is_exact else "correlation"
        is_nearer = losses_of(bench, judge).mean() < losses_of(bench, constant).mean()
        return cls(
            published=Duels.of(bench, judge),
            given=Duels.of(bench, points),
            readable=clear,
            # A judge without any answer loses no duel: it has no scores.
            strict=Duels.of(bench, points, missing_loses=bool(readable.any())),
            constant=Duels.of(bench, constant),
            lead_low=bootstrap.estimate(lead).low,
            recall=recall,
            strict_recall=recall if readable.all() else Recall(reference, judge, everywhere),
            agreement=agreement.set_index("measure").loc[measure].to_dict(),
            bounds=bounds.for_one_human() if bench.is_single else bounds,
            whole_recall=Recall(reference.of_whole_panel, judge, readable),
            strict_whole_recall=Recall(reference.of_whole_panel, judge, everywhere),
            unusable=float(1 - bench.is_on_scale(judge).mean()),
            beats_constant=bool(is_nearer or reference.ends is None),
        )

    @cached_property
    def shortfall(self) -> Shortfall | None:
        """What is clearly below its bound or else not clearly above it, if anything is."""
        return self.bounds.failed(self.whole_recall) or self.bounds.unproven(self.whole_recall)

    @property
    def unproven(self) -> str | None:
        """An answer with too few cases to show that the judge finds it."""
        if not self.published.bench.is_single:
            return self.recall.unproven
        shortfall = self.bounds.unproven(self.strict_whole_recall, with_rarest=True)
        return shortfall.answer if shortfall else None

    @property
    def missed(self) -> str | None:
        """The answer that the judge most clearly misses more often than a human, if any."""
        return _missed(self.recall, is_clear=True) or _missed(self.recall, is_clear=False)

    def reason(self, epsilon: float) -> Reason:
        """The first thing that stands between the judge and a yes."""
        if _missed(self.recall, is_clear=True):
            return Reason.MISSES
        if self.bounds.failed(self.whole_recall):
            return Reason.BELOW_BOUND
        if 0 < self.published.bench.cluster_count < FEWEST_CLUSTERS:
            return Reason.FEW_CLUSTERS
        if self.published.bench.is_single:
            return self._beside_one_human()
        if not self.published.tested.any():
            return Reason.BEHIND if self.lead_low > epsilon else Reason.UNTESTED
        obstacle = self._from_duels(epsilon) or self._from_answers(epsilon) or self._from_bounds()
        return obstacle or Reason.APPROVED

    def _beside_one_human(self) -> Reason:
        obstacle = self._from_bounds()
        if obstacle:
            return obstacle
        # Low bounds ask nothing of a judge.
        if not self.agreement["score_low"] > 0 or self.whole_recall.bounded.empty:
            return Reason.CHANCE
        return Reason.WITHIN_BOUNDS if self.beats_constant else Reason.CONSTANT

    def _from_bounds(self) -> Reason | None:
        if self.shortfall:
            return Reason.NEAR_BOUND
        bounds, strict = self.bounds, self.strict_whole_recall
        if bounds.failed(strict) or bounds.unproven(strict):
            return Reason.GAPS
        # The middle of a scale has no bound of its own, but must be answered.
        return Reason.GAPS if self.unusable > 1 - (bounds.recall or 0) else None

    @property
    def _is_mostly_unread(self) -> bool:
        return bool(2 * self.readable.held.sum() < self.strict.held.sum())

    def _from_duels(self, epsilon: float) -> Reason | None:
        if self.given.winning_rate(epsilon) < PASS_MARK:
            if self.lead_low > 0:
                return Reason.BEHIND
            if self.readable.winning_rate(epsilon) >= PASS_MARK or self._is_mostly_unread:
                return Reason.GAPS
            return Reason.MAY_MISS if self.missed else Reason.FEW_TEXTS
        if self.strict.winning_rate(epsilon) < PASS_MARK:
            return Reason.GAPS
        trusted = self.strict.without_flagged()
        # Without a tested annotator the rate is NaN.
        if not trusted.winning_rate(epsilon) >= PASS_MARK:
            return Reason.CARELESS
        if trusted.bench.clusters is not None and trusted.clustered_p(epsilon) >= LEVEL:
            return Reason.FEW_CLUSTERS
        return None

    def _from_answers(self, epsilon: float) -> Reason | None:
        if self.missed:
            return Reason.MAY_MISS
        if _has_few_cases(self.recall):
            return Reason.FEW_CASES
        if not self.agreement["score_low"] > 0:
            return Reason.CHANCE
        is_easy = self.constant.winning_rate(epsilon) >= PASS_MARK
        is_below = self.agreement["difference_high"] < 0 and self.agreement["difference"] < -_SLIGHT
        if is_easy and is_below:
            return Reason.EASY_TEST
        strict = self.strict_recall
        if _missed(strict, is_clear=True) or _has_few_cases(strict):
            return Reason.GAPS
        if self.published.tested.sum() < ADVISED_HUMANS:
            return Reason.FEW_ANNOTATORS
        return None


def _has_few_cases(recall: Recall) -> bool:
    """Whether the data leave open that the judge misses far more of some answer than a human."""
    return recall.half_p >= LEVEL or recall.unproven is not None


def _missed(recall: Recall, *, is_clear: bool) -> str | None:
    """The answer with the widest gap to a human's recall, among the clear or the suspect ones."""
    table = recall.by_answer
    if table.empty:
        return None
    if is_clear:
        table = table[table["p_holm"] < LEVEL]
    else:
        is_large = table["recall"] <= _SUSPECT_RATIO * table["human_recall"]
        is_never_given = table["precision"].isna() & (table["texts"] >= _FEWEST_DROPPED)
        is_dropped = is_never_given & (table["human_recall"] >= _REPEATABLE)
        table = table[((table["p"] < _SUSPECT_LEVEL) & is_large) | is_dropped]
    if table.empty:
        return None
    return str(table["answer"].iloc[(table["human_recall"] - table["recall"]).argmax()])
