"""Whether a panel's ratings say anything about its annotators."""

from collections.abc import Mapping

import numpy as np
from scipy.special import chdtrc

from perspectivist.arrays import FloatArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.errors import by_reason, listing
from perspectivist.evaluation.behaviour import disagreements
from perspectivist.inference.estimation import sums_by
from perspectivist.seeds import generator

AT_RANDOM = (
    "the ratings cannot be told from random ones. The annotators agree no more than chance would "
    "have it, and none leans one way or rates more boldly than the others"
)
ONLY_POSITIONS = (
    "the columns of ratings are positions in a row and not people, so no annotator is known"
)
# Stricter than a verdict's level, since any of several tests can overturn `AT_RANDOM`.
STRICT_LEVEL = 0.01

_SURE = 3.0
# Centring someone's ratings on their own mean costs one of them, which is too much of so few.
_FEWEST_FOR_A_LEVEL = 5
# With two or three ratings a text, a p-value up to this may be below `STRICT_LEVEL` in truth.
_DOUBTFUL = 0.3
# On more ratings, the agreement that the approximation misses is too slight to matter.
_SHUFFLES, _MOST_SHUFFLED = 499, 5_000


def why_nothing_to_tell(
    ratings: Ratings, tested: FloatArray | None = None, losses: FloatArray | None = None
) -> str:
    """The reason why cleaned ratings say nothing about their annotators; empty if they may.

    Args:
        ratings: One dataset.
        tested: The values of its test ratings, if models were tested.
        losses: The models' losses on them, of shape (tested, models). A model may find what
            plain means miss, such as two opposed camps.
    """
    texts, people, values = ratings.texts, ratings.annotators, ratings.values
    if ratings.origin.positional:
        return ONLY_POSITIONS
    if people.count == 1:
        return "one annotator gave every rating, so there is no one to compare them with"
    if np.ptp(values) == 0:
        return "every rating is the same"
    if texts.count == len(ratings):
        return "no two annotators rated the same text, so a person cannot be told from their texts"
    if np.nanmax(disagreements(ratings)) == 0:
        return "the annotators gave the same rating wherever they share a text"
    points = ratings.scale.vectors(values)
    everyone = points.mean(axis=0)
    if tested is not None and losses is not None and len(tested) > 1:
        gains = ((ratings.scale.vectors(tested) - everyone) ** 2).sum(axis=1)[:, None] - losses
        if (gains.mean(axis=0) > _SURE * gains.std(axis=0, ddof=1) / np.sqrt(len(gains))).any():
            return ""
    agreement, boldness = p_of_agreement(ratings), ((points - everyone) ** 2).sum(axis=1)
    differences = (p_of_offsets(each, people, texts) for each in (points, boldness))
    # Opposed camps agree less than chance would have it.
    return "" if min(agreement, 1 - agreement, *differences) < STRICT_LEVEL else AT_RANDOM


def nothing_to_tell(reasons: Mapping[str, str]) -> str:
    """Each dataset's `why_nothing_to_tell`, by its name, as sentences; empty if none has one."""
    blank = by_reason((name, reason) for name, reason in reasons.items() if reason)
    said = []
    for why, names in blank.items():
        if len(names) < len(reasons):
            said.append(f"There is nothing to tell about {listing(names)}: {why}.")
        elif why == ONLY_POSITIONS:
            said.append(f"There is nothing to tell about the raters: {why}.")
        else:
            said.append(f"There is nothing to tell: {why}.")
    return " ".join(said)


def p_of_agreement(ratings: Ratings) -> float:
    """The p-value of a text's raters agreeing more than chance would have it.

    Each person's ratings are shuffled among their texts. Those who rated only a few are shuffled
    together, and texts with one rating are left out, since they would only dilute the rest.
    """
    people, shared = ratings.annotators, (ratings.texts.sizes() > 1)[ratings.texts.codes]
    if not shared.any():
        return 0.5
    is_light = people.sums(shared) < _FEWEST_FOR_A_LEVEL
    blocks = Keys(people.names, np.where(is_light[people.codes], is_light.argmax(), people.codes))
    points = ratings.scale.vectors(ratings.values)[shared]
    texts, blocks = ratings.texts.take(shared), blocks.take(shared)
    p = p_of_offsets(points, texts, blocks)
    if STRICT_LEVEL <= p < _DOUBTFUL and len(points) <= _MOST_SHUFFLED:
        return min(p, _p_by_shuffling(points, texts, blocks))
    return p


def _p_by_shuffling(points: FloatArray, groups: Keys, blocks: Keys) -> float:
    """What `p_of_offsets` approximates, from actual shuffles within the blocks."""
    order = np.argsort(blocks.codes, kind="stable")
    centred = points - (sums_by(blocks.codes, points) / blocks.sizes()[:, None])[blocks.codes]
    centred, block, group = centred[order], blocks.codes[order], groups.codes[order]
    sizes = groups.sizes()[:, None]

    def between(rows: FloatArray) -> float:
        return float((sums_by(group, rows) ** 2 / sizes).sum())

    rng, observed = generator(0, "agreement"), between(centred) * (1 - 1e-9)
    shuffles = (np.argsort(block + rng.random(len(block))) for _ in range(_SHUFFLES))
    as_large = sum(between(centred[rows]) >= observed for rows in shuffles)
    return (1 + as_large) / (1 + _SHUFFLES)


def p_of_offsets(values: FloatArray, groups: Keys, blocks: Keys) -> float:
    """The p-value of some groups' values lying higher than others' in the same blocks.

    Each group's sum of centred values is set against its variance under shuffles within the
    blocks. Where every block holds every group, this is Friedman's test on the values, or
    Cochran's Q. Elsewhere it is conservative. 0.5 if nothing varies within a block.

    `values` may be a scale's `vectors`. Their columns then count as Satterthwaite's effective
    number of dimensions.
    """
    points, sizes = values.reshape(len(values), -1), blocks.sizes()
    centred = points - (sums_by(blocks.codes, points) / sizes[:, None])[blocks.codes]
    spreads = (blocks.sums((centred**2).sum(axis=1)) / sizes)[blocks.codes]
    variances = groups.sums(spreads)
    if not (varies := variances > 1e-20 * np.ptp(values) ** 2).any() or not np.ptp(values):
        return 0.5
    # A block's centred values add up to 0, which ties its groups together and costs freedom.
    free = 1 - np.average(1 / sizes[blocks.codes], weights=spreads)
    moments = centred.T @ centred
    free *= np.trace(moments) ** 2 / (moments**2).sum()
    squares = (sums_by(groups.codes, centred) ** 2).sum(axis=1)[varies] / variances[varies]
    return float(chdtrc(free * varies.sum(), free * squares.sum()))
