"""Reading the folders of earlier formats as today's, without what those releases got wrong.

Each function here leaves a current folder's content as it is, and changes no file. `report`,
`score` and a resumed study also compute again whatever the folder allows: see `study/refresh.py`.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray
from perspectivist.data.categories import Categories
from perspectivist.data.scale import Scale
from perspectivist.data.splits import cross_fits
from perspectivist.evaluation.scores import LABEL_METRICS, SOFT_LABEL_METRICS
from perspectivist.io.files import read_frame
from perspectivist.measures.hypotheses.summary import HYPOTHESES
from perspectivist.runs.folder import PREDICTIONS, RunFolder
from perspectivist.runs.manifest import FORMAT, MAIN_JOB, SCORED_COLUMNS, Manifest, TrialRecord
from perspectivist.runs.ownership import Ownership
from perspectivist.runs.parts import read_table
from perspectivist.runs.schema import Schema
from perspectivist.runs.tables import judges as judge_tables
from perspectivist.runs.tables.groups import ODDS
from perspectivist.runs.tables.models import GROUP_ERRORS
from perspectivist.runs.tables.panel import FLOORS, NOTES

# Tables that only earlier releases stored, by their analysis.
_RETIRED = {MAIN_JOB: ("annotator_verdicts", "repeats"), "groups": ("questions",)}
# Before this format, tests could reject too often.
_CALIBRATED_SINCE = 3
_OUTPUTS_LISTED_SINCE = 3
_OUTDATED = "An earlier release analysed this run, with tests that can mistake noise for a finding."
_ANALYSE_AGAIN = f"{_OUTDATED} `perspectivist report` on its folder analyses it again."
_REPEAT_IT = f"{_OUTDATED} Repeat the command that made it: no trial will be redone."
_P_VALUES = ("p", "p_holm", "p_one_sided", "p_two_sided", "p_two_sided_holm")
_JUDGE = ["question", "judge"]
_JUDGES_SCORES = "winning_rate|advantage|least_epsilon|^(accuracy|kappa|correlation)$"
_LABELS_WERE_IGNORED = (
    "An earlier release took its labels from its probabilities, and not from its predictions. The "
    "metrics of labels are left out until you score the file again."
)
_LABELS_MAY_BE_IGNORED = (
    "An earlier release took its labels from its probabilities. If the file also gave a label or "
    "a prediction, score it again."
)


def is_outdated(manifest: Manifest) -> bool:
    """Whether an earlier release wrote a folder's tables."""
    return manifest.format_version < FORMAT.version


def retired_outputs(folder: RunFolder, manifest: Manifest) -> list[str]:
    """The unedited tables of an earlier release that no topic stores any more."""
    owner = Ownership(folder.path)
    retired = _RETIRED.get(manifest.experiment, ())
    return [name for name in retired if owner.is_ours(folder.output(name).name)]


def migrated_manifest(manifest: Manifest, folder: RunFolder) -> Manifest:
    """The manifest without the metrics that are known to be wrong. The rest of a trial holds."""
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


def migrated_summary(summary: dict[str, Any], manifest: Manifest) -> dict[str, Any]:
    """A stored summary with its estimates, and null for each p-value that we distrust."""
    if not is_outdated(manifest):
        return summary
    summary = {
        key: value for key, value in summary.items() if key not in ("verdicts", "calibrated")
    }
    withheld = summary["regression"].get("withheld", {})
    summary["tells_anything"] = summary.get("nothing_to_tell") not in withheld.values()
    if manifest.format_version < _CALIBRATED_SINCE:
        summary = _without_p_values(summary) | {"groups": None}
        summary["regression"]["withheld"] = dict.fromkeys(HYPOTHESES, _ANALYSE_AGAIN)
        summary["warnings"] = [_ANALYSE_AGAIN, *summary["warnings"]]
    elif manifest.config["split"] == "given":
        # Its leads may be those of a model that alone learnt from dev.
        summary["comparisons"] = _without_p_values(summary["comparisons"])
        summary["warnings"] = [_ANALYSE_AGAIN, *summary["warnings"]]
    return summary


def _without_p_values(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_p_values(part) for part in value]
    if not isinstance(value, dict):
        return value
    is_test = "ci" in value
    return {
        key: None if is_test and key in _P_VALUES else _without_p_values(part)
        for key, part in value.items()
    }


def migrated_table(schema: Schema, folder: RunFolder, manifest: Manifest) -> pd.DataFrame:
    """An earlier format's table in today's schema. What it lacked is null, or has no rows."""
    rows = _stored(schema, folder, manifest)
    if schema is NOTES:
        rows = _migrated_notes(rows, manifest)
    if rows.empty:
        return schema.empty()
    if schema is GROUP_ERRORS and manifest.format_version < _CALIBRATED_SINCE:
        rows = rows.assign(gap_p=np.nan, adjusted_gap_p=np.nan)
    if schema is ODDS and "outcome" not in rows:
        rows = rows.assign(outcome="a positive rating")
    if schema in judge_tables.TABLES:
        rows = _migrated_judges_table(schema, rows, folder, manifest)
    return schema.checked(_with_names(rows, manifest).reindex(columns=[*schema.columns]))


