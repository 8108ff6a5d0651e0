"""The trials of `withhold`, and the curves that are drawn from them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray
from perspectivist.data.cleaning import clean
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings, in_order
from perspectivist.data.scale import Scale
from perspectivist.data.splits import FOLDS, Fold, Split, Splitter
from perspectivist.data.splitters import FixedFifth
from perspectivist.errors import InputError, listing
from perspectivist.evaluation.trial import Condition
from perspectivist.experiments.withholding import report
from perspectivist.experiments.withholding.costs import (
    ANONYMISED,
    CURVES,
    DELETED,
    FULL,
    confirmed,
    cost_of,
)
from perspectivist.inference.dependence import were_dealt_different_texts
from perspectivist.inference.estimation import sums_by
from perspectivist.inference.signal import nothing_to_tell, why_nothing_to_tell
from perspectivist.reporting.provenance import OWN_SPLIT
from perspectivist.runs.folder import RATINGS, RunFolder
from perspectivist.runs.manifest import Manifest, TrialRecord
from perspectivist.runs.shards import read_shard
from perspectivist.runs.trials import read_predictions
from perspectivist.seeds import generator
from perspectivist.study.analysis import NOTES, Analysis, Outputs, Tables
from perspectivist.study.config import Settings
from perspectivist.study.result import Run, manifest_of, table_of
from perspectivist.tasks import Gather, in_turn

KEPT = (0, 1, 5, 10, 20)

_FEWEST_PARTICIPANTS = 2
_PAIRED = ("seed", "text_id", "annotator", "rating")


@dataclass(frozen=True)
class Withholding:
    """Cuts annotators down to `kept` training ratings. The arm `FULL` cuts nothing.

    Attributes:
        arm: Whether withheld ratings are deleted, or each kept under a fresh annotator's id.
        kept: How many training ratings stay under an annotator's own id.
        fewest: How many training ratings an annotator needs to take part.
    """

    arm: str
    kept: int
    fewest: int

    @property
    def labels(self) -> dict[str, int | str]:
        return {"arm": self.arm} if self.arm == FULL else {"arm": self.arm, "kept": self.kept}

    @property
    def identity(self) -> object:
        return asdict(self)

    @property
    def fits(self) -> int:
        return 1 if self.arm == FULL else FOLDS

    def folds(self, split: Split, seed: int) -> Iterator[Fold]:
        people, taking_part = split.ratings.annotators, participants(split, self.fewest)
        if self.arm == FULL:
            yield Fold(split.train(), np.flatnonzero(split.is_test & taking_part[people.codes]))
            return
        # The same draws in every condition, so that a curve's points differ by `kept` alone.
        rng = generator(seed, "withholding")
        order, train = rng.permutation(np.flatnonzero(taking_part)), split.train()
        surplus = train.annotators.ranks(rng.random(len(train))) >= self.kept
        for fifth in range(min(FOLDS, len(order))):
            cut = np.isin(people.codes, order[fifth::FOLDS])
            withheld = cut[~split.is_test] & surplus
            left = train.take(~withheld) if self.arm == DELETED else _anonymised(train, withheld)
            yield Fold(left, np.flatnonzero(cut & split.is_test))


class Withhold(Analysis):
    """A trial for each arm and number of kept ratings, and one on all training ratings."""

    name = "withhold"
    outputs = (CURVES, NOTES)
    title = "What does sharing fewer ratings cost?"
    findings = staticmethod(report.findings)
    sections = staticmethod(report.sections)
    methods = staticmethod(report.methods)
    # Validation hardly tests the people who are cut, so it may leave their offsets unshrunk. That
    # would pass for a cost of withholding, even among identical annotators.
    presets: ClassVar = {
        "bias": dict.fromkeys(("text_strengths", "annotator_strengths"), "estimated")
    }

    def __init__(self, kept: str | Iterable[int] | None = None) -> None:
        self._kept = _counts(KEPT if kept is None else kept)
        self.options = {"kept": self._kept}
        # Half as many again, so that the last point of a curve still withholds something.
        self._fewest = max(self._kept[-1] + 1, self._kept[-1] * 3 // 2)

    def algorithms(self, settings: Settings) -> tuple[str, ...]:
        return ("bias", "chorus")

    def splitter(self, settings: Settings, datasets: Sequence[Ratings]) -> Splitter:
        if settings.split:
            raise InputError("withhold tests on a fixed fifth of the ratings. Remove the split.")
        return FixedFifth()

    def obstacle(self, ratings: Ratings, seeds: range) -> str | None:
        splits = (FixedFifth().split(clean(ratings, seed), seed) for seed in seeds)
        if min(participants(each, self._fewest).sum() for each in splits) >= _FEWEST_PARTICIPANTS:
            return None
        if reason := why_nothing_to_tell(clean(ratings, seeds[0])):
            return nothing_to_tell({ratings.origin.name: reason})
        return (
            f"Keeping {self._kept[-1]} ratings needs {_FEWEST_PARTICIPANTS} annotators with "
            f"{self._fewest} training ratings, or about {round(self._fewest / 0.8)} in all. "
            "Collect more, or lower --kept."
        )

    def conditions(self, ratings: Ratings) -> Sequence[Condition]:
        cuts = [(arm, kept) for arm in (ANONYMISED, DELETED) for kept in self._kept]
        return [Withholding(arm, kept, self._fewest) for arm, kept in [(FULL, 0), *cuts]]

    def describe(self, settings: Settings, datasets: Sequence[Ratings]) -> Tables:
        tables = Tables(len(datasets))
        for ratings in datasets:
            if ratings.parts is not None:
                tables.note(OWN_SPLIT, ratings.origin.name)
        return tables

    def conclude(self, folder: RunFolder, manifest: Manifest, gather: Gather) -> Outputs:
        trials: dict[tuple[str, str], list[TrialRecord]] = {}
        for trial in manifest.with_status("done"):
            trials.setdefault((trial.dataset, trial.algorithm), []).append(trial)
        scales = {each.name: each.rating_scale() for each in manifest.datasets}
        curves = gather(
            [partial(_curves, folder, each, scales[d]) for (d, _), each in trials.items()]
        )
        if (points := pd.DataFrame([point for curve in curves for point in curve])).empty:
            return {}
        arms = points.groupby(["dataset", "algorithm", "arm"])
        return {CURVES: points.assign(claimed=pd.concat(confirmed(each) for _, each in arms))}

    @classmethod
    def migrate(cls, run: Run) -> Outputs:
        outputs = cls().conclude(RunFolder(run.path), manifest_of(run), in_turn)
        curves = outputs.get(CURVES)
        if isinstance(curves, pd.DataFrame) and curves.equals(table_of(run, CURVES)):
            return {}
        return outputs


def _curves(folder: RunFolder, trials: Sequence[TrialRecord], scale: Scale) -> list[dict[str, Any]]:
    """The points of one dataset and algorithm. A seed counts if both compared trials are done."""
    errors: dict[tuple[int | str, int | str | None], list[pd.DataFrame]] = {}
    for trial in trials:
        rows = read_predictions(folder, trial, scale, _PAIRED).rename(columns={"loss": "error"})
        point = trial.condition["arm"], trial.condition.get("kept")
        errors.setdefault(point, []).append(rows[[*_PAIRED, "error"]])
    if (FULL, None) not in errors:
        return []
    full = pd.concat(errors.pop((FULL, None))).rename(columns={"error": "full"})
    about = trials[0].model_dump(include={"dataset", "algorithm"})
    first = full[full["seed"] == full["seed"].min()]
    shard = next(each.shard for each in trials if each.seed == first["seed"].iloc[0])
    reason = _why_no_cost(read_shard(folder.part(RATINGS, shard)), first)
    paired = {point: pd.concat(rows).merge(full) for point, rows in errors.items()}
    return [
        about | {"arm": arm, "kept": kept} | cost_of(rows, reason)
        for (arm, kept), rows in paired.items()
        if len(rows)
    ]


def _why_no_cost(split: Split, full: pd.DataFrame) -> str:
    """Why a curve would say nothing about people, given the errors with nothing withheld."""
    ratings = split.ratings
    if reason := why_nothing_to_tell(ratings, full["rating"].to_numpy(), full[["full"]].to_numpy()):
        return reason
    if were_dealt_different_texts(ratings):
        return (
            "the annotators were dealt different kinds of text, so knowing a person mostly tells a "
            "model which kind it has before it. Deal the texts at random"
        )
    texts, trained, people = ratings.texts, ~split.is_test, ratings.annotators
    sizes = texts.sums(trained)[texts.codes]
    rows = split.is_test & (sizes > 0) & people.names.isin(full["annotator"])[people.codes]
    points = ratings.scale.vectors(ratings.values)
    means = sums_by(texts.codes, points * trained[:, None])[texts.codes[rows]] / sizes[rows, None]
    # Where people hardly differ, a cost would be the model's own fault, divided by almost nothing.
    if rows.any() and full["full"].mean() > 2 * ((points[rows] - means) ** 2).sum(axis=1).mean():
        return "this model errs twice as much as each text's mean rating, even knowing everyone"
    return ""


def _counts(kept: str | Iterable[int]) -> list[int]:
    words = [str(each).strip() for each in (kept.split(",") if isinstance(kept, str) else kept)]
    if not words or not all(each.isdecimal() and len(each) < 10 for each in words):
        raise InputError(f"--kept takes counts of ratings, like 0,5,20; not {listing(words)}.")
    return sorted({int(each) for each in words})


def participants(split: Split, fewest: int) -> BoolArray:
    """For each annotator, whether they have a test rating and enough training ratings."""
    people = split.ratings.annotators
    return (people.sums(~split.is_test) >= fewest) & (people.sums(split.is_test) > 0)


def _anonymised(train: Ratings, withheld: BoolArray) -> Ratings:
    people, count = train.annotators, int(withheld.sum())
    # Longer than any real id, so that none is taken.
    prefix = "?" * people.names.str.len().max()
    names = Keys.encode([*people.names, *(f"{prefix}{number}" for number in range(count))])
    codes = people.codes.copy()
    codes[withheld] = people.count + np.arange(count)
    annotators = Keys(names.names, names.codes[codes])
    return in_order(replace(train, annotators=annotators))
