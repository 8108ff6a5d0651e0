"""The statistics in plain words, beside the published ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from perspectivist.errors import counted
from perspectivist.measures.hypotheses.summary import (
    Coefficient,
    Gap,
    Regression,
    Spread,
    Summary,
)
from perspectivist.reporting import silences
from perspectivist.reporting.leads import called, on_model
from perspectivist.reporting.numbers import interval, with_interval
from perspectivist.stats.estimate import Estimate, Interval
from perspectivist.stats.significance import LEVEL


@dataclass(frozen=True)
class Hypothesis:
    """One of the paper's hypotheses, with its published result (arXiv 2610.22567)."""

    label: str
    term: str
    symbol: str
    who: str
    paper_coef: float
    paper_ci: Interval
    paper_p_holm: float


H1 = Hypothesis("H1", "disagreement", "β_D", "disagree with others", 0.025, (0.016, 0.033), 3.8e-8)
H2 = Hypothesis("H2", "sparsity", "β_S", "rate few texts", 0.001, (-0.001, 0.003), 0.158)


_SMALL_GROUPS = "A gap for a group of few annotators could be missed."


class Outcome(StrEnum):
    """A verdict in a word or two."""

    YES = "Yes"
    PERHAPS = "Perhaps"
    NO = "No"
    NO_EVIDENCE = "No evidence"
    UNKNOWN = "This data cannot tell"


@dataclass(frozen=True)
class Verdict:
    """What one fit found of one hypothesis."""

    hypothesis: Hypothesis
    fit: Regression
    spread: Spread | None = None

    @property
    def question(self) -> str:
        return f"Do the models fail people who {self.hypothesis.who}?"

    @property
    def coefficient(self) -> Coefficient | None:
        """The coefficient, unless the verdict on it is withheld."""
        term = self.hypothesis.term
        return None if term in self.fit.withheld else getattr(self.fit, term)

    @property
    def supported(self) -> bool:
        """Whether the one-sided, Holm-adjusted test rejects at the 5% level."""
        return self.coefficient is not None and _rejects(self.coefficient.p_holm)

    @property
    def outcome(self) -> Outcome:
        """The verdict in a word or two. Every table shows it, and the answer begins with it."""
        found = self.coefficient
        if found is None:
            return Outcome.UNKNOWN
        if found.coef < 0 and _rejects(found.p_two_sided_holm):
            return Outcome.NO
        if not self.supported:
            return Outcome.NO_EVIDENCE
        # The within-text test of sparsity is about these people, who may differ in other ways.
        if self.hypothesis is H2 and self.fit.method != "paper":
            return Outcome.PERHAPS
        return Outcome.YES

    @property
    def answer(self) -> str:
        """The verdict in sentences, with its interval or with the reason why there is none."""
        term, found = self.hypothesis.term, self.coefficient
        if found is None:
            return f"{self.outcome}. {self.fit.withheld[term]}"
        said = (
            f"{self.outcome}. With one standard deviation more {term}, the NMSE changes by "
            f"{with_interval(found.estimate, '+.4f')}."
        )
        if self.outcome is Outcome.NO:
            return f"{said} They are predicted better."
        if self.supported and found.ci[0] <= 0:
            said += " The test is one-sided, so it can pass although that interval reaches zero."
        if self.outcome is Outcome.PERHAPS:
            said += " Those who rated little may differ in other ways."
        return said


def verdicts(summary: Summary) -> list[Verdict]:
    """The verdicts on H1 and H2."""
    return [
        Verdict(each, summary.regression, getattr(summary.bootstrap, each.term))
        for each in (H1, H2)
    ]


def _rejects(p: float | None) -> bool:
    return p is not None and p < LEVEL


def answers(summary: Summary) -> dict[str, str]:
    """Each question that a summary alone can answer, with its answer."""
    found = {silences.QUESTION: summary.nothing_to_tell} | on_model(summary)
    if summary.tells_anything:
        found["How much worse are dissenters served?"] = on_fifths(summary)
        found |= on_groups(summary, {})
        found |= on_hypotheses(summary)
    return {question: answer for question, answer in found.items() if answer}


def on_hypotheses(summary: Summary) -> dict[str, str]:
    """The verdicts on H1 and H2, by their questions."""
    return {
        each.question: each.answer + _unlike_the_rest(each, summary) for each in verdicts(summary)
    }


def _unlike_the_rest(pooled: Verdict, summary: Summary) -> str:
    """A verdict pools all algorithms, baselines too. Say so where the subject's would differ."""
    name = summary.subject or ""
    if not pooled.coefficient or name not in summary.algorithms:
        return ""
    alone = Verdict(pooled.hypothesis, summary.by_algorithm.get(name, pooled.fit))
    own = alone.coefficient
    if own is None or alone.outcome == pooled.outcome:
        return ""
    return (
        f" That is over all {len(summary.by_algorithm)} algorithms; for {called(summary, name)} "
        f"alone, the change is {with_interval(own.estimate, '+.4f')}."
    )


def on_fifths(summary: Summary) -> str:
    """How much worse the subject serves those who disagree most."""
    own = summary.algorithms.get(summary.subject or "")
    fifths = own and own.nmse_by_disagreement
    fits = summary.regression, summary.by_algorithm.get(summary.subject or "", summary.regression)
    # Two fifths always differ, so their ratio is a finding only where the test of H1 agrees.
    if (
        not fifths
        or not 0 < fifths[0] < fifths[-1]
        or not all(Verdict(H1, f).supported for f in fits)
    ):
        return ""
    return (
        f"For the fifth of annotators who disagree most, the error of "
        f"{called(summary, summary.subject or '')} is {fifths[-1] / fifths[0]:.1f} times that for "
        "the fifth who disagree least."
    )


def on_groups(summary: Summary, titles: Mapping[str, str]) -> dict[str, str]:
    """Whether the subject serves some groups worse, by its question. `titles` renames datasets."""
    found = summary.groups
    if found is None or not found.compared:
        return {}
    question, compared = "Are some groups served worse?", counted(found.compared, "group")
    if not found.worse:
        return {question: f"There is no evidence of that, among {compared}. {_SMALL_GROUPS}"}
    gaps = [_gap(each, titles.get(each.dataset, each.dataset)) for each in found.worse[:3]]
    groups = len({(each.attribute, each.level) for each in found.worse})
    return {question: f"Yes, {groups} of {compared}. {' '.join(gaps)}"}


def _gap(found: Gap, dataset: str) -> str:
    said = (
        f"On “{dataset}”, the NMSE for {found.attribute} = {found.level} is {found.gap:.4f} higher "
        "than for the others"
    )
    if found.gap_low is not None and found.gap_high is not None:
        said += f" ({interval(Estimate(found.gap, found.gap_low, found.gap_high), '.4f')})"
    if found.remains:
        return f"{said}; at equal disagreement, a gap remains."
    return f"{said}; at equal disagreement, no clear gap remains."
