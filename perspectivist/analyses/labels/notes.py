"""What `labels` says that it did."""

from collections.abc import Iterable, Sequence

from perspectivist.errors import counted, listing
from perspectivist.measures.labels.choosing import Choice
from perspectivist.measures.labels.estimates import Obstacle
from perspectivist.measures.labels.handover import AGREEMENT, Handover
from perspectivist.measures.labels.unrated import FEWEST_TEXTS, UnratedLabels

ON_UNLINKED_TEAMS = (
    "Some teams rate differently and share no texts, so the ratings cannot tell whether their "
    "texts or their standards differ. Each team's labels follow its own ratings, and any intervals "
    "hold either way. To find out, have all teams rate the same 20 texts."
)

_MOST_NAMED = 12
_WHY_PLAIN = {
    Obstacle.NO_OVERLAP: "Too few texts have a second rating to show how raters differ",
    Obstacle.REVIEWED: (
        "The texts with one rating all but lack an answer that the others often have, so the "
        "first answer seems to have decided which were rated again"
    ),
    Obstacle.AGREED_ONLY: (
        "Texts on which raters disagree seem to have been left out, which hides how raters differ"
    ),
    Obstacle.POSITIONS: "The columns of ratings are positions, and say nothing of any rater",
    Obstacle.TWO_RATERS: "With two independent ratings a text, either may be the wrong one",
    Obstacle.CLOSE_BLOC: (
        "A large group of raters give the same answers where the rest do not, and either side may "
        "be the one that errs"
    ),
}


