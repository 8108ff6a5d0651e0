"""What was rated?"""

from collections.abc import Iterator

from perspectivist.data.scale import Scale
from perspectivist.errors import counted
from perspectivist.reporting.blocks import Block, Points, Text
from perspectivist.reporting.provenance import span, titles
from perspectivist.runs.manifest import Manifest
from perspectivist.study.result import Run, manifest_of
from perspectivist.study.topic import Topic

_MOST_WORDS = 12
_MOST_LISTED = 5


class Questions(Topic):
    """Each question with its size and its label words; of many, only their number."""

    name = "questions"

    def answer(self, run: Run) -> Iterator[Block]:
        return _asked(manifest_of(run))


def _asked(manifest: Manifest) -> Iterator[Block]:
    datasets, names = manifest.first_datasets(), titles(manifest)
    said = [
        f"“{names[dataset.name]}”: {counted(dataset.annotators, 'annotator')} gave "
        f"{counted(dataset.ratings, 'rating')} of {counted(dataset.texts, 'text')}, "
        f"{_choices(dataset.rating_scale())}."
        for dataset in datasets
    ]
    if len(said) > _MOST_LISTED:
        ratings = counted(sum(dataset.ratings for dataset in datasets), "rating")
        said = [f"{len(said)} datasets, with {ratings} in all. Each question is a dataset."]
    yield Text("What was rated?", "heading")
    if len(said) == 1:
        yield Text(said[0], "lead")
    else:
        yield Points(said)


def _choices(scale: Scale) -> str:
    if not scale.words or (scale.has_order and len(scale.words) > _MOST_WORDS):
        return f"on a scale from {span(scale)}"
    words = [f"“{word}”" for _, word in scale.words]
    if len(words) > _MOST_WORDS:
        words = [*words[: _MOST_WORDS - 1], f"{len(words) - _MOST_WORDS + 1} others"]
    if scale.has_order and len(words) > 2:
        return f"on the scale {' < '.join(words)}"
    if len(words) == 1:
        return f"choosing {words[0]}"
    return f"choosing {', '.join(words[:-1])} or {words[-1]}"
