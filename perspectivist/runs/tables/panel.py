"""The tables that the ratings alone give, under several commands."""

from perspectivist.runs.schema import (
    ANNOTATOR,
    DATASET,
    GROUP,
    ITEM,
    QUESTION,
    Schema,
    count,
    estimate,
    number,
    optional,
    text,
    truth,
)

NOTES = Schema(
    "notes",
    "A row for each reservation that the report states.",
    {"topic": text("The topic that raised it."), "note": text("Its words.")},
)
SCREENING = Schema(
    "screening",
    "A row for each dataset: whether it says anything about its annotators.",
    {
        **QUESTION,
        "silence": text(
            "Null, or why not: `positions`, `one-annotator`, `one-value`, `no-overlap`, "
            "`unanimous` or `at-random`."
        ),
        "nothing_to_tell": text("The same in words, or empty."),
        "collection": text("How the ratings were collected, if that is not at random."),
    },
)
SIGNALS = Schema(
    "signals", "A row for each dataset that looked random until a trial predicted it.", DATASET
)
PANELS = Schema(
    "panels",
    "A row for each dataset: its agreement, its test of factions and its counts of texts.",
    {
        **QUESTION,
        "nothing_to_tell": text("As in `screening`."),
        "level": text("The level of measurement of `alpha`."),
        **estimate("alpha", "Krippendorff's α.", "ci"),
        "alpha_unflagged": number("α without the flagged annotators."),
        "same": number("How often two raters of a text give the same answer."),
        "same_by_chance": number("How often they would by chance."),
        "kappa": number("The mean of Cohen's κ over pairs of annotators."),
        "tau": number("The mean of Kendall's τ-b, likewise."),
        **estimate(
            "division_strength",
            "How much more residuals correlate within a side than across.",
            "division",
        ),
        "division_p": number("The one-sided p-value of that."),
        "least_leaning": number("The smallest leaning that is named."),
        "are_opposed": truth("Whether the factions were found by their opposite answers."),
        "agreed": count("Texts of this kind."),
        "divided": count("Texts of this kind."),
        "unclear": count("Texts of this kind."),
        "too few": count("Texts with too few ratings to have a kind."),
        "unclear_by_chance": number("How many would be unclear if all were equally clear."),
        "agreed_within": number("How far apart agreeing votes may lie."),
    },
    joined_by=tuple(QUESTION),
)
ALPHA = Schema(
    "alpha",
    "A row for each dataset and level of measurement.",
    {
        **QUESTION,
        "level": text("`nominal`, `ordinal` or `interval`."),
        **estimate("alpha", "Krippendorff's α.", "ci"),
        "items": count("Texts with several ratings."),
    },
)
PROFILES = Schema(
    "annotator_profiles",
    "A row for each dataset and annotator.",
    {
        **QUESTION,
        "pseudonym": text("Their name in the report."),
        **ANNOTATOR,
        "ratings": count("How many they gave."),
        "flag": text("`constant`, `random`, `reversed`, `copied`, `none` or `too few`."),
        **estimate("leaning", "How far above the median annotator they rate the same texts."),
        "leans": text("`higher` or `lower`, if that is clear and sizeable."),
        **optional({"faction": count("Their faction, from 1 for the largest.")}),
        "faction_confidence": number("The probability that they belong to it."),
        "shared": count("Their ratings of texts that others rated too."),
        "usual": text("Their commonest answer."),
        "usual_share": number("How often they gave it."),
        "doubt": number("The chance that the flag is wrong or, for `constant`, a p-value."),
        **optional(
            {
                "has_company": truth(
                    "Whether only their likeness to someone else spares them a flag."
                )
            }
        ),
        "contrary": number("Texts on which another answer than their usual one was likelier."),
        "unmoved": number("On how many of those they gave their usual one."),
        **estimate("correlation", "That of their answers with the others'."),
        "copies": text("The pseudonym of someone whose answers they duplicate."),
        "same_as_copies": number("How often they agree within their group of copies."),
        "same_as_others": number("How often that group agrees with other raters."),
        **optional(
            {
                **estimate("reliability", "The figure by which to rank them for review."),
                "reliability_of": text("What that is: `accuracy`, or `following` their faction."),
                "changed": text("The first batch in which their work differs from their other."),
                "gold_items": count("Their answers to texts whose right answer is known."),
                **estimate("gold_accuracy", "The share of those that are right.", "gold"),
                "gold_fails": truth("Whether that is clearly far below a typical rater's."),
                "median_seconds": number("The median time that they spent on a rating."),
            }
        ),
    },
)
FACTION_TRAITS = Schema(
    "faction_attributes",
    "A row for each level that is commoner in a faction than in the others.",
    {
        **QUESTION,
        "faction": count("The faction."),
        **GROUP,
        "share": number("The share of its members at that level."),
        "others": number("The same share among the other factions."),
        "p": number("Fisher's exact test, Bonferroni-adjusted."),
    },
)
TEXTS = Schema(
    "texts",
    "A row for each dataset and text.",
    {
        **QUESTION,
        **ITEM,
        "text": text("Its wording."),
        "ratings": count("How many it has."),
        "votes": text("Each answer with its count."),
        "spread": number("The mean distance between two ratings, from 0 to 1."),
        "kind": text("`agreed`, `divided`, `unclear` or `too few`."),
        "divided_by": text("`factions` or `leanings`, if it is divided."),
        "explained": number("The share of its ratings' variance that those explain."),
        "raters": count("How many people rated it, which equals `ratings`."),
        "mean": number("Its mean rating, on an ordered scale."),
        "sd": number("The standard deviation of its ratings, likewise."),
        "controversy": number("The entropy of its ratings, in nats."),
        "unalikeability": number("1 − Σ p² over its answers' shares."),
    },
)
TEXT_VOTES = Schema(
    "text_votes",
    "The texts that the report quotes: a row for each set of voters and answer.",
    {
        **QUESTION,
        "kind": text("`factions`, `leanings` or `unclear`."),
        **ITEM,
        "text": text("Its wording."),
        "voters": text("A faction, those who lean one way, or everyone."),
        "label": text("An answer."),
        "count": count("Their votes for it."),
    },
)
BUDGET = Schema(
    "budget",
    "A row for each dataset, kind of label and number of raters per text.",
    {
        **QUESTION,
        "method": text("`plain` for the average, or `modelled` for that of `labels`."),
        "raters": count("Raters per text."),
        **estimate("error", "The label's NMSE from what many such raters would say.", "ci"),
        "measured": truth("Whether it was measured by thinning, and not projected."),
        "worth": number("The number of plain ratings that are as precise."),
        "now": truth("Whether a typical text has this many raters."),
    },
)
FLOORS = Schema(
    "noise_floors",
    "A row for each dataset and annotator who rated a text again.",
    {
        **DATASET,
        **ANNOTATOR,
        "repeats": count("Their repeated ratings."),
        "floor": number("From those, a rough estimate of the NMSE that no model avoids."),
    },
)
HISTOGRAMS = Schema(
    "histograms",
    "The bars and densities that the report draws.",
    {
        **DATASET,
        "of": text("`steps` or `bins` of ratings, or `annotators` in bins."),
        "sample": text("Which ratings, or which measure of the annotators."),
        "label": text("The answer, for `steps`."),
        "count": count("How many fall there."),
    },
)
ATTRIBUTES = Schema(
    "attributes",
    "A row for each dataset, annotator and attribute whose level is large enough to show.",
    {**DATASET, **ANNOTATOR, **GROUP},
)
