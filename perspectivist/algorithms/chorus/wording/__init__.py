"""What chorus reads in a text."""

from perspectivist.algorithms.chorus.wording.ngrams import Vocabulary, count_ngrams

__all__ = ["Vocabulary", "count_ngrams"]
