"""The table of a learning curve for new annotators."""

from perspectivist.runs.schema import DATASET, Schema, count, estimate, text, truth

LEARNING_CURVE = Schema(
    "learning_curve",
    "A model's error on new annotators, of each of whom it knows so many ratings.",
    {
        **DATASET,
        "algorithm": text("The algorithm's slug."),
        "texts": text("`seen` if others' ratings of the test texts were trained on, or `new`."),
        "metric": text("`nmse` or, where the scale allows, `error_rate` or `absolute_distance`."),
        "known": count("How many ratings of each new annotator were trained on."),
        **estimate(
            "value", "The metric, on test ratings that are the same for every `known`.", "ci"
        ),
        **estimate("change", "`value` minus that with the fewest known."),
        "is_gain": truth("Whether `change` is clearly below 0, here and with any more known."),
        "annotators": count("How many were tested."),
        "ratings": count("Their distinct test ratings."),
        "clustered_by": text(
            "`annotator and text` or, with under 20 annotators, `text`: the intervals then hold "
            "for these people alone."
        ),
    },
)
