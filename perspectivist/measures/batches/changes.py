"""Whose work changed between batches, and how.

A person is compared with themselves in their other batches. A change must show both as it stands
and beside what the rest of the panel did in the same batches, so that neither harder texts nor a
new guideline nor better colleagues are held against anyone.
"""

from collections.abc import Callable
from typing import cast

import numpy as np
import pandas as pd
from scipy.special import ndtri

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.measures.annotators import association, flags
from perspectivist.measures.annotators.consensus import Consensus
from perspectivist.measures.annotators.flags import CONSTANT, RANDOM, REVERSED
from perspectivist.measures.annotators.leanings import leanings
from perspectivist.measures.batches.stints import Stints
from perspectivist.models.partial_credit import slope_log_likelihoods
from perspectivist.stats.grouping import cross_counts
from perspectivist.stats.runs import Runs, contrasts, runs_in

STEADY, LOOSER, TOGETHER, HIGHER, LOWER = "", "looser", "together", "higher", "lower"
# The changes that are signs of carelessness.
COLLAPSES = (CONSTANT, RANDOM, REVERSED, LOOSER)
# The chances that a steady project has anyone named for their slope, leaning or constancy.
SLOPE_LEVEL, LEANING_LEVEL, CONSTANT_LEVEL = 0.03, 0.01, 0.01

# The likelihood is computed at the first slopes, and interpolated at the second. Typical is 1.
_KNOTS = np.array([-2.5, -1, -0.4, 0, 0.25, 0.5, 0.8, 1.2, 1.8, 2.8, 4.5])
_SLOPES = 0.5 * np.sinh(np.linspace(-2, 2.8, 49))
# A fall is named if the correlation with the panel keeps at most this share of its usual value.
_MOST_KEPT = 0.6
# The panel's value in a batch is this quantile of its stints', which holds if half collapse.
_OF_THE_PANEL = 0.7
# A leaning must move by this share of the ratings' standard deviation.
_LEAST_MOVE = 0.5
# Someone who gave one answer less often than this elsewhere was not constant all along.
_VARIED = 0.8
_SURE, _WEAK = 2.5, 0.25

# From a person's stints, the runs that are tried and each one's z-score, or 0 if it is too slight.
Test = Callable[[IntArray, Runs], FloatArray]


def changes_of(stints: Stints, is_flagged: BoolArray, questions: int = 1) -> np.ndarray:
    """The kind of change in each stint, which is `STEADY` for most.

    Args:
        stints: Those of one dataset.
        is_flagged: Which people are flagged for their work as a whole.
        questions: Among how many datasets the levels are shared.
    """
    kinds, panel = np.full(len(stints), STEADY, object), stints.panel
    if panel is None or not any(True for _ in stints.careers(stints.is_judged)):
        return kinds
    # Where the whole panel has fallen, there is no standard to hold anyone to. On borderline
    # texts, even a mild leaning gives the same answer throughout.
    has_standard = _of_batch(stints, association.with_panel(panel)[0]) > _MOST_KEPT
    is_constant = _became_constant(stints, panel, CONSTANT_LEVEL / questions) & has_standard
    among = stints.is_judged & has_standard & ~is_constant
    has_fallen = _falls(stints, panel, among, SLOPE_LEVEL / questions)
    kinds[has_fallen] = _kinds_of_fall(panel, has_fallen)[has_fallen]
    kinds[is_constant] = CONSTANT
    if stints.ratings.scale.has_order:
        is_sound = (kinds == STEADY) & ~is_flagged[stints.person]
        moves = _moves(stints, is_sound, LEANING_LEVEL / questions)
        kinds[moves > 0], kinds[moves < 0] = HIGHER, LOWER
    return kinds


