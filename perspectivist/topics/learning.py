"""How soon is a new annotator understood?"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.data.newcomers import are_of_new_texts
from perspectivist.errors import counted
from perspectivist.evaluation.scores import RATING_METRICS, own_metric, scored_levels
from perspectivist.measures.designs import documents
from perspectivist.measures.learning import learning_curve, speaks_of_others
from perspectivist.reporting.blocks import COUNT, ERROR, Block, Plot, Points, Section, Table, Text
from perspectivist.reporting.blocks import section as section_of
from perspectivist.reporting.charts import Curves
from perspectivist.reporting.numbers import with_interval
from perspectivist.reporting.own_metrics import METRIC_NAMES
from perspectivist.reporting.provenance import setup
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import DatasetRecord, Manifest, TrialRecord
from perspectivist.runs.shards import read_split
from perspectivist.runs.tables.learning import LEARNING_CURVE
from perspectivist.runs.trials import read_predictions
from perspectivist.stats.estimate import Estimate
from perspectivist.study.outputs import File, Output, Rows
from perspectivist.study.result import Run, manifest_of, table_of
from perspectivist.study.topic import Method, Need, Topic
from perspectivist.study.trials import Trials

_AS_CSV = f"{LEARNING_CURVE.name}.csv"
_QUESTIONS = {
    "seen": "How soon is a new annotator understood, on texts that others have rated?",
    "new": "And on texts that nobody has rated?",
}
_FEW_PEOPLE = (
    "With fewer than 20 new annotators, the intervals hold only for these people and for the "
    "ratings that happened to be known. More --seeds try others."
)
_METHOD = (
    "Each model was fitted once for each number of those ratings, a smaller set lying within a "
    "larger, and tested on the same ratings. Intervals are the jackknife's, clustered by text and, "
    "with 20 or more new annotators, by annotator. A gain is claimed where the paired 95% interval "
    "excludes zero, there and for every larger number."
)


class LearningCurve(Topic):
    """The error on new annotators by the number of their known ratings, on seen and new texts."""

    name = "learning-curve"
    needs = (Need.TRIALS,)
    trial_outputs = (LEARNING_CURVE, _AS_CSV)

    def conclude(self, trials: Trials) -> Iterator[Output]:
        tasks = [
            partial(_points, trials.folder, trials.manifest, complete)
            for complete in _complete_curves(trials.manifest)
        ]
        points = [point for curve in trials.gather(tasks) for point in curve]
        table = LEARNING_CURVE.checked(pd.DataFrame(points, columns=[*LEARNING_CURVE.columns]))
        yield from (Rows(LEARNING_CURVE, table), File(_AS_CSV, table))

    def answer(self, run: Run) -> Iterator[Block]:
        curves = _shown(run)
        if curves.empty:
            yield Text("No model has finished every point of a curve.", "lead")
        for texts, question in _QUESTIONS.items():
            own = curves[curves["texts"] == texts].groupby(["dataset", "algorithm"], sort=False)
            if own.ngroups:
                yield from (Text(question, "heading"), Points([_finding(c) for _, c in own]))
        left_out = _left_out(run)
        if left_out:
            yield Text(f"No curve, for lack of a point or a seed: {', '.join(left_out)}.", "notice")
        if (curves["clustered_by"] == "text").any():
            yield Text(_FEW_PEOPLE, "notice")

    def terminal_tables(self, run: Run) -> Iterator[Block]:
        for number, (_, curves) in enumerate(_shown(run).groupby("dataset", sort=False), 1):
            dataset, metric = curves.iloc[0][["dataset", "metric"]]
            wide = curves.pivot(index=["texts", "algorithm"], columns="known", values="value")
            columns = {"Texts": "", "Algorithm": ""} | {str(known): ERROR for known in wide}
            caption = f"{dataset}: {METRIC_NAMES[metric]} by known ratings. Lower is better."
            rows = wide.reset_index().itertuples(index=False)
            yield Table.of(f"learning-curve-{number}", caption, columns, rows)

    def sections(self, run: Run) -> Iterator[Section]:
        yield from section_of("curves", "The curves", [*_plots(run), _every_point(run)])

    def method(self, run: Run) -> Method:
        return Method(f"{setup(manifest_of(run))} {_METHOD}")


def _complete_curves(manifest: Manifest) -> list[list[TrialRecord]]:
    """The trials of each dataset and algorithm, under the seeds that have every point.

    An algorithm that lacks a seed which another has gets no curve: it would be of other people.
    """
    by_seed: dict[tuple[str, str, int], list[TrialRecord]] = {}
    for trial in manifest.with_status("done"):
        # A scored model keeps its points when a resumed run has other counts.
        if trial.condition["known"] in manifest.known_counts:
            by_seed.setdefault((trial.dataset, trial.algorithm, trial.seed), []).append(trial)
    curves: dict[tuple[str, str], list[TrialRecord]] = {}
    seeds: dict[str, set[int]] = {}
    for (dataset, algorithm, seed), trials in by_seed.items():
        if len(trials) == len(manifest.known_counts):
            curves.setdefault((dataset, algorithm), []).extend(trials)
            seeds.setdefault(dataset, set()).add(seed)
    return [
        trials
        for (dataset, _), trials in curves.items()
        if {trial.seed for trial in trials} == seeds[dataset]
    ]


def _left_out(run: Run) -> list[str]:
    """Each model that has some points on a dataset, and no curve."""
    manifest, points = manifest_of(run), table_of(run, LEARNING_CURVE)
    drawn, datasets = {*zip(points["dataset"], points["algorithm"], strict=True)}, manifest.labels()
    lacking = (t for t in manifest.with_status("done") if (t.dataset, t.algorithm) not in drawn)
    return [*dict.fromkeys(f"“{trial.label}” on {datasets[trial.dataset]}" for trial in lacking)]


def _points(
    folder: RunFolder, manifest: Manifest, trials: Sequence[TrialRecord]
) -> list[dict[str, Any]]:
    """The rows of one dataset and algorithm."""
    first = trials[0]
    rows = pd.concat(
        _losses(folder, shard, [trial for trial in trials if trial.seed == shard.seed])
        for shard in manifest.datasets
        if shard.name == first.dataset and shard.seed in {trial.seed for trial in trials}
    )
    points = []
    for texts, own in rows.groupby("texts"):
        wide = own.pivot(index=["seed", "document", "text_id", "annotator"], columns="known")
        pairs = wide.index.to_frame(index=False)
        about = {
            "dataset": first.dataset,
            "algorithm": first.algorithm,
            "texts": texts,
            "annotators": pairs["annotator"].nunique(),
            "ratings": len(pairs.drop_duplicates(["text_id", "annotator"])),
            "clustered_by": "annotator and text" if speaks_of_others(pairs) else "text",
        }
        for metric in (name for name in RATING_METRICS if name in first.metrics):
            losses = pd.DataFrame(wide[metric])
            for point in learning_curve(pairs, losses, by_text=metric != "nmse"):
                row = about | {"metric": metric, "known": point.known, "is_gain": point.is_gain}
                points.append(
                    row | point.error.columns("value", "ci") | point.change.columns("change")
                )
    return points


def _losses(folder: RunFolder, shard: DatasetRecord, trials: Sequence[TrialRecord]) -> pd.DataFrame:
    """A row for each of one seed's trials and test ratings, with its loss under each metric."""
    split = read_split(folder, shard)
    texts = np.where(are_of_new_texts(split)[split.is_test], "new", "seen")
    units = documents(split.ratings) or split.ratings.pairs.text_ids()
    document = units.names[units.codes[split.is_test]]
    levels, parts = scored_levels(split.ratings), []
    for trial in trials:
        columns = ["seed", "text_id", "annotator", "rating", "predicted_rating"]
        rows = read_predictions(folder, trial, split.ratings.scale, columns)
        losses = {"nmse": rows["loss"].to_numpy()}
        if levels is not None:
            steps = levels.searchsorted(rows["rating"]) - levels.searchsorted(
                rows["predicted_rating"]
            )
            losses |= {
                "error_rate": 1.0 * (steps != 0),
                "absolute_distance": abs(steps) / len(levels),
            }
        pairs = rows[["seed", "text_id", "annotator"]].astype(
            {"text_id": "str", "annotator": "str"}
        )
        parts.append(
            pairs.assign(texts=texts, document=document, known=trial.condition["known"], **losses)
        )
    return pd.concat(parts)


