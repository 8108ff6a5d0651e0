"""What `manifest.json` holds. Changing these records changes the format of run folders."""

import os
import platform
from importlib.metadata import PackageNotFoundError, version
from typing import Any, Literal

import pandas as pd
from pydantic import Field

from perspectivist.data.origin import Origin
from perspectivist.data.scale import Scale, Words
from perspectivist.errors import by_reason
from perspectivist.evaluation.scores import METRICS
from perspectivist.io.guard import FolderFormat
from perspectivist.measures.hypotheses.summary import label
from perspectivist.records import Record

# Each version only added fields, so the same records read all of them.
FORMAT = FolderFormat("perspectivist-run", 4, "manifest.json")
MAIN_JOB, LEARNING_JOB = "run", "run --known"
SCORED = "outside-"
# The detail that names the columns which `score` read.
SCORED_COLUMNS = "scored_columns"
# The detail of a scored file that repeats every test rating.
REPEATS_RATINGS = "repeats_test_ratings"
# The details of a tuned trial: the id of the candidate whose options it has, and what chose it.
CHOSEN_CANDIDATE, TUNED_ON = "chosen_candidate", "tuned_on"
# The detail of a tuned trial that is scored on the dev ratings which chose it.
TUNED_ON_SCORED = "tuned_on_scored_ratings"
# The detail of a study's variant: its algorithm, with the options that it fixes.
VARIANT_OF = "variant_of"
CANDIDATE = "candidate-"

Status = Literal["done", "failed", "skipped"]

_PACKAGES = (
    "perspectivist",
    "numpy",
    "scipy",
    "pandas",
    "pyarrow",
    "numba",
    "scikit-learn",
    "torch",
    "transformers",
    "tabfm",
    "ray",
    "mlflow",
)


class TrialRecord(Record):
    """How a trial ended.

    Attributes:
        shard: The key of its ratings.
        variant: Its options that differ from the defaults; of a candidate, the tuned ones.
        tuned: The names of the options that are chosen on dev.
        condition: What its analysis varied between trials.
        reason: Why it failed or was skipped.
        metrics: Its test errors.
        intervals: The 95% interval of those that are the field's metrics.
        details: What the algorithm chose.
        warnings: The fallbacks that the algorithm took.
        gpu_share: The share of a card that it held.
        out_of_memory: Whether it failed for lack of memory on that card.
        worker: The host and process that ran it.
        traceback: Where it failed.
    """

    trial_id: str
    dataset: str
    algorithm: str
    algorithm_family: str
    options: dict[str, Any]
    seed: int
    status: Status
    shard: str = ""
    variant: str = ""
    tuned: tuple[str, ...] = ()
    condition: dict[str, int | str] = Field(default_factory=dict)
    reason: str | None = None
    seconds: float = 0.0
    metrics: dict[str, float] = Field(default_factory=dict)
    intervals: dict[str, tuple[float, float]] = Field(default_factory=dict)
    details: dict[str, int | float | str] = Field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    gpu_share: float = 0.0
    out_of_memory: bool = False
    worker: str | None = None
    traceback: str | None = None

    @property
    def label(self) -> str:
        return label(self.algorithm, self.variant)

    @property
    def is_scored(self) -> bool:
        """Whether its predictions were made elsewhere, and added by `score`."""
        return self.trial_id.startswith(SCORED)

    @property
    def is_candidate(self) -> bool:
        """Whether it is a candidate of a search, and so was scored on dev."""
        return self.trial_id.startswith(CANDIDATE)

    @property
    def case(self) -> str:
        """The seed and the condition, in words."""
        return ", ".join(f"{k} {v}" for k, v in ({"seed": self.seed} | self.condition).items())


class DatasetRecord(Origin):
    """A dataset as it was cleaned and split under one seed."""

    key: str = ""
    source_digest: str = ""  # Decides the pseudonyms.
    seed: int
    split: str = "paper"
    known: int = 0
    scale: tuple[float, float]
    scale_kind: str = Scale.kind
    words: Words = ()
    descriptions: tuple[str, ...] = ()  # The keys of its attributes, fields and features.
    texts: int
    annotators: int
    ratings: int
    test_ratings: int
    has_items: bool
    warnings: tuple[str, ...]
    worker: str

    @property
    def population(self) -> str:
        """Within one, an id is one person: a family of the catalogue, or all of a user's files."""
        return self.family if self.in_catalogue else ""

    def rating_scale(self) -> Scale:
        return Scale.of_kind(self.scale_kind, *self.scale, self.words)