def _named(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        return f"{', '.join(names[:_MOST_NAMED])} and {len(names) - _MOST_NAMED:,} more"
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"


def on_rows(repeats: int, removed: int, unrated: int) -> Iterable[str]:
    """The ratings that were left out, and the texts that have none left."""
    if repeats:
        yield f"Left out {counted(repeats, 'repeated rating')}: a person counts once."
    if removed:
        yield f"Left out {counted(removed, 'rating')}, as you asked."
    if unrated:
        yield f"No rating is left of {counted(unrated, 'text')}, whose label is blank."


def on_pairs(ties: int, pairs: int, merged: int) -> Iterable[str]:
    """The pairs that give a reward model nothing to learn, and the ids that add no pair."""
    if ties:
        yield f"Left out {ties:,} of {counted(pairs, 'pair')}, in which no side clearly wins."
    if merged:
        yield f"Each pair has one row, under its first id: that leaves out {merged:,} more."


def on_features_in_pairs(*, has_features: bool) -> Iterable[str]:
    """Why the texts that only the features know have no row."""
    if has_features:
        yield "A pair needs votes, so any that only the features know have no row in this layout."


def on_unrated(found: UnratedLabels | None, texts: int, target: str) -> Iterable[str]:
    """How far the labels of texts that only the features know can be trusted."""
    unrated = counted(texts, "unrated text")
    if found is None:
        yield (
            f"Nothing can be said of {unrated}: it takes {FEWEST_TEXTS} rated texts with features "
            "to learn how people use those, and to check it."
        )
        return
    if not found.uses_features:
        yield (
            f"The features predict no held-out rating better, so what is said of {unrated} rests "
            "on any wording and on the usual answers."
        )
    if found.shifted:
        yield (
            f"The unrated texts are unlike the rated ones in {listing(found.shifted)}, so the "
            "figures that follow may not hold for them. To find out, have a random sample rated."
        )
    if found.is_unchecked.any():
        yield (
            f"The features of {counted(int(found.is_unchecked.sum()), 'unrated text')} have a new "
            "answer, or lie far outside the rated texts' range. Their `confidence` is blank, and "
            "none is left to the judge."
        )
    if found.is_incomplete.any():
        yield (
            f"For {counted(int(found.is_incomplete.sum()), 'unrated text')}, a feature that "
            "matters is missing, or has an answer that no rated text has. Their `confidence` is "
            "blank, and none is left to the judge."
        )
    if found.handover is None:
        yield (
            f"The scale is too fine for agreement. For {unrated}, go by the 90% intervals: on "
            f"held-out texts, they held {found.coverage:.0%} of the mean ratings."
        )
        return
    check, answers = found.handover, "ratings" if target == "panel" else "labels from people"
    yield (
        f"The features label {unrated}. Tried on {counted(check.texts, 'held-out text')}, such "
        f"labels equal {check.agreement:.0%} of the {answers}, at a mean confidence of "
        f"{check.confidence:.0%}. That holds if the unrated texts are like the rated ones."
    )
    if not found.uses_features:
        yield "Nothing can be left to the judge, since these labels do not rest on its answers."
        return
    yield _on_handover(check, int(found.is_sure.sum()), texts)
    if check.threshold is not None and check.of_usual >= AGREEMENT:
        yield (
            f"Always giving the commonest answer would agree {check.of_usual:.0%} of the time, so "
            "this does not show that the rare ones are found. `judge` gives their recall."
        )


def _on_handover(check: Handover, sure: int, texts: int) -> str:
    if check.threshold is not None:
        return (
            f"At {AGREEMENT:.0%} agreement, {sure:,} of {texts:,} can be left to the judge: those "
            f"with a confidence of {check.threshold:.2f} or more. Of the held-out texts, "
            f"{check.share:.0%} were that sure, and their agreement was {check.of_share:.0%}."
        )
    said = f"Nothing can be left to the judge at {AGREEMENT:.0%} agreement"
    if check.of_surest < AGREEMENT:
        return (
            f"{said}: even on the surest fifth of the held-out texts it is {check.of_surest:.0%}."
        )
    return (
        f"{said} yet. On the surest fifth of the held-out texts it is {check.of_surest:.0%}, but "
        "they are too few to rule out luck."
    )


def on_gold(texts: int, *, is_used: bool) -> Iterable[str]:
    """What became of the right answers, if there are any."""
    if texts and is_used:
        yield f"The gold answers are the labels of {counted(texts, 'text')}, and weigh the raters."
    elif texts:
        yield "The gold answers do not change what the panel would say. --target truth uses them."


def on_copies(names: Sequence[str], same: float, usual: float) -> str:
    """A group of copies, with the evidence."""
    return (
        f"{_named(names)} look like copies of one another, and count as one rater. They give the "
        f"same answer {same:.0%} of the time, and that of another rater {usual:.0%}."
    )


def on_flags(discounted: Sequence[str], spared: Sequence[str]) -> Iterable[str]:
    """Who counts for little, and who is flagged but keeps their weight."""
    if discounted:
        yield (
            f"The ratings of {_named(discounted)} look constant, random or reversed, and count for "
            "little. `annotators` shows the evidence."
        )
    if spared:
        yield (
            f"The ratings of {_named(spared)} part from the panel's, but may share a view, so they "
            "keep their full weight. If they are mistaken, leave them out with --without."
        )


def on_obstacle(obstacle: Obstacle) -> str:
    """Why nothing was corrected."""
    return (
        f"{_WHY_PLAIN[obstacle]}. So the labels are the plain votes, and `confidence` is blank "
        "where the ratings cannot tell."
    )


def on_choice(choice: Choice) -> str:
    """How many plain answers were overruled, and how many ties were settled, and how."""
    plain = "majority"
    if choice.by_median:
        plain = "median"
    overruled = int((choice.is_overruled & ~choice.was_tied).sum())
    ties, drawn = int(choice.was_tied.sum()), int((choice.was_tied & choice.is_drawn).sum())
    said = (
        f"Overruled the plain {plain} on {overruled:,} of {counted(len(choice.level), 'text')}, "
        f"and settled {counted(ties, 'tie')}"
    )
    if not ties:
        return f"{said}."
    if drawn == ties:
        return f"{said} by lot, which --seed decides."
    if not drawn:
        return f"{said} by the weight of the ratings."
    return f"{said}: {ties - drawn:,} by the weight of the ratings, and {drawn:,} by lot."
