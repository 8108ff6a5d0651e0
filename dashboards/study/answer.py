"""The answer, in plain words."""

from collections.abc import Iterator

from dashboards.document import Block, Text, answered
from perspectivist.inference.answers import answers
from perspectivist.inference.summary import Summary


def answer(summary: Summary) -> Iterator[Block]:
    """Each question that the study can answer, and what it found."""
    yield from answered(answers(summary))
    yield Text("NMSE is the mean squared error, with the scale's width taken as 1.", "muted")