def _shown(run: Run) -> pd.DataFrame:
    """The points on each dataset's own metric, under the names that readers see."""
    manifest, points = manifest_of(run), table_of(run, LEARNING_CURVE)
    metrics = {
        dataset.name: manifest.config["metric"]
        or own_metric(
            dataset.rating_scale(), {*points["metric"][points["dataset"] == dataset.name]}
        )
        for dataset in manifest.first_datasets()
    }
    points = points[points["metric"] == points["dataset"].map(metrics)]
    return points.assign(
        dataset=points["dataset"].map(manifest.labels()),
        algorithm=points["algorithm"].map(manifest.algorithms()),
    )


def _finding(curve: pd.DataFrame) -> str:
    first, last = curve.iloc[0], curve.iloc[-1]
    change = Estimate.in_row(dict(last), "change")
    changed = with_interval(change, _spec(change))
    said = (
        f"{first['dataset']}, {first['algorithm']}: the {METRIC_NAMES[first['metric']]} is "
        f"{first['value']:.3f} with {counted(first['known'], 'rating')} known and "
        f"{last['value']:.3f} with {last['known']}, a change of {changed}."
    )
    gains = curve["known"][curve["is_gain"]]
    if len(gains):
        return f"{said} The gain is clear from {gains.iloc[0]} on."
    if change.low > 0:
        return f"{said} Knowing them makes this model worse."
    return f"{said} No gain is clear."


