"""The texts that only the features know: their labels, and what is said of them."""

from perspectivist.analyses.labels import notes
from perspectivist.data.features import unrated_texts
from perspectivist.data.ratings import Ratings
from perspectivist.measures.labels.absent import is_graded
from perspectivist.measures.labels.unrated import UnratedLabels, label_unrated


def from_features(
    every: Ratings, rated: Ratings, taught: Ratings, target: str, seed: int
) -> tuple[UnratedLabels | None, list[str]]:
    """Label the texts of a dataset that have features and are not `rated`, if it has any.

    `taught` are the ratings to learn from: those that count or, for `truth`, each text's label.
    """
    if every.features is None:
        return None, []
    texts = unrated_texts(every, rated)
    if not len(texts):
        return None, []
    by_median = target == "panel" and is_graded(rated)
    found = label_unrated(taught, texts, rated, seed, by_median=by_median)
    return found, [*notes.on_unrated(found, len(texts), target)]