def _stored(schema: Schema, folder: RunFolder, manifest: Manifest) -> pd.DataFrame:
    """Earlier releases stored no table without rows, and `run` called its floors `repeats`."""
    path = folder.output("repeats" if schema is FLOORS else schema)
    # A file that merely has the name of a later release's table is the user's.
    if manifest.format_version < _OUTPUTS_LISTED_SINCE:
        is_ours = Ownership(folder.path).is_ours(path.name)
    else:
        is_ours = path.stem in manifest.outputs
    return read_frame(path) if is_ours and path.exists() else pd.DataFrame()


def _migrated_notes(notes: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    said = [*notes.get("note", ())]
    # Its folder does not hold who is in which group, so only its own command can test it again.
    if manifest.experiment == "groups" and manifest.format_version < _CALIBRATED_SINCE:
        said.insert(0, _REPEAT_IT)
    # Under `run`, all notes were about attributes.
    topic = "attributes" if manifest.experiment == MAIN_JOB else "screening"
    return pd.DataFrame({"topic": topic, "note": [*dict.fromkeys(said)]})


def _with_names(rows: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """A table had either a dataset's name or its question's, and sometimes one for the other."""
    questions = {dataset.name: dataset.short_name for dataset in manifest.datasets}
    if "dataset" not in rows and "question" in rows:
        datasets = {question: name for name, question in questions.items()}
        return rows.assign(dataset=rows["question"].replace(datasets))
    if "question" not in rows and "dataset" in rows:
        return rows.assign(question=rows["dataset"].replace(questions))
    return rows


def _migrated_judges_table(
    schema: Schema, rows: pd.DataFrame, folder: RunFolder, manifest: Manifest
) -> pd.DataFrame:
    """Format 3 kept no answers, so its judges cannot be scored again.

    A judge without a readable answer loses its scores. One with some unreadable answers loses its
    correlation, which those answers helped to make.
    """
    judges = _stored(judge_tables.JUDGES, folder, manifest)
    unread, partly_read = judges[judges["answered"] == 0], judges[judges["off_scale"] > 0]
    if schema is judge_tables.QUESTIONS:
        return rows.assign(clusters=0)
    if schema is judge_tables.JUDGES:
        return _with_verdicts(rows, folder, manifest)
    if schema is judge_tables.PAIRS:
        for side in ("first", "second"):
            rows = rows[~_is_about(rows.rename(columns={side: "judge"}), unread)]
        return rows
    if schema is judge_tables.AGREEMENT:
        rows = rows[~(_is_about(rows, partly_read) & (rows["measure"] == "correlation"))]
    if schema is judge_tables.STRAYS:
        return rows
    return rows[~_is_about(rows, unread)]


def _with_verdicts(judges: pd.DataFrame, folder: RunFolder, manifest: Manifest) -> pd.DataFrame:
    """No judge is approved, since its recall was never measured."""
    if "verdict" in judges:
        return judges
    agreement = _stored(judge_tables.AGREEMENT, folder, manifest)
    shares = _stored(judge_tables.SHARES, folder, manifest)
    verdicts = pd.DataFrame(
        [_verdict_columns(judge, agreement, shares) for judge in judges.to_dict("records")]
    )
    judges = judges.drop(columns=["passes", "strict_passes"]).join(verdicts).assign(problem="")
    is_unread = judges["answered"] == 0
    judges.loc[is_unread, judges.filter(regex=_JUDGES_SCORES).columns] = np.nan
    judges.loc[is_unread, ["tested", "strict_tested"]] = 0
    judges.loc[judges["off_scale"] > 0, "correlation"] = np.nan
    return judges


def _verdict_columns(
    judge: Mapping[Any, Any], agreement: pd.DataFrame, shares: pd.DataFrame
) -> Mapping[str, object]:
    """A no stands if the judge was clearly behind, and nothing suggests that it was misread."""
    from perspectivist.measures.judges.alt_test import PASS_MARK  # With it, SciPy's statistics.
    from perspectivist.measures.judges.signoff import Reason
    from perspectivist.readers.values.orders import side_of

    if not judge["answered"]:
        return Reason.UNREAD.columns()
    own = pd.DataFrame([judge])
    measure = "kappa" if judge["scoring"] == "accuracy" else "correlation"
    scores = agreement[_is_about(agreement, own) & (agreement["measure"] == measure)]
    is_behind = judge["winning_rate"] < PASS_MARK and (scores["difference_high"] < 0).any()
    by_side = {}
    if len(shares):
        answers = shares[_is_about(shares, own)]
        by_side = dict(
            zip(answers["answer"].str.lower().map(side_of), answers["share"], strict=True)
        )
    # Its code 1, for the first side, was read as a tie.
    may_be_coded = by_side.keys() == {"0", "1", "2"} and by_side["1"] >= by_side["0"]
    if is_behind and not (judge["off_scale"] or judge["repeated"] or may_be_coded):
        return Reason.BEHIND.columns()
    return Reason.EARLIER_RELEASE.columns()


def _is_about(rows: pd.DataFrame, judges: pd.DataFrame) -> BoolArray:
    return pd.MultiIndex.from_frame(rows[_JUDGE]).isin(pd.MultiIndex.from_frame(judges[_JUDGE]))
