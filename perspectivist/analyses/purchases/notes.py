"""Why each rating is bought, and what all of them should gain."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from perspectivist.analyses.purchases.questions import Question
from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.errors import counted
from perspectivist.evaluation.scores import scored_levels
from perspectivist.measures.purchases.gains import LessNoise, MoreAccuracy, evenly
from perspectivist.measures.purchases.people import BRIDGE, NEWCOMER, PLAIN, VOICE

_OF_CHOICES = {
    PLAIN: "",
    BRIDGE: "; this rater links two teams that share no text",
    VOICE: "; it is divided, and this rater's faction has not rated it",
    NEWCOMER: "; this rater is new, and needs shared texts to be checked",
}
_TOTALS = {
    BRIDGE: "link teams that share no text",
    VOICE: "give a faction its voice on a divided text",
    NEWCOMER: "let newcomers be checked",
}


def reasons(
    questions: Sequence[Question], texts: IntArray, choices: IntArray, count: int
) -> list[str]:
    """For each row, what its text lacks on the question that lacks most, and why this rater."""
    sizes, sureness = np.full(count, np.inf), np.full(count, np.inf)
    by_features = np.full(count, np.inf)
    for question in questions:
        np.minimum.at(sizes, question.texts, question.sizes)
        unrated, confidence = question.unrated, question.of_unrated.confidence
        if confidence.any() and scored_levels(question.ratings) is not None:
            np.minimum.at(by_features, unrated[confidence > 0], confidence[confidence > 0])
        if isinstance(question.gains, MoreAccuracy):
            leading = question.gains.leading
            np.minimum.at(sureness, question.texts[: len(leading)], leading)

    def lack(text: int) -> str:
        if np.isfinite(by_features[text]):
            return (
                f"it has no rating, and its features give a confidence of {by_features[text]:.0%}"
            )
        if np.isfinite(sureness[text]):
            return f"its likeliest answer has a probability of {min(sureness[text], 0.99):.0%}"
        if not sizes[text]:
            return "it has no rating that counts"
        return f"it has {counted(int(sizes[text]), 'rating')}"

    return [lack(text) + _OF_CHOICES[choice] for text, choice in zip(texts, choices, strict=True)]


def on_features(questions: Sequence[Question]) -> Iterator[str]:
    """How far the features can be trusted with the texts that nobody has rated."""
    for question in questions:
        name = f"For {question.ratings.origin.name}: " if len(questions) > 1 else ""
        yield from (name + note for note in question.notes)


def on_gain(questions: Sequence[Question], bought: IntArray, target: str) -> Iterator[str]:
    """The expected gain, beside that of spreading as many ratings evenly over the texts."""
    waiting = [
        np.setdiff1d(each.texts[each.sizes == 0], each.unrated[each.of_unrated.is_sure])
        for each in questions
    ]
    first = np.unique(np.concatenate(waiting))
    if started := np.count_nonzero(bought[first]):
        yield f"Texts without a rating that counts come first: {started:,} of {len(first):,}."
    if any(each.notes for each in questions) and bought[first].sum() == bought.sum():
        return  # No rated text gains.
    modelled = [each for each in questions if isinstance(each.gains, MoreAccuracy)]
    if modelled:
        yield _on_accuracy(modelled, bought)
    if target == "truth" and len(modelled) < len(questions):
        yield (
            "Where the ratings cannot show who errs, the texts with the fewest ratings were "
            "chosen, and no gain in accuracy is estimated."
        )
    elif not modelled and any(each.sizes.any() for each in questions):
        yield _on_noise(questions, bought)


def _on_accuracy(questions: Sequence[Question], bought: IntArray) -> str:
    chosen, even = [], []
    for question in questions:
        rated = question.texts[: question.ratings.texts.count]
        chosen.append(question.gains.after(bought[rated, None])[:, 0])
        even.append(evenly(question.gains, bought.sum() / len(bought), len(rated)))
    ours, theirs = (100 * np.concatenate(each).mean() for each in (chosen, even))
    return (
        f"By the model of the raters' errors, these raise the share of right labels by about "
        f"{ours:.1f} percentage points, and spreading as many evenly by {theirs:.1f}. Real gains "
        "are smaller where raters share their mistakes."
    )


def _on_noise(questions: Sequence[Question], bought: IntArray) -> str:
    sizes = np.concatenate([each.sizes for each in questions])
    more = np.concatenate([bought[each.texts] for each in questions])[sizes > 0]
    gains = LessNoise(sizes[sizes > 0])

    def cut(gain: FloatArray) -> float:
        return float(1 - np.sqrt(1 - gain.sum() / np.sum(1 / gains.sizes)))

    ours = cut(gains.after(more[:, None]))
    theirs = cut(evenly(gains, bought.sum() / len(bought), len(more)))
    return (
        f"These cut the error of the rated texts' plain averages by {ours:.1%} (root mean square), "
        f"and spreading as many evenly by {theirs:.1%}. For opinions, no gain is claimed beyond "
        "that of evening out the numbers of ratings."
    )


def on_people(choices: IntArray, is_barred: BoolArray) -> Iterator[str]:
    """What the choice of raters mends, and how many were passed over."""
    for choice, count in pd.Series(choices).value_counts().sort_index().items():
        if choice in _TOTALS:
            yield f"Chosen to {_TOTALS[choice]}: {counted(count, 'rating')}."
    if is_barred.any():
        yield (
            f"Passed over: {counted(int(is_barred.sum()), 'annotator')} whose work is flagged, "
            "fell off in a batch or fails the gold. `annotators` shows the evidence."
        )
