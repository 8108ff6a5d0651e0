"""The answer, in plain words."""

from collections.abc import Iterator

from dashboards.document import Block, Text
from perspectivist.inference.answers import answers
from perspectivist.inference.summary import Summary
from perspectivist.study.manifest import Manifest


def answer(summary: Summary) -> Iterator[Block]:
    """Each question that the study can answer, and what it found."""
    for question, words in answers(summary).items():
        yield Text(question, "heading")
        yield Text(words, "lead")


def notices(manifest: Manifest) -> Iterator[Block]:
    """What a reader must know before anything else."""
    if any(each.simulated for each in manifest.datasets):
        words = (
            "Simulated data. A program made these ratings up: they say nothing about real people."
        )
        yield Text(words, "notice")
    if failed := len(manifest.with_status("failed")):
        words = f"Failed trials: {failed}. The figures leave them out; their reasons are below."
        yield Text(words, "notice")
    if not manifest.with_status("done"):
        yield Text("No trial is done, so there is nothing to conclude.", "lead")
