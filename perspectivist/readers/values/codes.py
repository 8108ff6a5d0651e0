"""Whole numbers that are no points of a scale: codes for categories, and a code for "skip"."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.errors import InputError, counted
from perspectivist.readers.options import ReadOptions, labels_option, option
from perspectivist.readers.values.confusions import Confusions, Votes

_MOST_CODES, _MOST_POINTS = 50, 12
_SAYS_SCALE = re.compile("rating|score|stars|grade|likert|scale|level|severity", re.IGNORECASE)
_USUAL_SCALES = {(0, 2), (0, 3), (0, 4), (0, 10), (1, 3), (1, 4), (1, 5), (1, 7), (1, 9), (1, 10)}
_FEWEST_USES, _FEWEST_DISPUTES = 5, 20
# Standard errors between the end and its neighbour. A usual scale is doubted less readily.
_CLEAR, _VERY_CLEAR = 2.5, 4.0
# How far from its neighbour's texts towards the average text a skip lies, at least.
_LEAST_WAY = 0.6


def have_no_order(votes: Votes, heading: str) -> bool:
    """Whether the annotators' confusions show that these numbers are codes for categories.

    Raters who slip at random confuse all points of a scale alike, too. So under a heading such as
    `score`, far levels must be confused more than near ones.
    """
    levels = np.unique(votes.value)
    if not 4 <= len(levels) <= _MOST_CODES or np.any(levels % 1):
        return False
    followers = votes.take(votes.by_followers(np.ones(len(votes.value), dtype=bool)))
    if len(np.unique(followers.value)) < len(levels):
        return False
    if Confusions.of(followers, with_opposites=True).show_opposed_views:
        return False
    found = Confusions.of(followers)
    if _SAYS_SCALE.search(heading):
        return found.show_no_order and found.nearness < -3 * found.nearness_se
    return found.show_no_order


@dataclass(frozen=True)
class _End:
    """An end of the ratings' range, the point next to it, and the range of the other points."""

    value: float
    neighbour: float
    rest: tuple[float, float]


def require_no_skip_code(votes: Votes, options: ReadOptions, place: Callable[[float], str]) -> None:
    """Refuse an end of the scale that careful raters use as they would "skip".

    A true end is given to texts that the others rate at least as near that end as they do its
    neighbour's texts. A skip is given to texts of any kind.
    """
    levels = np.unique(votes.value)
    if not 3 <= len(levels) <= _MOST_POINTS or np.any(levels % 1):
        return
    low, high = levels[0], levels[-1]
    ends = []
    if low in (0, -1):
        ends.append(_End(low, levels[1], (levels[1], high)))
    if low in (0, 1):
        ends.append(_End(high, levels[-2], (low, levels[-2])))
    for end in ends:
        # A 0 below 1 to 4 is as usual a code as it is a rating.
        is_usual = (low, high) in _USUAL_SCALES and (end.value != 0 or high < 4)
        if evidence := _evidence(votes, end, is_usual=is_usual):
            users = len(np.unique(votes.annotator[votes.value == end.value]))
            everyone = counted(len(np.unique(votes.annotator)), "annotator")
            skipping = labels_option(options.labels | {f"{end.value:g}": None})
            raise InputError(
                f"The rating {end.value:g}, first in {place(end.value)}, seems to stand for a skip "
                f"or no answer, beside a scale of {end.rest[0]:g} to {end.rest[1]:g}. It is used "
                f"by {users:,} of {everyone}, {evidence}.\n"
                f"If it is a rating, pass {option('--scale', f'{low:g}:{high:g}')}\n"
                f"If not, leave it out: {skipping}"
            )


