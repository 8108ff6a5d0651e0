"""The answer, in plain words."""

from collections.abc import Iterator

from dashboards.document import Block, Text
from perspectivist.inference.answers import answers
from perspectivist.inference.summary import Summary


def answer(summary: Summary) -> Iterator[Block]:
    """Each question that the study can answer, and what it found."""
    for question, words in answers(summary).items():
        yield Text(question, "heading")
        yield Text(words, "lead")
    yield Text("NMSE is the mean squared error, with the scale's width taken as 1.", "muted")
