"""Trying a classifier on a sample of the texts, since reading them all may take hours."""

from zlib import crc32

import numpy as np

from perspectivist.algorithms.chorus.outside.regression import Problem
from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.algorithms.chorus.wording.description import TOPICS, text_means
from perspectivist.algorithms.chorus.wording.encoders import Classify, Texts, classifier_of
from perspectivist.algorithms.chorus.wording.meaning import Encoding
from perspectivist.algorithms.protocol import Context
from perspectivist.data.ratings import Ratings

# Up to so many training texts, a trial would save little, so a classifier reads them all.
MOST_UNSCREENED = 1000
SAMPLE = 300


def screened_encoding(
    name: str, encoding: Encoding, train: Ratings, texts: Texts, described: Single, context: Context
) -> Encoding:
    """The encoding, marked as unused and with a warning if it is a classifier that tells nothing.

    `described` comes from a fit without any classifier.
    """
    if not encoding.classes:
        return encoding
    if _tells_more(classifier_of(name, encoding, context), train, texts, described):
        return encoding
    context.warnings.append(
        f"On a sample of up to {SAMPLE} training texts, the classifier {name} told nothing clear "
        "beyond the rest of chorus, so chorus does without it."
    )
    return encoding.model_copy(update={"is_used": False})


def _tells_more(classify: Classify, train: Ratings, texts: Texts, described: Single) -> bool:
    """Whether a classifier's scores clearly predict what the held-out guesses leave of the ratings.

    The sample goes by a hash of the wording, so that other seeds and folds find most of it cached.
    """
    hashes = [crc32("\n".join(fields).encode(errors="replace")) for fields in texts]
    # Items of one wording are no independent evidence.
    sample = np.unique(hashes, return_index=True)[1][:SAMPLE]
    scores = classify(texts[sample]).scores
    design = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 0.01)
    residuals = (text_means(train) - described[:, :-TOPICS])[sample]
    sizes, rows = train.texts.sizes()[sample], np.arange(len(sample))
    weights = sizes / (sizes + 2)
    residuals -= np.average(residuals, axis=0, weights=weights)
    problem = Problem(design, rows, residuals, np.sqrt(weights), [rows])
    return problem.solve(np.zeros(design.shape[1], bool)) is not None
