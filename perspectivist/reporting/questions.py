"""What was rated, in words."""

from perspectivist.data.scale import Scale
from perspectivist.errors import counted
from perspectivist.reporting.provenance import span, titles
from perspectivist.runs.manifest import DatasetRecord, Manifest

_MOST_WORDS = 12


def each_question(manifest: Manifest) -> list[str]:
    """A sentence for each dataset, with its size and its label words."""
    names = titles(manifest)
    return [
        f"“{names[dataset.name]}”: {_raters(dataset)} gave "
        f"{counted(dataset.ratings, 'rating')} of {counted(dataset.texts, 'text')}, "
        f"{_choices(dataset.rating_scale())}."
        for dataset in manifest.first_datasets()
    ]


def what_was_rated(manifest: Manifest) -> str:
    """One sentence for all the datasets."""
    datasets = manifest.first_datasets()
    if len(datasets) == 1:
        return each_question(manifest)[0]
    ratings = counted(sum(dataset.ratings for dataset in datasets), "rating")
    choices = {_choices(dataset.rating_scale()) for dataset in datasets}
    if len(choices) == 1:
        return f"{len(datasets)} questions, with {ratings} in all, {choices.pop()}."
    return f"{len(datasets)} questions or datasets, with {ratings} in all."


def _raters(dataset: DatasetRecord) -> str:
    return "unnamed raters" if dataset.positional else counted(dataset.annotators, "annotator")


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
