"""The tables about groups of annotators. `run` has the odds too."""

from perspectivist.runs.schema import GROUP, ITEM, QUESTION, Schema, count, estimate, number, text

_ODDS = {
    **QUESTION,
    **GROUP,
    "reference": text("The level that it is compared with."),
    **estimate(
        "odds_ratio",
        "With the other terms held equal. Its interval takes ratings for independent.",
        "ci",
    ),
    "p": number("Its p-value, likewise."),
    "ci_low_clustered": number("`ci_low`, clustered by annotator."),
    "ci_high_clustered": number("`ci_high`, likewise."),
    "p_clustered": number("`p`, likewise."),
    "problem": text("`separation` or `collinear`, if there is no odds ratio."),
    "ci_low_jackknife": number("`ci_low` by the jackknife, which the report shows."),
    "ci_high_jackknife": number("`ci_high`, likewise."),
    "p_jackknife": number("`p`, likewise."),
    "p_bonferroni": number("`p`, adjusted over this regression's levels."),
    "p_bonferroni_clustered": number("`p_clustered`, likewise."),
    "p_bonferroni_jackknife": number("`p_jackknife`, likewise."),
    "outcome": text("What the odds are of."),
}
_TWO = {"first": text("One."), "second": text("The other.")}
_KS = {"ks": number("The Kolmogorov–Smirnov statistic."), "p": number("Its two-sided p-value.")}
_MEDIANS = {
    **_TWO,
    "first_median": number("The median unalikeability of its texts."),
    "second_median": number("That of the other's."),
    **_KS,
}
_TRAINED = {**QUESTION, "algorithm": text("The classifier's slug.")}
_CELL = {
    "attribute": GROUP["attribute"],
    "trained_on": text("The level that it learnt from, or `(everyone)`."),
    "tested_on": text("The level that it is scored on."),
    "balanced_accuracy": number("The mean of the next two."),
    "sensitivity": number("The share of positive ratings that it finds."),
    "specificity": number("The same for negative ones."),
}

ODDS = Schema(
    "odds_ratios",
    "A row for each question, outcome and level.",
    {
        **_ODDS,
        "p_same_texts": number("The p-value of the difference on the same texts."),
        "nothing_to_tell": text("As in `screening`."),
    },
)
ODDS_NOTES = Schema(
    "odds_notes", "What the odds leave out.", {**QUESTION, "note": text("Its words.")}
)
CATEGORY_ODDS = Schema(
    "category_odds_ratios", "As `odds_ratios`, between the kinds of text of `--category`.", _ODDS
)
UNALIKEABILITY = Schema(
    "unalikeability",
    "A row for each question and text.",
    {
        **QUESTION,
        **ITEM,
        "raters": count("How many rated it."),
        "unalikeability": number("1 − Σ p² over its answers' shares."),
    },
)
GROUPS = Schema(
    "groups",
    "A row for each question and group.",
    {
        **QUESTION,
        **GROUP,
        "annotators": count("Its members."),
        "positive_share": number("The share of their ratings that count as yes."),
        "unalikeability": number("Its mean on texts that two members rated."),
        "raters": number("The mean number of members on those texts."),
    },
)
COINCIDENCE = Schema(
    "coincidence",
    "With two questions, a row for each group.",
    {
        **GROUP,
        "rows": count("Texts that a member answered both about."),
        "coincidence": number("The share with the same answer."),
    },
)
CATEGORIES = Schema(
    "categories", "A row for each two values of `--category`.", {**QUESTION, **_MEDIANS}
)
BATCHES = Schema(
    "batches",
    "A row for each two values of `--batch`, and number of raters.",
    {**QUESTION, **_MEDIANS, "raters": count("Only texts with this many are compared.")},
)
BATCH_LABELS = Schema(
    "batch_labels",
    "A row for each batch and rating.",
    {
        **QUESTION,
        "batch": text("Its name."),
        "rating": number("A rating."),
        "share": number("Its share in the batch."),
        "majorities_changed": count("Texts whose majority changes without the batch."),
    },
)
CLASSIFIERS = Schema(
    "classifiers",
    "Means over the seeds: a row for each group trained on and scored on.",
    {
        **_TRAINED,
        **_CELL,
        "ci_low": number("The lower end of the 95% interval of `balanced_accuracy`."),
        "ci_high": number("Its upper end."),
        "seeds": count("Those with a score."),
        "gain": number("`balanced_accuracy`, less the control's."),
        "p_gain": number("Its p-value, with Nadeau and Bengio's correction."),
    },
)
CLASSIFIER_SEEDS = Schema(
    "classifier_seeds",
    "The scores behind `classifiers`, for each seed.",
    {**_TRAINED, "seed": count("The split's seed."), **_CELL},
)
CLASSIFIER_TESTS = Schema(
    "classifier_tests",
    "Each two groups' classifiers, on everyone's test ratings.",
    {**_TRAINED, "attribute": GROUP["attribute"], **_TWO, **_KS},
)
ENSEMBLE = Schema(
    "ensemble",
    "A row for each group and intersection of groups.",
    {
        **_TRAINED,
        **GROUP,
        "ensemble": number("The balanced accuracy of the groups' classifiers' vote."),
        "ensemble_ci": number("Half the width of its 95% interval."),
        "control": number("That of the classifier trained on everyone."),
        "control_ci": number("Half the width of its 95% interval."),
        "seeds": count("Those that score both."),
        "p_corrected": number("The paired test, with Nadeau and Bengio's correction."),
        "size": count("The group's members."),
        "p": number("The published unpaired test, which is optimistic."),
    },
)
SIZE_EFFECTS = Schema(
    "size_effects",
    "Accuracy on an intersection, regressed on its size.",
    {
        **_TRAINED,
        "model": text("`ensemble` or `control`."),
        "slope": number("Per member."),
        "p": number("Its p-value."),
        "intersections": count("How many there are."),
    },
)
ACCURACY = Schema(
    "accuracy",
    "The control's accuracy on ever more divisive texts.",
    {
        **_TRAINED,
        "least_unalikeability": number("Only texts at least this unalike count."),
        "accuracy": number("The mean over seeds."),
    },
)
