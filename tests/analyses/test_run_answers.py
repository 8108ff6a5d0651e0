"""The report's sentences, tables and figures say the same thing, about the same model."""

import re

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.measures.errors.served import error_estimates, worst_first
from perspectivist.reporting.blocks import Plot
from perspectivist.reporting.findings import verdicts
from perspectivist.study.report import Report
from perspectivist.study.result import summary_of


def table(workloads):
    """`p0` is erratic. The others are alike, but for an offset."""
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(len(workloads)), workloads)
    text = np.concatenate([rng.choice(150, n, replace=False) for n in workloads])
    noise = rng.normal(size=len(who)) * np.where(who == 0, 1.8, 0.5)
    value = rng.normal(3, 0.8, 150)[text] + rng.normal(0, 0.4, len(workloads))[who] + noise
    return pd.DataFrame(
        {
            "text": [f"text {n}" for n in text],
            "annotator": [f"p{n}" for n in who],
            "rudeness": value.round().clip(1, 5),
            "team": [f"t{n % 5}" for n in who],
        }
    )


@pytest.fixture
def study(cli, tmp_path):
    table([40, 50] * 15).to_csv(source := tmp_path / "export.csv", index=False)
    flags = "--serial", "--rating", "rudeness", "--attribute", "team", "--algorithms", "mean,bias"
    return lambda *more: cli("run", source, *flags, "--verbose", *more, "--out", tmp_path / "run")


def blocks(folder):
    run = perspectivist.open_run(folder)
    every = [block for part in Report(run).sections() for block in part.blocks]
    return {each.name: each for each in every if isinstance(each, Plot)}


@pytest.mark.thorough
def test_a_users_report_names_the_question_and_the_person_served_worst(study, tmp_path):
    printed, folder = study().out, tmp_path / "run"
    page, run = (folder / "report.html").read_text(), perspectivist.open_run(folder)
    name = pd.read_csv(folder / "pseudonyms.csv").set_index("annotator")["pseudonym"]["p0"]
    own = run.predictions.query("algorithm == 'bias'")
    ratio = own.query("annotator == 'p0'")["loss"].mean() / own["loss"].mean()
    rmse = np.sqrt(((own["prediction"] - own["rating"]) ** 2).mean())
    for words in (printed, re.sub("</?bdi.*?>", "", page)):
        assert "“rudeness”: 30 annotators gave 1,350 ratings" in words
        assert f"{name}: {ratio:.1f} times the whole panel" in words
        assert "beyond chance for 1 of 30 annotators" in words
        assert f"root mean squared error is {rmse:.3g} on the scale from 1 to 5" in words
        assert not re.search(r"view of their own|not predictable|the consensus|-0\.0000\b", words)
    assert "p0" not in printed
    assert "the paper" not in set(pd.read_csv(folder / "tables" / "hypotheses.csv")["Source"])
    assert f"p0: {ratio:.1f} times" in study("--real-names").out

    metrics = pd.read_csv(folder / "metrics.csv")
    pd.testing.assert_frame_equal(metrics, pd.read_parquet(folder / "metrics.parquet"))
    _, _, _, value, low, high = metrics.query("algorithm == 'bias' and metric == 'nmse'").iloc[0]
    assert f'{value:.4f} <span class="whole">({low:.4f} to {high:.4f})' in page
    assert "Manhattan and Wasserstein are left out" in page
    assert page.index("How good are the labels?") < page.index("Which model predicts best?")
    assert "Leaning" in pd.read_csv(folder / "tables" / "annotators.csv")
    assert "answers" in blocks(folder)
    assert "ratings" not in blocks(folder)


@pytest.mark.thorough
def test_equal_workloads_get_no_verdict_on_sparsity_anywhere(study, tmp_path):
    printed, folder = study().out, tmp_path / "run"
    assert "rate few texts?\nThis data cannot tell. Nobody rated far fewer" in printed
    assert "25% more than the least busy" in printed
    rows = pd.read_csv(folder / "tables" / "hypotheses.csv").query("Test.str.startswith('H2')")
    assert rows["Verdict"].tolist() == ["This data cannot tell"]
    assert rows["Effect"].isna().all()
    figures = blocks(folder)
    assert [*figures["bootstrap"].chart.spreads] == ["β_D"]
    assert [*figures["by-algorithm"].chart.panels] == ["β_D (disagreement)"]


@pytest.mark.thorough
def test_the_bootstrap_of_sparsity_is_as_wide_as_its_test(tmp_path):
    ratings = perspectivist.read(table([20, 40, 120] * 14), rating="rudeness")
    run = perspectivist.run(ratings, out=tmp_path, algorithms="bias")
    _, verdict = verdicts(summary_of(run))
    assert np.ptp(verdict.spread.ci) == pytest.approx(np.ptp(verdict.coefficient.ci), rel=0.25)
    shown = pd.read_csv(tmp_path / "tables" / "hypotheses.csv")["Verdict"].dropna().tolist()
    assert shown == [each.answer.partition(".")[0] for each in verdicts(summary_of(run))]


def test_the_groups_figure_marks_what_the_sentence_claims(tmp_path):
    rows = table([45] * 40)
    rng, noisy = np.random.default_rng(0), rows["team"] == "t0"
    rows.loc[noisy, "rudeness"] = rng.integers(1, 6, noisy.sum())
    ratings = perspectivist.read(rows, rating="rudeness", attribute="team")
    run = perspectivist.run(ratings, out=tmp_path, algorithms="bias")
    chart = blocks(tmp_path)["groups"].chart
    marked = np.array(chart.labels)[next(iter(chart.clear.values()))]
    assert marked.tolist() == ["team: t0"]
    assert [each["level"] for each in run.summary["groups"]["worse"]] == ["t0"]
    assert "On “rudeness”, the NMSE for team = t0" in (tmp_path / "report.html").read_text()


@pytest.mark.thorough
def test_the_focus_is_the_subject_of_everything_and_is_kept(study, cli, tmp_path):
    study()
    folder = tmp_path / "run"
    trials = {each: each.stat().st_mtime_ns for each in folder.glob("trials/*")}
    assert cli("report", folder, "--focus", "user-mean", "--real-names").status == 0
    run = perspectivist.open_run(folder)
    shown = pd.read_csv(folder / "tables" / "annotators.csv").set_index("Annotator")["NMSE"]
    expected = run.annotator_errors.query("algorithm == 'user-mean'").set_index("annotator")["nmse"]
    assert shown.to_dict() == pytest.approx(expected.to_dict())
    assert (
        run.summary["groups"]["algorithm"]
        == blocks(folder)["algorithms"].chart.focus
        == "user-mean"
    )
    printed = study().out
    assert "How well does “user-mean” predict?\n“user-mean” ranks 3 of 4" in printed
    assert "The lead of “bias” over it" in printed
    assert "Under “user-mean”" in printed
    assert trials == {each: each.stat().st_mtime_ns for each in folder.glob("trials/*")}
    assert "example-mean" in cli("report", folder, "--focus", "gpt").err


@pytest.mark.thorough
@pytest.mark.parametrize("loss", ["squared", "rare"])
def test_among_equal_annotators_nobody_is_named(loss):
    rng, named = np.random.default_rng(0), 0
    who = np.repeat(np.arange(60), rng.integers(5, 120, 60))
    for _ in range(100):
        squared = (0.05 * rng.chisquare(1, len(who))).clip(max=1)
        losses = squared if loss == "squared" else np.where(rng.random(len(who)) < 0.05, 0.9, 0.003)
        named += worst_first(error_estimates(pd.Series(losses), who))["worse"].any()
    assert named <= 5
