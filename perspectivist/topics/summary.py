"""What `analyze` prints: the answers that a summary gives without its run folder."""

from collections.abc import Iterator

from perspectivist.measures.hypotheses.summary import Summary
from perspectivist.reporting.blocks import Block, Text, answered
from perspectivist.reporting.findings import answers
from perspectivist.topics.hypotheses import coefficients
from perspectivist.topics.models import NMSE
from perspectivist.topics.models.ranking import ranking_table


def brief_of_summary(summary: Summary) -> Iterator[Block]:
    """The answers, and the two tables behind them."""
    yield from answered(answers(summary))
    yield Text(NMSE, "muted")
    yield ranking_table(summary)
    yield coefficients(summary)
