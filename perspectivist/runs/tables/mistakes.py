"""The tables of a judge's mistakes."""

from perspectivist.runs.schema import DATASET, ITEM, Schema, count, number, text, truth

_QUESTION = {**DATASET, "question": text("The same name.")}
_JUDGE = {**_QUESTION, "judge": text("The judge's name.")}
_KINDS = (
    "`differs` from the panel's commonest answer; `far from all` the votes of a united panel that "
    "has no such answer; `missing`; `unreadable`; `off the scale`"
)

MISTAKES = Schema(
    "judge_mistakes",
    "A row for each judge and text on which it parts from the humans, the starkest first.",
    {
        **_JUDGE,
        **ITEM,
        "id": text("Your own id of it, if it has one. Several are joined by commas."),
        "kind": text(f"{_KINDS}."),
        "panel": text("The commonest answer of the raters without a flag; null if they are split."),
        "answer": text("The judge's answer, or its band of a long scale; null if it has none."),
        "written": text("That answer as it was written."),
        "raters": count("How many humans rated it."),
        "votes": text("Their votes, as JSON."),
        "overruled": truth("Whether it parts from a united panel, as in `judge_overruled`."),
        "gap": number(
            "The share of votes that the panel's answer has more than the judge's or, on an "
            "ordered scale, the distance to their mean as a share of its width."
        ),
    },
)
OUTCOMES = Schema(
    "judge_outcomes",
    "A row for each judge and kind of outcome. A judge's rows add up to the texts.",
    {
        **_JUDGE,
        "kind": text(f"A mistake: {_KINDS}. Or none: `agrees`; `split`, if the panel is."),
        "panel": text("The panel's commonest answer, for `agrees` and `differs`."),
        "answer": text("The judge's, likewise."),
        "texts": count("How many. For those two kinds, as in `judge_confusion`."),
        "overruled": count("Those on which it parts from a united panel."),
        "close": count(
            "On an ordered scale, the mistakes that are under half a step or band from the "
            "raters' mean."
        ),
    },
)
MISTAKEN_TEXTS = Schema(
    "judge_mistaken_texts",
    "A row for each field of each text in `judge_mistakes` that has a wording.",
    {
        **_QUESTION,
        **ITEM,
        "field": text("Its heading in your file, or `text` if there is only one."),
        "side": count("1 for the first side of a pair, 2 for the second, and else 0."),
        "words": text("Its wording, with its line breaks and indentation."),
    },
)
TABLES = (MISTAKES, OUTCOMES, MISTAKEN_TEXTS)
