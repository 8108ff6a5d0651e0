"""The groups that the annotators' attributes make, and those that are too small to show."""

from collections.abc import Iterator, Sequence

from perspectivist.reporting.blocks import Points, Section, section
from perspectivist.runs.tables.panel import ATTRIBUTES
from perspectivist.study.outputs import Note, Output, Rows
from perspectivist.study.result import Run
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Need, Topic

# More notes than this get a section of their own, and do not stand beside the answers.
_MOST_NOTES = 5


class Attributes(Topic):
    """Stores each annotator's levels, which the topics on groups and the report's privacy use."""

    name = "attributes"
    needs = (Need.ATTRIBUTES,)
    tables = (ATTRIBUTES,)

    def measure(self, subject: Subject) -> Iterator[Output]:
        yield Rows(ATTRIBUTES, subject.groups.long())
        yield from map(Note, subject.groups.notes)

    def notes(self, run: Run) -> Sequence[str]:
        notes = self.stored_notes(run)
        if len(notes) > _MOST_NOTES:
            return ["Some attributes are missing or hidden: the report lists them."]
        return notes

    def sections(self, run: Run) -> Iterator[Section]:
        notes = self.stored_notes(run)
        if len(notes) > _MOST_NOTES:
            title = "Attributes that are missing or hidden"
            yield from section("attributes", title, [Points(notes, f"{len(notes):,} notes")])
