"""The tables of `judge`."""

from perspectivist.runs.schema import (
    ANNOTATOR,
    DATASET,
    GROUP,
    ITEM,
    Column,
    Schema,
    count,
    estimate,
    number,
    optional,
    text,
    truth,
)

_QUESTION = {**DATASET, "question": text("The same name.")}
_JUDGE = {**_QUESTION, "judge": text("The judge's name.")}
_LOSSES = {
    "judge_loss": number("The judge's mean loss: a mismatch, or a squared gap."),
    "human_loss": number("The other humans' on the same ratings."),
}
_COMPARED = {"compared": count("The ratings that both losses are over.")}
_GAP = "`judge_loss` less `human_loss`."


def _test(prefix: str, which: str) -> dict[str, Column]:
    return {
        f"{prefix}winning_rate": number(
            f"The share of annotators that it holds its own against{which}."
        ),
        **estimate(f"{prefix}advantage_probability", f"How often it does at least as well{which}."),
        f"{prefix}human_advantage": number(f"How often the annotator does{which}."),
        f"{prefix}tested": count(f"Annotators with enough texts{which}."),
        f"{prefix}least_epsilon": number(f"The least ε for a winning rate of 0.5{which}."),
    }


JUDGES = Schema(
    "judges",
    "A row for each question and judge, the best first.",
    {
        **_JUDGE,
        "verdict": text("`yes`, `no` or `cannot tell`; null without a readable answer."),
        "reason": text("Why."),
        "passes": truth("Whether the verdict is yes."),
        "strict_passes": truth("The same."),
        "missed": text("The answer that it misses more often than a human."),
        **optional(
            {
                "reason_on_rated": text(
                    "If the rated texts are no random sample, the `reason` that they alone give."
                ),
                "absent": count("Those of `missing` that have no row in its file."),
                "rank": count("Its place by `loss`."),
                **estimate(
                    "loss",
                    "Its share of mismatches with a rating, or its mean squared gap. A missing or "
                    "unreadable answer counts as the worst.",
                ),
                "min_recall": number("The least recall that was asked of it."),
                "min_precision": number("The least precision."),
                "short_of": text("An answer on which it is not shown to reach those."),
                "short_in": text("`recall` or `precision`: which of them."),
                **estimate("short", "That share, against the whole panel's answer."),
                "short_cases": count("The texts that it is a share of."),
                "rounded": count(
                    "Answers between two points, which the verdict takes as the nearer."
                ),
            }
        ),
        "answered": count("Texts with an answer on the scale."),
        "missing": count("Texts without an answer."),
        "off_scale": count("Texts with an unreadable answer, or one off the scale."),
        "repeated": count("Further answers to a text."),
        "unmatched": count("Answers about texts that no human rated."),
        "unproven": text("An answer with too few cases to show that it finds it."),
        "problem": text("What kept its numbers from being read."),
        "scoring": text("`accuracy` or `neg_rmse`."),
        "epsilon": number("Its allowance in the test."),
        **_test("", ""),
        **_test("strict_", ", with missing answers lost"),
        "accuracy": number("The share of ratings that it matches."),
        "kappa": number("Cohen's κ with a rating."),
        "correlation": number("That with the other raters' mean."),
        **optional({"rmse": number("Against a rating, of the answers that are numbers.")}),
        **optional({"favours": count("The faction that it sides with.")}),
        "overruled": count("Those of `united` on which it parts from the panel."),
        "united": count("Texts that it answered and that unite the panel."),
        **estimate("leaning", "How far above the humans it rates."),
        **optional(
            {
                "both_orders": count("Pairs that it answered in both orders."),
                "to_first": count("Those whose answer moved towards the side shown first."),
                "to_second": count("Those that moved towards the second."),
                "position_p": number("The sign test between the two."),
                "first_share": number("The first side's share of its choices."),
                "human_first_share": number("The same for the humans."),
                **estimate("first_excess", "The difference of the two."),
            }
        ),
    },
)
QUESTIONS = Schema(
    "judge_questions",
    "A row for each question.",
    {
        **_QUESTION,
        "scoring": text("`accuracy` or `neg_rmse`."),
        "texts": count("Those that humans rated."),
        "clusters": count("The groups that they come in, or 0."),
        "shared_texts": count("Texts with several raters."),
        "annotators": count("The humans."),
        "most_items": count("The most shared texts of any of them."),
        "factions": count("How many were found."),
        "constant": text("The best answer of a judge that never reads."),
        "constant_winning_rate": number("Its winning rate."),
        "constant_advantage_probability": number("Its advantage probability."),
        "factions_sought": truth("Whether the ratings sufficed to look for factions."),
        **optional(
            {
                "constant_loss": number("The constant's `loss`."),
                "single": truth("Whether most texts have one rater, who is the reference."),
            }
        ),
    },
)
PEOPLE = Schema(
    "judge_annotators",
    "A row for each judge and annotator.",
    {
        **_JUDGE,
        **ANNOTATOR,
        "items": count("The texts of their duels."),
        "advantage": number("How often the judge does at least as well."),
        "p_value": number("That of the published test."),
        "wins": truth("Whether the judge wins it, after the correction."),
        **_LOSSES,
        **estimate("gap", _GAP),
        **_COMPARED,
    },
)
AGREEMENT = Schema(
    "judge_agreement",
    "A row for each judge and measure of agreement.",
    {
        **_JUDGE,
        "measure": text("Its name."),
        **estimate("score", "The judge's."),
        **estimate("human", "A human's, on the same ratings."),
        **estimate("difference", "The first less the second."),
    },
)
PAIRS = Schema(
    "judge_pairs",
    "A row for each two judges.",
    {
        **_QUESTION,
        "first": text("The better one."),
        "second": text("The other."),
        **estimate("difference", "The first's lead in advantage probability."),
        **optional(estimate("lead", "How much lower the first's `loss` is.")),
        "p": number("The p-value of `lead`, which allows for any groups of texts. Holm-adjusted."),
        **optional(
            {
                "only_first": count("With one rating a text: those that only the first matches."),
                "only_second": count("Those that only the second matches."),
                "mcnemar_p": number("McNemar's exact test of those, as if texts were independent."),
            }
        ),
    },
)
ALLOWANCES = Schema(
    "judge_epsilons",
    "A row for each judge and allowance.",
    {
        **_JUDGE,
        "epsilon": number("The allowance."),
        "winning_rate": number("At that allowance."),
        "verdict": text("Likewise."),
    },
)
GROUPS = Schema(
    "judge_groups",
    "A row for each judge, and faction or group.",
    {
        **_JUDGE,
        "attribute": text("An attribute, or `@faction`."),
        "level": GROUP["level"],
        "annotators": count("Its members."),
        **_COMPARED,
        **_LOSSES,
        "gap": number(_GAP),
        **estimate(
            "nearness", "How much nearer the judge is to it than to the others, beyond their noise."
        ),
        "p": number("Its p-value, Bonferroni-adjusted."),
    },
)
CONSENSUS = Schema(
    "judge_consensus",
    "A row for each judge, where the raters beside one who is left out agree, and where not.",
    {
        **_JUDGE,
        "kind": text("`united` or `contested`."),
        "texts": count("Those with such a rating. A text may be of both kinds."),
        "share": number("Their share of the ratings."),
        **_LOSSES,
        **estimate("gap", _GAP),
    },
)
OVERRULED = Schema(
    "judge_overruled",
    "A row for each judge and text on which it parts from a united panel.",
    {
        **_JUDGE,
        **ITEM,
        "text": text("Its wording."),
        "answer": text("The judge's."),
        "raters": count("How many humans rated it."),
        "votes": text("Their votes, as JSON."),
    },
)
SHARES = Schema(
    "judge_answers",
    "A row for each judge and answer.",
    {
        **_JUDGE,
        "answer": text("An answer."),
        "share": number("How often the judge gives it."),
        "human_share": number("How often the humans do."),
        "error": number("The standard error of the difference."),
    },
)
STRAYS = Schema(
    "judge_off_scale",
    "A row for each judge and answer that is unreadable or off the scale.",
    {**_JUDGE, "answer": text("As it was written."), "times": count("How often.")},
)
RECALL = Schema(
    "judge_recall",
    "A row for each judge and answer of the panel.",
    {
        **_JUDGE,
        "answer": text("An answer."),
        "texts": count("Those that the whole panel gives it."),
        "found": count("Those of them that the judge does too."),
        **estimate(
            "recall", "The judge's, against the other raters' commonest answer or one human's."
        ),
        **estimate("precision", "The judge's, likewise."),
        **estimate("human_recall", "That of the rater who is left out."),
        **estimate("human_precision", "Likewise."),
        "p": number("The p-value of a recall below the humans'."),
        "p_holm": number("That, Holm-adjusted."),
        **optional(
            {
                "given": count(
                    "The texts that the judge gives it, of those with a commonest answer."
                ),
                "bounded": truth("Whether `min_recall` and `min_precision` apply to it."),
            }
        ),
    },
)
CONFUSION = Schema(
    "judge_confusion",
    "A row for each judge and cell of its confusion matrix.",
    {
        **_JUDGE,
        "panel": text("The panel's commonest answer."),
        "answer": text("The judge's."),
        "texts": count("How many."),
        "share": number("The judge's share of that row, against the other raters."),
        "human_share": number("A human's, likewise."),
    },
)
TABLES = (
    JUDGES,
    PEOPLE,
    QUESTIONS,
    AGREEMENT,
    PAIRS,
    ALLOWANCES,
    GROUPS,
    CONSENSUS,
    OVERRULED,
    SHARES,
    STRAYS,
    RECALL,
    CONFUSION,
)
