"""What one dataset's ratings show without any trial, as tables small enough for a report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.arrays import IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import FOR_TUNING, NEVER_TESTED, Split
from perspectivist.evaluation.behaviour import behaviour
from perspectivist.experiments.groups.odds import ODDS, Outcomes, by_attribute
from perspectivist.experiments.labels.budget import BUDGET, MOST_MODELLED, budget
from perspectivist.experiments.panel import measure as panel
from perspectivist.inference.estimation import FEWEST_CLUSTERS, sums_by
from perspectivist.inference.signal import why_nothing_to_tell
from perspectivist.people.attributes import Groups
from perspectivist.reporting.charts import binned
from perspectivist.runs.descriptions import described
from perspectivist.runs.folder import RATINGS, RunFolder
from perspectivist.runs.manifest import DatasetRecord, Manifest
from perspectivist.runs.shards import read_shard
from perspectivist.study.config import Settings
from perspectivist.tasks import Tasks

REPEATS, ATTRIBUTES = "repeats", "attributes"
EXAMPLES, HISTOGRAMS, ODDS_NOTES = "annotator_texts", "histograms", "odds_notes"
TABLES = (EXAMPLES, HISTOGRAMS, ODDS, ODDS_NOTES, BUDGET, *panel.TABLES)
# What a histogram counts: ratings by their value or in bins, or annotators in bins.
STEPS, BINS, PEOPLE = "steps", "bins", "annotators"

_EXAMPLES = 3
_MOST_BARS = 12


def tasks(folder: RunFolder, manifest: Manifest) -> Tasks:
    """Independent tasks, each of which returns some of one dataset's `TABLES`."""
    datasets = manifest.first_datasets()
    smallest = manifest.config.get("min_group", Settings().min_group)
    # The modelled curve fits chorus again.
    modelled = len(datasets) <= MOST_MODELLED
    budgets = [partial(_budget, folder, each, modelled=modelled) for each in datasets]
    return [*budgets, *(partial(_overview, folder, each, smallest) for each in datasets)]


def together(found: Sequence[Mapping[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """The tables that `tasks` returned, each with the rows of all datasets."""
    parts = {name: [each[name] for each in found if len(each.get(name, ()))] for name in TABLES}
    return {name: pd.concat(own, ignore_index=True) for name, own in parts.items() if own}


def _read(folder: RunFolder, dataset: DatasetRecord) -> Split:
    split = read_shard(folder.part(RATINGS, dataset.key))
    ratings = replace(split.ratings, scale=dataset.rating_scale())
    return replace(split, ratings=described(ratings, folder, dataset.descriptions))


def _budget(
    folder: RunFolder, dataset: DatasetRecord, *, modelled: bool
) -> dict[str, pd.DataFrame]:
    ratings = _read(folder, dataset).ratings
    if why_nothing_to_tell(ratings):
        return {}
    return {BUDGET: budget(ratings, dataset.seed, modelled=modelled)}


def _overview(folder: RunFolder, dataset: DatasetRecord, smallest: int) -> dict[str, pd.DataFrame]:
    ratings = (split := _read(folder, dataset)).ratings
    own = {EXAMPLES: _differing_most(ratings), HISTOGRAMS: pd.concat(_histograms(split))}
    tables = {name: table.assign(dataset=dataset.name) for name, table in own.items()}
    tables |= panel.measure(ratings, dataset.seed, smallest)
    if ratings.attributes is not None:
        groups = Groups.of(ratings.attributes, ratings.annotators.names, smallest)
        if not groups.levels.empty:
            odds, notes = by_attribute(ratings, groups, Outcomes.of(ratings), {})
            tables[ODDS] = odds.assign(question=dataset.name)
            tables[ODDS_NOTES] = pd.DataFrame({"note": notes}).assign(question=dataset.name)
    return tables


def _differing_most(ratings: Ratings) -> pd.DataFrame:
    """For each annotator, the ratings farthest from those of their texts' other raters.

    `others` is their mean. Where ratings are words, `label` and `votes` say the same in those.
    """
    texts, scale = ratings.texts, ratings.scale
    points, raters = scale.vectors(ratings.values), texts.sizes()[texts.codes]
    others = (sums_by(texts.codes, points)[texts.codes] - points) / (raters - 1).clip(1)[:, None]
    # Rounded, so that equal gaps which were summed in other orders tie.
    gaps = np.where(raters > 1, ((points - others) ** 2).sum(axis=1), 0).round(12)
    rows = np.flatnonzero((ratings.annotators.ranks(-gaps) < _EXAMPLES) & (gaps > 0))
    rows = rows[np.argsort(-gaps[rows], kind="stable")]
    found = ratings.take(rows).to_pandas()[["annotator", "text", "rating"]]
    found["others"] = scale.low + scale.width * others[rows, 0] if scale.has_order else np.nan
    if scale.words and len(rows):
        found["label"], found["votes"] = found["rating"].map(scale.word), _votes(ratings, rows)
    return found


def _votes(ratings: Ratings, rows: IntArray) -> "pd.Series[str]":
    """For each of these rows, its text's other ratings, as in `no ×4, yes ×1`."""
    given = pd.DataFrame({"text": ratings.texts.codes, "value": ratings.values})
    own = given.iloc[rows].reset_index(drop=True).reset_index(names="row")
    cells = own.merge(given.value_counts().reset_index(), on="text", suffixes=("_own", ""))
    cells["count"] -= cells["value"] == cells["value_own"]
    words = {value: ratings.scale.word(value) for value in cells["value"].unique()}
    cells = cells[cells["count"] > 0].assign(word=lambda each: each["value"].map(words))
    cells = cells.sort_values(["row", "count", "word"], ascending=[True, False, True])
    starts = np.r_[0, np.bincount(cells["row"]).cumsum()]
    said = pa.array([*(cells["word"] + " ×" + cells["count"].astype("str"))], pa.string())
    return pd.Series(pc.binary_join(pa.ListArray.from_arrays(starts, said), ", "), dtype="str")


def _histograms(split: Split) -> Iterator[pd.DataFrame]:
    """Each `sample`'s `count` in each bin, in order. The bins of `STEPS` have a `label`."""
    scale, values = split.ratings.scale, split.ratings.values
    parts = {"train": split.fold == NEVER_TESTED, "dev": split.fold == FOR_TUNING}
    parts = {} if split.is_test.all() else parts | {"test": split.is_test}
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
