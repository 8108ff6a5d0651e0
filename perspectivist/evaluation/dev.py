"""The dev part of a given split. Every model of a run learns from it, or none does."""

from perspectivist.algorithms.choice import Choice
from perspectivist.data.ratings import joined
from perspectivist.data.splits import Fold

# The name of a trial's detail, `yes` or `no`, and of the column in which `score` is told the same.
REFIT_ON_DEV = "refit_on_dev"

# These tune nothing, and add any dev ratings that they are given to their training ratings.
_JOIN_DEV_THEMSELVES = frozenset({"chorus"})


def as_given_to(choice: Choice, fold: Fold) -> Fold:
    """The fold in the form that makes this algorithm learn from what its rivals do."""
    if fold.dev is None or _gets_both_parts(choice):
        return fold
    if choice.refit_on_dev:
        return Fold(joined(fold.train, fold.dev), fold.tested)
    return Fold(fold.train, fold.tested)


def dev_identity(choice: Choice) -> list[str]:
    """What `as_given_to` changes, as a part of the trial's id. Nothing, if the fold stays."""
    if _gets_both_parts(choice):
        return []
    return ["dev joined to train" if choice.refit_on_dev else "dev withheld"]


def _gets_both_parts(choice: Choice) -> bool:
    return choice.refit_on_dev == (choice.algorithm in _JOIN_DEV_THEMSELVES)
