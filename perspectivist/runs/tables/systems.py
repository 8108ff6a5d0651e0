"""The tables of `rank`."""

from perspectivist.runs.schema import (
    GROUP,
    QUESTION,
    Schema,
    count,
    estimate,
    number,
    optional,
    text,
    truth,
)

_SOURCE = {
    **QUESTION,
    "source": text("`humans`, a judge, a faction such as `faction 1`, or `attribute = level`."),
}

SYSTEMS = Schema(
    "systems",
    "A row for each question, source and system, by linked set and then by rank.",
    {
        **_SOURCE,
        "system": text("The system's name."),
        "score": number(
            "Its mean rating, adjusted for the clusters if systems were rated on different ones. "
            "For pairs, its Bradley-Terry strength: the odds that it beats an "
            "average system. A linked set's strengths have a geometric mean of 1."
        ),
        "low": number(
            "The lower end of the score's 95% interval, over raters and clusters. Null if the "
            "system has only one cluster, or only one of several raters."
        ),
        "high": number("Its upper end. Infinite for a system that never lost."),
        "rank": count("From 1 for the best score of its linked set. Equals share a rank."),
        "rank_low": count("The best rank in its 95% interval."),
        "rank_high": count("The worst."),
        "linked_set": count(
            "From 1 for this source's largest set of systems that comparisons link. Scores and "
            "ranks of different sets cannot be compared."
        ),
        "answers": count("How many of the source's answers are about it."),
        "separation": text(
            "`never lost` or `never won`, if it or a set with it did so against the rest; "
            "`in between`, if it only beat some and only lost to others. Its score then rests on "
            "one added tie."
        ),
    },
)

SOURCES = Schema(
    "system_sources",
    "A row for each question and source of a ranking.",
    {
        **_SOURCE,
        "kind": text("`humans`, `judge`, `faction` or `group`."),
        **optional(GROUP),
        "are_pairs": truth("Whether the answers compare two outputs."),
        "answers": count("How many it gave."),
        "annotators": count("How many gave them; 1 for a judge."),
        "cluster": text("What the texts share, if anything."),
        "clusters": count("How many of those it answered about, or else how many texts."),
        **optional(
            {
                "is_adjusted": truth("Whether its means are adjusted for the clusters."),
                "remark": text("How its answers were read and scored, or why to doubt them."),
                "compared_with": text("The source or the rest that it is compared with."),
                "pairs": count("The pairs of systems that both put in an order."),
                "same_order": number("The share of those in the same order."),
                "tested": count("The systems that both score with an interval."),
                "p": number("The least adjusted p of a system that clearly moves, or else 1."),
            }
        ),
    },
)

MOVES = Schema(
    "system_moves",
    "A row for each system that a source clearly ranks otherwise than those it is compared with.",
    {
        **_SOURCE,
        "system": text("The system's name."),
        "rank": count("Its rank by the source, among the systems that both link it with."),
        "reference_rank": count("Its rank among those by the others."),
        "p": number("Of the gap in standardised scores, adjusted for the systems and sources."),
        "rival": text("The system with which it most clearly swaps places."),
    },
)

BIASES = Schema(
    "system_biases",
    "A row for each question, for the humans and each judge, and for each bias that can be seen.",
    {
        **_SOURCE,
        "bias": text("`position` or `length`."),
        "answers": count("How many it rests on. Pairs of equal length say nothing of length."),
        **estimate(
            "raw",
            "For pairs, the first or the longer side's share of the wins, less a half. For single "
            "outputs, the change in the rating when the length doubles.",
        ),
        **estimate("adjusted", "The same with the systems held equal. Null if they decide it."),
        **estimate("excess", "A judge's `raw` less the humans', on the same texts."),
    },
)
