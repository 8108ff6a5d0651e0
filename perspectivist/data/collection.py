"""How ratings were collected, as far as they show it themselves.

Holding ratings out, and measuring noise within texts, both assume that which ratings exist has
nothing to do with what they say. Ordinary projects break that in a few recognisable ways.
"""

from enum import StrEnum

import numpy as np

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings

# With fewer second and later ratings than this, the raters' noise cannot be estimated.
FEWEST_EXTRA_RATINGS = 20

_FEWEST_TEXTS = 20
# Texts that got no further rating have at most this share of the others' dissent, if those were
# mostly disputed; and otherwise at most the second share.
_CALMER, _FAR_CALMER, _MOSTLY = 1 / 3, 1 / 20, 0.8
# So many texts must be due, and absent, for a filter to be believed: by chance, once in 1,000.
_FEWEST_MISSING = 7
# A tie-breaker should have met this many texts on which the others agree, and met hardly any.
_FEWEST_AGREED, _MOST_MET = 10, 0.05


class Collection(StrEnum):
    """What decided which ratings exist."""

    ORDINARY = "ordinary"
    NO_OVERLAP = "no overlap"
    ESCALATED = "escalated"
    REVIEWED = "reviewed"
    AGREED_ONLY = "agreed only"


def collection_of(ratings: Ratings) -> Collection:
    """Tell how a cleaned dataset was collected.

    Returns:
        `NO_OVERLAP` if hardly any text has two ratings. `ESCALATED` if texts got further ratings
        because their first ones differed, as when a senior settles disputes. `REVIEWED` if they did
        because of what a lone first one said. `AGREED_ONLY` if texts with much dissent are missing.
        Otherwise `ORDINARY`.
    """
    if len(ratings) - ratings.texts.count < FEWEST_EXTRA_RATINGS:
        return Collection.NO_OVERLAP
    sizes, commonest = ratings.texts.sizes(), _largest(ratings.texts, _votes_alike(ratings))
    # A few texts may lack a rating by accident.
    first_round = np.quantile(sizes, 0.1, method="lower")
    stopped, went_on = sizes == first_round, sizes > first_round
    if min(stopped.sum(), went_on.sum()) >= _FEWEST_TEXTS:
        if first_round == 1 and _is_reviewed(ratings, stopped):
            return Collection.REVIEWED
        if first_round > 1 and _is_escalated(variances_within(ratings), stopped, went_on):
            return Collection.ESCALATED
    usual = np.bincount(sizes[sizes > 1]).argmax()
    if _lacks_dissent(int(usual), usual - commonest[sizes == usual]):
        return Collection.AGREED_ONLY
    return Collection.ORDINARY


def tie_breakers(ratings: Ratings) -> BoolArray:
    """Mask of the annotators who rate only the texts on which the other raters differ.

    For a rating with m others, the chance that those agree is taken as the share of unanimous
    texts of m ratings among all texts of m or m + 1, the second kind being the disputes.
    """
    texts, people, agreeing = ratings.texts, ratings.annotators, _votes_alike(ratings)
    sizes = texts.sizes()
    others = sizes[texts.codes] - 1
    largest = _largest(texts, agreeing)
    # Either all agree, or this rating alone differs from the rest.
    others_agree = largest[texts.codes] - (agreeing == largest[texts.codes]) == others

    texts_of_size = np.bincount(sizes)
    unanimous = np.bincount(sizes[largest == sizes], minlength=len(texts_of_size))
    chance = unanimous[others] / (texts_of_size[others] + texts_of_size[others + 1])
    expected, met = (people.sums(np.where(others > 1, each, 0)) for each in (chance, others_agree))
    found: BoolArray = (expected >= _FEWEST_AGREED) & (met <= _MOST_MET * expected)
    return found


def _votes_alike(ratings: Ratings) -> IntArray:
    """For each rating, how many of its text's ratings have its value, itself included."""
    answers = np.unique(ratings.values, return_inverse=True)[1]
    cells = np.unique(ratings.texts.codes * (answers.max() + 1) + answers, return_inverse=True)[1]
    return np.bincount(cells)[cells]


def _largest(texts: Keys, counts: IntArray) -> IntArray:
    largest = np.zeros(texts.count, np.intp)
    np.maximum.at(largest, texts.codes, counts)
    return largest


def _is_reviewed(ratings: Ratings, is_single: BoolArray) -> bool:
    """Whether many texts with several ratings have an answer that single ratings all but lack."""
    texts, answers = ratings.texts, np.unique(ratings.values, return_inverse=True)[1]
    alone = is_single[texts.codes]
    single, several = (
        np.bincount(answers[rows], minlength=answers.max() + 1) / rows.sum()
        for rows in (alone, ~alone)
    )
    is_lacking = single < _FAR_CALMER * several
    # On a fine scale, most values are lacking by chance.
    is_lacking &= several * alone.sum() >= _FEWEST_MISSING
    reviewed = np.count_nonzero(texts.sums(is_lacking[answers])[~is_single])
    return bool(reviewed >= max(_FEWEST_TEXTS, (~is_single).sum() / 4))


def _is_escalated(dissent: FloatArray, stopped: BoolArray, went_on: BoolArray) -> bool:
    """Whether the texts that got no further rating show far less dissent than those that did."""
    disputed = np.count_nonzero(dissent[went_on] > dissent[stopped].mean() + 1e-12)
    if disputed < _FEWEST_TEXTS:
        return False
    # Beside disputes, some texts may have gone on for an audit.
    factor = _CALMER if disputed >= _MOSTLY * went_on.sum() else _FAR_CALMER
    return bool(dissent[stopped].mean() < factor * dissent[went_on].mean())


def variances_within(ratings: Ratings) -> FloatArray:
    """The unbiased variance of each text's ratings, as the scale's `vectors`; 0 for a lone one."""
    texts, points = ratings.texts, ratings.scale.vectors(ratings.values)
    sizes = texts.sizes()
    means = np.column_stack([texts.sums(column) / sizes for column in points.T])
    return texts.sums(((points - means[texts.codes]) ** 2).sum(axis=1)) / np.maximum(sizes - 1, 1)


def _lacks_dissent(size: int, dissenters: IntArray) -> bool:
    """Whether the number of dissenters on texts with `size` ratings stops short.

    If each rater dissents with odds o, N(d + 1) / N(d) = o (size − d) / (d + 1) for the number of
    texts with d dissenters. Texts that differ in difficulty only raise the later ratios.
    """
    texts = np.bincount(dissenters)
    most = len(texts) - 1
    if most == 0:
        return len(dissenters) >= _FEWEST_TEXTS
    # Past a half, the dissenters may be the majority themselves.
    if 2 * (most + 1) > size:
        return False
    odds = texts[most] / max(texts[most - 1], 1) * most / (size - most + 1)
    due = texts[most] * odds * (size - most) / (most + 1)
    return bool(texts[most] >= _FEWEST_TEXTS and due >= _FEWEST_MISSING)
