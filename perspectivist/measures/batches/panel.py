"""The whole panel's agreement and level in each batch, and where those changed."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.details import NO_BATCH, Batches
from perspectivist.data.ratings import Ratings
from perspectivist.measures.agreement import krippendorff_alpha
from perspectivist.measures.designs import documents
from perspectivist.measures.panel_agreement import alpha_at, compared_rows, level_of
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.runs import oddest_run
from perspectivist.stats.significance import FEWEST_CLUSTERS

AGREEMENT, LEVEL = "agreement", "level"
# The chance that a steady project is said to have changed in either.
_TEST_LEVEL = 0.02
# A smaller change is not told: in α, and in the ratings' standard deviations.
_LEAST_OF_ALPHA, _LEAST_OF_LEVEL = 0.1, 0.2
_MOST_LABELS = 20
_FEWEST_TELLING = 15


def summary_by_batch(
    ratings: Ratings, batches: Batches, is_sound: BoolArray, rng: np.random.Generator
) -> pd.DataFrame:
    """The rows of `BATCH_SUMMARY`. `is_sound` marks the ratings that nothing speaks against."""
    level, rows = level_of(ratings), []
    compared = compared_rows(ratings)
    usual = pd.Series(ratings.values).mode()[0]
    by_batch = compared.groupby(batches.codes[compared.index]).indices

    def alpha(some: pd.DataFrame) -> Estimate:
        shared = some[some["item"].duplicated(keep=False)]
        # α rests on the texts where someone leaves the usual answer. With few, resampling them
        # gives far too narrow an interval.
        telling = shared["item"][shared["rating"] != usual].nunique()
        has_pairs = shared["item"].nunique() >= FEWEST_CLUSTERS and telling >= _FEWEST_TELLING
        table = krippendorff_alpha(
            some, rng if has_pairs else None, ordered=ratings.scale.has_order
        )
        return alpha_at(table, level)

    within = pd.Series(batches.codes).groupby(batches.codes).indices
    for place, name in enumerate(batches.names):
        if place not in within:
            continue
        own, shared = (
            ratings.take(np.asarray(within[place])),
            compared.iloc[by_batch.get(place, [])],
        )
        sound = shared[is_sound[shared.index]]
        of_all = alpha(shared)
        of_sound = of_all if len(sound) == len(shared) else alpha(sound)
        row = {"batch": name, "unit": batches.unit, "ratings": len(own)}
        row |= {"texts": own.texts.count, "annotators": own.annotators.count}
        rows.append(row | of_all.columns("alpha") | of_sound.columns("alpha_sound") | _level(own))
    return pd.DataFrame(rows)


def _level(ratings: Ratings) -> dict[str, Any]:
    scale = ratings.scale
    shares = pd.Series(ratings.values).value_counts(normalize=True).sort_index()
    words = (
        f"{scale.word(value)} {share:.0%}"
        for value, share in zip(shares.index, shares, strict=True)
    )
    return {
        "mean": ratings.values.mean() if scale.has_order else np.nan,
        "shares": ", ".join(words) if len(shares) <= _MOST_LABELS else "",
    }


def shifts(
    ratings: Ratings, batches: Batches, is_sound: BoolArray, summary: pd.DataFrame, questions: int
) -> pd.DataFrame:
    """The rows of `PANEL_SHIFTS`: the sound ratings' clearest change of α, and of level."""
    level, rows = _TEST_LEVEL / questions, []
    errors = (summary["alpha_sound_high"] - summary["alpha_sound_low"]) / (2 * 1.96)
    series = pd.DataFrame({"value": summary["alpha_sound"], "error": errors.clip(lower=0.01)})
    shift = _shift(series.set_axis(summary["batch"]), level, _LEAST_OF_ALPHA)
    if shift:
        rows.append({"what": AGREEMENT, "label": "", **shift})
    is_counted = is_sound & (batches.codes != NO_BATCH)
    if is_counted.any():
        sound, names = ratings.take(is_counted), np.array(batches.names, object)
        clusters = (documents(sound) or sound.texts).codes
        measures, candidates = [*_measures_of_level(sound)], []
        for label, values in measures:
            series = _means(values, batches.codes[is_counted], clusters)
            least = _LEAST_OF_LEVEL * values.std()
            shift = _shift(series.set_axis(names[series.index]), level / len(measures), least)
            if shift:
                candidates.append({"what": LEVEL, "label": label, **shift})
        rows += sorted(candidates, key=lambda row: -abs(row["inside"] - row["outside"]))[:1]
    return pd.DataFrame(rows)


def _measures_of_level(ratings: Ratings) -> Iterator[tuple[str, FloatArray]]:
    """The rating itself on a graded scale; otherwise, for each label, whether it was given."""
    scale, counts = ratings.scale, pd.Series(ratings.values).value_counts()
    if scale.has_order and not {*counts.index} <= {scale.low, scale.high}:
        yield "", ratings.values
        return
    for value in [scale.high] if scale.has_order else counts.index[:_MOST_LABELS]:
        yield scale.word(value), (ratings.values == value).astype(np.float64)


def _means(values: FloatArray, batch: IntArray, clusters: IntArray) -> pd.DataFrame:
    """Each batch's mean with its error, clustered by text: √(G / (G − 1) Σ (Σ residuals)²) / n."""
    means = pd.Series(values).groupby(batch).agg(["mean", "size"])
    residuals = pd.Series(values - means["mean"].reindex(batch).to_numpy())
    squares = (
        (residuals.groupby([batch, clusters]).sum() ** 2).groupby(level=0).agg(["sum", "size"])
    )
    error = np.sqrt(squares["sum"] * squares["size"] / (squares["size"] - 1)) / means["size"]
    # A batch that happens to lack a rare label has no spread of its own.
    error = np.maximum(error, values.std() / np.sqrt(means["size"]) + 1e-12)
    return pd.DataFrame({"value": means["mean"], "error": error})[
        squares["size"] >= FEWEST_CLUSTERS
    ]


def _shift(series: pd.DataFrame, level: float, least: float) -> dict[str, Any] | None:
    series = series.dropna()
    if len(series) < 2:
        return None
    run = oddest_run(series["value"].to_numpy(), series["error"].to_numpy())
    if run.p >= level or abs(run.inside - run.outside) < least:
        return None
    if run.start == 0:
        # What a lead wants to know is when it changed.
        run = run._replace(start=run.stop, stop=len(series), inside=run.outside, outside=run.inside)
    first, last = series.index[[run.start, run.stop - 1]]
    ends = {"first": first, "last": last, "lasts": run.stop == len(series)}
    return ends | {"inside": run.inside, "outside": run.outside, "p": run.p}
