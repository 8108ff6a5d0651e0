"""What does sharing fewer ratings cost a person?"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.data.splits import Split
from perspectivist.errors import counted
from perspectivist.evaluation.withholding import ANONYMISED, DELETED, FULL
from perspectivist.measures.designs import were_dealt_different_texts
from perspectivist.measures.screening import Silence
from perspectivist.measures.withholding import (
    LEAST_COST,
    confirmed,
    cost_of,
    is_worse_than_text_means,
)
from perspectivist.reporting import silences
from perspectivist.reporting.blocks import (
    COUNT,
    ERROR,
    Block,
    Plot,
    Points,
    Section,
    Table,
    Text,
    section,
)
from perspectivist.reporting.charts import Curves
from perspectivist.reporting.numbers import with_interval
from perspectivist.reporting.provenance import OWN_SPLIT, PAPER, setup
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import Manifest, TrialRecord
from perspectivist.runs.shards import read_split
from perspectivist.runs.tables.models import CURVES
from perspectivist.runs.trials import read_predictions
from perspectivist.stats.estimate import Estimate
from perspectivist.study.outputs import Note, Output, Rows
from perspectivist.study.report import telling_datasets
from perspectivist.study.result import Run, manifest_of, table_of
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Method, Need, Topic
from perspectivist.study.trials import Trials

_FEW_PEOPLE = (
    "With fewer than 20 annotators, a curve depends on which of their ratings happened to be kept, "
    "and its interval does not show that. More --seeds even it out."
)
_TWO_ARMS = (
    "Only the first answer says how many ratings to buy from each person. Deleting also leaves the "
    "texts with fewer ratings, which any rater could make up."
)
_DEALT_APART = (
    "the annotators were dealt different kinds of text, so knowing a person mostly tells a model "
    "which kind it has before it. Deal the texts at random"
)
_POOR_MODEL = "this model errs twice as much as each text's mean rating, even knowing everyone"
_PAIRED = ("seed", "text_id", "annotator", "rating")
_AXES = {"dataset": "panel", "arm": "series", "kept": "x", "cost": "y"}
_AXES |= {"ci_low": "low", "ci_high": "high"}
_QUESTIONS = {
    ANONYMISED: "What does it cost a person not to be known to the model?",
    DELETED: "And if their ratings are deleted, so that the texts lose them too?",
}
_METHOD = (
    "We cut a random fifth of the annotators down to k training ratings, refitted, rotated through "
    "the fifths, and compared each person's normalised squared error (Sivakumar et al. 2026) with "
    "their own under full training. The withheld ratings were either deleted, or each kept under a "
    "fresh id. Intervals were clustered by annotator, or by text with fewer than 20 annotators. We "
    f"claim a cost where its 95% interval excludes zero and it exceeds {LEAST_COST:.0%}, if "
    "the cost at the smallest k exceeds that too."
)


class WithholdingCost(Topic):
    """Each person's error with fewer training ratings, against their own with all of them."""

    name = "withholding"
    needs = (Need.TRIALS,)
    trial_outputs = (CURVES,)

    def measure(self, subject: Subject) -> Iterator[Output]:
        if subject.given.parts is not None:
            yield Note(OWN_SPLIT)

    def conclude(self, trials: Trials) -> Iterator[Output]:
        by_curve: dict[tuple[str, str], list[TrialRecord]] = {}
        for trial in trials.manifest.with_status("done"):
            by_curve.setdefault((trial.dataset, trial.algorithm), []).append(trial)
        tasks = [
            partial(_points, trials.folder, trials.manifest, own, trials.silences[dataset])
            for (dataset, _), own in by_curve.items()
        ]
        points = pd.DataFrame([point for curve in trials.gather(tasks) for point in curve])
        if len(points):
            arms = points.groupby(["dataset", "algorithm", "arm"])
            yield Rows(CURVES, points.assign(claimed=pd.concat(confirmed(arm) for _, arm in arms)))

    def answer(self, run: Run) -> Iterator[Block]:
        return _answers(run)

    def sections(self, run: Run) -> Iterator[Section]:
        return _sections(run)

    def method(self, run: Run) -> Method:
        return Method(f"{setup(manifest_of(run))} {_METHOD}", (PAPER,))


def _points(
    folder: RunFolder, manifest: Manifest, trials: Sequence[TrialRecord], silence: Silence | None
) -> list[dict[str, Any]]:
    """The points of one dataset and algorithm. A seed counts if both compared trials are done."""
    shards = {each.seed: each for each in manifest.datasets if each.name == trials[0].dataset}
    errors: dict[tuple[int | str, int | str | None], list[pd.DataFrame]] = {}
    for trial in trials:
        rows = read_predictions(folder, trial, shards[trial.seed].rating_scale(), _PAIRED)
        point = trial.condition["arm"], trial.condition.get("kept")
        errors.setdefault(point, []).append(rows[[*_PAIRED]].assign(error=rows["loss"]))
    if (FULL, None) not in errors:
        return []
    full = pd.concat(errors.pop((FULL, None))).rename(columns={"error": "full"})
    seed = full["seed"].min()
    split = read_split(folder, shards[seed])
    reason = silences.reason(silence) or _why_no_cost(split, full[full["seed"] == seed])
    curve = trials[0].model_dump(include={"dataset", "algorithm"}) | {"nothing_to_tell": reason}
    paired = {point: pd.concat(rows).merge(full) for point, rows in errors.items()}
    return [
        curve | {"arm": arm, "kept": kept} | cost_of(rows, is_telling=not reason)
        for (arm, kept), rows in paired.items()
        if len(rows)
    ]