def _search(
    stints: Stints, among: BoolArray, test: Test, values: FloatArray, level: float
) -> FloatArray:
    """The z-score of each stint that lies in a run beyond chance; 0 for the others.

    The level is shared equally among people, and among a person's runs by `Runs.shares`. A run may
    span a good stint, so only those count whose `values` are nearer to the run's than to the
    rest's. The person's other stints are then searched again.
    """
    scores, careers = np.zeros(len(stints)), [*stints.careers(among)]
    for own in careers:
        while len(own) > 1:
            runs = runs_in(len(own))
            z = test(own, runs)
            is_beyond = np.abs(z) > -ndtri(level / len(careers) * runs.shares)
            if not is_beyond.any():
                break
            best = runs.clearest(np.abs(z) * is_beyond)
            run = own[runs.starts[best] : runs.stops[best]]
            inside, outside = values[run].mean(), values[np.setdiff1d(own, run)].mean()
            odd = run[np.abs(values[run] - inside) <= np.abs(values[run] - outside)]
            scores[odd] = z[best]
            own = np.setdiff1d(own, odd)
    return scores


def _became_constant(stints: Stints, panel: Consensus, level: float) -> BoolArray:
    """The constant stints of people whose answers vary in another.

    The answer must be commoner there than in their other work, by Fisher's exact test. Someone who
    mostly gives one answer will otherwise look constant in some small batch.
    """
    from scipy.stats import hypergeom

    ratings, people = stints.ratings, stints.ratings.annotators
    answers = flags.usual_answers(ratings)
    is_usual = ratings.values == answers[people.codes]
    is_shared = (ratings.texts.sizes() > 1)[ratings.texts.codes]
    is_constant = stints.is_judged & flags.constant(panel, is_usual[is_shared])
    shares = people.sums(is_usual) / people.sizes()
    # Where one answer is the rule, `_VARIED` is out of anyone's reach.
    usual = max(_VARIED, np.quantile(shares[stints.is_judged], _OF_THE_PANEL))
    varies = stints.is_judged & ~is_constant & (shares <= usual)
    is_constant &= (np.bincount(stints.person, varies) > 0)[stints.person]

    counts = pd.DataFrame(
        {"who": stints.person[people.codes], "answer": ratings.values}
    ).value_counts()
    in_career = counts.reindex(pd.MultiIndex.from_arrays([stints.person, answers])).to_numpy()
    careers = np.bincount(stints.person, people.sizes())[stints.person]
    tables = np.array([people.sums(is_usual) - 1, careers, in_career, people.sizes()])
    is_constant[is_constant] = (
        hypergeom.sf(*tables[:, is_constant]) < level / stints.is_judged.sum()
    )
    return is_constant


def _likelihoods(stints: Stints, panel: Consensus) -> tuple[FloatArray, FloatArray]:
    """Each stint's log-likelihood at `_SLOPES`; then at `_SLOPES` × its batch's slope."""
    from scipy.interpolate import CubicSpline

    counts = cross_counts(panel.people, panel.answers, (panel.count, len(panel.scores)))
    at_knots = slope_log_likelihoods(panel, counts, _KNOTS)
    plain: FloatArray = CubicSpline(_KNOTS, at_knots, axis=1)(_SLOPES)
    relative, factors = plain.copy(), _of_batch(stints, _SLOPES[plain.argmax(axis=1)])
    for factor, rows in pd.Series(factors).groupby(factors).indices.items():
        slopes = np.clip(_SLOPES * cast(float, factor), _KNOTS[0], _KNOTS[-1])
        relative[rows] = CubicSpline(_KNOTS, at_knots[rows], axis=1)(slopes)
    return plain, relative


def _of_batch(stints: Stints, values: FloatArray) -> FloatArray:
    """For each stint, the panel's value in its batch, over that in a typical batch."""
    judged = pd.Series(values).where(stints.is_judged)
    own = judged.groupby(stints.batch).transform("quantile", _OF_THE_PANEL)
    return (own.clip(lower=0) / max(own.median(), 0.1)).fillna(1).to_numpy()


