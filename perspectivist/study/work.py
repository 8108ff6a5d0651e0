"""The units of a study's work, each under a key of everything that affects it."""

import json
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Self

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import Cost
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Scheme
from perspectivist.evaluation.trial import Condition
from perspectivist.study.manifest import Status, TrialRecord


@dataclass(frozen=True, eq=False)
class Shard:
    """One dataset, to be cleaned and split under one seed."""

    key: str
    ratings: Ratings
    scheme: Scheme
    seed: int


@dataclass(frozen=True)
class Trial:
    """One dataset × algorithm × seed, and in some experiments one condition."""

    trial_id: str
    shard_key: str
    dataset: str
    choice: Choice
    seed: int
    cost: Cost
    condition: Condition | None

    @classmethod
    def of(
        cls,
        shard_key: str,
        dataset: str,
        choice: Choice,
        seed: int,
        cost: Cost,
        condition: Condition | None = None,
    ) -> Self:
        """A trial, under its key."""
        options = {k: v for k, v in choice.options.items() if k not in choice.incidental}
        changed = [condition.identity] if condition else []
        trial_id = key_of(shard_key, choice.slug, choice.family, choice.version, options, *changed)
        return cls(trial_id, shard_key, dataset, choice, seed, cost, condition)

    def record(self, status: Status, **outcome: Any) -> TrialRecord:
        """This trial as the manifest lists it."""
        return TrialRecord(
            trial_id=self.trial_id,
            dataset=self.dataset,
            algorithm=self.choice.slug,
            algorithm_family=self.choice.family,
            options=self.choice.options,
            seed=self.seed,
            status=status,
            shard=self.shard_key,
            variant=self.choice.variant,
            condition=self.condition.labels if self.condition else {},
            **outcome,
        )


def key_of(*parts: Any) -> str:
    """A short hash of JSON values."""
    return blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=10).hexdigest()
