"""The manual's recipe for an outside model hands it no answer, under any split."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import perspectivist
from perspectivist import writing
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import DEV, TEST, TRAIN
from perspectivist.data.simulate import simulate_panel
from tests.test_docs import blocks

PAIR = ["text_id", "annotator"]


def questions(split):
    """Two questions about the same texts, on a scale and in categories."""
    panel = simulate_panel(texts=40, annotators=10, per_text=5)
    if split == "given":
        panel = replace(
            panel, parts=np.random.default_rng(0).choice([TRAIN, DEV, TEST], len(panel))
        )
    words = replace(
        panel,
        values=panel.values - 1,
        scale=Categories.of(["ant", "bee", "cat", "dog", "eel"]),
        origin=panel.origin.model_copy(update={"name": "animals"}),
    )
    return [panel, words]


@pytest.mark.parametrize("split", ["crossfit", "paper", "new-texts", "new-annotators", "given"])
def test_the_model_is_shown_no_test_rating_and_is_asked_about_each(split, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("perspectivist.writing.write_report", lambda *_, **__: None)
    run = perspectivist.run(
        questions(split), out="run", algorithms="global-mean", split=split, seeds=2
    )
    calls = []

    def witness(known, asked):
        calls.append((known, asked))
        return known["label"].astype(object).fillna(known["rating"]).mode()[0]

    recipe = blocks("add-a-model.md", "python")[-1]
    assert recipe.count("return 3") == 1
    exec(recipe.replace("return 3", "return witness(known, asked)"), {"witness": witness})

    assert len(calls) == 2 * 2 * (5 if split == "crossfit" else 1)
    for known, asked in calls:
        assert [*asked] == ["dataset", "seed", "text_id", "text", "annotator"]
        assert known[PAIR].merge(asked[PAIR]).empty
        assert not known["split"].isin(["dev", "test"]).any()
        for name in ("dataset", "seed"):
            assert len({*known[name], *asked[name]}) == 1
    scored = writing.score(run.path, Path("answers.csv"), "llm")
    assert scored.trials.groupby("algorithm")["test_ratings"].sum().nunique() == 1
    assert set(scored.annotator_errors["learnt_from"]) == {"train"}
