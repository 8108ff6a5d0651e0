"""The statistics of a study, as `summary.json` holds them."""

from typing import Literal

from perspectivist.records import Record

Interval = tuple[float, float]


class Estimate(Record):
    """A coefficient with its 95% interval. Only hypotheses have Holm-adjusted p-values."""

    coef: float
    se: float
    ci: Interval
    p_one_sided: float
    p_holm: float | None
    p_two_sided: float
    p_two_sided_holm: float | None


class Regression(Record):
    """One fit. A term that cannot be estimated is None."""

    disagreement: Estimate | None
    sparsity: Estimate | None
    log_test_count: Estimate | None
    method: Literal["paper"] = "paper"
    clustered_by: tuple[str, ...]
    rows: int
    clusters: dict[str, int]


class Spread(Record):
    """A coefficient over the bootstrap draws."""

    median: float
    ci: Interval
    positive_rate: float


class Bootstrap(Record):
    """The regression refitted on resampled data."""

    draws: int
    resampled: str
    disagreement: Spread | None
    sparsity: Spread | None


class Mean(Record):
    """A mean over datasets. It has an interval if there are several."""

    mean: float
    ci: Interval | None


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


class Summary(Record):
    """Everything that is inferred from a per-annotator table."""

    regression: Regression
    bootstrap: Bootstrap
    leave_one_out: dict[str, Regression]
    algorithms: dict[str, AlgorithmErrors]
    warnings: tuple[str, ...]

    def labelled(self) -> dict[str, AlgorithmErrors]:
        """Each algorithm's errors, under the name that people should see."""
        return {label(name, each.variant): each for name, each in self.algorithms.items()}


def label(algorithm: str, variant: str) -> str:
    """An algorithm's name, marked if it ran with other options than its defaults."""
    return f"{algorithm} ({variant})" if variant else algorithm
