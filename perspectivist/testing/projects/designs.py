"""The designs by name, and the scales that each applies to."""

from collections.abc import Callable

from perspectivist.errors import InputError, listing, quote
from perspectivist.stats.seeds import generator
from perspectivist.testing.projects import assignments, questions, raters
from perspectivist.testing.projects.crowd import CATEGORIES, ORDERED, YES_NO, Crowd
from perspectivist.testing.projects.project import Project

_ANY = (YES_NO, ORDERED, CATEGORIES)
_DESIGNS: dict[str, tuple[Callable[[Crowd], Project], tuple[str, ...]]] = {
    "tidy": (assignments.tidy, _ANY),
    "one-rating": (assignments.one_rating, _ANY),
    "one-rating-in-piles": (assignments.one_rating_in_piles, _ANY),
    "tenth-rated-thrice": (assignments.tenth_rated_thrice, _ANY),
    "tie-breaker": (assignments.tie_breaker, _ANY),
    "flagged-for-review": (assignments.flagged_for_review, _ANY),
    "two-teams": (assignments.two_teams, _ANY),
    "two-teams-bridged": (assignments.two_teams_bridged, _ANY),
    "agreed-only": (assignments.agreed_only, _ANY),
    "rare-label": (assignments.rare_label, (YES_NO, CATEGORIES)),
    "rare-label-rated-once": (assignments.rare_label_rated_once, (YES_NO, CATEGORIES)),
    "rater-collapses": (raters.rater_collapses, _ANY),
    "guideline-changes": (raters.guideline_changes, _ANY),
    "copies": (raters.copies, _ANY),
    "crowd-pastes-a-model": (raters.crowd_pastes_a_model, _ANY),
    "human-and-model": (raters.human_and_model, _ANY),
    "humans-and-model": (raters.humans_and_model, _ANY),
    "tick-all-that-apply": (questions.tick_all_that_apply, (YES_NO,)),
    "swapped-pairs": (questions.swapped_pairs, (questions.PREFERENCE,)),
    "few-documents": (assignments.few_documents, _ANY),
    "careless-raters": (raters.careless_raters, _ANY),
    "minority-of-two": (raters.minority_of_two, _ANY),
    "one-expert": (raters.one_expert, _ANY),
}
DESIGNS = {name: scales for name, (_, scales) in _DESIGNS.items()}


def simulate_project(
    design: str, scale: str | None = None, *, target: str = "panel", seed: int = 0
) -> Project:
    """Simulate an annotation project, with its truth.

    Args:
        design: One of `DESIGNS`.
        scale: One of those that `DESIGNS` lists for it. By default the first.
        target: `panel` for raters who have opinions, or `truth` for raters who err.
        seed: Equal seeds give equal projects.

    Raises:
        InputError: If the design, the scale or the target is unknown.
    """
    if design not in _DESIGNS:
        raise InputError(f"{quote(design)} is no design. Choose one of {', '.join(DESIGNS)}.")
    simulate, scales = _DESIGNS[design]
    scale = scale or scales[0]
    if scale not in scales:
        raise InputError(f"{design} has no scale {quote(scale)}. Choose {listing(scales)}.")
    if target not in ("panel", "truth"):
        raise InputError(f"{quote(target)} is no target. Choose panel or truth.")
    return simulate(Crowd(scale, target, generator(seed, "project", design, scale, target)))
