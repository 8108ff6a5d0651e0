"""Evidence that an annotator's answers are constant, random or reversed.

A flag may cost someone their pay. So each needs evidence against honest work, weighed over the
whole panel, and none is given to a person whose answers go with those of a group.
"""

import numpy as np
import pandas as pd
from scipy.special import gammaln, logsumexp, softmax, xlogy

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.people.evidence import dependence
from perspectivist.people.evidence.consensus import Consensus, with_prior
from perspectivist.people.evidence.dependence import FEWEST_JUDGED, FEWEST_SHARED
from perspectivist.people.factions import Factions, opposed_camp

CONSTANT, RANDOM, REVERSED, NONE, TOO_FEW = "constant", "random", "reversed", "none", "too few"
COPIED = "copied"
FLAGS = (CONSTANT, RANDOM, REVERSED, COPIED)
# The share of a panel's flags that is expected to be wrong, at most.
FALSE_SHARE = 0.1

# How closely a person may follow the texts, where 1 is typical, and how common each is at first.
_SLOPES = np.array([-2, -1, -0.5, 0, 0.25, 0.5, 1, 2, 3.5])
_USUAL = np.array([0.002, 0.005, 0.003, 0.02, 0.04, 0.2, 0.5, 0.18, 0.05])
_PRIOR_PEOPLE = 30
_MOST_DOUBT = 0.5
_RELATED = 2.5
_CLOSE, _WEAK = 0.12, 0.25
_HALF_HEARTED = 0.6
_FEWEST_CONTRARY = 5
_NEARLY_ALWAYS = 0.9
# The odds with which the most reluctant honest person leaves their usual answer, to typical ones.
_RELUCTANT = 1 / 3
# In nats: with less, a typical person's ratings would not tell them from a random one.
_LEAST_INFORMATION = 2.0


def flags_of(panel: Consensus, factions: Factions, is_usual: BoolArray) -> pd.DataFrame:
    """Each person's `flag`, and `doubt`: the chance that it is wrong or, for constant, a p-value.

    Also `contrary` and `unmoved`: how many texts the others' ratings pointed away from the
    person's usual answer, and on how many of them the person gave it anyway.
    `is_usual` tells which of the panel's ratings are their rater's commonest.
    """
    (r, z), enough = dependence.with_panel(panel), _comparable(panel)
    found = _constancy(panel, is_usual)
    constant = enough & (found["doubt"] < FALSE_SHARE / 2).to_numpy() & (np.abs(z) < _RELATED)
    chances = _slope_chances(panel, judged := enough & ~constant & (panel.sizes >= FEWEST_JUDGED))
    careless, opposite = (chances[:, each].sum(axis=1) for each in (_SLOPES <= 0, _SLOPES < 0))
    # Without a view that the panel shares, there is nothing to be unrelated or opposed to.
    suspects = judged & (careless > 1 - _MOST_DOUBT) & dependence.is_shared(panel)
    suspects &= ~_in_company(panel, factions, judged & (panel.slopes < _HALF_HEARTED), suspects)
    reversing = (opposite > careless / 2) & (z < -1.64)
    reversing |= dependence.relabelling(panel, suspects) < 1e-4
    unrelated = (z < _RELATED) & (r < _WEAK) & (dependence.mirrored(panel) < _RELATED)
    suspects &= (reversing | unrelated) & ~(opposed_camp(panel).any() & (z < 0))
    doubts = np.sort(1 - careless[suspects])
    allowed = doubts[np.cumsum(doubts) <= FALSE_SHARE * np.arange(1, len(doubts) + 1)]
    flagged = suspects & (1 - careless <= allowed.max(initial=-1))
    too_few = ~enough | ((~judged | (_information(panel) < _LEAST_INFORMATION)) & (z < _RELATED))
    cases = [constant, flagged & reversing, flagged, too_few]
    return found.assign(
        flag=np.select(cases, [CONSTANT, REVERSED, RANDOM, TOO_FEW], NONE),
        doubt=np.select([constant, flagged], [found["doubt"], (1 - careless).clip(min=0)], np.nan),
    )


def _comparable(panel: Consensus) -> BoolArray:
    """Who has enough shared ratings, and with two others: of just two, either may be at fault."""
    crowds = np.bincount(panel.texts)[panel.texts]
    partner = np.bincount(panel.texts, panel.people)[panel.texts] - panel.people
    partners = pd.Series(np.where(crowds > 2, -1.0 - panel.texts, partner)).groupby(panel.people)
    several = (partners.max() > partners.min()).reindex(range(panel.count), fill_value=False)
    return several.to_numpy() & (panel.sizes >= FEWEST_SHARED)


