"""The statistics of a study, as `summary.json` holds them."""

from typing import Literal, Self

from pydantic import Field

from perspectivist.records import Record
from perspectivist.stats.estimate import Estimate, Interval

TERMS = ("disagreement", "sparsity", "log_test_count")
HYPOTHESES = TERMS[:2]
Method = Literal["paper", "within-text"]


class Coefficient(Record):
    """A coefficient with its 95% interval. Only hypotheses have Holm-adjusted p-values.

    The interval and the p-values come from a z-test on `se` or, where that would reject too often,
    from a t-test on `se_small_sample` with `freedom` degrees of freedom.
    """

    coef: float
    se: float
    ci: Interval
    p_one_sided: float | None
    p_holm: float | None
    p_two_sided: float | None
    p_two_sided_holm: float | None
    se_small_sample: float | None = None
    freedom: float | None = None

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.coef, *self.ci)


class Regression(Record):
    """One fit of the errors on behaviour. `withheld` says why a term gets no verdict.

    A term that was not tested is None.
    """

    disagreement: Coefficient | None
    sparsity: Coefficient | None
    log_test_count: Coefficient | None
    method: Method = "paper"
    clustered_by: tuple[str, ...]
    rows: int
    clusters: dict[str, int]
    withheld: dict[str, str] = Field(default_factory=dict)


class Histogram(Record):
    """Counts in bins of equal width."""

    span: Interval
    counts: tuple[int, ...]


class Spread(Record):
    """How a coefficient varies over the bootstrap draws."""

    median: float
    ci: Interval
    positive_rate: float
    histogram: Histogram | None = None


class Bootstrap(Record):
    """The regression refitted on resampled data."""

    draws: int
    resampled: str
    disagreement: Spread | None
    sparsity: Spread | None


NO_BOOTSTRAP = Bootstrap(draws=0, resampled="nothing", disagreement=None, sparsity=None)


class Mean(Record):
    """A mean over datasets. It has an interval if there are several."""

    mean: float
    ci: Interval | None

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.mean, *(self.ci or ()))


class AlgorithmErrors(Record):
    """One algorithm's errors, over the datasets that all algorithms share.

    Attributes:
        family: The algorithm's family.
        variant: Its options that differ from the defaults.
        datasets: How many datasets were averaged.
        nmse: Each dataset's NMSE pools its test ratings.
        nrmse: The root is taken for each dataset.
        annotator_nmse: Each dataset's NMSE counts every annotator once.
        nmse_by_disagreement: For each fifth of a dataset's annotators, from those who disagree
            least to those who disagree most; over the datasets that fill all five.
    """

    family: str
    variant: str = ""
    datasets: int
    nmse: Mean
    nrmse: Mean
    annotator_nmse: Mean
    nmse_by_disagreement: tuple[float, ...] | None


class Comparison(Record):
    """Two algorithms' errors, compared on the same ratings.

    Attributes:
        lead: The share by which the better one's NMSE is lower on a typical dataset.
        wins: In how many of the `trials`, each a dataset and a seed, that NMSE is lower.
        over: The units that the interval takes to be independent.
        head_start: What the better one learnt from, if that may be more than the worse one did.
    """

    better: str
    worse: str
    lead: float
    ci: Interval
    p: float | None
    p_holm: float | None
    wins: int
    trials: int
    over: str
    head_start: str = ""

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.lead, *self.ci)


class Tests(Record):
    """The test of both hypotheses, and its checks.

    Attributes:
        leave_one_out: The fit without each family of algorithms.
        by_algorithm: The fit for each algorithm alone.
        by_dataset: The fit for each dataset alone. Only the within-text test holds on one.
        by_distance: The fit with the distance between ratings as the measure of disagreement.
    """

    regression: Regression
    bootstrap: Bootstrap
    leave_one_out: dict[str, Regression]
    by_algorithm: dict[str, Regression] = Field(default_factory=dict)
    by_dataset: dict[str, Regression] = Field(default_factory=dict)
    by_distance: Regression | None = None
    warnings: tuple[str, ...]


def no_tests(method: Method, reason: str) -> Tests:
    """Tests that were withheld, for the reason given."""
    untested = {"withheld": dict.fromkeys(HYPOTHESES, reason), **dict.fromkeys(TERMS)}
    regression = Regression(**untested, method=method, clustered_by=(), rows=0, clusters={})
    return Tests(
        regression=regression, bootstrap=NO_BOOTSTRAP, leave_one_out={}, warnings=(reason,)
    )


class Gap(Record):
    """A group with a higher error than the others. It `remains` if so at equal disagreement."""

    dataset: str
    attribute: str
    level: str
    gap: float
    gap_low: float | None = None  # Unknown in the summaries of format 3.
    gap_high: float | None = None
    remains: bool


class GroupFindings(Record):
    """Which of the `compared` groups one algorithm serves worse, from the largest gap down."""

    algorithm: str
    compared: int
    worse: tuple[Gap, ...]


class Summary(Tests):
    """Everything that is inferred from a study.

    Attributes:
        nothing_to_tell: Sentences on the datasets that say nothing about their annotators.
        focus: The algorithm that the user made the subject, if any.
        tells_anything: Whether any dataset says something about its annotators.
        unseen_texts: The share of the test ratings whose text had no rating to learn from, on
            average over the datasets. A per-annotator table alone does not tell.
    """

    algorithms: dict[str, AlgorithmErrors]
    comparisons: tuple[Comparison, ...] = ()
    groups: GroupFindings | None = None
    nothing_to_tell: str = ""
    focus: str | None = None
    tells_anything: bool = True
    unseen_texts: float | None = None

    @property
    def subject(self) -> str | None:
        """The algorithm that the findings are about: the focus, or else the best."""
        return self.focus or next(iter(self.algorithms), None)

    def warned(self, *warnings: str) -> Self:
        """This summary with more warnings."""
        return self.model_copy(update={"warnings": (*self.warnings, *warnings)})

    def labelled(self) -> dict[str, AlgorithmErrors]:
        """Each algorithm's errors, under the name that people should see."""
        return {label(name, each.variant): each for name, each in self.algorithms.items()}


def label(algorithm: str, variant: str) -> str:
    """An algorithm's name, marked if it ran with other options than its defaults."""
    return f"{algorithm} ({variant})" if variant else algorithm
