"""How much can be left to a model's labels, judged by ratings that it never saw."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Ratings

AGREEMENT = 0.9

_THRESHOLDS = np.arange(100) / 100
_SUREST = 0.2


@dataclass(frozen=True)
class Handover:
    """Agreement is the share of a held-out text's ratings that equal its label, on average.

    Attributes:
        texts: How many were held out.
        agreement, confidence: The agreement on all of them, and what the model expected of it.
        of_surest: The agreement on the fifth with the highest confidence.
        of_usual: The agreement of always giving the commonest answer.
        threshold: The least confidence from which agreement is at least `AGREEMENT` by its lower
            95% bound, so that a lucky few cannot pass. None if there is no such confidence.
        share, of_share: The share of the texts that reach it, and the agreement on those.
    """

    texts: int
    agreement: float
    confidence: float
    of_surest: float
    of_usual: float
    threshold: float | None = None
    share: float = 0.0
    of_share: float = np.nan

    @classmethod
    def of(cls, ratings: Ratings, labels: FloatArray, confidence: FloatArray) -> Self:
        """From the held-out ratings, and the label and the confidence of each of their texts."""
        texts, sizes = ratings.texts, ratings.texts.sizes()
        agreement = texts.sums(ratings.values == labels[texts.codes]) / sizes
        surest = agreement[confidence >= np.quantile(confidence, 1 - _SUREST)]
        overall = (
            texts.count,
            float(agreement.mean()),
            float(confidence.mean()),
            float(surest.mean()),
            float(
                pd.Series(1 / sizes[texts.codes]).groupby(ratings.values).sum().max() / len(sizes)
            ),
        )
        for threshold in _THRESHOLDS[confidence.max() >= _THRESHOLDS]:
            kept = confidence >= threshold
            if _lower_bound(agreement[kept], int(sizes[kept].sum())) >= AGREEMENT:
                share, of_share = float(kept.mean()), float(agreement[kept].mean())
                return cls(*overall, float(threshold), share, of_share)
        return cls(*overall)

    def for_final_model(self, confidence: FloatArray) -> Self:
        """With a threshold that no more than `share` of the same texts reach by this confidence.

        The final model has seen more ratings than those that were checked, and may be bolder.
        """
        if self.threshold is None or self.share == 1:
            return self
        least = np.ceil(100 * np.quantile(confidence, 1 - self.share, method="lower")) / 100
        return replace(self, threshold=max(self.threshold, float(least)))


def _lower_bound(agreement: FloatArray, ratings: int) -> float:
    """Jeffreys' one-sided 95% bound on a mean p of texts' shares.

    The ratings of a text go together, so they count as p (1 − p) / variance(p) independent ones: at
    least the texts, and at most the ratings.
    """
    share, texts = agreement.mean(), len(agreement)
    size = np.clip(texts * share * (1 - share) / (agreement.var() + 1e-12), texts, ratings)
    return float(betaincinv(share * size + 0.5, (1 - share) * size + 0.5, 0.05))
