"""The tables of what the panel would say of all the texts."""

from perspectivist.runs.schema import DATASET, Schema, count, number, optional, text, truth

_QUESTION = {**DATASET, "question": text("The same name.")}

ESTIMATES = Schema(
    "estimates",
    "A row for each question, judge, slice and quantity: what the panel would say of all texts.",
    {
        **_QUESTION,
        "judge": text("The judge's name, or `all` for their combination."),
        "slice": text("Null for all texts; else a value of `--by`, a faction or a group."),
        "quantity": text("`mean`, or a label's word for its share."),
        "judge_only": number("What the judge's answers on the scale give by themselves."),
        "humans_only": number("What the rated texts give. Each text counts once."),
        "estimate": number("The corrected figure. Null if no text of the slice is rated."),
        "low": number("The lower end of its 95% interval."),
        "high": number("Its upper end."),
        "worth": number("`rated`, times the variance of `humans_only` over that of `estimate`."),
        "humans_low": number("The lower end of the 95% interval of `humans_only`."),
        "humans_high": number("Its upper end."),
        "rated": count("The slice's texts that are rated; for a faction or a group, by a member."),
        "texts": count("All of the slice's texts."),
        "status": text(
            "`sound` or `all rated`; or else why it cannot be relied on, such as `not random`."
        ),
        **optional(
            {
                "slice_of": text("`column`, `faction` or `group`."),
                "attribute": text("The column of `--by`, or a group's attribute."),
                "level": text("Its value, or a faction's number."),
                "annotators": count("The members of a faction or a group."),
                "raters_effect": number(
                    "How much higher `estimate` is than if every annotator had an equal part."
                ),
            }
        ),
    },
)

SAMPLES = Schema(
    "estimate_samples",
    "A row for each question: how its rated texts were drawn.",
    {
        **_QUESTION,
        "quantity": text("The one that the report leads with."),
        "scale_low": number("The lowest rating."),
        "scale_high": number("The highest."),
        "one_run": truth("Whether the rated texts stand together in the judges' file."),
        "panel": count("The annotators."),
        "units": count("The clusters with a rated text if `clumping` is above 0; else the texts."),
        "clumping": number("0 if texts were drawn one by one, and 1 if whole clusters were."),
    },
)

CHECKS = Schema(
    "estimate_checks",
    "A row for each question and test of whether its rated texts are a random sample.",
    {
        **_QUESTION,
        "check": text("`judge`, `slice`, `cluster size`, `doubt`, `disagreement` or `no answer`."),
        "name": text("The judge, or the value of `--by`."),
        "quantity": text("For a judge, `mean` or a label's word."),
        "of_rated": number("The mean or the share among the rated texts."),
        "of_all": number("That among all texts."),
        "p": number("The p-value, after Holm's correction."),
    },
)

TABLES = (ESTIMATES, SAMPLES, CHECKS)
