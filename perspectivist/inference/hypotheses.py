"""The statistics in plain words, beside the published ones."""

from dataclasses import dataclass

from perspectivist.inference.summary import Estimate, Interval, Spread, Summary

LEVEL = 0.05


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

    def rows(self) -> list[tuple[str, str, str, str, str]]:
        """Source, coefficient, 95% interval, p-value and outcome: this study's and the paper's."""
        paper, ours = self.hypothesis, self.estimate
        found = (
            _cells(ours.coef, ours.ci, self._p_holm) if ours else ("–", "–", "–", "not estimable")
        )
        published = _cells(paper.paper_coef, paper.paper_ci, paper.paper_p_holm, digits=3)
        return [("this study", *found), ("the paper", *published)]

    @property
    def _p_holm(self) -> float:
        return 1.0 if not self.estimate or self.estimate.p_holm is None else self.estimate.p_holm


def verdicts(summary: Summary) -> list[Verdict]:
    """The verdicts on H1 and H2."""
    return [
        Verdict(each, getattr(summary.regression, each.term), getattr(summary.bootstrap, each.term))
        for each in (H1, H2)
    ]


def headline(summary: Summary) -> str | None:
    """Which algorithm predicts best, and how evenly it serves the annotators."""
    if not summary.algorithms:
        return None
    name, best = min(summary.labelled().items(), key=lambda item: item[1].nmse.mean)
    role = "has the lowest test error" if len(summary.algorithms) > 1 else "was the only algorithm"
    sentence = f"“{name}” {role}: it typically misses by {best.nrmse.mean:.0%} of the scale."
    fifths = best.nmse_by_disagreement
    if not fifths or not fifths[0]:
        return sentence
    return (
        f"{sentence} For the fifth of annotators who disagree most, its squared error is "
        f"{fifths[-1] / fifths[0]:.1f} times that for the fifth who disagree least."
    )


def interval(bounds: Interval | None, digits: int = 4) -> str:
    """An interval as it is printed everywhere."""
    return f"[{bounds[0]:.{digits}f}, {bounds[1]:.{digits}f}]" if bounds else "–"


def _cells(coef: float, ci: Interval, p: float, digits: int = 4) -> tuple[str, str, str, str]:
    outcome = "supported" if p < LEVEL else "not supported"
    return f"{coef:.{digits}f}", interval(ci, digits), f"{p:.3g}", outcome
