"""The within-text test of a whole study, pooled over its halves, seeds and datasets.

The halves, seeds and datasets of one family share texts or annotators. So their coefficients are
averaged, and so are their standard errors, which is conservative whatever their correlation.
Families are independent, and from five on they are resampled.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.errors import listing
from perspectivist.measures.hypotheses.bootstrap import (
    DRAWS,
    FAMILIES,
    FEWEST_FAMILIES,
    summarise_draws,
)
from perspectivist.measures.hypotheses.halves import FEWEST_TEXTS, MOST_GROUPS, Half, HalfFit
from perspectivist.measures.hypotheses.regression import estimates
from perspectivist.measures.hypotheses.summary import HYPOTHESES, NO_BOOTSTRAP, Regression, Tests
from perspectivist.stats.bootstrap import resampled_counts
from perspectivist.stats.grouping import sums_by
from perspectivist.stats.jackknife import jackknife, satterthwaite
from perspectivist.stats.least_squares import invert
from perspectivist.stats.seeds import generator
from perspectivist.stats.significance import FEWEST_CLUSTERS, NO_VARIANCE

UNITS = "texts for disagreement, and annotators for sparsity"
DOCUMENT = "document"
_CONSTANT = "The term {} is not estimable: it does not vary among a text's raters."
_FEW_PEOPLE = f"The test of sparsity needs {FEWEST_CLUSTERS} annotators, and there are {{}}."
_NEEDS = (
    f"It needs {2 * FEWEST_TEXTS} texts that have two or more raters, each of whom shares other "
    "texts too. If the texts are questions about documents, it needs raters who read several."
)


@dataclass(frozen=True, eq=False)
class _Part:
    """A half's regression of one weighted mean of the algorithms' errors."""

    half: Half
    fit: HalfFit
    weights: FloatArray

    @property
    def coefficients(self) -> FloatArray:
        return self.fit.coefficients @ self.weights

    @property
    def standard_errors(self) -> FloatArray:
        return np.sqrt(np.maximum(self.fit.covariances @ self.weights @ self.weights, 0))

    @property
    def shares(self) -> FloatArray:
        """This part's weight in each term's mean: its dataset's size, or 0 without an estimate."""
        return np.where(np.isnan(self.coefficients), 0.0, self.half.ratings)

    def sparsity_error(self) -> tuple[float, float]:
        """The jackknife error of sparsity over annotators, with its degrees of freedom."""
        influence, leverage, shares = self.fit.by_annotator
        return jackknife(influence @ self.weights, leverage, shares)

    def draws(self, rng: np.random.Generator) -> FloatArray:
        """The coefficients on resampled texts and, for sparsity, annotators; each column sorted.

        Sparsity belongs to people, so other texts with the same people would hardly move it.
        """
        counts = resampled_counts(len(self.fit.moments), DRAWS, rng)
        inverse, _ = invert(np.tensordot(counts, self.fit.moments, 1), self.fit.rows)
        products = counts @ (self.fit.products @ self.weights)
        draws = np.einsum("dij,dj->di", inverse, products)
        influence, leverage, _ = self.fit.by_annotator
        parts = influence @ self.weights / np.maximum(1 - leverage, 0.01)
        groups = sums_by(np.arange(len(parts)) % MOST_GROUPS, parts)
        drawn = resampled_counts(len(groups), DRAWS, rng) - 1
        draws[:, -1] = self.coefficients[-1] + drawn @ groups
        return np.sort(draws, axis=0)


def within_text_tests(halves: Sequence[Half], seed: int) -> Tests:
    """The pooled test with its bootstrap, and its refits by algorithm, dataset and distance."""
    parts = _parts(halves)
    regression = _pool(parts, seed)
    algorithms = {name: family for half in halves for name, family in half.algorithms.items()}
    families = sorted(set(algorithms.values()))
    bootstrap, warnings = NO_BOOTSTRAP, list[str]()
    if parts:
        by_family = len(_by_family(parts)) >= FEWEST_FAMILIES
        draws = (_family_draws if by_family else _text_draws)(parts, seed)
        bootstrap, warnings = summarise_draws(draws, FAMILIES if by_family else UNITS, regression)

    return Tests(
        regression=regression,
        bootstrap=bootstrap,
        leave_one_out={
            each: _pool(_parts(halves, {a for a, own in algorithms.items() if own != each}), seed)
            for each in families
            if families[1:]
        },
        by_algorithm={each: _pool(_parts(halves, {each}), seed) for each in sorted(algorithms)},
        by_dataset={
            name: _pool([each for each in parts if each.half.dataset == name], seed)
            for name in dict.fromkeys(half.dataset for half in halves)
        },
        by_distance=within_text_regression(halves, seed, "distance"),
        warnings=(*_warnings(halves, parts, regression), *warnings),
    )


def within_text_regression(
    halves: Sequence[Half], seed: int, measure: str = "disagreement"
) -> Regression:
    """The pooled test without its bootstrap and refits."""
    return _pool(_parts(halves, measure=measure), seed)


def _parts(
    halves: Sequence[Half], only: set[str] | None = None, measure: str = "disagreement"
) -> list[_Part]:
    """A part for each half, over all algorithms or `only` some. Each family counts once."""
    parts = []
    for half in halves:
        counted = [only is None or each in only for each in half.algorithms]
        if measure in half.fits and any(counted):
            siblings = Counter(half.algorithms.values())
            weights = np.divide(counted, [siblings[each] for each in half.algorithms.values()])
            parts.append(_Part(half, half.fits[measure], weights / weights.sum()))
    return parts