def _constancy(panel: Consensus, is_usual: BoolArray) -> pd.DataFrame:
    usual = np.zeros(panel.count, np.intp)
    usual[panel.people[is_usual]] = panel.answers[is_usual]
    stay = _chance_of(panel, usual[panel.people])
    leave = _RELUCTANT * (1 - stay) / (_RELUCTANT * (1 - stay) + stay)
    sizes, left = np.maximum(panel.sizes, 1), panel.by_person(~is_usual)
    # Chernoff's bound on so few departures, times the number of people.
    seen, due = left / sizes, (panel.by_person(leave) / sizes).clip(1e-9, 1 - 1e-9)
    surprise = xlogy(seen, seen / due) + xlogy(1 - seen, (1 - seen) / (1 - due))
    doubt = np.exp(-sizes * surprise * (seen < due)) * (panel.sizes >= FEWEST_SHARED).sum()
    contrary, unmoved = (panel.by_person(1.0 * (stay < 0.5) * each) for each in (1, is_usual))
    # Keeping to the panel's own commonest answer may be strictness, so that takes more.
    needed = np.where(contrary < sizes / 2, (1 + _NEARLY_ALWAYS) / 2, _NEARLY_ALWAYS) * contrary
    fixed = (seen <= 1 - _NEARLY_ALWAYS) & (unmoved >= np.maximum(needed, _FEWEST_CONTRARY))
    return pd.DataFrame(
        {"doubt": np.where(fixed, doubt, 1), "contrary": contrary, "unmoved": unmoved}
    )


def _chance_of(panel: Consensus, answers: IntArray) -> FloatArray:
    """For each rating, the chance that a typical rater gives its text this answer.

    The model may take a team's texts for its members' habit. So the chances of a person's texts are
    raised until they add up to what their fellow raters really said.
    """
    rows, one_hot = np.arange(len(answers)), np.eye(len(panel.scores))
    modelled: FloatArray = panel.expected[rows, answers]
    votes, fellows = dependence.fellows(panel, np.ones(panel.count, bool), one_hot[panel.answers])
    unforeseen = panel.by_person(votes[rows, answers] / fellows - modelled).clip(min=0)
    share = unforeseen / (panel.by_person(1 - modelled) + 1e-12)
    chances: FloatArray = modelled + (1 - modelled) * share[panel.people]
    return chances


def _slope_chances(panel: Consensus, judged: BoolArray) -> FloatArray:
    """Each person's probability of each of `_SLOPES`, given how common each is in this panel."""
    counts = panel.by_person(np.eye(len(panel.scores))[panel.answers])
    answers, states = with_prior(counts), with_prior(panel.by_person(panel.by_others))
    fits = np.zeros((panel.count, len(_SLOPES)))
    for n, slope in enumerate(_SLOPES):
        kernel, habits = softmax(slope * panel.pulls, axis=1) + 1e-30, answers
        for _ in range(15):
            habits = answers / ((states / (habits @ kernel.T)) @ kernel)
        weighted = panel.by_others / (habits @ kernel.T)[panel.people]
        chances = np.einsum("nq,nq->n", weighted, kernel.T[panel.answers])
        # Anyone may slip now and then.
        slips = answers / answers.sum(axis=1, keepdims=True)
        chances = 0.98 * chances * habits[panel.people, panel.answers]
        fits[:, n] = panel.by_person(np.log(chances + 0.02 * slips[panel.people, panel.answers]))
    fits[:, _SLOPES == 0] += _evenness(counts, judged)[:, None]
    shares = _USUAL
    for _ in range(20):
        posterior: FloatArray = softmax(fits + np.log(shares), axis=1)
        shares = posterior[judged].sum(axis=0) + _PRIOR_PEOPLE * _USUAL
    return posterior


def _evenness(counts: FloatArray, judged: BoolArray) -> FloatArray:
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
    ratios = (
        -sizes * np.log(counts.shape[1])
        - honest[np.median(honest[:, judged], axis=1).argmax() if judged.any() else 0]
    )
    factors: FloatArray = logsumexp([ratios, np.zeros(len(ratios))], axis=0) - np.log(2)
    return factors


def _in_company(
    panel: Consensus, factions: Factions, loose: BoolArray, suspects: BoolArray
) -> BoolArray:
    """Who may share a view with a `loose` follower of the panel, the suspects or a faction."""
    # A minority that is known is tested as itself. Mixed with random raters, it would shelter them.
    apart = factions.members > 0
    found: BoolArray = dependence.like_minded(panel, (loose | suspects) & ~apart, 0.03).sum(1) > 0
    for group in (suspects & ~apart, *(factions.members == n for n in range(factions.count))):
        products, others = dependence.products_with(panel, group)
        close = panel.by_person(products) > _CLOSE * panel.by_person(others)
        found |= close & (dependence.z_scores(panel, products) > _RELATED)
        inside = group[panel.people]
        by_text = np.bincount(panel.texts, products * inside)
        usual = by_text.sum() / max(others[inside].sum(), 1)
        coherent = usual > _CLOSE / 2 and by_text.sum() > _RELATED * np.sqrt(by_text @ by_text)
        # If a group that hardly follows the panel holds together, one must be clearly outside it.
        if coherent and np.median(panel.slopes[group]) < _HALF_HEARTED:
            found |= dependence.z_scores(panel, products - usual / 2 * others) > -_RELATED
    return found


def _information(panel: Consensus) -> FloatArray:
    """How much the others' ratings of a person's texts say about a typical rater's, in nats."""
    totals = panel.by_person(panel.expected)
    overall: FloatArray = xlogy(totals, totals / np.maximum(panel.sizes, 1)[:, None]).sum(axis=1)
    return panel.by_person(xlogy(panel.expected, panel.expected).sum(axis=1)) - overall
