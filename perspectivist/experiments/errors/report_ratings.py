"""What was asked, and how the answers are spread."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from perspectivist.data.categories import Categories
from perspectivist.data.scale import Scale
from perspectivist.errors import counted
from perspectivist.experiments.errors.overview import BINS, PEOPLE, REPEATS, STEPS
from perspectivist.reporting.blocks import Block, Plot, Points, Text, answered
from perspectivist.reporting.charts import Densities, Shares
from perspectivist.reporting.provenance import span, titles
from perspectivist.runs.manifest import Manifest
from perspectivist.study.result import Run, manifest_of, table_of

_MOST_LISTED = 5
_MOST_REPEATED = 2
_MOST_WORDS = 12
_MOST_PANELS = 60


def asked(manifest: Manifest) -> Iterator[Block]:
    """Each question with its size and its label words; of many, only their number."""
    datasets, names = manifest.first_datasets(), titles(manifest)
    said = [
        f"“{names[each.name]}”: {counted(each.annotators, 'annotator')} gave "
        f"{counted(each.ratings, 'rating')} of {counted(each.texts, 'text')}, "
        f"{_choices(each.rating_scale())}."
        for each in datasets
    ]
    if len(said) > _MOST_LISTED:
        ratings = counted(sum(each.ratings for each in datasets), "rating")
        said = [f"{len(said)} datasets, with {ratings} in all. Each question is a dataset."]
    yield Text("What was rated?", "heading")
    if len(said) == 1:
        yield Text(said[0], "lead")
    else:
        yield Points(said)


def repeated(run: Run) -> Iterator[Block]:
    """How far people's repeated ratings differ, on the datasets that have most of them."""
    if (people := table_of(run, REPEATS)).empty:
        return
    manifest, said = manifest_of(run), []
    scales = {each.name: each.rating_scale() for each in manifest.datasets}
    datasets = sorted(people.groupby("dataset"), key=lambda pair: -pair[1]["repeats"].sum())
    for name, own in datasets[:_MOST_REPEATED]:
        # A floor is half the mean loss between two ratings.
        scale, loss = scales[str(name)], 2 * np.average(own["floor"], weights=own["repeats"])
        how = f"differed from themselves by {scale.width * loss**0.5:.2g} (root mean square)"
        if isinstance(scale, Categories) or scale.width == 1 == len(scale.words) - 1:
            how = f"changed their answer {loss:.0%} of the time"
        said.append(
            f"On “{titles(manifest)[str(name)]}”, "
            f"in {counted(own['repeats'].sum(), 'repeated rating')}, "
            f"{counted(len(own), 'annotator')} {how}."
        )
    if len(datasets) > _MOST_REPEATED:
        said.append(f"repeats.parquet has all {len(datasets)} questions with repeats.")
    yield from answered({"Do they agree with themselves?": " ".join(said)})


def spreads(histograms: pd.DataFrame, manifest: Manifest) -> Iterator[Block]:
    """The paper's Figures 5 and 6: how ratings, agreement and response rates are spread."""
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
        if found := {
            title: {sample: each.to_numpy() for sample, each in counts.items() if each.any()}
            for title, counts in panels(kind)
        }:
            yield Plot(name, caption + some, Densities(found))


def _commonest(counts: pd.DataFrame) -> pd.DataFrame:
    """Of too many categories, the commonest, and the others as one."""
    if len(counts) <= _MOST_WORDS:
        return counts
    ranked = counts.sort_index().sort_values("all", ascending=False, kind="stable")
    rest = ranked[_MOST_WORDS - 1 :]
    others = rest.sum().to_frame(f"({len(rest)} others)").T
    return pd.concat([ranked[: _MOST_WORDS - 1], others])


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
