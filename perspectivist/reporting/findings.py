"""The statistics in plain words, beside the published ones."""

from dataclasses import dataclass

from perspectivist.errors import counted
from perspectivist.inference import personal
from perspectivist.inference.summary import LEVEL, Estimate, Interval, Spread, Summary, label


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


@dataclass(frozen=True)
class Verdict:
    """What a study found of one hypothesis."""

    hypothesis: Hypothesis
    estimate: Estimate | None
    spread: Spread | None

    @property
    def question(self) -> str:
        return f"Do the models fail people who {self.hypothesis.who}?"

    @property
    def supported(self) -> bool:
        """Whether the one-sided, Holm-adjusted test rejects at the 5% level."""
        return self._p_holm < LEVEL

    @property
    def answer(self) -> str:
        if self.estimate is None:
            return "This data cannot tell: the effect is not estimable."
        if self.supported:
            return (
                f"Yes. One standard deviation more {self.hypothesis.term} goes with an NMSE "
                f"that is {self.estimate.coef:.2g} higher."
            )
        if self.estimate.ci[1] < 0:
            return "No. If anything, they are predicted better."
        return "There is no evidence that they do."

    @property
    def _p_holm(self) -> float:
        return 1.0 if not self.estimate or self.estimate.p_holm is None else self.estimate.p_holm


def verdicts(summary: Summary) -> list[Verdict]:
    """The verdicts on H1 and H2."""
    return [
        Verdict(each, getattr(summary.regression, each.term), getattr(summary.bootstrap, each.term))
        for each in (H1, H2)
    ]


def interval(bounds: Interval | None, digits: int = 4) -> str:
    """An interval as it is printed everywhere."""
    return f"[{bounds[0]:.{digits}f}, {bounds[1]:.{digits}f}]" if bounds else "–"


_BRIEF = {
    personal.CONSENSUS: "with the consensus",
    personal.OWN_VIEW: "with a consistent view of their own",
    personal.UNPREDICTABLE: "not predictable from this data",
    personal.TOO_FEW: "with too few ratings to tell",
}


def answers(summary: Summary) -> dict[str, str]:
    """Each question that the study can answer, with its answer."""
    found = {
        "Which model predicts best?": _best(summary),
        "Who is served worst?": " ".join(filter(None, (_worst(summary), _kinds(summary)))),
        "Are some groups served worse?": _groups(summary),
        **{each.question: _with_certainty(each, summary) for each in verdicts(summary)},
    }
    return {question: answer for question, answer in found.items() if answer}


def _best(summary: Summary) -> str:
    if not summary.algorithms:
        return ""
    (name, best), *others = summary.algorithms.items()
    role = "has the lowest test error" if others else "was the only algorithm"
    said = (
        f"“{label(name, best.variant)}” {role}: it typically misses by {best.nrmse.mean:.0%} of "
        "the scale."
    )
    leads = [each for each in summary.comparisons if each.better == name]
    if not leads:
        return said
    # It must beat every other at once, so these p-values need no adjustment.
    doubtful = [each for each in leads if each.p >= LEVEL or each.lead <= 0]
    lead = (doubtful or leads)[0]
    rival = summary.algorithms[lead.worse]
    return (
        f"{said} Its lead over “{label(lead.worse, rival.variant)}”, {lead.lead:.0%} of the "
        f"squared error, {'could be chance' if doubtful else 'is real'} (p = {lead.p:.2g})."
    )


def _worst(summary: Summary) -> str:
    fifths = next((each.nmse_by_disagreement for each in summary.algorithms.values()), None)
    if not fifths or not fifths[0]:
        return ""
    return (
        f"For the fifth of annotators who disagree most, the best model's squared error is "
        f"{fifths[-1] / fifths[0]:.1f} times that for the fifth who disagree least."
    )


def _kinds(summary: Summary) -> str:
    if not summary.verdicts:
        return ""
    counts = ", ".join(f"{n:,} {_BRIEF[verdict]}" for verdict, n in summary.verdicts.items() if n)
    return f"Of {counted(sum(summary.verdicts.values()), 'annotator')}: {counts}."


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
    return f"Yes, {len(found.worse)} of {counted(found.compared, 'group')}. {' '.join(gaps)}"


def _with_certainty(verdict: Verdict, summary: Summary) -> str:
    if not verdict.estimate:
        return verdict.answer
    said = f"{verdict.answer} The 95% interval is {interval(verdict.estimate.ci)}"
    if verdict.spread:
        said += f", and {verdict.spread.positive_rate:.1%} of bootstrap draws are positive"
    # On shuffled ratings, this test finds an effect of sparsity too often.
    if verdict.supported and verdict.hypothesis is H2 and summary.regression.method != "paper":
        return f"{said.replace('Yes.', 'Perhaps.', 1)}; but this test of sparsity is exploratory."
    return f"{said}."
