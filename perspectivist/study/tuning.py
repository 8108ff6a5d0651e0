"""From a search's candidates to the one trial that is scored on test."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from perspectivist.data.scale import Scale
from perspectivist.evaluation.candidates import best_of
from perspectivist.evaluation.scores import own_metric
from perspectivist.runs.folder import CANDIDATES, RunFolder
from perspectivist.runs.manifest import CHOSEN_CANDIDATE, TUNED_ON, TUNED_ON_SCORED, TrialRecord
from perspectivist.runs.trials import Trial, TrialJob
from perspectivist.study.config import Settings

_FLATTERED = (
    "Its options were chosen on the dev ratings that it is scored on, so its score is too good, "
    "and no fair comparison with an untuned model's. A test part gives one."
)


def candidates_of(trials: Iterable[Trial]) -> list[Trial]:
    """The candidates of these trials. The seeds of one dataset share theirs."""
    by_id = {candidate.trial_id: candidate for trial in trials for candidate in trial.candidates}
    return list(by_id.values())


def ended_candidates(trials: Iterable[Trial], folder: RunFolder) -> dict[str, TrialRecord]:
    """The stored records of these trials' candidates, by id."""
    candidates = candidates_of(trials)
    if not candidates:
        return {}
    stored = {part.stem for part in folder.parts(CANDIDATES)}
    ended = {}
    for candidate in candidates:
        record = TrialJob(candidate, folder).outcome() if candidate.trial_id in stored else None
        if record:
            # Its number, and which options are tuned, are no part of its id and may have changed.
            labels = {"condition", "variant", "tuned"}
            current = candidate.record(record.status).model_dump(include=labels)
            ended[record.trial_id] = record.model_copy(update=current)
    return ended


def unscored_candidates(
    trials: Sequence[Trial], ended_trials: Collection[str], ended: Mapping[str, TrialRecord]
) -> list[Trial]:
    """The candidates to run. Once a search has had its turn on test, no failure is tried again."""
    closed = candidates_of(trial for trial in trials if trial.trial_id in ended_trials)
    over = {candidate.trial_id for candidate in closed} & ended.keys()
    over |= {key for key, record in ended.items() if record.status == "done"}
    wanted = candidates_of(trial for trial in trials if trial.trial_id not in ended_trials)
    return [candidate for candidate in wanted if candidate.trial_id not in over]


def with_winner(
    trial: Trial, ended: Mapping[str, TrialRecord], scale: Scale, config: Settings
) -> Trial | None:
    """A tuned trial with the options of its best candidate. None if no candidate is done."""
    done = [each for each in trial.candidates if ended[each.trial_id].status == "done"]
    if not done:
        return None
    scores = [ended[candidate.trial_id].metrics for candidate in done]
    metric = config.metric or own_metric(scale, scores[0])
    winner = done[best_of(scores, metric)]
    details = {**trial.details, CHOSEN_CANDIDATE: winner.trial_id, TUNED_ON: metric}
    warnings = []
    if config.score_on == "dev":
        details[TUNED_ON_SCORED] = "yes"
        warnings.append(_FLATTERED)
    if len(done) < len(trial.candidates):
        lost = f"{len(trial.candidates) - len(done)} of its {len(trial.candidates)} candidates"
        warnings.append(f"{lost} did not finish, so the best of the others was scored.")
    return replace(
        trial,
        choice=replace(winner.choice, refit_on_dev=trial.choice.refit_on_dev),
        cost=winner.cost,
        candidates=(),
        details=details,
        warnings=tuple(warnings),
    )
