"""The `run` command, in one process."""

import pytest

import perspectivist
from tests.panels import panel_file
from tests.stand_ins import named

HEADER = "text,annotator,rating\n"


@pytest.mark.thorough
def test_without_a_source_the_panel_is_labelled_as_simulated(cli, tmp_path):
    outcome = cli("run", "--serial", "--verbose", "--algorithms", "mean,bias", "--out", tmp_path)
    assert outcome.status == 0
    assert "is simulated" in outcome.out
    assert "disagree with others?\nYes." in outcome.out
    assert "Simulated data." in (tmp_path / "report.html").read_text()


@pytest.mark.thorough
def test_the_papers_study_on_real_data(cli, data_dir, tmp_path):
    study = "--study", "paper", "--data-dir", data_dir, "--algorithms", "mean,bias"
    outcome = cli("run", *study, "--serial", "--out", tmp_path)
    run = perspectivist.open_run(tmp_path)
    datasets = run.trials.groupby("status")["dataset"].nunique().to_dict()
    assert (outcome.status, datasets) == (0, {"done": 25, "skipped": 21})
    skipped = run.trials.query("status == 'skipped'")
    assert all(each.dataset in outcome.out and each.reason for each in skipped.itertuples())
    assert "md-agreement: For non-commercial research only" in outcome.out
    assert "sbic: Dropped 241 (missing rating)." in outcome.out
    assert 0.02 < run.summary["regression"]["disagreement"]["coef"] < 0.03
    assert "the paper 0.0250 0.0160 0.0330" in " ".join(outcome.out.split())
    partial = set(run.annotator_errors.query("partial")["dataset"])
    assert partial == {"cockamamie", "dynasent", "sbic", "sentiment"}
    assert all(f"{name} (partial)" in (tmp_path / "report.html").read_text() for name in partial)


@pytest.mark.parametrize(
    ("algorithm", "reason"),
    [
        ("Raising", "RuntimeError: the <b>model</b> broke"),
        pytest.param("NotANumber", "NaN or infinite", marks=pytest.mark.thorough),
        pytest.param("TooFew", "predictions of the shape", marks=pytest.mark.thorough),
        pytest.param("Absent", "has no class 'Absent'", marks=pytest.mark.thorough),
    ],
)
def test_a_failing_trial_costs_only_itself(algorithm, reason, cli, tmp_path):
    source, out = panel_file(tmp_path / "panel.csv"), tmp_path / "run"
    outcome = cli(
        "run", source, "--serial", "--algorithms", f"{named(algorithm)},bias", "--out", out
    )
    trials = perspectivist.open_run(out).trials
    assert (outcome.status, trials["status"].tolist()) == (1, ["failed", "done"])
    assert reason in trials["reason"][0]
    assert reason in outcome.err
    assert "<b>" not in (out / "report.html").read_text()


@pytest.mark.thorough
def test_a_study_file_holds_the_options_and_flags_override_them(cli, tmp_path):
    panel_file(tmp_path / "data" / "panel.csv")
    (tmp_path / "study.yaml").write_text(
        "sources: [{path: data/panel.csv, scale: '0:9'}]\n"
        "algorithms: [kmf]\nset: {kmf.epochs: 2, kmf.factors: [2]}\nseed: 4\nout: run\nserial: true"
    )
    assert cli("run", "--study", tmp_path / "study.yaml", "--set", "kmf.epochs=3").status == 0
    (trial,) = perspectivist.open_run(tmp_path / "run").trials.itertuples()
    assert (trial.seed, trial.options["epochs"], trial.options["factors"]) == (4, 3, [2])


def test_a_dry_run_writes_nothing(cli, tmp_path):
    outcome = cli(
        "run", "--algorithms", "mean", "--seeds", 2, "--dry-run", "--out", tmp_path / "run"
    )
    assert "6 trials" in outcome.out
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (None, (), "no file or folder"),
        ("", (), "is empty"),
        (HEADER, (), "is empty"),
        ("text,annotator\nx,a\n", (), "--rating"),
        (HEADER + "x,a,1\nx,b,2\ny,a,good\n", (), "'good'"),
        (HEADER + "x,a,1\nx,b,9\n", ("--scale", "1:5"), "--scale"),
        (HEADER + "x,a,1\nx,b,2\n", ("--serial",), "too few ratings"),
        # Only this one gets as far as starting Ray.
        pytest.param(HEADER + "x,a,1\nx,b,2\n", (), "too few ratings", marks=pytest.mark.thorough),
        (HEADER, ("--algorithms", "bais"), "Did you mean 'bias'"),
        (HEADER, ("--set", "epochs"), "algorithm.option=value"),
        (HEADER, ("--seeds", "0"), "seeds"),
        (HEADER, ("--study", "papr"), "--study takes paper"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(content, arguments, message, cli, tmp_path):
    if content is not None:
        (tmp_path / "ratings.csv").write_text(content)
    outcome = cli("run", tmp_path / "ratings.csv", *arguments, "--out", tmp_path / "run")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert message in outcome.err
    assert not (tmp_path / "run").exists()


def test_an_unknown_dataset_gets_the_nearest(cli, tmp_path):
    outcome = cli("run", "hs-brexitt", "--data-dir", tmp_path, "--out", tmp_path / "run")
    assert outcome.status == 2
    assert "Did you mean 'hs-brexit'" in outcome.err


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json"])
def test_someone_elses_folder_is_left_alone(name, cli, tmp_path):
    (tmp_path / name).write_text("{}")
    outcome = cli("run", "--serial", "--out", tmp_path)
    assert outcome.status == 2
    assert "new or empty folder" in outcome.err
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [(name, "{}")]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (
            [(t, a) for t in range(12) for a in "xyz"] + [(0, "once")],
            "unreliable with fewer than 20",
        ),
        ([(t, "xyz"[t % 3]) for t in range(60)], "needs texts that several annotators rated"),
    ],
)
def test_small_projects_get_what_can_be_computed(rows, said, cli, tmp_path):
    lines = (f"text {text},{who},{(text + len(who) + ord(who[0])) % 5}\n" for text, who in rows)
    (tmp_path / "small.csv").write_text(HEADER + "".join(lines))
    outcome = cli("run", tmp_path / "small.csv", "--serial", "--out", tmp_path / "run")
    assert outcome.status == 0
    assert said in outcome.out
    assert len(perspectivist.open_run(tmp_path / "run").annotator_errors)
