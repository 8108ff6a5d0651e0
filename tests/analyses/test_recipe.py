"""The recipes for extending: a new topic, and an outside model that is handed no answer."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.analyses.run import Errors
from perspectivist.cli.findings import Findings
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import DEV, TEST, TRAIN
from perspectivist.data.simulate import simulate_panel
from perspectivist.reporting.blocks import Table, answered, section
from perspectivist.runs.schema import ANNOTATOR, QUESTION, Schema, count
from perspectivist.study.outputs import Note, Rows
from perspectivist.study.result import table_of
from perspectivist.study.topic import Method, Need, Topic

PAIR = ["text_id", "annotator"]

TOP_RATINGS = Schema(
    "top_ratings",
    "A row for each dataset and annotator.",
    {**QUESTION, **ANNOTATOR, "top": count("How often they gave the highest rating.")},
)


class TopRatings(Topic):
    """With its table, this is all that the module of a new topic holds."""

    name = "top ratings"
    needs = (Need.ORDER,)
    tables = (TOP_RATINGS,)

    def measure(self, subject):
        ratings = subject.ratings
        top = ratings.annotators.sums(ratings.values == ratings.scale.high)
        yield Rows(TOP_RATINGS, pd.DataFrame({"annotator": ratings.annotators.names, "top": top}))
        yield Note("Some texts deserve the highest rating.")

    def answer(self, run):
        total = table_of(run, TOP_RATINGS)["top"].sum()
        return answered({"How often is the top chosen?": f"It was chosen {total} times."})

    def sections(self, run):
        columns = {"annotator": ("Annotator", ""), "top": ("Top ratings", ",")}
        table = Table.picked("top", "Each one's count.", table_of(run, TOP_RATINGS), columns)
        return section("top", "At the top of the scale", [table])

    def method(self, run):
        return Method("We counted the highest ratings.", ("Likert (1932)",))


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


def test_a_new_topic_is_one_module_and_one_line(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Errors, "topics", (*Errors.topics, TopRatings()))

    ordered, categories = questions("paper")
    run = perspectivist.run(
        [ordered, categories], out=tmp_path, algorithms="global-mean", split="paper"
    )

    rows = ordered.to_pandas()
    expected = (rows["rating"] == 5).groupby(rows["annotator"]).sum()
    stored = pd.read_parquet(tmp_path / "top_ratings.parquet")
    assert [*stored] == ["dataset", "question", "annotator", "top"]
    assert set(stored["dataset"]) == {ordered.origin.name}
    assert stored.set_index("annotator")["top"].to_dict() == expected.to_dict()

    Findings(is_verbose=True).print_rest(run)
    page = (tmp_path / "report.html").read_text()
    for shown in (page, capsys.readouterr().out):
        assert "How often is the top chosen?" in shown
        assert f"It was chosen {expected.sum()} times." in shown
        assert "Some texts deserve the highest rating." in shown
    for words in ("At the top of the scale", "We counted the highest ratings.", "Likert (1932)"):
        assert words in page
    exported = pd.read_csv(tmp_path / "tables" / "top.csv")
    assert sorted(exported["Top ratings"]) == sorted(stored["top"])
    assert not exported["Annotator"].isin(stored["annotator"]).any()


@pytest.mark.thorough
@pytest.mark.parametrize("split", ["crossfit", "paper", "new-texts", "new-annotators", "given"])
def test_a_model_can_be_asked_straight_from_the_stored_ratings(split, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("perspectivist.api.studying.write_report", lambda *_, **__: None)
    monkeypatch.setattr("perspectivist.api.results.write_report", lambda *_, **__: None)
    run = perspectivist.run(
        questions(split), out="run", algorithms="global-mean", split=split, seeds=2
    )
    calls, answers = [], []
    for _, rows in pd.read_parquet("run/ratings").groupby(["dataset", "seed"]):
        for fold in sorted(set(rows["split"]) - {"train", "dev"}):
            known = rows[~rows["split"].isin([fold, "dev"])]
            asked = rows.loc[rows["split"] == fold, ["dataset", "seed", *PAIR]]
            calls.append((known, asked))
            commonest = known["label"].astype(object).fillna(known["rating"]).mode()[0]
            answers.append(asked.assign(prediction=commonest, refit_on_dev="no"))
    pd.concat(answers).to_csv("answers.csv", index=False)

    assert len(calls) == 2 * 2 * (5 if split == "crossfit" else 1)
    for known, asked in calls:
        assert known[PAIR].merge(asked[PAIR]).empty
    scored = perspectivist.score(run.path, "answers.csv", name="llm")
    assert scored.trials.groupby("algorithm")["test_ratings"].sum().nunique() == 1
    assert set(scored.annotator_errors["learnt_from"]) == {"train"}
