"""Printing the receipt: what was read, what was dropped and why, and what the ratings allow."""

from __future__ import annotations

from typing import TYPE_CHECKING

from perspectivist.cli.console import print_table, say
from perspectivist.errors import counted, listing

if TYPE_CHECKING:
    from perspectivist.readers.reading import Reading
    from perspectivist.readers.receipt import Counts, Receipt


def print_receipt(reading: Reading) -> None:
    """Say what a source held."""
    from perspectivist.readers.receipt import receipt_of

    receipt = receipt_of(reading)
    say(
        f"Read {receipt.name} ({receipt.format}): {counted(receipt.ratings, 'rating')} of "
        f"{counted(receipt.texts, 'text')} by {counted(receipt.annotators, 'annotator')}, "
        f"scale {_scale(receipt)}.",
        "bold",
    )
    for heading, line in _lines(receipt):
        say(f"  {heading + ':':<12}{line}")
    for note in receipt.notes:
        say(f"  {'Note:':<12}{note}", "yellow")
    if len(receipt.questions) > 1:
        print_table(
            ["Question", ">Ratings", ">Texts", ">Annotators", ">Scale"],
            [
                (q.name, f"{q.ratings:,}", f"{q.texts:,}", f"{q.annotators:,}", _scale(q))
                for q in receipt.questions
            ],
        )


def _scale(counts: Counts) -> str:
    return "{:g}:{:g}".format(*counts.scale)


def _lines(receipt: Receipt) -> list[tuple[str, str]]:
    overlap, analyses = receipt.overlap, receipt.analyses.items()
    lines = {
        "Columns": "; ".join(f"{role} {listing(some)}" for role, some in receipt.columns.items()),
        "Attributes": listing(receipt.attributes),
        "Not read": listing(receipt.unread_columns),
        "Rows": f"{receipt.rows:,}",
        "Dropped": ", ".join(f"{n:,} ({why})" for why, n in receipt.dropped.items()) or "nothing",
        "Overlap": f"{overlap.ratings_per_text:.1f} ratings per text; "
        f"{counted(overlap.texts_with_several_annotators, 'text')} with several; a typical "
        f"annotator gave {overlap.median_ratings_per_annotator:,g}, and "
        f"{overlap.annotators_with_one_rating:,} gave only one",
        "Allows": "; ".join(
            name + (f", {each.reason}" if each.reason else "")
            for name, each in analyses
            if each.possible
        ),
        "Rules out": "; ".join(
            f"{name} {each.reason}" for name, each in analyses if not each.possible
        ),
    }
    return [(heading, line) for heading, line in lines.items() if line]
