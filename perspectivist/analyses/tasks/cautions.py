"""What the user of some tasks must know, so that no answer reaches a model another way."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from perspectivist.analyses.tasks.examples import were_rated
from perspectivist.analyses.tasks.task import Task
from perspectivist.arrays import IntArray
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import Pairs
from perspectivist.errors import counted, listing, quote
from perspectivist.runs.manifest import DatasetRecord

REAL_IDS = "The files hold the annotators' real ids and attributes. Mind whom you send them to."
SHARED_ANSWERS = (
    "One folder's known ratings and examples hold the answers that another asks for. Give a model "
    "one folder at a time, and let it remember nothing between them."
)
POSITIONS = (
    "Its annotators are places in a row, whose ratings may be sorted, so that a place and the "
    "known ratings would tell the answer."
)


@dataclass
class Cautions:
    """Gathers, task by task, what is to be said of them all."""

    _rated_before: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    _without_examples: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    _lacking_labels: dict[str, None] = field(default_factory=dict)
    _with_features: dict[str, None] = field(default_factory=dict)
    _known: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    _asked: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))

    def add(
        self, task: Task, groups: "pd.Series[int]", examples: Sequence[IntArray] | None
    ) -> None:
        """Look at one task. `groups` are the `wording_groups` of its dataset."""
        name, known = task.dataset.name, task.known
        self._rated_before[name].append(int(were_rated(task.asked, known.pairs, groups).sum()))
        self._without_examples[name] += sum(not len(rows) for rows in examples or ())
        if isinstance(known.scale, Categories) and len(task.known_words()) < len(known.scale.words):
            self._lacking_labels[name] = None
        if known.features is not None:
            self._with_features[name] = None
        # The labels of one answer tell of each other.
        whole = task.dataset.label_set or name
        self._known[whole].update(_hashes(known.pairs))
        self._asked[whole].update(_hashes(task.asked))

    def warnings(self) -> list[str]:
        """The ways in which a model could still come by an answer."""
        warnings = []
        if any(not asked.isdisjoint(self._known[whole]) for whole, asked in self._asked.items()):
            warnings.append(SHARED_ANSWERS)
        for name, counts in self._rated_before.items():
            if any(counts):
                warnings.append(
                    f"{quote(name)}: for {counted(sum(counts), 'asked row')}, the annotator also "
                    "rated that wording as another text. That rating is known, as it was to the "
                    "run's own models, but is never an example for the row."
                )
        return warnings

    def notes(self) -> list[str]:
        """What the files lack, and that they name people."""
        notes = [
            f"{quote(name)}: the annotator has no example for {counted(count, 'asked row')}."
            for name, count in self._without_examples.items()
            if count
        ]
        if self._lacking_labels:
            notes.append(
                f"{listing(self._lacking_labels)}: a label that no known rating has is not among "
                "a task's answers, since naming it would tell that it is asked."
            )
        if self._with_features:
            notes.append(
                f"{listing(self._with_features)}: the run's features are left out, since they may "
                "have been made from the answers. Join your own file by text if they were not."
            )
        return [*notes, REAL_IDS]


def obstacle(dataset: DatasetRecord) -> str | None:
    """Why a dataset cannot be asked without telling its answers, if it cannot."""
    return POSITIONS if dataset.positional else None


def _hashes(pairs: Pairs) -> list[int]:
    rows = pd.DataFrame({"text": pairs.texts.to_pandas(), "who": pairs.annotators.to_pandas()})
    hashes: list[int] = np.asarray(pd.util.hash_pandas_object(rows, index=False)).tolist()
    return hashes
