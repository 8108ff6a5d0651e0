"""Withdrawing the metrics that an earlier release got wrong. The rest of such a trial holds."""

from collections.abc import Collection

import numpy as np

from perspectivist.data.categories import Categories
from perspectivist.data.scale import Scale
from perspectivist.data.splits import cross_fits
from perspectivist.evaluation.scores import LABEL_METRICS, SOFT_LABEL_METRICS
from perspectivist.runs.folder import PREDICTIONS, RunFolder
from perspectivist.runs.manifest import Manifest, TrialRecord
from perspectivist.runs.parts import read_table

# The detail that names the columns which `score` read. Earlier releases did not store it.
SCORED_COLUMNS = "scored_columns"

_LABELS_WERE_IGNORED = (
    "An earlier release took its labels from its probabilities, and not from its predictions. The "
    "metrics of labels are left out until you score the file again."
)
_LABELS_MAY_BE_IGNORED = (
    "An earlier release took its labels from its probabilities. If the file also gave a label or "
    "a prediction, score it again."
)


def corrected(manifest: Manifest, folder: RunFolder) -> Manifest:
    """The manifest without the metrics that are known to be wrong."""
    scales = {dataset.name: dataset.rating_scale() for dataset in manifest.datasets}
    is_cross_fitted = cross_fits(manifest.config.get("split") or "")
    trials = []
    for trial in manifest.trials:
        if is_cross_fitted:
            trial = _without(trial, SOFT_LABEL_METRICS)
        is_unchecked = SCORED_COLUMNS not in trial.details and "accuracy" in trial.metrics
        if trial.is_scored and is_unchecked and trial.dataset in scales:
            trial = _with_labels_checked(trial, scales[trial.dataset], folder)
        trials.append(trial)
    return manifest.model_copy(update={"trials": tuple(trials)})


def _with_labels_checked(trial: TrialRecord, scale: Scale, folder: RunFolder) -> TrialRecord:
    """The file is gone, so the stored predictions must show whether it had probabilities."""
    path = folder.part(PREDICTIONS, trial.trial_id)
    if not path.exists():
        return trial
    rows = read_table(path, columns=["prediction", "predicted_rating", "loss"]).to_pandas()
    if isinstance(scale, Categories):
        were_certain = rows["loss"].isin([0, 1]).all()
        return trial if were_certain else _warned(trial, _LABELS_MAY_BE_IGNORED)
    gaps = (rows["prediction"] - rows["predicted_rating"]).abs()
    if gaps.max() <= 0.5:
        return trial
    # The mean of a distribution is seldom a whole step, so these predictions were given.
    if np.all(rows["prediction"] % 1 == 0):
        return _warned(_without(trial, LABEL_METRICS), _LABELS_WERE_IGNORED)
    return _warned(trial, _LABELS_MAY_BE_IGNORED)


def _without(trial: TrialRecord, names: Collection[str]) -> TrialRecord:
    metrics = {name: value for name, value in trial.metrics.items() if name not in names}
    intervals = {name: bounds for name, bounds in trial.intervals.items() if name not in names}
    return trial.model_copy(update={"metrics": metrics, "intervals": intervals})


def _warned(trial: TrialRecord, warning: str) -> TrialRecord:
    return trial.model_copy(update={"warnings": tuple(dict.fromkeys([*trial.warnings, warning]))})
