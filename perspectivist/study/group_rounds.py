"""From the stored predictions of the groups' classifiers to their scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.annotators import over_seeds
from perspectivist.annotators.answers import Answers
from perspectivist.annotators.attributes import Groups
from perspectivist.annotators.classifiers import CONTROL, INTERSECTION, Group, Round
from perspectivist.annotators.controversy import controversy
from perspectivist.data.ratings import Ratings
from perspectivist.seeds import generator
from perspectivist.study.folder import PREDICTIONS, RATINGS, RunFolder
from perspectivist.study.manifest import TrialRecord
from perspectivist.study.parts import read_table
from perspectivist.study.shards import read_shard

TABLES = (
    "classifiers",
    "classifier_seeds",
    "classifier_tests",
    "ensemble",
    "size_effects",
    "accuracy",
)


@dataclass(frozen=True, eq=False)
class Scoring:
    """Whom one question's classifiers are scored on, and each item's unalikeability."""

    members: dict[Group, pd.Index]
    unalikeability: pd.Series

    @classmethod
    def of(cls, answers: Answers, groups: Groups, smallest: int) -> Self:
        members = {CONTROL: groups.levels.index} | groups.members()
        if len(attributes := [*groups.levels]) > 1:
            for levels, people in groups.levels.groupby(attributes):
                if len(people) >= smallest:
                    members[INTERSECTION, " × ".join(map(str, levels))] = people.index
        return cls(members, controversy(answers.decided)["unalikeability"])

    def tables(self, folder: RunFolder, trials: Sequence[TrialRecord]) -> dict[str, pd.DataFrame]:
        """`TABLES`, for the finished trials of one algorithm."""
        cells, votes, accuracy = [], [], list[tuple[float, float]]()
        for seed in sorted({trial.seed for trial in trials}):
            own = [trial for trial in trials if trial.seed == seed]
            test = read_shard(folder.part(RATINGS, own[0].shard)).test()
            played = self._round(folder, own, test)
            cells += [{"seed": seed, **each} for each in played.cells()]
            if CONTROL in played.scores:
                votes.append(played.ensemble())
                accuracy += played.accuracy_by(self.unalikeability[test.texts.names].to_numpy())
        if not cells or not votes:
            return {}
        by_seed, ensemble = (
            pd.DataFrame(cells),
            over_seeds.ensemble_means(pd.concat(votes, ignore_index=True)),
        )
        sizes = [
            len(self.members[each])
            for each in zip(ensemble["attribute"], ensemble["level"], strict=True)
        ]
        ensemble = ensemble.assign(size=sizes, p=over_seeds.ensemble_p_values(ensemble))
        curve = pd.DataFrame(accuracy, columns=["least_unalikeability", "accuracy"])
        return {
            "classifiers": over_seeds.cell_means(by_seed),
            "classifier_seeds": by_seed,
            "classifier_tests": over_seeds.classifier_tests(by_seed),
            "ensemble": ensemble,
            "size_effects": over_seeds.size_effects(
                ensemble[ensemble["attribute"] == INTERSECTION]
            ),
            "accuracy": curve.groupby("least_unalikeability").mean().reset_index(),
        }

    def _round(self, folder: RunFolder, trials: Sequence[TrialRecord], test: Ratings) -> Round:
        texts, people, scores = test.texts, test.annotators, {}
        first = np.searchsorted(texts.codes, np.arange(texts.count))
        for trial in trials:
            rows = read_table(folder.part(PREDICTIONS, trial.trial_id), columns=["prediction"])
            named = [str(trial.condition.get(key, "")) for key in ("attribute", "level")]
            group = (named[0], named[1]) if trial.condition else CONTROL
            scores[group] = rows["prediction"].to_numpy()[first]
        rated = [people.names.isin(each)[people.codes] for each in self.members.values()]
        counts = (
            np.stack([texts.sums(each & (test.values == side)) for each in rated])
            for side in (1, 0)
        )
        # Half of the held-out fifth validates. Items with one wording stay together.
        wording = test.wording or texts
        half = generator(trials[0].seed, "validation").permutation(wording.count) % 2 == 0
        return Round(
            scores, [*self.members], next(counts), next(counts), half[wording.codes[first]]
        )
