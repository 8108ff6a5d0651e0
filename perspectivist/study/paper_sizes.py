"""The 690 trials of the paper's study, at the sizes that it reports. No data is needed."""

from perspectivist.algorithms.protocol import Size
from perspectivist.algorithms.registry import IN_PAPER, choose
from perspectivist.catalog.registry import DATASETS
from perspectivist.runs.trials import Trial


def paper_trials() -> list[Trial]:
    """Each with its estimated cost, for texts of 32 tokens on average and 512 at most."""
    trials, choices = [], choose(IN_PAPER, {})
    for slug, dataset in DATASETS.items():
        if counts := dataset.paper:
            ratings = round(counts.texts * counts.per_text)
            size = Size(counts.texts, counts.annotators, ratings, levels=5, most_tokens=512)
            trials += [Trial.of(slug, slug, each, 0, each.cost(size)) for each in choices]
    return trials
