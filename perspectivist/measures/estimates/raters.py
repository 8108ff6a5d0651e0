"""How much of an estimate is owed to who happened to rate the texts."""

from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Ratings
from perspectivist.models.additive import AdditiveFit

# The judges count as one more rating of each text, which links raters who share no text.
_TEXT_STRENGTH = 1.0
# In ratings: an annotator with few is taken to lean little.
_ANNOTATOR_STRENGTH = 5.0


def raters_effects(ratings: Ratings, scores: FloatArray, predictions: FloatArray) -> FloatArray:
    """For each rated text, its raters' mean leaning less that of all the annotators.

    Leanings come from a ridge fit of: score − prediction = text's term + annotator's leaning.

    Args:
        ratings: The humans'.
        scores: The score of each rating.
        predictions: What the judges lead one to expect of each text, up to a constant.
    """
    texts, annotators = ratings.texts, ratings.annotators
    fit = AdditiveFit(texts, annotators, (scores - predictions[texts.codes])[:, None])
    fit.solve(_TEXT_STRENGTH, _ANNOTATOR_STRENGTH)
    leanings = fit.annotator[:, 0] - fit.annotator.mean()
    effects: FloatArray = texts.sums(leanings[annotators.codes]) / texts.sizes()
    return effects