def _evidence(votes: Votes, end: _End, *, is_usual: bool) -> str | None:
    is_rated, clear = votes.value != end.value, _VERY_CLEAR if is_usual else _CLEAR
    careful = votes.take(votes.by_followers(is_rated))
    is_rated = careful.value != end.value
    if is_rated.all():
        return None
    others = careful.mean_of_others(np.ones(len(is_rated), dtype=bool))
    if _is_astray(careful, end, others, clear):
        return "for texts that the others rate no nearer that end than any text"
    if not is_usual and np.isfinite(others).mean() < 0.5 and _is_private(careful, end):
        return "and by none of the others, who rate alike and use the point next to it freely"
    # People may agree on which texts to skip. Then only their other answers tell.
    if len(np.unique(careful.value[is_rated])) < 4 or (end.value > 0 and is_usual):
        return None
    if _is_cut_off(votes, end):
        return "who agree on where it belongs, and never confuse it with the point next to it"
    if not Confusions.of(careful.take(is_rated)).show_order:
        return None
    # One rater's lapse into a constant answer, at either end, must not be all the evidence.
    for extreme in (careful.value.min(), careful.value.max()):
        rest = careful.take(careful.annotator != _heaviest_user(careful, careful.value == extreme))
        if not _is_astray(rest, end, rest.mean_of_others(rest.value != end.value), clear):
            return None
    return "and those who rate such a text put it no nearer that end than any text"


def _heaviest_user(votes: Votes, rows: BoolArray) -> int:
    return int(np.bincount(votes.annotator[rows]).argmax())


def _is_astray(votes: Votes, end: _End, others: FloatArray, clear: float) -> bool:
    """Whether the `others`' ratings of the end's texts are clearly like those of any text.

    With x the others' rating, signed so that it rises away from the end, the end lies
    (mean x | end - mean x | neighbour) / (mean x - mean x | neighbour) of the way to the average.
    """
    is_known = np.isfinite(others)
    away = others * np.sign(end.neighbour - end.value)
    at_end, beside = (is_known & (votes.value == each) for each in (end.value, end.neighbour))
    if min(at_end.sum(), beside.sum()) < _FEWEST_USES:
        return False
    # Texts that one person rated belong in the average: the shared ones may be the severe ones.
    of_any_text = np.where(is_known, others, votes.value) * np.sign(end.neighbour - end.value)
    start = away[beside].mean()
    whole_way = of_any_text.mean() - start

    def is_far_enough(rows: BoolArray) -> bool:
        return bool(away[rows].mean() - start >= _LEAST_WAY * whole_way > 0)

    texts = [len(np.unique(votes.text[rows])) for rows in (at_end, beside)]
    se = np.sqrt(away[is_known].var() / texts[0] + away[beside].var() / texts[1])
    if not is_far_enough(at_end) or away[at_end].mean() - start < clear * se:
        return False
    # One rater's lapse into a constant answer does not undo the others' true use of it.
    by_the_rest = at_end & (votes.annotator != _heaviest_user(votes, at_end))
    return not by_the_rest.any() or bool(away[by_the_rest].mean() - start >= 0.3 * whole_way)


def _is_cut_off(votes: Votes, end: _End) -> bool:
    """Whether the end is common, yet absent from all texts where its neighbour is disputed."""
    at_end, beside = (np.bincount(votes.text, votes.value == x) for x in (end.value, end.neighbour))
    disputed = (beside > 0) & (beside < np.bincount(votes.text))
    is_common = at_end.sum() >= 2 * beside.sum() and at_end[at_end > 1].sum() > at_end.sum() / 2
    return bool(is_common and disputed.sum() >= _FEWEST_DISPUTES and not at_end[disputed].any())


def _is_private(votes: Votes, end: _End) -> bool:
    """Whether only a few use the end, though their other ratings are like everyone's."""
    at_end = votes.value == end.value
    by_users = np.isin(votes.annotator, votes.annotator[at_end])
    theirs, others = votes.value[by_users & ~at_end], votes.value[~by_users]
    if at_end.sum() < _FEWEST_USES or len(theirs) < at_end.sum() or len(others) < 2 * len(theirs):
        return False
    # Had the others used it as often, beside its neighbour, they would have done so this often.
    missed = (
        (others == end.neighbour).sum() * at_end.sum() / max((theirs == end.neighbour).sum(), 1)
    )
    is_alike = abs(theirs.mean() - others.mean()) < others.std() / 4
    return bool(is_alike and min(missed, (others == end.neighbour).sum()) >= 20)
