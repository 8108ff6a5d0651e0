"""What a comparison of groups needs of the ratings and the options."""

from collections.abc import Iterable, Mapping

from perspectivist.data.annotations import annotations_of
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, listing, quote
from perspectivist.measures.attributes import Groups

FEWEST_TEXTS = 50


def allows_classifiers(ratings: Ratings) -> bool:
    """Whether there are yes or no answers on enough texts."""
    return ratings.scale.has_order and has_enough_texts(ratings)


def has_enough_texts(ratings: Ratings) -> bool:
    """Whether there are enough wordings to train, validate and test on."""
    return (ratings.wording or ratings.texts).count >= FEWEST_TEXTS


def require_references(
    references: Mapping[str, str], groups: Iterable[Groups], datasets: Iterable[Ratings]
) -> None:
    """Refuse a reference that is no level of these groups, nor a category of these texts."""
    known = {level for each in groups for level in each.members() if level[0] not in each.traits}
    for ratings in datasets:
        known |= {("category", c) for c in annotations_of(ratings).carried.get("category", ())}
    unknown = sorted(references.items() - known)
    if unknown:
        raise InputError(
            f"--reference {quote('='.join(unknown[0]))} is no level that is compared. These are: "
            f"{listing(sorted('='.join(level) for level in known))}."
        )
