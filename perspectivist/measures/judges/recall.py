"""Which of the panel's answers a judge finds, beside a human."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.measures.judges.reference import NO_ANSWER, Reference
from perspectivist.stats.multiple_testing import holm
from perspectivist.stats.significance import LEVEL

OFF_SCALE = "(off the scale)"
# Bounds on the standard deviation of recall between humans. The lower one keeps a gap of a few
# points from counting in a large sample. The upper one keeps one poor rater from excusing a judge.
_LEAST_SPREAD, _MOST_SPREAD = 0.025, 0.1
# A judge that finds less than this part of what a human finds has all but dropped the answer.
_LEAST_USE = 0.25
# An answer with this share of the cases needs evidence of its own. At 300 texts that is 12 of them,
# about the fewest with which a judge like a human can give it.
_COMMON_SHARE = 0.04
# An answer with this share of the ratings must at least be in use.
_NOTABLE_SHARE = 0.02
# How often a judge like a human is to be cleared by the texts that the report asks for.
_POWER = 0.8
# A rating is no case where the other raters tie, so a text is worth less than one.
_CASES_PER_TEXT = 2 / 3


class Recall:
    """One judge's answers against the reference, on the texts that count for it."""

    def __init__(self, reference: Reference, judge: FloatArray, counts: BoolArray) -> None:
        """`counts` says which texts do. There, a missing or unreadable answer is a miss."""
        self._reference, self._bench = reference, reference.bench
        self._judge, self._counts = judge, counts
        self._answer = reference.codes(judge)[self._bench.text]
        self._rows = np.flatnonzero(counts[self._bench.text] & (reference.of_others != NO_ANSWER))

    @cached_property
    def by_answer(self) -> pd.DataFrame:
        """A row for each `answer` that is the reference or the judge's somewhere.

        `texts` have it as the whole panel's commonest answer, and the judge `found` some of them.
        `recall` and `precision` stand beside `human_recall` and `human_precision`. `p` tests that
        the judge's recall is lower, and `p_holm` corrects that for the number of rows. The two ends
        of a long ordered scale have rows too.
        """
        table = pd.DataFrame(self._answer_rows)
        if self._by_end:
            pooled = self._by_end._answer_rows
            added = [row for row in pooled if row["answer"] not in self._reference.words]
            table = pd.concat([table, pd.DataFrame(added)], ignore_index=True)
        if table.empty:
            return table
        ends = self._reference.ends
        is_bounded = table["answer"].isin([ends.words[0], ends.words[-1]]) if ends else True
        return table.assign(p_holm=holm(table["p"]), bounded=is_bounded)

    @cached_property
    def bounded(self) -> pd.DataFrame:
        """The rows of `by_answer` that bounds apply to: all, or the two ends of a long scale."""
        table = self.by_answer
        return table if table.empty else table[table["bounded"]]

    @cached_property
    def _by_end(self) -> "Recall | None":
        ends = self._reference.ends
        return Recall(ends, self._judge, self._counts) if ends else None

    @cached_property
    def _answer_rows(self) -> list[dict[str, Any]]:
        reference, rows = self._reference, self._rows
        panel, judged = reference.of_panel[self._counts], reference.codes(self._judge)[self._counts]
        table = []
        for code in np.union1d(np.r_[panel, judged], reference.of_others[rows]):
            if code == NO_ANSWER:
                continue
            wanted = reference.of_others == code
            cases = rows[wanted[rows]]
            row = {"answer": reference.words[code], "texts": int((panel == code).sum())}
            row["found"] = int(((panel == code) & (judged == code)).sum())
            row["given"] = int(((panel != NO_ANSWER) & (judged == code)).sum())
            row |= self._share("recall", self._answer == code, cases)
            row |= self._share("precision", wanted, rows[self._answer[rows] == code])
            own = rows if reference.leaves_one_out else rows[:0]
            row |= self._share("human_recall", reference.own == code, own[wanted[own]])
            row |= self._share("human_precision", wanted, own[reference.own[own] == code])
            table.append(row | {"p": self._shortfall_p(own[wanted[own]])})
        return table

    @cached_property
    def half_p(self) -> float:
        """The p-value of the hypothesis that the judge finds only half of what a human finds.

        It is tested on the commonest answer and on all the others together, and the larger p-value
        counts. So a rare label needs cases of its own, but each of fifty categories does not.
        A long ordered scale is taken by its ends.
        """
        if self._by_end:
            return self._by_end.half_p
        wanted = self._reference.of_others[self._rows]
        if not len(wanted):
            return 1.0
        is_usual = wanted == np.bincount(wanted).argmax()
        return max(self._half_p(self._rows[is_usual]), self._half_p(self._rows[~is_usual]))

    @cached_property
    def unproven(self) -> str | None:
        """The rarest answer of which the judge may, for all the data show, miss far too much.

        Of each common answer, or each end and the middle of a long ordered scale, it must be shown
        to find more than half of what a human finds. Rarer answers and single points of a scale
        have too few cases for a test, but it must have found more than a quarter as many.
        """
        lacking = (self._by_end or self)._not_above_half() | self._not_in_use()
        return min(lacking, key=lacking.__getitem__, default=None)

    def _not_above_half(self) -> dict[str, float]:
        """The common answers that fail the test of `half_p`, with the weight of their cases."""
        reference = self._reference
        least = _COMMON_SHARE * reference.weights[self._rows].sum()
        lacking = {}
        for code, cases in self._cases.items():
            weight = reference.weights[cases].sum()
            if weight >= least and self._half_p(cases) >= LEVEL:
                lacking[reference.words[code]] = weight
        return lacking

    def _not_in_use(self) -> dict[str, float]:
        """The notable answers that the judge hardly finds, with the weight of their cases."""
        reference = self._reference
        given = reference.own[self._bench.trusted]
        lacking = {}
        for code, cases in self._cases.items():
            weights = reference.weights[cases]
            found, by_human = (hits @ weights for hits in self._hits(cases))
            if found <= _LEAST_USE * by_human and np.mean(given == code) >= _NOTABLE_SHARE:
                lacking[reference.words[code]] = weights.sum()
        return lacking

    @cached_property
    def _cases(self) -> dict[int, IntArray]:
        """The ratings that have each answer as their reference."""
        wanted = self._reference.of_others[self._rows]
        return {code: self._rows[wanted == code] for code in np.unique(wanted)}

    def _half_p(self, cases: IntArray) -> float:
        judge_hits, human_hits = self._hits(cases)
        return self._p_above_zero(judge_hits - human_hits / 2, cases)

    def confusion(self) -> pd.DataFrame:
        """A row for each answer of the `panel` and each `answer` that was given to such texts.

        `texts` counts the judge's answers against the whole panel's commonest one. `share` and
        `human_share` are against the reference, so their diagonal is the recall.
        """
        reference, rows = self._reference, self._rows
        texts = self._counts & (reference.of_panel != NO_ANSWER)
        pairs = {"panel": reference.of_panel, "answer": reference.codes(self._judge)}
        cells = {"texts": pd.DataFrame(pairs)[texts].value_counts().astype(float)}
        for name, given in {"share": self._answer, "human_share": reference.own}.items():
            weights = pd.Series(reference.weights[rows])
            sums = weights.groupby([reference.of_others[rows], given[rows]]).sum()
            cells[name] = (sums / sums.groupby(level=0).transform("sum")).rename_axis([*pairs])
        table = pd.DataFrame(cells).sort_index().reset_index().fillna({"texts": 0})
        has_reference = table["panel"].isin(reference.of_others[rows])
        table[has_reference] = table[has_reference].fillna(0)
        if not reference.leaves_one_out:
            table["human_share"] = np.nan
        words = np.array([*reference.words, OFF_SCALE])
        named = {name: words[table[name].to_numpy(np.intp)] for name in pairs}
        return table.assign(**named).astype({"texts": int})

    def _hits(self, cases: IntArray) -> tuple[FloatArray, FloatArray]:
        """Whether the judge, and the human who was left out, gave each case's reference."""
        wanted = self._reference.of_others[cases]
        return 1.0 * (self._answer[cases] == wanted), 1.0 * (self._reference.own[cases] == wanted)

    def _shortfall_p(self, cases: IntArray) -> float:
        """The one-sided test that the judge finds fewer of these cases than humans do.

        Humans differ too, so the variance of their own recalls is added to that of the gap. On an
        ordered scale a judge that is nearer to the reference than a human is has no shortfall,
        unless it has dropped the answer: the best judge gives extremes less often than people do.
        """
        if not len(cases):
            return np.nan
        bench = self._bench
        judge_hits, human_hits = self._hits(cases)
        is_in_use = judge_hits.sum() >= _LEAST_USE * human_hits.sum()
        if not bench.is_exact and is_in_use and self._is_nearer(cases):
            return 1.0
        spread = _spread_between(bench.ratings.annotators.codes[cases], human_hits)
        return self._p_above_zero(human_hits - judge_hits, cases, spread)

    def _is_nearer(self, cases: IntArray) -> bool:
        """Whether the judge's squared steps from the reference are fewer than a human's."""
        reference = self._reference
        wanted, answers = reference.of_others[cases], self._answer[cases]
        steps = np.where(answers == NO_ANSWER, len(reference.words), answers - wanted)
        behind = steps**2 - (reference.own[cases] - wanted) ** 2
        return bool(behind @ reference.weights[cases] < 0)

    def _p_above_zero(self, values: FloatArray, cases: IntArray, spread: float = 0) -> float:
        """The one-sided t-test that the weighted mean of paired differences is above zero.

        With sums d and weights w of G units, W = Σw and m = Σd / (W + 2), the variance is
        (1 + Σ(d − m·w)² · G / (G − 1)) / (W + 2)² + spread². The added 1 and 2 are Agresti and
        Min's half a case in each cell, without which three cases out of three would be certain.
        """
        sums, weights = self._by_unit(values, cases, self._bench.unit)
        units, total = len(sums), weights.sum() + 2
        if units < 2:
            return 1.0
        mean = sums.sum() / total
        squares = 1 + ((sums - mean * weights) ** 2).sum() * units / (units - 1)
        return float(stdtr(units - 1, -mean / np.sqrt(squares / total**2 + spread**2)))

    def _share(self, name: str, hits: BoolArray, cases: IntArray) -> dict[str, float]:
        """The weighted share of hits, with Wilson's 95% interval at its effective sample size.

        That is (Σw)² / Σw² over the texts. With clusters it is at most p(1 − p) over the
        cluster-robust variance, and is cut by (z / t)² for their number (Korn and Graubard).
        """
        names = name, f"{name}_low", f"{name}_high"
        if not len(cases):
            return dict.fromkeys(names, np.nan)
        sums, weights = self._by_unit(hits[cases], cases, self._bench.text)
        share, size = sums.sum() / weights.sum(), _effective_size(weights)
        if self._bench.clusters is not None:
            sums, weights = self._by_unit(hits[cases], cases, self._bench.unit)
            size = min(size, _size_of_clusters(sums, weights))
        return dict(zip(names, (share, *wilson(share, size)), strict=True))

    def _by_unit(
        self, values: FloatArray | BoolArray, cases: IntArray, unit: IntArray
    ) -> tuple[FloatArray, FloatArray]:
        """The weighted sum of the values, and the weight, of each unit that has a case."""
        codes, weights = pd.factorize(unit[cases])[0], self._reference.weights[cases]
        sums, totals = np.bincount(codes, values * weights), np.bincount(codes, weights)
        return sums.astype(np.float64), totals.astype(np.float64)


