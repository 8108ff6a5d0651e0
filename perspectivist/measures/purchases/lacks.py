"""What one dataset's design lacks: links between teams, a faction's voice, newcomers' overlap."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.collection import variances_within
from perspectivist.data.details import Batches
from perspectivist.data.ratings import Ratings
from perspectivist.measures.purchases.people import LINKS, NOBODY
from perspectivist.stats.grouping import cross_counts

# Work before the latest batch counts this little toward who is at hand.
_OF_EARLIER_WORK = 0.05
# In a crowd most people rate little, and are no newcomers for that.
_MOST_NEW = 1 / 3


def teams_of(
    texts: IntArray, people: IntArray, shape: tuple[int, int]
) -> tuple[IntArray, IntArray]:
    """Each person's and each text's team, from 0 for the one with most ratings, or `NOBODY`."""
    rated = sparse.coo_array((np.ones(len(texts)), (texts, shape[0] + people)), (sum(shape),) * 2)
    count, parts = connected_components(rated, directed=False)
    sizes = np.bincount(parts[texts], minlength=count)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    # A stray voter or two are no team, and not worth more links than they have ratings.
    ranks = np.select([sizes == 0, sizes < LINKS], [NOBODY, 0], ranks)
    return ranks[parts[shape[0] :]], ranks[parts[: shape[0]]]


def missing_voices(ratings: Ratings, factions: IntArray) -> IntArray:
    """For each text with more dissent than usual, the largest faction that has not rated it."""
    texts, own = ratings.texts, factions[ratings.annotators.codes]
    if factions.max() == NOBODY:
        return np.full(texts.count, NOBODY)
    shape = texts.count, factions.max() + 1
    is_absent = cross_counts(texts.codes[own != NOBODY], own[own != NOBODY], shape) == 0
    dissent = variances_within(ratings)
    is_divided = dissent > np.median(dissent)
    return np.where(is_divided & is_absent.any(axis=1), is_absent.argmax(axis=1), NOBODY)


def activity(ratings: Ratings, batches: Batches | None) -> FloatArray:
    """Each person's number of ratings, counting mostly those of the latest batch."""
    if batches is None:
        return ratings.annotators.sizes().astype(np.float64)
    is_latest = batches.codes == batches.codes.max()
    earlier = _OF_EARLIER_WORK * is_latest.sum() / max((~is_latest).sum(), 1)
    return ratings.annotators.sums(np.where(is_latest, 1, earlier))


def wanted_of_newcomers(
    ratings: Ratings, batches: Batches | None, shared: "pd.Series[int]"
) -> IntArray:
    """How many more shared ratings each newcomer needs. With batches, they began in the latest."""
    people, wanted = ratings.annotators, (LINKS - shared.to_numpy()).clip(min=0)
    is_new: BoolArray = wanted > 0
    if batches is not None:
        is_new &= people.sums(batches.codes != batches.codes.max()) == 0
    elif is_new.mean() > _MOST_NEW:
        is_new[:] = False
    return np.where(is_new, wanted, 0)
