"""What was rated?"""

from collections.abc import Iterator

from perspectivist.reporting.blocks import Block, Points, Text
from perspectivist.reporting.questions import each_question, what_was_rated
from perspectivist.study.result import Run, manifest_of
from perspectivist.study.topic import Topic

_MOST_LISTED = 5


class Questions(Topic):
    """Each question with its size and its label words; of many, only their number."""

    name = "questions"

    def answer(self, run: Run) -> Iterator[Block]:
        manifest = manifest_of(run)
        yield Text("What was rated?", "heading")
        if 1 < len(manifest.labels()) <= _MOST_LISTED:
            yield Points(each_question(manifest))
        else:
            yield Text(what_was_rated(manifest), "lead")