def _spec(change: Estimate) -> str:
    """With enough decimals that an interval which excludes zero is seen to."""
    nearest = min(abs(change.low), abs(change.high)) if change.excludes_zero else 1
    return f"+.{max(3, -math.floor(math.log10(nearest)))}f"


def _plots(run: Run) -> Iterator[Plot]:
    axes = {"algorithm": "series", "known": "x", "value": "y", "ci_low": "low", "ci_high": "high"}
    for number, (dataset, points) in enumerate(_shown(run).groupby("dataset", sort=False), 1):
        points = points.assign(panel=points["texts"].str.capitalize() + " texts")
        metric = METRIC_NAMES[points["metric"].iloc[0]]
        titles = "Ratings known of each new annotator", metric[0].upper() + metric[1:]
        caption = (
            f"{dataset}: the error on new annotators, with 95% intervals. A curve's points share "
            "their test ratings, so a change may be clear even where the bands overlap."
        )
        yield Plot(f"learning-curve-{number}", caption, Curves(points.rename(columns=axes), titles))


def _every_point(run: Run) -> Table:
    columns = {
        name: (name.capitalize(), "") for name in ("dataset", "algorithm", "texts", "metric")
    }
    columns |= {"known": ("Known", COUNT), "value": ("Value", ERROR), "change": ("Change", "+.4f")}
    columns |= {"change_low": ("From", "+.4f"), "change_high": ("To", "+.4f")}
    columns |= {"annotators": ("Annotators", COUNT), "ratings": ("Ratings", COUNT)}
    caption = "Every point, and its change from the first with a 95% interval."
    return Table.picked("learning-curve", caption, _shown(run), columns, "The numbers")
