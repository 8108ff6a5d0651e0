"""A new scale, splitter or analysis needs one module, here this one, and one line in the registry."""

import shutil
import subprocess
import sys
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist import registry
from perspectivist.analyses.run import Errors
from perspectivist.data.scale import Scale
from perspectivist.data.splits import Splitter, one_fold
from perspectivist.reporting.blocks import ANNOTATOR, Plot, Roster, Table, Text, section
from perspectivist.reporting.charts import Bars
from perspectivist.runs.schema import Schema, count, text
from perspectivist.study.analysis import Analysis
from perspectivist.study.outputs import Rows
from perspectivist.study.result import table_of
from perspectivist.study.topic import Method, Topic
from perspectivist.topics.screening import Screening
from tests.panels import panel_file
from tests.servers import ROOT


class HitOrMiss(Scale):
    kind = "hit-or-miss"

    def loss(self, ratings, predictions):
        return (predictions.round() != ratings).astype(float)

    def summed_distances(self, cells):
        return (cells.groupby("text")["count"].transform("sum") - cells["count"]).to_numpy()

    def show(self, value):
        return "ABCDE"[int(value) - 1]


class EveryTenth(Splitter):
    name = "every-tenth"
    method = "We tested every tenth rating."

    def assign(self, ratings, seed):
        return one_fold(ratings, np.arange(0, len(ratings), 10))


WORKLOAD = Schema(
    "workload",
    "An annotator.",
    {"annotator": text("Their id."), "ratings": count("How many they gave.")},
)


class RatingsGiven(Topic):
    name = "workload"
    tables = (WORKLOAD,)

    def measure(self, subject):
        people = subject.ratings.annotators
        yield Rows(WORKLOAD, pd.DataFrame({"annotator": people.names, "ratings": people.sizes()}))

    def answer(self, run):
        return [Text(f"They gave {table_of(run, WORKLOAD)['ratings'].sum()} ratings.")]

    def sections(self, run):
        rows = table_of(run, WORKLOAD).set_axis([ANNOTATOR, "Ratings"], axis=1)
        table = Table("workload", "Ratings by annotator.", rows)
        plot = Plot("workload", "Ratings.", Bars(table.frame["Ratings"], "Ratings"))
        return section("workload", "The workload", [plot, Roster(table)])

    def method(self, run):
        return Method("We counted.")


class Workload(Analysis):
    name = "workload"
    title = "Who rates most?"
    topics = (Screening(), RatingsGiven())


@pytest.mark.thorough
def test_a_scale_decides_the_loss_the_distance_and_how_values_are_shown(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(registry.SCALES, "hit-or-miss", f"{__name__}:HitOrMiss")
    source, out = panel_file(tmp_path / "panel.csv"), tmp_path / "run"
    ordered = perspectivist.run(source, out=out, algorithms="bias").trials
    flags = "--scale", "hit-or-miss:1:5", "--serial", "--algorithms", "bias", "--out", out
    assert cli("run", source, *flags).status == 0
    run = perspectivist.open_run(out)
    missed = run.predictions["prediction"].round() != run.predictions["rating"]
    assert run.trials["trial_id"][0] != ordered["trial_id"][0]
    assert run.trials["nmse"][0] == pytest.approx(missed.mean())
    errors = run.annotator_errors
    assert errors["distance"].tolist() == pytest.approx(errors["disagreement"].tolist())
    assert "A to E" in (out / "report.html").read_text()


def test_a_splitter_reaches_the_command_the_folder_and_the_methods(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(registry.SPLITTERS, "every-tenth", f"{__name__}:EveryTenth")
    flags = "--serial", "--algorithms", "bias", "--split", "every-tenth", "--out", tmp_path / "run"
    assert cli("run", panel_file(tmp_path / "panel.csv"), *flags).status == 0
    assert len(perspectivist.open_run(tmp_path / "run").predictions) == 72
    assert EveryTenth.method in (tmp_path / "run" / "report.html").read_text()


@pytest.mark.thorough
def test_an_analysis_gets_a_command_a_folder_and_a_report(tmp_path):
    script = (
        "from perspectivist.registry import ANALYSES\n"
        f"ANALYSES['workload'] = '{__name__}:Workload'\n"
        "from perspectivist.cli import main; main()"
    )
    arguments = "workload", panel_file(tmp_path / "a.csv"), "--serial", "--out", tmp_path / "run"
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], cwd=ROOT, capture_output=True, text=True
    )
    assert (done.returncode, "They gave 720 ratings." in done.stdout) == (0, True), done.stderr
    page = (tmp_path / "run" / "report.html").read_text()
    assert all(each in page for each in ("Who rates most?", "We counted.", "pseudonyms.csv"))
    assert "simulated-0" not in page
    assert len(pd.read_parquet(tmp_path / "run" / "workload.parquet")) == 30


def test_a_report_measures_a_topic_that_was_added_after_its_run(tmp_path, monkeypatch):
    out = shutil.copytree(ROOT / "tests" / "fixtures" / "run-format-4", tmp_path / "run")
    monkeypatch.setattr(Errors, "topics", (*Errors.topics, RatingsGiven()))
    assert "They gave 720 ratings." in perspectivist.report(out).read_text()


def test_every_class_is_registered_under_its_own_name():
    named = registry.SPLITTERS | registry.OTHER_SPLITTERS | registry.ANALYSES
    assert [resolve_name(each).name for each in named.values()] == [*named]
    assert [resolve_name(each).kind for each in registry.SCALES.values()] == [*registry.SCALES]
