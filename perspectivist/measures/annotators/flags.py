"""Evidence that an annotator's answers are constant, random or reversed.

A flag may cost someone their pay. So each needs evidence against honest work, weighed over the
whole panel, and none is given to a person whose answers go with those of a group.
"""

import numpy as np
import pandas as pd
from scipy.special import gammaln, logsumexp, softmax, xlogy

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.measures.annotators import association
from perspectivist.measures.annotators.association import FEWEST_JUDGED, FEWEST_SHARED
from perspectivist.measures.annotators.consensus import Consensus
from perspectivist.measures.annotators.factions import Factions, opposed_camp
from perspectivist.models.partial_credit import slope_log_likelihoods
from perspectivist.stats.grouping import cross_counts

CONSTANT, RANDOM, REVERSED, NONE, TOO_FEW = "constant", "random", "reversed", "none", "too few"
COPIED = "copied"
FLAGS = (CONSTANT, RANDOM, REVERSED, COPIED)
# The share of a panel's flags that is expected to be wrong, at most.
FALSE_SHARE = 0.1

# How closely a person may follow the texts, where 1 is typical, and how common each is at first.
_SLOPES = np.array([-2, -1, -0.5, 0, 0.25, 0.5, 1, 2, 3.5])
_PRIOR_SHARES = np.array([0.002, 0.005, 0.003, 0.02, 0.04, 0.2, 0.5, 0.18, 0.05])
# The prior weighs as much as this many people of the panel.
_PRIOR_PEOPLE = 30
# One-sided z-scores: chance passes the first for 1 person in 160, and the second for 1 in 20.
_RELATED, _OPPOSED = 2.5, -1.64
# A suspect's categories depend on the others' if a χ² test has a p-value below this.
_RELABELLED = 1e-4
# The thresholds below were chosen on the panels of `benchmarks/profiles.py`.
# Residuals correlate closely above the first, and answers weakly below the second.
_CLOSE, _WEAK = 0.12, 0.25
# Someone with a slope below this follows the panel only loosely.
_LOOSE_SLOPE = 0.6
# The chance that a person is given a like-minded partner by accident.
_PARTNER_LEVEL = 0.03
_FEWEST_CONTRARY = 5
_NEARLY_ALWAYS = 0.9
# The odds with which the most reluctant honest person leaves their usual answer, to typical ones.
_RELUCTANT = 1 / 3
# In nats: with less, a typical person's ratings would not tell them from a random one.
_LEAST_INFORMATION = 2.0


def flags_of(panel: Consensus, factions: Factions, is_usual: BoolArray) -> pd.DataFrame:
    """A row for each person.

    Args:
        panel: The fitted consensus.
        factions: Those of the same panel.
        is_usual: Which of the panel's ratings are their rater's commonest.

    Returns:
        `flag`; `doubt`, the chance that it is wrong or, for constant, a p-value; `contrary`, how
        many texts the others' ratings pointed away from the person's usual answer; and `unmoved`,
        on how many of those the person gave it anyway. `has_company` marks those who do not follow
        the panel, and are spared a flag because their answers go with someone else's.
    """
    correlation, z = association.with_panel(panel)
    is_comparable = comparable(panel, panel.people)
    constancy = _constancy(panel, is_usual)
    is_constant = is_comparable & _is_constant(constancy["doubt"].to_numpy(), z)

    is_judged = is_comparable & ~is_constant & (panel.sizes >= FEWEST_JUDGED)
    posterior = _slope_posterior(panel, is_judged)
    p_careless = posterior[:, _SLOPES <= 0].sum(axis=1)
    p_negative = posterior[:, _SLOPES < 0].sum(axis=1)
    is_suspect = _is_suspect(panel, is_judged, p_careless)
    has_company = is_suspect & _has_company(panel, factions, is_judged, is_suspect)
    is_suspect &= ~has_company
    is_reversed = _is_reversed(panel, is_suspect, p_negative > p_careless / 2, z)
    is_suspect &= is_reversed | _is_random(panel, correlation, z)
    is_suspect &= ~_is_in_opposed_camp(panel, z)
    is_flagged = _within_false_share(is_suspect, 1 - p_careless)

    is_unknown = ~is_comparable | _lacks_evidence(panel, is_judged, z)
    cases = [is_constant, is_flagged & is_reversed, is_flagged, is_unknown]
    doubts = [constancy["doubt"], (1 - p_careless).clip(min=0)]
    return constancy.assign(
        flag=np.select(cases, [CONSTANT, REVERSED, RANDOM, TOO_FEW], NONE),
        has_company=has_company & (correlation < _WEAK),
        doubt=np.select([is_constant, is_flagged], doubts, np.nan),
    )


