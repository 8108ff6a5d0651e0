"""The statistics in plain words, beside the published ones."""

from dataclasses import dataclass

from perspectivist.errors import counted
from perspectivist.inference import personal
from perspectivist.inference.comparison import OVER_ANNOTATORS
from perspectivist.inference.summary import (
    LEVEL,
    OUTDATED,
    Estimate,
    Interval,
    Regression,
    Spread,
    Summary,
    label,
)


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


ANYTHING = "What do these ratings say about their annotators?"
# Said in place of the findings of an analysis that only its own command can redo.
REPEAT_IT = f"{OUTDATED} Repeat the command that made it: no trial will be redone."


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
    def estimate(self) -> Estimate | None:
        estimate: Estimate | None = getattr(self.fit, self.hypothesis.term)
        return estimate

    @property
    def supported(self) -> bool:
        """Whether the one-sided, Holm-adjusted test rejects at the 5% level."""
        return self.estimate is not None and _rejects(self.estimate.p_holm)

    @property
    def outcome(self) -> str:
        """The verdict in a word or two."""
        if self.estimate is None:
            return "not estimable"
        if not self.supported:
            return "not supported"
        # The within-text test of sparsity is about these people, who may differ in other ways.
        return (
            "exploratory" if self.hypothesis is H2 and self.fit.method != "paper" else "supported"
        )

    @property
    def answer(self) -> str:
        """The verdict in sentences, with its interval or with the reason why there is none."""
        term = self.hypothesis.term
        if not (found := self.estimate):
            return f"This data cannot tell. {self.fit.withheld[term]}"
        bounds = f"The 95% interval is {interval(found.ci)}"
        if found.coef < 0 and _rejects(found.p_two_sided_holm):
            return f"No. If anything, they are predicted better. {bounds}."
        if not self.supported:
            return f"There is no evidence that they do. {bounds}."
        said = (
            f"One standard deviation more {term} goes with an NMSE that is {found.coef:.2g} "
            f"higher. {bounds}"
        )
        if self.spread:
            said += f", and {self.spread.positive_rate:.1%} of bootstrap draws are positive"
        if self.outcome == "exploratory":
            return f"Perhaps. {said}; but this test of sparsity is exploratory."
        return f"Yes. {said}."


def verdicts(summary: Summary) -> list[Verdict]:
    """The verdicts on H1 and H2."""
    return [
        Verdict(each, summary.regression, getattr(summary.bootstrap, each.term))
        for each in (H1, H2)
    ]


def _rejects(p: float | None) -> bool:
    return p is not None and p < LEVEL


def interval(bounds: Interval | None, digits: int = 4) -> str:
    """An interval as it is printed everywhere."""
    return f"[{bounds[0]:.{digits}f}, {bounds[1]:.{digits}f}]" if bounds else "–"


_BRIEF = {
    personal.CONSENSUS: "with the consensus",
    personal.OWN_VIEW: "with a consistent view of their own",
    personal.UNPREDICTABLE: "not predictable from this data",
    personal.TOO_FEW: "with too few ratings to tell",
    personal.NOTHING: "where there is nothing to tell",
}


def answers(summary: Summary) -> dict[str, str]:
    """Each question that the study can answer, with its answer."""
    found = {ANYTHING: summary.nothing_to_tell, "Which model predicts best?": _best(summary)}
    if summary.nothing_to_tell not in summary.regression.withheld.values():
        found["Which model predicts best?"] += _lead(summary)
        found |= {
            "Who is served worst?": " ".join(filter(None, (_worst(summary), _kinds(summary)))),
            "Are some groups served worse?": _groups(summary),
            **{each.question: each.answer for each in verdicts(summary)},
        }
    return {question: answer for question, answer in found.items() if answer}


def _best(summary: Summary) -> str:
    if not summary.algorithms:
        return ""
    (name, best), *others = summary.algorithms.items()
    role = "has the lowest test error" if others else "was the only algorithm"
    return (
        f"“{label(name, best.variant)}” {role}: it typically misses by {best.nrmse.mean:.0%} of "
        "the scale."
    )


def _lead(summary: Summary) -> str:
    best = next(iter(summary.algorithms), None)
    if not (leads := [each for each in summary.comparisons if each.better == best]):
        return ""
    # It must beat every other at once, so these p-values need no adjustment.
    doubtful = [each for each in leads if each.p >= LEVEL or each.lead <= 0]
    lead, verdict = (doubtful or leads)[0], "could be chance" if doubtful else "is real"
    if not doubtful and lead.over == OVER_ANNOTATORS:
        verdict = "holds on these test texts, and only the run's folder could say more"
    return (
        f" Its lead over “{label(lead.worse, summary.algorithms[lead.worse].variant)}”, "
        f"{lead.lead:.0%} of the squared error, {verdict} (p = {lead.p:.2g})."
    )


def _worst(summary: Summary) -> str:
    fifths = next((each.nmse_by_disagreement for each in summary.algorithms.values()), None)
    # Two fifths always differ, so their ratio is a finding only where the test of H1 agrees.
    if (
        not fifths
        or not 0 < fifths[0] < fifths[-1]
        or not Verdict(H1, summary.regression).supported
    ):
        return ""
    return (
        f"For the fifth of annotators who disagree most, the best model's squared error is "
        f"{fifths[-1] / fifths[0]:.1f} times that for the fifth who disagree least."
    )


def _kinds(summary: Summary) -> str:
    if not summary.verdicts:
        return ""
    counts = ", ".join(f"{n:,} {_BRIEF[verdict]}" for verdict, n in summary.verdicts.items() if n)
    said = f"Of {counted(sum(summary.verdicts.values()), 'annotator')}: {counts}."
    return said + " A view on any one question counts." * (len(summary.by_dataset) > 1)


def _groups(summary: Summary) -> str:
    if not (found := summary.groups):
        return ""
    if not found.worse:
        return f"There is no evidence of that, among {counted(found.compared, 'group')}."
    several = len({each.dataset for each in found.worse}) > 1
    gaps = [
        f"{f'On {each.dataset}, for' if several else 'For'} {each.attribute} = {each.level} "
        f"the NMSE is {each.gap:.2g} higher than for the others; with disagreement allowed for, "
        f"{'a gap remains' if each.remains else 'no clear gap remains'}."
        for each in found.worse[:3]
    ]
    groups = len({(each.attribute, each.level) for each in found.worse})
    return f"Yes, {groups} of {counted(found.compared, 'group')}. {' '.join(gaps)}"
