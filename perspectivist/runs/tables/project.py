"""The tables of a running project: its batches, its gold and the time spent."""

from perspectivist.runs.schema import (
    ANNOTATOR,
    DATASET,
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

_BATCH = {"batch": text("The batch's name. A week has that of its Monday.")}

DETAILS = Schema(
    "rating_details",
    "A row for each rating, if the project has batches, gold, the time spent, or further ids.",
    {
        **DATASET,
        "text_id": text("As in `ratings/`."),
        **ANNOTATOR,
        **optional(
            {
                **_BATCH,
                "seconds": number("The time spent."),
                "gold": number("The right answer, as a value of the scale."),
                "item": text("The file's own id for this row, if that is not `text_id`."),
                "turned": text(
                    "The names of a pair's sides as JSON, if they were shown exchanged."
                ),
            }
        ),
    },
)
GOLD_ANSWERS = Schema(
    "gold_answers",
    "A row for each answer to a text whose right answer is known.",
    {
        **QUESTION,
        **ITEM,
        **ANNOTATOR,
        "answer": text("What they said."),
        "gold": text("The right answer."),
        "is_right": truth("Whether those are equal or, on a fine scale, within a tenth of it."),
        "is_control": truth("Whether it was a platform's control task, which is no rating."),
    },
)
ANNOTATOR_TEXTS = Schema(
    "annotator_texts",
    "The answers that the report opens from a name. In a large study, only some people have any.",
    {
        **DATASET,
        **ANNOTATOR,
        "text": text("The wording."),
        "rating": number("Their rating."),
        "others": number("The others' mean, on an ordered scale."),
        **optional(
            {
                "label": text("Their rating in words."),
                "votes": text("The others' in words, with a line for each faction."),
                "item": text("The text's id."),
                "fields": text("The parts of a text that has several, as JSON."),
                **_BATCH,
                "gold": text("The right answer."),
                "part": text("`finding` if a finding rests on it, and else `sample`."),
                "out_of": count("How many of their ratings that part is drawn from."),
            }
        ),
    },
)
ANNOTATOR_BATCHES = Schema(
    "annotator_batches",
    "A row for each dataset, annotator and batch in which they rated.",
    {
        **QUESTION,
        **ANNOTATOR,
        **_BATCH,
        "ratings": count("How many they gave in it."),
        "flag": text("As in `annotator_profiles`, for this batch."),
        "change": text(
            "Empty, or how it differs from their other batches: `constant`, `random`, `reversed`, "
            "`looser`, `together`, `higher` or `lower`."
        ),
        "correlation": number("That of their answers with the others'."),
        "leaning": number("How far above the batch's other raters they rate the same texts."),
    },
)
BATCH_SUMMARY = Schema(
    "batch_summary",
    "A row for each dataset and batch, from the first to the last.",
    {
        **QUESTION,
        **_BATCH,
        "unit": text("`day`, `week` or `month`, if the batches were cut from the times."),
        "ratings": count("How many it has."),
        "texts": count("Likewise."),
        "annotators": count("Likewise."),
        **estimate("alpha", "Krippendorff's α among its ratings."),
        **estimate("alpha_sound", "The same without work that is flagged or has changed."),
        "mean": number("The mean rating, on an ordered scale."),
        "shares": text("Each answer with its share, if there are at most 20."),
    },
)
PANEL_SHIFTS = Schema(
    "panel_shifts",
    "A row for each change of a panel's agreement or level: the batches that differ most.",
    {
        **QUESTION,
        "what": text("`agreement` or `level`."),
        "label": text("The answer whose share is the level. Empty for the mean rating."),
        "first": text("The first of those batches."),
        "last": text("The last."),
        "lasts": truth("Whether no later batch is known to differ from them."),
        "inside": number("α or the level in those batches, without flagged or changed work."),
        "outside": number("The same in the others."),
        "p": number("The p-value, adjusted for all the runs of batches that were tried."),
    },
)
