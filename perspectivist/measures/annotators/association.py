"""Tests of whether a person's answers go with something: the panel, a group or one other person."""

import numpy as np
from scipy import sparse
from scipy.special import chdtrc, ndtri

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.measures.annotators.consensus import Consensus

# Fewer ratings of texts that others rated too say nothing about a person.
FEWEST_SHARED = 10
# And with fewer than these, their slope and leaning are too uncertain to sort them by.
FEWEST_JUDGED = 20
# A person with a slope below this hardly follows the panel.
LOOSE = 0.4

_MOST_PARTNERS = 500
_CLOSE = 0.15


def correlations(
    panel: Consensus, own: FloatArray, other: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Each person's correlation between two rows per rating, and its z-score; 0 if one is fixed."""
    sizes = np.maximum(panel.sizes, 1)[:, None]
    own, other = (each - (panel.by_person(each) / sizes)[panel.people] for each in (own, other))
    products = (own * other).sum(axis=1)
    total, spreads = panel.by_person(products), panel.by_person((own**2).sum(axis=1))
    spreads *= panel.by_person((other**2).sum(axis=1))
    return total / np.sqrt(spreads + 1e-12), z_scores(panel, products)


def with_panel(panel: Consensus) -> tuple[FloatArray, FloatArray]:
    """The `correlations` of people's answers with what the others' ratings lead one to expect."""
    return correlations(panel, panel.scores[panel.answers], panel.expected @ panel.scores)


def mirrored(panel: Consensus) -> FloatArray:
    """The z-score of going to an end of the scale where the others do, whichever end it is."""
    if panel.scores.shape[1] > 1:
        return np.zeros(panel.count)
    extreme = np.abs(panel.scores - 0.5)
    return correlations(panel, extreme[panel.answers], panel.expected @ extreme)[1]


def relabelling(panel: Consensus, suspects: BoolArray) -> FloatArray:
    """The p-value of a suspect's categories depending in any way on the others'; else 1."""
    p, kinds = np.ones(panel.count), len(panel.scores)
    rows = suspects[panel.people]
    if panel.scores.shape[1] > 1 and rows.any():
        who = np.cumsum(suspects)[panel.people[rows]] - 1
        cells = (who * kinds + panel.answers[rows]) * kinds + panel.expected[rows].argmax(axis=1)
        table = np.bincount(cells, minlength=suspects.sum() * kinds**2).reshape(-1, kinds, kinds)
        own, others = table.sum(axis=2), table.sum(axis=1)
        expected = own[:, :, None] * others[:, None] / own.sum(axis=1)[:, None, None]
        freedom = ((own > 0).sum(axis=1) - 1) * ((others > 0).sum(axis=1) - 1)
        # Half a count more in each cell keeps one rare answer from deciding.
        squares = ((table - expected) ** 2 / (expected + 0.5)).sum(axis=(1, 2))
        p[suspects] = chdtrc(np.maximum(freedom, 1), squares)
    return p


def fellows(panel: Consensus, among: BoolArray, rows: FloatArray) -> tuple[FloatArray, FloatArray]:
    """For each rating, the sum of the rows of its text's other raters among these, and how many."""
    is_counted = among[panel.people]

    def of_others(values: FloatArray) -> FloatArray:
        return np.bincount(panel.texts, values)[panel.texts] - values

    sums = np.empty(rows.shape)
    for number, column in enumerate(rows.T):
        sums[:, number] = of_others(column * is_counted)
    return sums, of_others(is_counted.astype(np.float64))


def products_with(panel: Consensus, among: BoolArray) -> tuple[FloatArray, FloatArray]:
    """For each rating, its residual's products with those of these people, summed; and how many."""
    both = np.hstack(panel.unexplained)
    sums, others = fellows(panel, among, both)
    return np.einsum("nd,nd->n", both, sums), others


def z_scores(panel: Consensus, values: FloatArray) -> FloatArray:
    """How surely the mean of each person's values is above 0."""
    return panel.by_person(values) / np.sqrt(panel.by_person(values**2) + 1e-12)


def is_shared(panel: Consensus) -> bool:
    """Whether raters of one text agree beyond chance, judged by their answers alone."""
    own = panel.scores[panel.answers]
    own = own - own.mean(axis=0)
    sums, others = fellows(panel, np.ones(panel.count, bool), own)
    products = np.bincount(panel.texts, (own * sums).sum(axis=1) / others)
    return bool(products.sum() > 3 * np.sqrt((products**2).sum()))


def by_text(
    panel: Consensus, rows: FloatArray, some: BoolArray | slice = slice(None)
) -> sparse.csr_array:
    """Spread a row for each of `some` ratings into a matrix: (texts × the row's length, people)."""
    width = rows.shape[1]
    places = (panel.texts[some, None] * width + np.arange(width)).ravel()
    shape = len(panel.states) * width, panel.count
    return sparse.csr_array((rows.ravel(), (places, panel.people[some].repeat(width))), shape)


def like_minded(panel: Consensus, among: BoolArray, level: float) -> sparse.csr_array:
    """The pairs of these people who leave the consensus together, as a square matrix of truths.

    `level` is the chance that a person is given any partner by accident.
    """
    shape, (asked,) = (panel.count, panel.count), np.nonzero(among)
    partners = asked[np.argsort(-panel.sizes[asked], kind="stable")[:_MOST_PARTNERS]]
    # One rare answer in common is no bond.
    theirs = among[panel.people]
    both = np.hstack([each[theirs] for each in panel.unexplained]).clip(-2.5, 2.5)
    residuals, rated = by_text(panel, both, theirs), by_text(panel, np.ones((len(both), 1)), theirs)
    products = (residuals[:, asked].T @ residuals[:, partners]).tocoo()
    shared = rated[:, asked].T @ rated[:, partners]
    if not products.nnz:
        return sparse.csr_array(shape, dtype=bool)
    first, second = asked[products.row], partners[products.col]
    counts = shared.tocsr()[products.row, products.col]
    tried = (first != second) & (counts >= FEWEST_SHARED)
    # Most of the level goes to the partners who share most texts, where a bond could show.
    weights = tried * counts**2 + 1e-12
    needed = -ndtri(level * weights / np.bincount(first, weights)[first])
    # A row of several numbers is as many observations.
    z = products.data * np.sqrt(max(panel.scores.shape[1] - 1, 1) ** 0.5 / counts)
    found = tried & (z > needed) & (products.data > _CLOSE * counts)
    pairs = sparse.csr_array((found[found], (first[found], second[found])), shape)
    return sparse.csr_array(pairs + pairs.T)