def _why_no_cost(split: Split, full: pd.DataFrame) -> str:
    """Why this curve would say nothing about people, although the ratings do."""
    if were_dealt_different_texts(split.ratings):
        return _DEALT_APART
    if is_worse_than_text_means(split, full):
        return _POOR_MODEL
    return ""


def _answers(run: Run) -> Iterator[Block]:
    """The cost under each arm, and how many ratings are worth buying."""
    manifest, curves = manifest_of(run), table_of(run, CURVES)
    if curves.empty:
        yield Text("Too few trials are done for any point of a curve.", "lead")
        return
    labels = manifest.labels()
    telling = telling_datasets(run)
    curves = curves[curves["dataset"].isin(telling)]
    for arm, question in _QUESTIONS.items():
        said = [f"{labels[name]}, {model}: {words}" for name, model, words in advice(curves, arm)]
        if said:
            yield from (Text(question, "heading"), Points(said))
    if curves["claimed"][curves["arm"] == DELETED].any():
        yield Text(_TWO_ARMS, "muted")
    if (curves.dropna(subset="cost")["clustered_by"] == "text").any():
        yield Text(_FEW_PEOPLE, "notice")


def _sections(run: Run) -> Iterator[Section]:
    """The figure and the table of the curves."""
    manifest, curves = manifest_of(run), table_of(run, CURVES).dropna(subset="cost")
    if curves.empty:
        return
    curves = curves.assign(dataset=curves["dataset"].map(manifest.labels()))
    caption = (
        "How much a person's error rises under {}, with 95% intervals. Anonymised ratings still "
        "say what the texts are like; deleted ones are lost altogether. A rise is claimed only if "
        f"it is over {LEAST_COST:.0%}, as the arm's first is, and its interval excludes zero."
    )
    plots = [
        Plot(
            f"withholding-{number}",
            caption.format(name),
            Curves(rows.rename(columns=_AXES), ("Ratings kept", "Rise in error"), percent=True),
        )
        for number, (name, rows) in enumerate(curves.groupby("algorithm"), 1)
    ]
    columns = {each: (each.capitalize(), "") for each in ("dataset", "algorithm", "arm")}
    columns |= {"kept": ("Kept", COUNT), "nmse": ("NMSE", ERROR), "nmse_full": ("With all", ERROR)}
    columns |= {"cost": ("Cost", "+.1%"), "ci_low": ("From", "+.1%"), "ci_high": ("To", "+.1%")}
    columns |= {"claimed": ("Claimed", "")}
    curves["claimed"] = curves["claimed"].map({True: "yes", False: "no"})
    table = Table.picked(
        "withholding", "Every point of the curves.", curves, columns, "The numbers"
    )
    yield from section("curves", "The curves", [*plots, table])


def advice(curves: pd.DataFrame, arm: str) -> Iterator[tuple[str, str, str]]:
    """Yield each dataset and algorithm, with sentences on what one arm costs."""
    points = curves[curves["arm"] == arm].sort_values("kept")
    for (dataset, algorithm), curve in points.groupby(["dataset", "algorithm"]):
        reason = curve["nothing_to_tell"].iloc[0]
        if not reason:
            yield str(dataset), str(algorithm), _advice(curve, arm)
        elif arm == ANONYMISED:
            yield str(dataset), str(algorithm), f"There is nothing to tell: {reason}."


def _advice(curve: pd.DataFrame, arm: str) -> str:
    """Only anonymising says how many ratings to buy of one person: deleting thins the texts too."""
    costly = curve[curve["claimed"]]
    if costly.empty:
        return f"No cost was found{_at_most(curve)}."
    first, last = costly.iloc[0], costly.iloc[-1]
    enough = curve[curve["kept"] > last["kept"]]
    if arm == ANONYMISED:
        said = f"With {counted(first['kept'], 'rating')} under their own id"
    else:
        said = f"With {counted(first['kept'], 'rating')} left"
    cost = Estimate.in_row(dict(first), "cost", "ci")
    said += f", a person's error is up {with_interval(cost, '.0%')}."
    if enough.empty:
        if len(costly) > 1:
            said += f" At {last['kept']} it is still {last['cost']:.0%} higher."
        if arm == ANONYMISED:
            said += f" More than {last['kept']} per annotator are worth buying."
        return said
    kept = enough["kept"].iloc[0]
    if arm == ANONYMISED:
        said += f" Buy at least {kept} per annotator: from there"
    else:
        said += f" From {kept}"
    return f"{said} on no cost is found{_at_most(enough)}."


def _at_most(points: pd.DataFrame) -> str:
    most = points["ci_high"].max()
    if np.isnan(most):
        return ""
    return f" (it could be up to {max(most, 0):z.0%})"