def _falls(stints: Stints, panel: Consensus, among: BoolArray, level: float) -> BoolArray:
    """The stints in which a person follows the panel far less than in their others.

    The score is the root of the likelihood ratio for one slope inside a run and another outside it,
    against one for both: z² = 2 (max L_inside + max L_outside − max (L_inside + L_outside)).
    """
    likelihoods, correlations = _likelihoods(stints, panel), association.with_panel(panel)[0]
    of_batch = _of_batch(stints, correlations)

    def test(own: IntArray, runs: Runs) -> FloatArray:
        errors, scores = 1 / np.sqrt(panel.sizes[own]), []
        for curves, values in zip(
            likelihoods, (correlations[own], correlations[own] / of_batch[own]), strict=True
        ):
            inside, outside = runs.sums(curves[own])
            gain = inside.max(axis=1) + outside.max(axis=1) - curves[own].sum(axis=0).max()
            now, usual, _ = contrasts(runs, values, errors)
            is_less = inside.argmax(axis=1) < outside.argmax(axis=1)
            has_fallen = is_less & (usual > 0) & (now <= _MOST_KEPT * usual)
            scores.append(np.sqrt(2 * gain.clip(min=0)) * has_fallen)
        least: FloatArray = np.minimum(*scores)
        return least

    has_fallen: BoolArray = _search(stints, among, test, correlations, level) != 0
    return has_fallen


def _kinds_of_fall(panel: Consensus, has_fallen: BoolArray) -> np.ndarray:
    """Random, reversed or only looser; or together, if they part from the panel with others."""
    correlation, z = association.with_panel(panel)
    has_company = flags.goes_with(panel, has_fallen | (panel.slopes < association.LOOSE))
    is_relabelled = association.relabelling(panel, has_fallen) < 1e-4
    is_opposed = (z < -_SURE) | (is_relabelled & (z < _SURE))
    cases = [has_company, is_opposed, (z < _SURE) & (correlation < _WEAK)]
    return np.select(cases, [TOGETHER, REVERSED, RANDOM], LOOSER)


def relative_leanings(stints: Stints, is_sound: BoolArray) -> pd.DataFrame:
    """Each stint's `leaning` less that of its batch, by Tukey's median polish, and its `error`."""
    found = leanings(stints.ratings, stints.ratings.values, is_sound).reset_index(drop=True)
    plain = ((found["low"] + found["high"]) / 2).where(stints.is_judged)
    counted, of_batch = plain.where(is_sound), pd.Series(0.0, plain.index)
    for _ in range(3):
        of_person = (counted - of_batch).groupby(stints.person).transform("median")
        # Someone with a single stint says nothing of its batch.
        is_linked = counted.groupby(stints.person).transform("count") > 1
        gaps = (counted - of_person).where(is_linked)
        of_batch = gaps.groupby(stints.batch).transform("median").fillna(0)
    return pd.DataFrame({"leaning": plain - of_batch, "error": found["error"]})


def _moves(stints: Stints, is_sound: BoolArray, level: float) -> FloatArray:
    """The z-score of the stints in which a person's leaning and mean rating both moved; else 0."""
    people, values = stints.ratings.annotators, stints.ratings.values
    found = relative_leanings(stints, is_sound).fillna({"leaning": 0, "error": 1e9})
    leaning, error = found["leaning"].to_numpy(), found["error"].to_numpy()
    means, of_means = people.sums(values) / people.sizes(), values.std() / np.sqrt(people.sizes())

    def test(own: IntArray, runs: Runs) -> FloatArray:
        inside, outside, z = contrasts(runs, leaning[own], error[own])
        has_moved = np.sign(z) * contrasts(runs, means[own], of_means[own])[2] > _SURE
        scores: FloatArray = z * (has_moved & (abs(inside - outside) >= _LEAST_MOVE * values.std()))
        return scores

    return _search(stints, stints.is_judged & is_sound, test, leaning, level / 2)
