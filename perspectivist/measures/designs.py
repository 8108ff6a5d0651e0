"""Designs in which texts are not independent, or were not dealt at random."""

import pandas as pd
from scipy.special import fdtrc

from perspectivist.arrays import FloatArray
from perspectivist.data.as_written import in_one_order
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.measures.screening import STRICT_LEVEL
from perspectivist.stats.grouping import sums_by

# A shorter field that recurs names a kind of text, such as a topic or a criterion.
_SHORTEST_DOCUMENT = 30
_FEWEST_TEXTS_PER_DOCUMENT = 2
# Fewer are kinds of text too, such as instructions, and no sample of anything.
_FEWEST_DOCUMENTS = 5
# Simulated teams with mild and severe texts have 3 to 22. Our public datasets stay below 2.
_TEXTS_OVER_GAPS = 2


def documents(ratings: Ratings) -> Keys | None:
    """Each rating's document, if the texts are several questions about each of some documents.

    The document is the longest of the texts' fields that has five values or more, each in two texts
    on average. A text in which it is blank stands alone.
    """
    if ratings.fields is None:
        return None
    fields = ratings.pairs.text_fields()
    lengths = {}
    for name, wordings in fields.items():
        filled = wordings[wordings != ""]
        if _FEWEST_DOCUMENTS <= filled.nunique() <= len(filled) / _FEWEST_TEXTS_PER_DOCUMENT:
            lengths[name] = filled.str.len().mean()
    if max(lengths.values(), default=0) < _SHORTEST_DOCUMENT:
        return None
    wordings = fields[max(lengths, key=lengths.__getitem__)]
    # No tidied field starts with a space.
    names = wordings.where(wordings != "", " " + pd.Series(fields.index, fields.index))
    return Keys.encode(names).take(ratings.texts.codes)


def recurring_pairs(ratings: Ratings) -> Keys | None:
    """Each preference's pair, if some pair has several ids, such as one for each order."""
    if not ratings.as_written.sides:
        return None
    wordings, _ = in_one_order(ratings.pairs.text_fields(), ratings.as_written.sides)
    if wordings.is_unique or (wordings == "").any():
        return None
    return Keys.encode(wordings).take(ratings.texts.codes)


def were_dealt_different_texts(ratings: Ratings) -> bool:
    """Whether annotators differ far more in the texts that they rated than in how they rated them.

    A rating is the mean of its text's other ratings plus a gap. The first part must differ between
    annotators beyond chance (a one-way analysis of variance), with twice the gaps' sum of squares.
    """
    shared = ratings.take(ratings.texts.sizes()[ratings.texts.codes] > 1)
    texts, people = shared.texts, shared.annotators
    between, within = people.count - 1, len(shared) - people.count
    if between < 1 or within < 1:
        return False
    points = shared.scale.vectors(shared.values)
    others = sums_by(texts.codes, points)[texts.codes] - points
    others /= (texts.sizes() - 1)[texts.codes, None]
    of_texts, of_gaps = (_squares_between(people, each) for each in (others, points - others))
    rest = ((others - others.mean(axis=0)) ** 2).sum() - of_texts
    if of_texts <= _TEXTS_OVER_GAPS * of_gaps:
        return False
    return bool(
        fdtrc(between, within, of_texts / between * within / max(rest, 1e-30)) < STRICT_LEVEL
    )


def _squares_between(groups: Keys, values: FloatArray) -> float:
    sums = sums_by(groups.codes, values - values.mean(axis=0))
    return float((sums**2 / groups.sizes()[:, None]).sum())