class Manifest(Record):
    """A run's table of contents. Until it is `complete`, it lists only trials that have ended.

    Attributes:
        experiment: The name of the analysis.
        measures_key: Changes whenever the ratings alone would be measured differently. It is empty
            until those tables are stored.
        analysis_key: Changes whenever the same trials would be concluded differently.
        left_out: Why each dataset that could not take part was left out.
        outputs: The names of the tables and records that the analysis stored.
        candidates: Those of the tuned variants that have ended. Their metrics are of dev.
    """

    format: str = FORMAT.name
    format_version: int = FORMAT.version
    run_id: str
    experiment: str = MAIN_JOB
    measures_key: str = ""
    analysis_key: str = ""
    outputs: tuple[str, ...] = ()
    complete: bool
    config: dict[str, Any]
    versions: dict[str, str]
    datasets: tuple[DatasetRecord, ...]
    trials: tuple[TrialRecord, ...]
    left_out: dict[str, str] = Field(default_factory=dict)
    candidates: tuple[TrialRecord, ...] = ()

    @property
    def is_public(self) -> bool:
        """Whether all its datasets are of the catalogue."""
        return all(dataset.in_catalogue for dataset in self.datasets)

    @property
    def known_counts(self) -> list[int]:
        """The numbers of known ratings, if the run is a learning curve."""
        return list(self.config["known"]) if self.experiment == LEARNING_JOB else []

    def labels(self) -> dict[str, str]:
        """Each dataset's name as people should see it: marked if partial or simulated."""
        return {dataset.name: dataset.label for dataset in self.datasets}

    def with_status(self, status: Status) -> list[TrialRecord]:
        return [trial for trial in self.trials if trial.status == status]

    def skipped_datasets(self) -> dict[str, str]:
        """Why each dataset that had no trial was left out."""
        names = self.labels()
        skipped = self.with_status("skipped")
        return {each.dataset: each.reason or "" for each in skipped if each.dataset not in names}

    def first_datasets(self) -> list[DatasetRecord]:
        """Each dataset once, as it was under the first seed."""
        return [each for each in self.datasets if each.seed == self.config["seed"]]

    def skipped_algorithms(self) -> dict[str, list[str]]:
        """The algorithms that were skipped on datasets that are there, by reason."""
        names, skipped = self.labels(), self.with_status("skipped")
        return by_reason((t.algorithm, t.reason or "") for t in skipped if t.dataset in names)

    def algorithms(self) -> dict[str, str]:
        """The label of each algorithm that has a trial which is done."""
        return {trial.algorithm: trial.label for trial in self.with_status("done")}

    def scores(self) -> pd.DataFrame:
        """The field's metrics by dataset and algorithm. Values and bounds are means over seeds.

        Trials under different conditions are kept apart, by a column for each.
        """
        done = sorted(self.with_status("done"), key=lambda trial: (trial.dataset, trial.algorithm))
        varied = list(dict.fromkeys(name for trial in done for name in trial.condition))
        keys, unknown, rows = ["dataset", "algorithm", *varied, "metric"], (float("nan"),) * 2, []
        for trial in done:
            which = trial.dataset, trial.algorithm, *map(trial.condition.get, varied)
            for name in filter(trial.metrics.__contains__, METRICS):
                rows.append(
                    (*which, name, trial.metrics[name], *trial.intervals.get(name, unknown))
                )
        table = pd.DataFrame(rows, columns=[*keys, "value", "ci_low", "ci_high"])
        return table.groupby(keys, sort=False, dropna=False).mean().reset_index()

    def warnings(self) -> list[str]:
        """The warnings of the splits and the algorithms, each once."""
        labels = self.labels()
        said = [f"{each.label}: {warning}" for each in self.datasets for warning in each.warnings]
        where: dict[tuple[str, str], dict[str, None]] = {}
        for trial in self.trials:
            for warning in trial.warnings:
                where.setdefault((trial.label, warning), {})[labels[trial.dataset]] = None
        said += [f"{who} on {', '.join(on)}: {warning}" for (who, warning), on in where.items()]
        return list(dict.fromkeys(said))


def versions() -> dict[str, str]:
    """The versions of Python and of those packages that affect a run and are installed."""
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            continue
    return found


def this_worker() -> str:
    """The host and the process."""
    return f"{platform.node()}:{os.getpid()}"
