import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter1d

import perspectivist
from dashboards.figures import POINTS, density
from dashboards.latex import as_latex
from dashboards.report import write_report
from perspectivist.io.spreadsheets import as_csv
from perspectivist.reporting.blocks import Table
from perspectivist.reporting.charts import binned
from tests.panels import panel_file, small_panel


def test_the_report_is_self_contained_and_keeps_names_as_text(cli, tmp_path):
    panel = small_panel()
    named = replace(panel, origin=panel.origin.model_copy(update={"name": "<script>$x$"}))
    perspectivist.run(named, out=tmp_path, algorithms="mean")
    assert cli("report", tmp_path).status == 0
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;$x$" in page
    assert "<script>$x$" not in page
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^#"][^"]*)', page)} == {"data:"}
    assert (tmp_path / "figures" / "algorithms.svg").exists()


def test_a_folder_that_is_no_run_is_refused(cli, tmp_path):
    outcome = cli("report", tmp_path)
    assert outcome.status == 2
    assert "is not a run" in outcome.err


@pytest.mark.thorough
def test_annotators_get_pseudonyms_unless_names_are_asked_for(cli, tmp_path):
    study = (
        "run",
        panel_file(tmp_path / "a.csv"),
        "--serial",
        "--algorithms",
        "bias",
        "--out",
        tmp_path / "run",
    )

    def naming_files():
        shared = [
            tmp_path / "run" / "report.html",
            *tmp_path.glob("run/tables/*"),
            *tmp_path.glob("run/figures/*"),
        ]
        return {each.name for each in shared if b"simulated-0" in each.read_bytes()}

    assert cli(*study, "--real-names").status == 0
    assert "report.html" in naming_files()
    assert cli(*study).status == 0
    assert naming_files() == set()
    key = pd.read_csv(tmp_path / "run" / "pseudonyms.csv").set_index("pseudonym")["annotator"]
    shown = pd.read_csv(tmp_path / "run" / "tables" / "annotators.csv")
    best = perspectivist.open_run(tmp_path / "run").trials.sort_values("nmse")["algorithm"].iloc[0]
    people = pd.read_parquet(tmp_path / "run" / "annotator_intervals.parquet")
    worst_first = people[people["algorithm"] == best].sort_values("nmse_shrunk", ascending=False)
    assert key[shown["Annotator"]].tolist() == worst_first["annotator"].tolist()
    assert not key.is_monotonic_increasing


@pytest.mark.thorough
def test_figures_and_tables_are_exported_and_stale_ones_leave(tmp_path):
    write_report(perspectivist.run(small_panel(), out=tmp_path, algorithms="mean,bias"))
    assert (tmp_path / "figures" / "leave-one-out.pdf").read_bytes().startswith(b"%PDF")
    assert r"H1, $\beta_D$ & this study & " in (tmp_path / "tables" / "hypotheses.tex").read_text()
    (tmp_path / "figures" / "mine.svg").touch()
    write_report(perspectivist.run(small_panel(), out=tmp_path, algorithms="bias"))
    assert not list(tmp_path.glob("*/leave-one-out.*"))
    assert (tmp_path / "figures" / "mine.svg").exists()


def test_exported_text_stays_text():
    frame = pd.DataFrame({"=who": ["=1+1", " @x", "-y", r"\input{a}_50%", None], "n": [-1.5] * 5})
    assert as_csv(frame).splitlines() == [
        "'=who,n",
        "'=1+1,-1.5",
        "' @x,-1.5",
        "'-y,-1.5",
        r"\input{a}_50%,-1.5",
        ",-1.5",
    ]
    assert r"\textbackslash{}input\{a\}\_50\% & -1.5 \\" in as_latex(
        Table("t", "", frame, {"n": ".1f"})
    )


def test_densities_are_the_papers():
    values = np.random.default_rng(0).beta(2, 5, 500)
    smooth = gaussian_filter1d(
        np.histogram(values, 40, (0, 1), density=True)[0], 1.25, mode="constant", radius=4
    )
    assert density(binned(values)) == pytest.approx(
        np.interp(POINTS, np.arange(40) / 40 + 1 / 80, smooth)
    )


@pytest.mark.thorough
def test_a_notebook_shows_the_answer(tmp_path):
    html = perspectivist.run(small_panel(), out=tmp_path / "<b>", algorithms="mean")._repr_html_()
    assert "Which model predicts best?" in html
    assert "<table" in html
    assert "&lt;b&gt;" in html
