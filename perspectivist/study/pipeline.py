"""Carrying out a plan: shards, measures, trials and conclusions, redoing nothing that is done."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from uuid import uuid4

from perspectivist.data.annotations import without_test_part
from perspectivist.errors import PerspectivistError
from perspectivist.runs.folder import (
    CANDIDATES,
    DESCRIPTIONS,
    PREDICTIONS,
    RATINGS,
    TRIALS,
    RunFolder,
    Stored,
    name_of,
)
from perspectivist.runs.manifest import DatasetRecord, Manifest, TrialRecord, versions
from perspectivist.runs.migrations import migrated_manifest, retired_outputs
from perspectivist.runs.pseudonyms import keep_key
from perspectivist.runs.shards import Dataset, Shard, describe_shard
from perspectivist.runs.trials import Trial, TrialJob, scored_trials
from perspectivist.study.executor import Executor, Observer
from perspectivist.study.measuring import concluded, measured
from perspectivist.study.plan import Plan
from perspectivist.study.result import Run
from perspectivist.study.subject import Subject
from perspectivist.study.trials import Trials
from perspectivist.study.tuning import (
    candidates_of,
    ended_candidates,
    unscored_candidates,
    with_winner,
)

# Besides the fits: scoring and storing a trial, and measuring and concluding a small dataset.
_SECONDS_PER_TRIAL, _SECONDS_PER_DATASET = 0.06, 0.4


def execute(
    plan: Plan,
    folder: RunFolder,
    executor: Executor,
    observers: Sequence[Observer] = (),
    report: Callable[[Run], object] = lambda _: None,
) -> Run:
    """Bring a claimed folder to the state of the plan, and `report` while tracking catches up."""
    with executor.session(folder) as tracker:
        run = _Pipeline(plan, folder, executor, [tracker, *observers]).run()
        report(run)
        return run


def done_already(plan: Plan, folder: RunFolder) -> dict[str, TrialRecord]:
    """The records of the planned trials that need not run again, by id."""
    stored = {part.stem for part in folder.parts(TRIALS)}
    outcomes = (TrialJob(each, folder).outcome() for each in plan.trials if each.trial_id in stored)
    return {each.trial_id: each for each in outcomes if each and each.status == "done"}


def work_done(plan: Plan, folder: RunFolder) -> set[str]:
    """The ids of the planned trials and candidates that need not run again."""
    candidates = ended_candidates(plan.trials, folder).values()
    return {*done_already(plan, folder), *(c.trial_id for c in candidates if c.status == "done")}


def work_ahead(plan: Plan, done: Collection[str]) -> list[Trial]:
    """The trials that are not done, after their candidates that are not."""
    pending = [trial for trial in plan.trials if trial.trial_id not in done]
    return [*(each for each in candidates_of(pending) if each.trial_id not in done), *pending]


def seconds_ahead(plan: Plan, done: Collection[str]) -> float | None:
    """Roughly how long the rest of a plan takes on one core. None if an algorithm does not say."""
    pending = work_ahead(plan, done)
    if not all(trial.choice.states_cost for trial in pending):
        return None
    of_trials = sum(trial.cost.seconds * trial.cost.cpus + _SECONDS_PER_TRIAL for trial in pending)
    return of_trials + _SECONDS_PER_DATASET * len(plan.datasets.held) * bool(pending)


class _Pipeline:
    def __init__(
        self, plan: Plan, folder: RunFolder, executor: Executor, observers: list[Observer]
    ) -> None:
        self._plan = plan
        self._folder = folder
        self._executor = executor
        self._observers = observers
        self._previous = folder.read_manifest()
        self._run_id = self._previous.run_id if self._previous else uuid4().hex
        self._outputs = self._previous.outputs if self._previous else ()
        self._versions = versions()
        self._is_measured = self._were_measured()
        self._ended = done_already(plan, folder)
        self._candidates = ended_candidates(plan.trials, folder)
        self._datasets: dict[Shard, DatasetRecord] = {}
        scored = scored_trials(folder, {shard.key for shard in plan.shards})
        self._scored = [each for each in scored if each.algorithm not in plan.config.set]

    def run(self) -> Run:
        is_concluded = self._is_concluded()
        if not is_concluded:
            self._executor.admit(work_ahead(self._plan, self._ended))
        # A folder of an earlier release has its key only in the ratings that may now be set aside.
        keep_key(self._folder, (), self._plan.key)
        # Even with the same trials, the report's account of the data may change.
        self._folder.discard_report()
        if not is_concluded:
            self._discard_outdated()
        self._set_aside_other_studies()
        self._prepare(is_concluded)
        if not self._is_measured:
            self._measure()
        for dataset in self._plan.datasets.held.values():
            dataset.release()
        if not is_concluded:
            self._tell_of_measures()
            candidates = unscored_candidates(self._plan.trials, self._ended, self._candidates)
            self._run(candidates, self._candidate_ended)
            self._run(self._with_chosen_options(), self._trial_ended)
            self._conclude()
        run = Run(self._folder, self._save(complete=True))
        for observer in self._observers:
            observer.finished(run)
        return run

    def _were_measured(self) -> bool:
        """Whether the folder has this plan's tables that need no trial."""
        if not self._previous or self._previous.measures_key != self._plan.measures_key:
            return False
        return all(self._folder.output(table).exists() for table in self._plan.analysis.tables)

    def _is_concluded(self) -> bool:
        """Whether exactly these trials are done, and were analysed together."""
        if not self._previous or not self._previous.complete or not self._is_measured:
            return False
        if self._previous.analysis_key != self._plan.analysis_key:
            return False
        planned = {trial.trial_id for trial in self._plan.trials}
        analysed = {trial.trial_id for trial in self._previous.with_status("done")}
        stored = all(self._folder.output(name).exists() for name in self._outputs)
        scored = {trial.trial_id for trial in self._scored}
        return stored and planned == set(self._ended) and planned | scored == analysed

    def _discard_outdated(self) -> None:
        analysis = self._plan.analysis
        if self._is_measured:
            self._folder.discard(analysis.trial_outputs)
            self._outputs = tuple(table.name for table in analysis.tables)
        else:
            earlier = retired_outputs(self._folder, self._previous) if self._previous else ()
            self._folder.discard([*analysis.outputs, *earlier])
            self._outputs = ()
        self._save(complete=False)

    def _set_aside_other_studies(self) -> None:
        trial_ids = {trial.trial_id for trial in self._plan.trials}
        trial_ids |= {trial.trial_id for trial in self._scored}
        self._folder.keep_only(RATINGS, {shard.key for shard in self._plan.shards})
        described = {key for shard in self._plan.shards for key in shard.descriptions}
        if described or self._folder.parts(DESCRIPTIONS):
            self._folder.keep_only(DESCRIPTIONS, described)
        candidates = {candidate.trial_id for candidate in candidates_of(self._plan.trials)}
        if candidates or self._folder.parts(CANDIDATES):
            self._folder.keep_only(CANDIDATES, candidates)
            self._candidates = ended_candidates(self._plan.trials, self._folder)
        self._folder.keep_only(PREDICTIONS, trial_ids)
        superseded = self._folder.keep_only(TRIALS, trial_ids)
        self._ended |= done_already(replace(self._plan, trials=self._pending()), self._folder)
        for observer in self._observers:
            observer.resumed(len(self._ended), superseded)

    def _prepare(self, is_concluded: bool) -> None:
        missing = [each for each in self._plan.shards if not self._described(each)]
        if missing:
            self._executor.prepare(missing, self._folder)
        manifest = self._save(complete=is_concluded)
        if len(manifest.datasets) < len(self._plan.shards):
            raise PerspectivistError(
                f"The workers' files did not arrive in {self._folder.path}. "
                "Give --out a folder that every node shares."
            )
        keep_key(self._folder, manifest.datasets, None)
        for observer in self._observers:
            observer.prepared(manifest)

    def _tell_of_measures(self) -> None:
        if self._pending():
            so_far = self._save(complete=False).model_copy(update={"complete": True, "trials": ()})
            for observer in self._observers:
                observer.measured(Run(self._folder, so_far))

    def _with_chosen_options(self) -> list[Trial]:
        """The pending trials. A tuned one gets its best candidate's options, or ends without."""
        ready = []
        for trial in self._pending():
            if not trial.candidates:
                ready.append(trial)
                continue
            scale = self._plan.datasets.held[trial.dataset].outline.scale
            tuned = with_winner(trial, self._candidates, scale, self._plan.config)
            if tuned:
                ready.append(tuned)
            else:
                job, first = TrialJob(trial, self._folder), trial.candidates[0].trial_id
                cause = self._candidates[first]
                job.end(cause.status, f"No candidate finished. The first: {cause.reason}")
                self._trial_ended(job)
        return ready

    def _run(self, trials: Sequence[Trial], ended: Callable[[TrialJob], None]) -> None:
        jobs = [TrialJob(trial, self._folder) for trial in trials]
        if not jobs:
            return
        stored = {part.stem for part in self._folder.parts(jobs[0].kind)}
        for job in jobs:
            if job.trial.trial_id in stored:
                job.forget()
        earlier = (*self._ended.values(), *self._candidates.values())
        proven = {each.algorithm for each in earlier if each.gpu_share}
        try:
            self._executor.try_out([job for job in jobs if job.trial.choice.slug not in proven])
            self._executor.run_trials(jobs, ended)
        except BaseException:
            # Only a courtesy, which must not hide the cause: the trials' own files are the record.
            with suppress(OSError, PerspectivistError):
                self._save(complete=False)
            raise

    def _pending(self) -> list[Trial]:
        return [trial for trial in self._plan.trials if trial.trial_id not in self._ended]

    def _measure(self) -> None:
        plan, datasets = self._plan, self._plan.datasets.held.values()
        options = plan.config.seed, plan.config.min_group, len(datasets), plan.config.score_on
        fetches = [partial(_subject, each, *options) for each in datasets]
        manifest, gather = self._save(complete=False), self._executor.gather
        self._store(measured(plan.analysis.topics, fetches, self._folder, manifest, gather))
        self._is_measured = True
        self._save(complete=False)

    def _conclude(self) -> None:
        manifest = self._save(complete=False)
        if manifest.with_status("done"):
            trials = Trials(self._folder, manifest, self._folder.table, self._executor.gather)
            self._store(concluded(self._plan.analysis.topics, trials))

    def _store(self, outputs: Stored) -> None:
        self._folder.store(outputs)
        self._outputs += tuple(map(name_of, outputs))

    def _candidate_ended(self, job: TrialJob) -> None:
        record = _outcome(job)
        self._candidates[record.trial_id] = record
        for observer in self._observers:
            observer.candidate_ended(record)

    def _trial_ended(self, job: TrialJob) -> None:
        record = _outcome(job)
        self._ended[record.trial_id] = record
        for observer in self._observers:
            observer.trial_ended(record)

    def _described(self, shard: Shard) -> DatasetRecord | None:
        if shard not in self._datasets and (record := describe_shard(shard, self._folder)):
            self._datasets[shard] = record
        return self._datasets.get(shard)

    def _save(self, *, complete: bool) -> Manifest:
        datasets = map(self._described, self._plan.shards)
        ended = (self._ended.get(trial.trial_id) for trial in self._plan.trials)
        tried = (self._candidates.get(each.trial_id) for each in candidates_of(self._plan.trials))
        manifest = Manifest(
            run_id=self._run_id,
            experiment=self._plan.analysis.name,
            measures_key=self._plan.measures_key if self._is_measured else "",
            analysis_key=self._plan.analysis_key,
            outputs=self._outputs,
            complete=complete,
            config=self._plan.config.model_dump(mode="json") | {**self._plan.analysis.options},
            versions=self._versions,
            datasets=tuple(filter(None, datasets)),
            left_out=self._plan.datasets.skipped,
            trials=(*filter(None, ended), *self._scored, *self._plan.skipped),
            candidates=tuple(filter(None, tried)),
        )
        manifest = migrated_manifest(manifest, self._folder)
        self._folder.write_manifest(manifest)
        return manifest


def _outcome(job: TrialJob) -> TrialRecord:
    return job.outcome() or job.trial.record(
        "failed", reason="Its result did not reach the run folder, which every node must share."
    )


def _subject(dataset: Dataset, seed: int, min_group: int, datasets: int, score_on: str) -> Subject:
    ratings = dataset.ratings()
    if score_on == "dev":
        # A report that quoted the test part's votes would steer its reader's choices.
        ratings = without_test_part(ratings)
    return Subject(ratings, seed, min_group, datasets)