def texts_needed(human_recall: float) -> int:
    """About how many texts with an answer show that a judge like a human finds over half as many.

    With a recall r for both, a case's difference has the mean r / 2 and the variance
    5r(1 − r) / 4. The test needs (z_level + z_power)² · variance / mean² cases, and four more make
    up for its added half cases. A recall is taken as 0.25 to 0.9, since it rests on few texts.
    """
    recall = np.clip(human_recall, 0.25, 0.9)
    errors = ndtri(1 - LEVEL) + ndtri(_POWER)
    cases = errors**2 * 5 * (1 - recall) / recall + 4
    return int(np.ceil(cases / _CASES_PER_TEXT))


def wilson(share: float, size: float) -> tuple[float, float]:
    """Wilson's 95% interval: (p + k/2 ± sqrt(k·p(1 − p) + k²/4)) / (1 + k), with k = z² / n."""
    k = ndtri(0.975) ** 2 / size
    reach = np.sqrt(k * max(share * (1 - share), 0) + k**2 / 4)
    return max((share + k / 2 - reach) / (1 + k), 0), min((share + k / 2 + reach) / (1 + k), 1)


def _effective_size(weights: FloatArray) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum())


def _size_of_clusters(sums: FloatArray, weights: FloatArray) -> float:
    """How many independent cases clusters with these hits and weights are worth."""
    count, share = len(sums), sums.sum() / weights.sum()
    squares = ((sums - share * weights) ** 2).sum()
    if count < 2:
        return 1.0
    # Without a miss this is about what one miss would give, so that no judge gains by erring.
    size = weights.sum()
    if not np.isclose(squares, 0):
        size = share * (1 - share) / (squares / weights.sum() ** 2 * count / (count - 1))
    return float(size * (ndtri(0.975) / stdtrit(count - 1, 0.975)) ** 2)


def _spread_between(annotators: IntArray, hits: FloatArray) -> float:
    """The standard deviation of the annotators' true recalls, by the method of moments.

    With n cases and a recall r for each of H annotators, N = Σn and an overall recall R, the
    variance is (Σ n(r − R)² − (H − 1) · R(1 − R)) / (N − Σn² / N).
    """
    codes = pd.factorize(annotators)[0]
    sizes, overall = np.bincount(codes), hits.mean()
    if len(sizes) < 2:
        return _LEAST_SPREAD
    squares = (sizes * (np.bincount(codes, hits) / sizes - overall) ** 2).sum()
    excess = squares - (len(sizes) - 1) * overall * (1 - overall)
    variance = excess / (len(hits) - (sizes**2).sum() / len(hits))
    return float(np.sqrt(np.clip(variance, _LEAST_SPREAD**2, _MOST_SPREAD**2)))
