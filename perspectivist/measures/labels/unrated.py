"""Labels for texts that have features and no rating, and how well such labels hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from perspectivist.algorithms.chorus.algorithm import Chorus, ChorusConfig
from perspectivist.algorithms.chorus.outside.design import as_numbers, first_columns
from perspectivist.algorithms.chorus.outside.use import LEAST_IMPORTANCE
from perspectivist.algorithms.protocol import Context
from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.levels import on_levels
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.data.scale import most_probable
from perspectivist.evaluation.fitting import limit_blas_threads
from perspectivist.evaluation.scores import scored_levels
from perspectivist.measures.labels.absent import crossed, levels_of, representatives
from perspectivist.measures.labels.handover import Handover
from perspectivist.measures.labels.shift import of_another_kind, shifted_features
from perspectivist.stats.seeds import generator

FEWEST_TEXTS = 20

_FOLDS = 5
_COVERAGE = 0.9
_WIDENINGS = (1.0, 1.15, 1.3, 1.5, 1.75, 2.0, 3.0, 5.0)
_MOST_CHECKED, _MOST_PAIRS, _FEWEST_ASKED = 20_000, 300_000, 12
_SHARES_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class UnratedLabels:
    """A row for each unrated text.

    Attributes:
        shares: The panel's mean probability of each level.
        level: The label's place among the levels. None on a scale that is too fine for labels.
        mean, lower, upper: The panel's mean and its 90% interval; meaningless for categories.
        handover: How the labels of held-out texts agreed with their ratings. None where `level` is.
        coverage: How often the intervals held the mean rating of those texts. NaN for categories.
        uses_features: False if the features predicted no held-out rating.
        shifted: The features in which these texts are unlike the rated ones.
        is_unchecked: Which texts are of a kind that nobody has rated.
        is_incomplete: Which texts lack features that the labels rest on.
    """

    texts: "pd.Index[str]"
    shares: FloatArray
    level: IntArray | None
    mean: FloatArray
    lower: FloatArray
    upper: FloatArray
    handover: Handover | None
    coverage: float
    uses_features: bool
    shifted: Sequence[str]
    is_unchecked: BoolArray
    is_incomplete: BoolArray

    @property
    def is_unvouched(self) -> BoolArray:
        """Which texts the held-out check says nothing about."""
        return self.is_unchecked | self.is_incomplete

    @property
    def confidence(self) -> FloatArray:
        """The probability of each label; NaN if nothing vouches for it, or on a fine scale."""
        if self.level is None:
            return np.full(len(self.texts), np.nan)
        of_label = self.shares[np.arange(len(self.level)), self.level]
        return np.where(self.is_unvouched, np.nan, of_label)

    @property
    def is_sure(self) -> BoolArray:
        """Which texts can be left to the features."""
        threshold = self.handover.threshold if self.handover and self.uses_features else None
        return self.confidence >= (np.inf if threshold is None else threshold)


@dataclass(frozen=True, eq=False)
class _HeldOut:
    """Rated texts as models saw them that were fitted on other texts.

    Attributes:
        shares: The panel's probabilities, with a row for each text.
        own: Each rating's probabilities, knowing who gave it.
    """

    ratings: Ratings
    shares: FloatArray
    own: FloatArray


@dataclass(frozen=True)
class _Spread:
    """The variance of the mean of n ratings of a new text: v × widening × (shared + own / n).

    v is the predicted variance of one rating. `shared` is the held-out covariance of two errors on
    one text, over v, and `shared + own` their variance. Without second ratings, all is shared.
    """

    shared: float
    own: float
    widening: float = 1.0

    @classmethod
    def of(cls, texts: Keys, errors: FloatArray, variances: FloatArray) -> Self:
        total, sizes = float(np.sum(errors**2) / variances[texts.codes].sum()), texts.sizes()
        if np.sum(sizes > 1) < FEWEST_TEXTS:
            return cls(total, 0.0)
        products = np.sum(texts.sums(errors) ** 2 - texts.sums(errors**2))
        shared = float(np.clip(products / np.sum(sizes * (sizes - 1) * variances), 0, total))
        return cls(shared, total - shared)

    def bounds(
        self, mean: FloatArray, variances: FloatArray, raters: IntArray, steps: int | None
    ) -> FloatArray:
        """The 90% bounds of a beta distribution, on a scale of width 1 with so many steps."""
        variance = variances * self.widening * (self.shared + self.own / raters) + 1e-12
        mean = mean.clip(1e-6, 1 - 1e-6)
        size = (mean * (1 - mean) / variance - 1).clip(1e-3, 1e6)
        bounds: FloatArray = betaincinv(mean * size, (1 - mean) * size, np.array([[0.05], [0.95]]))
        if steps:
            # A mean of whole ratings takes only some values, and is often at an end of the scale.
            bounds = np.round(bounds * steps * raters) / (steps * raters)
        return bounds


def as_one_rater(ratings: Ratings, labels: FloatArray) -> Ratings:
    """A label for each text as the ratings of one annotator, who stands for the right answer."""
    first = ratings.take(_first_rows(ratings.texts))
    one = Keys.encode(["truth"]).take(np.zeros(len(first), np.intp))
    return replace(first, annotators=one, values=labels, attributes=None)


def label_unrated(
    ratings: Ratings, texts: Pairs, whole: Ratings, seed: int, *, by_median: bool
) -> UnratedLabels | None:
    """Ask `chorus` what each annotator would say, and try the same on held-out texts.

    Args:
        ratings: One cleaned dataset, with features.
        texts: A row for each text to label, in the order of their names.
        whole: The dataset whose levels the labels have. `ratings` may lack some.
        seed: Decides the folds, and the fits.
        by_median: Whether a label is the median, and not the most probable answer.

    Returns:
        None if fewer than `FEWEST_TEXTS` rated texts have features.
    """
    scale, levels = ratings.scale, levels_of(whole)
    with limit_blas_threads():
        held_out = _held_out(ratings, levels, seed)
        if held_out is None:
            return None
        model = _fitted(ratings, seed)
        shares = _panel_shares(model, ratings, texts, levels)
    level, handover, steps = None, None, None
    if scored_levels(whole) is not None:
        choose = scale.best_guess if by_median else most_probable
        level, tried = (levels.searchsorted(choose(s, levels)) for s in (shares, held_out.shares))
        rows = np.arange(len(tried))
        handover = Handover.of(held_out.ratings, levels[tried], held_out.shares[rows, tried])
        if handover.threshold is not None:
            with limit_blas_threads():
                of_rated = _panel_shares(model, ratings, _as_new(held_out.ratings), levels)
            final = levels.searchsorted(choose(of_rated, levels))
            handover = handover.for_final_model(of_rated[rows, final])
        steps = len(levels) - 1
    mean, coverage = shares @ levels, np.nan
    lower = upper = mean
    if scale.has_order:
        places = (levels - scale.low) / scale.width
        spread, coverage = _checked_spread(held_out, places, steps)
        panel = np.full(len(shares), ratings.annotators.count)
        bounds = spread.bounds(shares @ places, _variances(shares, places), panel, steps)
        lower, upper = scale.low + scale.width * bounds
    uses_features = model.parameters.feature_use is not None
    features = ratings.pairs.text_features(), texts.text_features()
    shifted = shifted_features(*features)
    is_incomplete, is_far = _beyond_the_model(model, texts)
    is_unchecked = is_far | of_another_kind(*features, shifted)
    bounded = np.minimum(lower, mean), np.maximum(upper, mean)
    return UnratedLabels(
        texts.texts.names,
        shares,
        level,
        mean,
        *bounded,
        handover,
        coverage,
        uses_features,
        shifted,
        is_unchecked,
        is_incomplete,
    )


def _beyond_the_model(model: Chorus, texts: Pairs) -> tuple[BoolArray, BoolArray]:
    """Masks of the texts whose features that matter are missing, and are far out of range.

    The model takes the mean for the first and the end of the range for the second, and is as sure
    of those as of real values.
    """
    use, features = model.parameters.feature_use, model.inputs.features
    if use is None:
        return np.zeros(len(texts), bool), np.zeros(len(texts), bool)
    numbers, first = as_numbers(texts.text_features(), features), first_columns(features)
    importances = use.importances(features)
    lacking = np.isnan(numbers)[:, first] @ importances
    far = use.scaling.is_far(numbers)[:, first] @ importances
    return lacking > LEAST_IMPORTANCE, far > LEAST_IMPORTANCE


def _as_new(ratings: Ratings) -> Pairs:
    """A row for each text, under a name that no model knows: no tidied one starts with a space."""
    texts = ratings.pairs.take(_first_rows(ratings.texts))
    names = " " + texts.texts.names
    return replace(
        texts,
        texts=Keys(names, texts.texts.codes),
        wording=texts.wording or texts.texts,
        fields=None if texts.fields is None else texts.text_fields().set_axis(names),
        features=texts.text_features().set_axis(names),
    )


def _first_rows(texts: Keys) -> IntArray:
    return np.unique(texts.codes, return_index=True)[1]


def _fitted(ratings: Ratings, seed: int) -> Chorus:
    model = Chorus(ChorusConfig())
    model.fit(ratings, Context(generator(seed, "algorithm", model.slug)))
    return model


def _panel_shares(model: Chorus, train: Ratings, texts: Pairs, levels: FloatArray) -> FloatArray:
    """The annotators' mean distribution for each row. Of very many, a spread of them is asked."""
    people = representatives(train, max(_MOST_PAIRS // len(texts), _FEWEST_ASKED))
    batches = min(len(texts), 1 + len(texts) * len(people) * len(levels) // _SHARES_AT_ONCE)
    parts = []
    for rows in np.array_split(np.arange(len(texts)), batches):
        each = on_levels(model.distribution(crossed(texts.take(rows), people)), levels)
        parts.append(each.reshape(len(rows), len(people), -1).mean(axis=1))
    return np.concatenate(parts)


def _held_out(ratings: Ratings, levels: FloatArray, seed: int) -> _HeldOut | None:
    """Cross-validate over the texts that have features, or over a sample of very many."""
    rng = generator(seed, "unrated")
    is_covered = ratings.pairs.text_features().notna().any(axis=1).to_numpy()
    if is_covered.sum() < FEWEST_TEXTS:
        return None
    most = max(_MOST_CHECKED * ratings.texts.count // len(ratings), 10 * FEWEST_TEXTS)
    is_chosen = np.zeros(ratings.texts.count, bool)
    is_chosen[rng.permutation(np.flatnonzero(is_covered))[:most]] = True
    ratings = ratings.take(is_chosen[ratings.texts.codes])
    shares, own = (
        np.empty((ratings.texts.count, len(levels))),
        np.empty((len(ratings), len(levels))),
    )
    for is_tested in _folds(ratings, rng):
        train, test = ratings.take(~is_tested), ratings.pairs.take(is_tested)
        model = _fitted(train, seed)
        texts = test.take(_first_rows(test.texts))
        shares[np.unique(ratings.texts.codes[is_tested])] = _panel_shares(
            model, train, texts, levels
        )
        own[is_tested] = on_levels(model.distribution(test), levels)
    return _HeldOut(ratings, shares, own)


def _folds(ratings: Ratings, rng: np.random.Generator) -> Iterator[BoolArray]:
    """Masks of the rows to test. Items of one wording share a fold, unless wordings are few."""
    alike = ratings.pairs.alike()
    texts = alike if alike.count >= FEWEST_TEXTS else ratings.texts
    fold = (rng.permutation(texts.count) % _FOLDS)[texts.codes]
    return (fold == number for number in range(_FOLDS))


def _variances(shares: FloatArray, places: FloatArray) -> FloatArray:
    variances: FloatArray = (shares @ places**2 - (shares @ places) ** 2).clip(1e-9)
    return variances


def _checked_spread(
    held_out: _HeldOut, places: FloatArray, steps: int | None
) -> tuple[_Spread, float]:
    """The spread, widened until 90% of intervals hold a held-out text's mean; and how many do."""
    ratings, texts = held_out.ratings, held_out.ratings.texts
    given, predicted = ratings.scale.vectors(ratings.values)[:, 0], held_out.own @ places
    variances, sizes = _variances(held_out.shares, places), texts.sizes()
    found, expected = texts.sums(given) / sizes, texts.sums(predicted) / sizes
    spread = _Spread.of(texts, given - predicted, variances)
    for widening in _WIDENINGS:
        spread = replace(spread, widening=widening)
        lower, upper = spread.bounds(expected, variances, sizes, steps)
        coverage = float(np.mean((lower - 1e-9 <= found) & (found <= upper + 1e-9)))
        if coverage >= _COVERAGE:
            break
    return spread, coverage
