"""The table of a search among an algorithm's options."""

from perspectivist.runs.schema import DATASET, Schema, count, estimate, text, truth

TUNING = Schema(
    "tuning",
    "A candidate of a tuned variant, scored on a dataset's dev ratings.",
    {
        **DATASET,
        "algorithm": text("The variant's name."),
        "candidate": count("Its number in the search, from 1."),
        "options": text("All its options, as JSON."),
        "tuned": text("Its values of the tuned options, in words."),
        "metric": text("The metric that chose among the candidates."),
        **estimate("value", "That metric on dev. The chosen one's is flattered.", "ci"),
        "is_chosen": truth("Whether it is the one that the run scored."),
        "reason": text("Why it did not finish, if it did not."),
    },
)
