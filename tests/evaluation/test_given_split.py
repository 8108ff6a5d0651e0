from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist import InputError
from perspectivist.algorithms.registry import choose
from perspectivist.data.ratings import DEV, TEST, TRAIN
from perspectivist.data.simulate import simulate_panel
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.trial import evaluate

PANEL = simulate_panel(texts=90, annotators=10, per_text=5)
PARTS = np.array([TRAIN] * 4 + [DEV, TEST])[PANEL.texts.codes % 6]
GIVEN = replace(PANEL, parts=PARTS)
QUICK = {"kmf": {"epochs": 2}}


class Witness:
    """Reports what it was given."""

    def fit(self, train, context):
        context.details.update(
            train=len(train),
            dev=len(context.dev),
            sides=train.attributes["side"].nunique(),
            fields=" ".join(train.pairs.text_fields()),
        )

    def predict(self, pairs):
        return pairs.text_fields()["answer"].str.len().to_numpy()[pairs.texts.codes]


def described(sides="ab"):
    attributes = pd.DataFrame({"side": np.resize([*sides], 10)}, PANEL.annotators.names)
    fields = pd.DataFrame({"question": "Why?", "answer": "So."}, PANEL.texts.names)
    return replace(GIVEN, attributes=attributes, fields=fields)


@pytest.mark.thorough
def test_an_algorithm_gets_train_dev_attributes_and_fields(tmp_path):
    run = perspectivist.run(described(), out=tmp_path, algorithms=[Witness], split="given")
    assert run._manifest.trials[0].details == {
        "train": 300,
        "dev": 75,
        "sides": 2,
        "fields": "question answer",
        "refit_on_dev": "no",
    }
    assert run.ratings["split"].value_counts().to_dict() == {"train": 300, "dev": 75, "test": 75}
    assert [*run.predictions["prediction"]] == [3] * 75


@pytest.mark.thorough
def test_other_attributes_redo_only_the_trials_that_read_them(tmp_path):
    first, second = (
        perspectivist.run(
            described(sides), out=tmp_path, algorithms=[Witness, "bias"], split="given"
        ).trials.set_index("algorithm")["trial_id"]
        for sides in ("ab", "abc")
    )
    assert (first == second).to_dict() == {"witness": False, "bias": True}


@pytest.mark.parametrize("algorithm", ["user-mean", "bias", "kmf", "chorus"])
def test_test_ratings_reach_no_model(algorithm):
    (choice,) = choose([algorithm], {algorithm: QUICK.get(algorithm, {})})
    other = replace(GIVEN, values=np.where(PARTS == TEST, 6 - GIVEN.values, GIVEN.values))
    first, second = (
        evaluate(Splitter.named("given").split(r, 0), choice, 0) for r in (GIVEN, other)
    )
    assert [*first.predictions["prediction"]] == [*second.predictions["prediction"]]
    assert first.details == second.details


def test_tuning_sees_dev():
    (choice,) = choose(["bias"], {})
    other = replace(GIVEN, values=np.where(PARTS == DEV, 6 - GIVEN.values, GIVEN.values))
    first, second = (
        evaluate(Splitter.named("given").split(r, 0), choice, 0) for r in (GIVEN, other)
    )
    assert first.details["annotator_strength"] < second.details["annotator_strength"]


@pytest.mark.parametrize(
    ("parts", "cause"),
    [(None, "--split-column"), (PARTS * 0, "test part"), (PARTS.clip(DEV), "train part")],
)
def test_a_split_that_is_absent_or_lacks_a_part_is_refused(parts, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        perspectivist.run(replace(PANEL, parts=parts), out=tmp_path / "run", split="given")
    assert not (tmp_path / "run").exists()
