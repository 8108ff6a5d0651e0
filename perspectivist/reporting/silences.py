"""Why there is nothing to tell, in words."""

from collections.abc import Mapping

from perspectivist.errors import listing
from perspectivist.measures.screening import Silence

QUESTION = "What do these ratings say about their annotators?"
REASONS = {
    Silence.POSITIONS: "the columns of ratings are positions in a row and not people, so no "
    "annotator is known",
    Silence.ONE_ANNOTATOR: "one annotator gave every rating, so there is no one to compare them "
    "with",
    Silence.ONE_VALUE: "every rating is the same",
    Silence.NO_OVERLAP: "no two annotators rated the same text, so a person cannot be told from "
    "their texts",
    Silence.UNANIMOUS: "the annotators gave the same rating wherever they share a text",
    Silence.AT_RANDOM: "the ratings cannot be told from random ones. The annotators agree no more "
    "than chance would have it, and none leans one way or rates more boldly than the others",
}


def reason(silence: Silence | None) -> str:
    """What the column `nothing_to_tell` of any table holds."""
    return "" if silence is None else REASONS[silence]


def nothing_to_tell(silences: Mapping[str, Silence | None]) -> str:
    """A sentence for each reason that some of these datasets have; empty if none has one."""
    sentences = []
    for silence in dict.fromkeys(filter(None, silences.values())):
        names = [name for name in silences if silences[name] is silence]
        about = ""
        if len(names) < len(silences):
            about = f" about {listing(names)}"
        elif silence is Silence.POSITIONS:
            about = " about the raters"
        sentences.append(f"There is nothing to tell{about}: {REASONS[silence]}.")
    return " ".join(sentences)