def usual_answers(ratings: Ratings) -> FloatArray:
    """Each annotator's commonest rating; of several, the one that the panel used first."""
    codes, values = pd.factorize(ratings.values)
    cells, counts = np.unique(ratings.annotators.codes * len(values) + codes, return_counts=True)
    who, what = np.divmod(cells[np.lexsort((-counts, cells // len(values)))], len(values))
    usual: FloatArray = values[what[np.diff(who, prepend=-1) > 0]]
    return usual


def constant(panel: Consensus, is_usual: BoolArray) -> BoolArray:
    """Who keeps to one answer, as `flags_of` finds them among the `comparable`."""
    p_values = _constancy(panel, is_usual)["doubt"].to_numpy()
    return _is_constant(p_values, association.with_panel(panel)[1])


def comparable(panel: Consensus, persons: IntArray) -> BoolArray:
    """Who has enough shared ratings, and with two others: of just two, either may be at fault.

    `persons` says who gave each rating, since several of the panel's raters may be one person.
    """
    raters = np.bincount(panel.texts)[panel.texts]
    # On a text with two raters this is the other one. A larger crowd gets a code of its own.
    partner = np.bincount(panel.texts, persons)[panel.texts] - persons
    partners = pd.Series(np.where(raters > 2, -1.0 - panel.texts, partner)).groupby(panel.people)
    has_several = (partners.max() > partners.min()).reindex(range(panel.count), fill_value=False)
    return has_several.to_numpy() & (panel.sizes >= FEWEST_SHARED)


def _is_constant(p_constancy: FloatArray, z: FloatArray) -> BoolArray:
    """Who keeps to one answer beyond chance, and leaves it without regard to the text."""
    return (p_constancy < FALSE_SHARE / 2) & (np.abs(z) < _RELATED)


def _is_suspect(panel: Consensus, is_judged: BoolArray, p_careless: FloatArray) -> BoolArray:
    """Who more likely than not has a slope of 0 or less."""
    if not association.is_shared(panel):
        # Without a view that the panel shares, there is nothing to be unrelated or opposed to.
        return np.zeros(panel.count, bool)
    return is_judged & (p_careless > 0.5)


def _is_reversed(
    panel: Consensus, is_suspect: BoolArray, is_likelier_negative: BoolArray, z: FloatArray
) -> BoolArray:
    """Whose answers fall as the others' rise or, on categories, follow theirs under other names."""
    is_relabelled = association.relabelling(panel, is_suspect) < _RELABELLED
    return (is_likelier_negative & (z < _OPPOSED)) | is_relabelled


def _is_random(panel: Consensus, correlation: FloatArray, z: FloatArray) -> BoolArray:
    """Whose answers follow neither the others' nor how extreme those are."""
    return (z < _RELATED) & (correlation < _WEAK) & (association.mirrored(panel) < _RELATED)


def _is_in_opposed_camp(panel: Consensus, z: FloatArray) -> BoolArray:
    """Where many oppose the rest, anyone who leans against the panel may be one of them."""
    if not opposed_camp(panel).any():
        return np.zeros(panel.count, bool)
    return z < 0


def _lacks_evidence(panel: Consensus, is_judged: BoolArray, z: FloatArray) -> BoolArray:
    """Who is not shown to follow the panel, on ratings that could hardly have shown otherwise."""
    return (~is_judged | (_information(panel) < _LEAST_INFORMATION)) & (z < _RELATED)


def _within_false_share(is_suspect: BoolArray, p_honest: FloatArray) -> BoolArray:
    """The most suspects whose mean chance of being honest is at most `FALSE_SHARE`."""
    ascending = np.sort(p_honest[is_suspect])
    allowed = ascending[np.cumsum(ascending) <= FALSE_SHARE * np.arange(1, len(ascending) + 1)]
    is_flagged: BoolArray = is_suspect & (p_honest <= allowed.max(initial=-1))
    return is_flagged


def _constancy(panel: Consensus, is_usual: BoolArray) -> pd.DataFrame:
    """Each person's `contrary` and `unmoved`, and as `doubt` the p-value of departing so seldom.

    For n ratings, of which a share s depart where even a reluctant rater's share would be d,
    Chernoff's bound is exp(−n · KL(s ‖ d)). It is multiplied by the number of people.
    """
    usual = np.zeros(panel.count, np.intp)
    usual[panel.people[is_usual]] = panel.answers[is_usual]
    p_stay = _chance_of(panel, usual[panel.people])
    p_leave = _RELUCTANT * (1 - p_stay) / (_RELUCTANT * (1 - p_stay) + p_stay)
    sizes = np.maximum(panel.sizes, 1)
    seen = panel.by_person(~is_usual) / sizes
    due = (panel.by_person(p_leave) / sizes).clip(1e-9, 1 - 1e-9)
    divergence = xlogy(seen, seen / due) + xlogy(1 - seen, (1 - seen) / (1 - due))
    bound = np.where(seen < due, np.exp(-sizes * divergence), 1)
    p_value = bound * np.count_nonzero(panel.sizes >= FEWEST_SHARED)

    is_contrary = p_stay < 0.5
    contrary, unmoved = panel.by_person(is_contrary), panel.by_person(is_contrary & is_usual)
    # Keeping to the panel's own commonest answer may be strictness, so that takes more.
    needed = np.where(contrary < sizes / 2, (1 + _NEARLY_ALWAYS) / 2, _NEARLY_ALWAYS) * contrary
    is_fixed = (seen <= 1 - _NEARLY_ALWAYS) & (unmoved >= np.maximum(needed, _FEWEST_CONTRARY))
    return pd.DataFrame(
        {"doubt": np.where(is_fixed, p_value, 1), "contrary": contrary, "unmoved": unmoved}
    )


def _chance_of(panel: Consensus, answers: IntArray) -> FloatArray:
    """For each rating, the chance that a typical rater gives its text this answer.

    The model may take a team's texts for its members' habit. So their texts' probabilities are
    raised until they add up to what their fellow raters really said.
    """
    modelled: FloatArray = panel.expected[np.arange(len(answers)), answers]
    votes = cross_counts(panel.texts, panel.answers, (len(panel.states), len(panel.scores)))
    said = votes[panel.texts, answers] - (panel.answers == answers)
    said /= votes.sum(axis=1)[panel.texts] - 1
    unforeseen = panel.by_person(said - modelled).clip(min=0)
    share = unforeseen / (panel.by_person(1 - modelled) + 1e-12)
    probabilities: FloatArray = modelled + (1 - modelled) * share[panel.people]
    return probabilities


def _slope_posterior(panel: Consensus, is_judged: BoolArray) -> FloatArray:
    """Each person's probability of each of `_SLOPES`, of shape (people, slopes).

    How common each slope is in this panel is estimated along with it (empirical Bayes).
    """
    counts = cross_counts(panel.people, panel.answers, (panel.count, len(panel.scores)))
    log_likelihoods = slope_log_likelihoods(panel, counts, _SLOPES)
    log_likelihoods[:, _SLOPES == 0] += _evenness(counts, is_judged)[:, None]
    shares = _PRIOR_SHARES
    for _ in range(20):
        posterior: FloatArray = softmax(log_likelihoods + np.log(shares), axis=1)
        shares = posterior[is_judged].sum(axis=0) + _PRIOR_PEOPLE * _PRIOR_SHARES
    return posterior


def _evenness(counts: FloatArray, is_judged: BoolArray) -> FloatArray:
    """The log Bayes factor of people's counts of answers, if half of random raters choose evenly.

    Honest counts follow the Dirichlet-multinomial distribution that fits the panel best.
    """
    sizes, usual = counts.sum(axis=1), counts.sum(axis=0) / counts.sum()
    honest = np.array(
        [
            gammaln(weight)
            - gammaln(weight + sizes)
            + (gammaln(counts + weight * usual) - gammaln(weight * usual)).sum(axis=1)
            for weight in 2.0 ** np.arange(8)
        ]
    )
    best_fit = np.median(honest[:, is_judged], axis=1).argmax() if is_judged.any() else 0
    ratios = -sizes * np.log(counts.shape[1]) - honest[best_fit]
    factors: FloatArray = logsumexp([ratios, np.zeros(len(ratios))], axis=0) - np.log(2)
    return factors


def _has_company(
    panel: Consensus, factions: Factions, is_judged: BoolArray, is_suspect: BoolArray
) -> BoolArray:
    """Whose residuals correlate with another person's or a group's. They are never flagged."""
    # A minority that is known is tested as itself. Mixed with random raters, it would shelter them.
    is_in_minority = factions.members > 0
    is_loose = is_judged & (panel.slopes < _LOOSE_SLOPE)
    candidates = (is_loose | is_suspect) & ~is_in_minority
    has_company: BoolArray = association.like_minded(panel, candidates, _PARTNER_LEVEL).sum(1) > 0
    has_company |= goes_with(panel, is_suspect & ~is_in_minority)
    for faction in range(factions.count):
        has_company |= goes_with(panel, factions.members == faction)
    return has_company


def goes_with(panel: Consensus, group: BoolArray) -> BoolArray:
    """Whose residuals go with those of this group."""
    products, others = association.products_with(panel, group)
    is_close = panel.by_person(products) > _CLOSE * panel.by_person(others)
    is_alike = is_close & (association.z_scores(panel, products) > _RELATED)

    is_member = group[panel.people]
    by_text = np.bincount(panel.texts, np.where(is_member, products, 0))
    within = by_text.sum() / max(others[is_member].sum(), 1)
    is_coherent = within > _CLOSE / 2 and by_text.sum() > _RELATED * np.sqrt(by_text @ by_text)
    # If a group that hardly follows the panel holds together, one must be clearly outside it.
    if is_coherent and np.median(panel.slopes[group]) < _LOOSE_SLOPE:
        is_alike |= association.z_scores(panel, products - within / 2 * others) > -_RELATED
    return is_alike


def _information(panel: Consensus) -> FloatArray:
    """How much the others' ratings of a person's texts say about a typical rater's, in nats."""
    totals = panel.by_person(panel.expected)
    overall: FloatArray = xlogy(totals, totals / np.maximum(panel.sizes, 1)[:, None]).sum(axis=1)
    own: FloatArray = np.sum([panel.by_person(xlogy(p, p)) for p in panel.expected.T], axis=0)
    return own - overall
