"""How much the annotators overlap, and which analyses that allows with their default options."""

import numpy as np
import pandas as pd

from perspectivist.data.ratings import TEST, Ratings
from perspectivist.data.splits import FEWEST_RATINGS
from perspectivist.records import Record

_ENOUGH_ANNOTATORS = 20
# The analyses own these limits, and may not be imported here. A test holds the two together.
SMALLEST_GROUP, JUDGED_TEXTS, JUDGING_HUMANS = 5, 30, 3
MOST_CODES, MOST_LEVELS = 5, 30
# Withholding needs 30 training ratings of two people, and a fifth of the ratings is for testing.
WITHHELD_FROM = 38


class Overlap(Record):
    """How far the annotators rated the same texts."""

    ratings_per_text: float
    median_ratings_per_annotator: float
    texts_with_several_annotators: int
    annotators_who_share_a_text: int
    annotators_with_one_rating: int


class Analysis(Record):
    """Whether an analysis is possible, and what it lacks or why it is unreliable."""

    possible: bool
    reason: str | None = None


def overlap_of(ratings: Ratings) -> Overlap:
    """Count who shares texts with others."""
    per_text, per_annotator = ratings.texts.sizes(), ratings.annotators.sizes()
    shared = ratings.annotators.sums(per_text[ratings.texts.codes] > 1)
    return Overlap(
        ratings_per_text=per_text.mean(),
        median_ratings_per_annotator=np.median(per_annotator),
        texts_with_several_annotators=np.count_nonzero(per_text > 1),
        annotators_who_share_a_text=np.count_nonzero(shared),
        annotators_with_one_rating=np.count_nonzero(per_annotator == 1),
    )


def analyses_of(
    ratings: Ratings, overlap: Overlap, *, has_split_column: bool
) -> dict[str, Analysis]:
    """Each command, and each part of `run`, with what cleaned ratings lack for it."""
    people, sharing = ratings.annotators, overlap.annotators_who_share_a_text
    tiny = len(ratings) < FEWEST_RATINGS and f"needs {FEWEST_RATINGS} ratings"
    once = overlap.annotators_with_one_rating == people.count
    too_few = tiny or (once and "needs annotators with several ratings")
    alone = not sharing and "needs texts that several annotators rated"
    even = np.ptp(people.sizes()) == 0 and "needs annotators with unequal workloads"
    weak = sharing < _ENOUGH_ANNOTATORS and (
        f"unreliable with fewer than {_ENOUGH_ANNOTATORS} annotators, unless the split is crossfit"
    )
    light = int((people.sizes() >= WITHHELD_FROM).sum()) < 2 and (
        f"needs two annotators with about {WITHHELD_FROM} ratings, or a lower --kept"
    )
    shared = people.sums(ratings.texts.sizes()[ratings.texts.codes] > 1)
    untested = int((shared >= JUDGED_TEXTS).sum()) < JUDGING_HUMANS and (
        f"but its test is meant for {JUDGING_HUMANS} annotators with {JUDGED_TEXTS} shared texts"
    )
    nobody = ratings.origin.positional and "needs annotators who are people"
    only_labels = ratings.origin.positional and "but only about the labels"
    return {
        "run": _analysis(too_few),
        "errors per annotator": _analysis(too_few or nobody),
        "disagreement (H1)": _analysis(too_few or nobody or alone, weak),
        "sparsity (H2)": _analysis(too_few or nobody or alone or even, weak),
        "given split": _analysis(_lacks_split(ratings, has_split_column) or tiny),
        "withhold": _analysis(nobody or light),
        "annotators": _analysis(tiny or alone, only_labels),
        "groups": _analysis(nobody or _lacks_groups(ratings) or tiny),
        "labels": _analysis(tiny, alone and "but no text has two ratings to combine"),
        "judge": _analysis(tiny, bool(sharing) and untested),
    }


def _lacks_split(ratings: Ratings, has_split_column: bool) -> str | bool:
    if ratings.parts is not None:
        return TEST not in ratings.parts and "needs test ratings: see --test"
    if has_split_column:
        return "is not read: see --split-column split, or --test"
    return "needs --split-column or --test"


def _lacks_groups(ratings: Ratings) -> str | bool:
    if ratings.attributes is None:
        return "needs --attributes or --attribute"
    # A quantity such as age is cut into halves, so its values need not recur.
    for _, values in ratings.attributes.reindex(ratings.annotators.names).items():
        numbers = pd.to_numeric(values, errors="coerce")
        if numbers.count() == values.count() and numbers.nunique() > MOST_CODES:
            values = (numbers > numbers.median())[numbers.notna()]
        if 2 <= (values.value_counts() >= SMALLEST_GROUP).sum() <= MOST_LEVELS:
            return False
    return (
        f"needs an attribute with two groups of {SMALLEST_GROUP} annotators, or a lower --min-group"
    )


def _analysis(lack: str | bool, caveat: str | bool = False) -> Analysis:
    return Analysis(possible=not lack, reason=str(lack or caveat) if lack or caveat else None)
