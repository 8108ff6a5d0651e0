"""How the ratings, agreement and response rates are spread: the paper's Figures 5 and 6."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from perspectivist.data.splits import FOR_TUNING, NEVER_TESTED, Split
from perspectivist.evaluation.behaviour import behaviour
from perspectivist.reporting.blocks import Block, Plot, Section, section
from perspectivist.reporting.charts import Densities, Shares, binned
from perspectivist.reporting.provenance import titles
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import DatasetRecord, Manifest
from perspectivist.runs.shards import read_split
from perspectivist.runs.tables.panel import HISTOGRAMS
from perspectivist.stats.significance import FEWEST_CLUSTERS
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run, manifest_of, table_of
from perspectivist.study.topic import Need, Topic
from perspectivist.study.trials import Trials

# What a histogram counts: ratings by their value or in bins, or annotators in bins.
STEPS, BINS, PEOPLE = "steps", "bins", "annotators"

_MOST_BARS = 12
_MOST_PANELS = 60


class Spreads(Topic):
    """Histograms of each dataset, and of the parts of its split."""

    name = "spreads"
    needs = (Need.TRIALS,)
    trial_outputs = (HISTOGRAMS,)

    def conclude(self, trials: Trials) -> Iterator[Output]:
        datasets = trials.manifest.first_datasets()
        for rows in trials.gather([partial(_of_stored, trials.folder, each) for each in datasets]):
            yield Rows(HISTOGRAMS, rows)

    def sections(self, run: Run) -> Iterator[Section]:
        figures = _figures(table_of(run, HISTOGRAMS), manifest_of(run))
        return section("densities", "The ratings", figures)


def _of_stored(folder: RunFolder, dataset: DatasetRecord) -> pd.DataFrame:
    return pd.concat(_histograms(read_split(folder, dataset))).assign(dataset=dataset.name)


def _histograms(split: Split) -> Iterator[pd.DataFrame]:
    """Each `sample`'s `count` in each bin, in order. The bins of `STEPS` have a `label`."""
    scale, values = split.ratings.scale, split.ratings.values
    parts = {"train": split.fold == NEVER_TESTED, "dev": split.fold == FOR_TUNING}
    parts["test"] = split.is_test
    if split.is_test.all():
        parts = {}
    samples = {"all": values} | {name: values[rows] for name, rows in parts.items() if rows.any()}
    levels = scale.levels(values)
    for name, sample in samples.items():
        if levels is None or (scale.has_order and len(levels) > _MOST_BARS):
            counts = binned(scale.vectors(sample)[:, 0])
            yield pd.DataFrame({"of": BINS, "sample": name, "label": "", "count": counts})
        else:
            counts = np.bincount(levels.searchsorted(sample), minlength=len(levels))
            labels = [*map(scale.word, levels)]
            yield pd.DataFrame({"of": STEPS, "sample": name, "label": labels, "count": counts})
    # A density of a handful of people would only be bumps.
    if split.ratings.annotators.count >= FEWEST_CLUSTERS:
        people = behaviour(split)
        for name, column in (("agreement", "disagreement"), ("response rate", "sparsity")):
            counts = binned(1 - people[column].dropna().to_numpy())
            yield pd.DataFrame({"of": PEOPLE, "sample": name, "label": "", "count": counts})


def _figures(histograms: pd.DataFrame, manifest: Manifest) -> Iterator[Block]:
    names = dict([*titles(manifest).items()][:_MOST_PANELS])
    some = ""
    if len(manifest.labels()) > len(names):
        some = f" The first {_MOST_PANELS} datasets are shown."

    def panels(kind: str) -> Iterator[tuple[str, dict[str, pd.Series]]]:
        shown = histograms[(histograms["of"] == kind) & histograms["dataset"].isin(names)]
        for dataset, rows in shown.set_index("label").groupby("dataset", sort=False):
            samples = rows.groupby("sample", sort=False)["count"]
            yield names[str(dataset)], {str(name): counts for name, counts in samples}

    if bars := {title: _commonest(pd.DataFrame(counts)) for title, counts in panels(STEPS)}:
        yield Plot("answers", f"How often each answer was given.{some}", Shares(bars))
    captions = {
        ("ratings", BINS): "The density of the ratings, from the scale's lowest point (0) to its "
        "highest (1).",
        ("agreement", PEOPLE): "The density of the annotators' agreement with others, and of the "
        "share of the texts that they rated. Each curve is scaled to its own peak.",
    }
    for (name, kind), caption in captions.items():
        densities = {
            title: {sample: bins.to_numpy() for sample, bins in counts.items() if bins.any()}
            for title, counts in panels(kind)
        }
        if densities:
            yield Plot(name, caption + some, Densities(densities))


def _commonest(counts: pd.DataFrame) -> pd.DataFrame:
    """Of too many categories, the commonest, and the others as one."""
    if len(counts) <= _MOST_BARS:
        return counts
    ranked = counts.sort_index().sort_values("all", ascending=False, kind="stable")
    rest = ranked[_MOST_BARS - 1 :]
    others = rest.sum().to_frame(f"({len(rest)} others)").T
    return pd.concat([ranked[: _MOST_BARS - 1], others])
