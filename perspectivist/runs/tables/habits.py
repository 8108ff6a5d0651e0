"""The tables of `annotators` that hold the measures of Mieleszczenko-Kowszewicz et al. (2023)."""

from perspectivist.runs.schema import (
    ANNOTATOR,
    ITEM,
    QUESTION,
    Schema,
    count,
    number,
    optional,
    text,
    truth,
)

_SELF = {
    "repeats": count("Texts that were rated twice by one person."),
    "self_strict": number("The share of those with the same rating."),
    "self_soft": number("The share within one step."),
    "self_strict_nonzero": number("`self_strict`, without pairs at the lowest point."),
    "self_soft_nonzero": number("`self_soft`, likewise."),
}
_SHARES = {
    **optional({"zero_share": number("The share of answers at the scale's lowest point.")}),
    "no_decision_share": number("The share of answers that `--labels` skips."),
}
_SIGNS = {
    word: count(f"How often it was {word} the second time.")
    for word in ("lower", "equal", "higher")
}

QUESTIONS = Schema(
    "questions",
    "A row for each question.",
    {
        **QUESTION,
        "ratings": count("One for each text and annotator."),
        "texts": count("Those with a rating."),
        "annotators": count("Those who answered."),
        "threshold": number("Ratings above it count as yes, where a measure needs yes or no."),
        **_SELF,
        "saturation_change": number("The correlation of a repeat's change with Back Saturation's."),
        "mean": number("The mean rating."),
        "sd": number("Its standard deviation."),
        **_SHARES,
        "bias_p": number("The p-value of some rating higher than others on the same texts."),
        "controversy": number("The mean entropy of a text's ratings."),
        "kappa": number("The mean over pairs of annotators."),
        "kappa_binarised": number("Likewise."),
        "tau": number("Likewise."),
        "tau_bias_gap": number("The correlation of a pair's τ with the gap between their biases."),
        **optional(
            {
                "pairs": count("Pairs of annotators who share a text."),
                **{
                    f"{name}_undefined": count(f"Pairs without a `{name}`.")
                    for name in ("kappa", "kappa_binarised", "tau")
                },
            }
        ),
        "nothing_to_tell": text("As in `screening`."),
    },
)
HABITS = Schema(
    "annotators",
    "A row for each question and annotator.",
    {
        **QUESTION,
        **ANNOTATOR,
        "n_ratings": count("How many they gave."),
        "mean": number("Their mean rating."),
        "sd": number("Its standard deviation."),
        "human_bias": number("The mean z-score of their ratings among each text's."),
        **optional(
            {
                "human_bias_sample": number("The same with the sample SD (Kocoń et al. 2021)."),
                "personal_emotional_bias": number(
                    "That without unanimous texts (Miłkowski et al. 2021)."
                ),
                "conformity": number(
                    "How often they side with a text's majority (Kanclerz et al. 2021)."
                ),
                "conformity_0": number("The same where the majority says no."),
                "conformity_1": number("The same where it says yes."),
                "weighted_conformity": number("The mean share of a text's raters on their side."),
                "weighted_conformity_0": number("The same where they say no."),
                "weighted_conformity_1": number("The same where they say yes."),
            }
        ),
        **_SHARES,
        **_SELF,
        "overall_bias": number("The mean of `human_bias` over the questions."),
    },
)
PAIRS = Schema(
    "pairs",
    "A row for each question and pair of annotators who share a text.",
    {
        **QUESTION,
        "first": text("One's id."),
        "second": text("The other's."),
        "shared": count("Their shared texts."),
        "kappa": number("Cohen's κ."),
        "kappa_binarised": number("κ on yes or no."),
        "tau": number("Kendall's τ-b."),
        "bias_gap": number("The gap between their Human Biases."),
    },
)
REPEATS = Schema(
    "repeats",
    "A row for each question, annotator and wording that they rated twice.",
    {
        **QUESTION,
        **ANNOTATOR,
        "text": text("The wording."),
        "first": number("Their first rating."),
        "second": number("Their second."),
        "change": number("The second less the first, if their order is known."),
        "saturation_change": number("The same change in Back Saturation."),
        **optional({"same_day": truth("Whether both fell on one UTC day.")}),
    },
)
REPEATS_BY_DAY = Schema(
    "repeats_by_day",
    "How a repeated rating changed, on the same day and on another.",
    {**QUESTION, "same_day": truth("Whether both fell on one UTC day."), **_SIGNS},
)
REPEATS_BY_SATURATION = Schema(
    "repeats_by_saturation",
    "How Back Saturation changed, for each change of a repeated rating.",
    {**QUESTION, "change": number("The second rating less the first."), **_SIGNS},
)
BACK_SATURATION = Schema(
    "back_saturation",
    "A row for each rating that follows five others by the same person.",
    {
        **QUESTION,
        **ITEM,
        **ANNOTATOR,
        "rating": number("The rating."),
        "back_saturation": number("3 r₁ + 2 r₂ + r₃ + r₄ + r₅ of the five before it."),
    },
)
SELECTION = Schema(
    "selection",
    "A row for each text of the sample that `--budget` sizes.",
    {
        **ITEM,
        "ranking": text("`mean`, `top five` or `maximum` over the questions."),
        "end": text("`top` for divisive, or `bottom` for clear."),
        "controversy": number("Its score in that ranking."),
        "text": text("Its wording."),
    },
)
TRAITS = Schema(
    "traits",
    "A row for each attribute that is a number.",
    {
        "trait": text("Its name."),
        "annotators": count("Those who have it."),
        "mean": number("Their mean."),
        "sd": number("Its standard deviation."),
    },
)
QUARTILES = Schema(
    "quartiles",
    "A row for each annotator, for their mean ratings and for their traits.",
    {
        **ANNOTATOR,
        **{
            f"quartile_{n}": number(f"The share of their scores in quarter {n} of everyone's.")
            for n in range(1, 5)
        },
        "of": text("`ratings` or `traits`."),
    },
)
TRAIT_BIAS = Schema(
    "trait_bias",
    "A row for each trait and question.",
    {
        "trait": text("Its name."),
        **QUESTION,
        "r": number("Pearson's r with Human Bias."),
        "p": number("Its p-value, not adjusted."),
        "annotators": count("Those who have both."),
    },
)
CORRELATIONS = Schema(
    "correlations",
    "A row for each two traits, biases or ratings.",
    {
        "first": text("One."),
        "second": text("The other."),
        "r": number("Pearson's r over all ratings."),
    },
)