def _pool(parts: Sequence[_Part], seed: int) -> Regression:
    families, found, small_sample = _by_family(parts), {}, {}
    resampled = len(families) >= FEWEST_FAMILIES
    if parts:
        total = _total_weight(parts)
        coefficients = _weighted_sum(parts, lambda part: part.coefficients) / total
        if resampled:
            errors = pd.DataFrame(_family_draws(parts, seed)).std(ddof=0).to_numpy()
        else:
            of_families = [
                _weighted_sum(each, lambda part: part.standard_errors) for each in families
            ]
            errors = np.linalg.norm(of_families, axis=0) / total
        found = {
            term: (float(coefficient), float(error))
            for term, coefficient, error in zip(HYPOTHESES, coefficients, errors, strict=True)
            if error**2 > NO_VARIANCE
        }
        if resampled:
            small_sample = {
                term: _over_families(families, HYPOTHESES.index(term)) for term in found
            }
        else:
            small_sample = _within_few_families(families, found)
    reason = _CONSTANT if parts else f"The within-text test cannot be made. {_NEEDS}"
    withheld = {term: reason.format(term) for term in HYPOTHESES if term not in found}
    people = sum(max(part.half.annotators for part in each) for each in families)
    if people < FEWEST_CLUSTERS and "sparsity" in found:
        del found["sparsity"]
        withheld["sparsity"] = _FEW_PEOPLE.format(people)
    unit, clusters = "text", sum(part.fit.documents or part.fit.texts for part in parts)
    if resampled:
        unit, clusters = "dataset family", len(families)
    elif any(part.fit.documents for part in parts):
        unit = DOCUMENT
    return Regression(
        **estimates(found, small_sample),
        method="within-text",
        clustered_by=(unit,),
        rows=sum(part.fit.rows for part in parts),
        clusters={unit: clusters},
        withheld=withheld,
    )


def _within_few_families(
    families: Sequence[list[_Part]], found: dict[str, tuple[float, float]]
) -> dict[str, tuple[float, float]]:
    """The error and the degrees of freedom of each term that needs a t-test."""
    small_sample = {}
    documents = [part.fit.documents for each in families for part in each if part.fit.documents]
    if documents and "disagreement" in found:
        small_sample["disagreement"] = found["disagreement"][1], min(documents) - 1.0
    if "sparsity" in found:
        small_sample["sparsity"] = _over_annotators(families, found["sparsity"][1])
    return small_sample


def _over_families(families: Sequence[list[_Part]], term: int) -> tuple[float, float]:
    """One term's jackknife error over the families, with its degrees of freedom."""
    weights = np.nan_to_num([_total_weight(each)[term] for each in families])
    sums = np.array(
        [_weighted_sum(each, lambda part: part.coefficients)[term] for each in families]
    )
    shares = weights / weights.sum()
    return jackknife((sums - shares * sums.sum()) / weights.sum(), shares, shares)


def _over_annotators(families: Sequence[list[_Part]], least: float) -> tuple[float, float]:
    """Sparsity's jackknife error, of at least `least`, with its degrees of freedom.

    People's errors differ for many reasons, which by luck alone may go with their workload.
    """
    total, ways = sum(part.shares[-1] for each in families for part in each), []
    for each in families:
        if parts := [part for part in each if part.shares[-1]]:
            errors, freedoms = np.transpose([part.sparsity_error() for part in parts])
            ways.append((errors @ [part.shares[-1] for part in parts] / total, freedoms.mean()))
    error, freedom = satterthwaite(ways)
    return max(error, least), freedom


def _by_family(parts: Sequence[_Part]) -> list[list[_Part]]:
    families: dict[str, list[_Part]] = {}
    for part in parts:
        families.setdefault(part.half.family, []).append(part)
    return [families[name] for name in sorted(families)]


def _weighted_sum(parts: Sequence[_Part], value: Callable[[_Part], FloatArray]) -> FloatArray:
    total: FloatArray = np.sum([each.shares * np.nan_to_num(value(each)) for each in parts], axis=0)
    return total


def _total_weight(parts: Sequence[_Part]) -> FloatArray:
    total = np.sum([part.shares for part in parts], axis=0)
    return np.where(total > 0, total, np.nan)


def _family_draws(parts: Sequence[_Part], seed: int) -> FloatArray:
    families = _by_family(parts)
    counts = resampled_counts(len(families), DRAWS, generator(seed, "bootstrap"))
    sums = counts @ [_weighted_sum(each, lambda part: part.coefficients) for each in families]
    shares = counts @ [np.nan_to_num(_total_weight(each)) for each in families]
    draws: FloatArray = sums / np.where(shares > 0, shares, np.nan)
    return draws


def _text_draws(parts: Sequence[_Part], seed: int) -> FloatArray:
    """Resample within datasets. A family's parts get sorted draws, as their errors add up."""
    rng = generator(seed, "bootstrap")
    sums = [
        rng.permutation(_weighted_sum(each, lambda part: part.draws(rng)))
        for each in _by_family(parts)
    ]
    draws: FloatArray = np.sum(sums, axis=0) / _total_weight(parts)
    return draws


def _warnings(
    halves: Sequence[Half], parts: Sequence[_Part], regression: Regression
) -> Iterator[str]:
    tested = {part.half.dataset for part in parts}
    if left_out := sorted({half.dataset for half in halves} - tested):
        yield f"The within-text test cannot use {listing(left_out)}. {_NEEDS}"
    if not parts:
        return
    if with_seniors := sorted({half.dataset for half in halves if half.tie_breakers}):
        yield (
            f"On {listing(with_seniors)}, the within-text test leaves out those who rate only the "
            "texts on which others differ: whoever breaks a tie is in the majority by design."
        )
    yield from regression.withheld.values()
    yield (
        "The within-text test compares the raters of each text, so its conclusions concern these "
        "annotators only."
    )
