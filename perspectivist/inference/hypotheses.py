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
