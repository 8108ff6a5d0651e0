"""Every command that reads ratings, on every design: it finishes, or stops with the stated cause."""

import pandas as pd
import pytest

from perspectivist.testing import DESIGNS, simulate_project

pytestmark = pytest.mark.thorough

# The words with which a command stops. Every other one finishes.
STOPS = {
    "human-and-model": {"groups": "That needs 2 to 30 levels with 2 annotators each"},
    "tick-all-that-apply": {"fit": "one question, and there are 3"},
}
# What `run` and `annotators` must both say.
SAYS = {
    "tidy": ["annotators shows constant", "is no sign of unclear texts"],
    "one-rating": ["no two annotators rated the same text"],
    "one-rating-in-piles": ["no two annotators rated the same text"],
    "tie-breaker": ["Texts got further ratings because of their first ones"],
    "flagged-for-review": ["Texts got further ratings because of their first ones"],
    "two-teams": ["annotators shows constant"],
    "agreed-only": ["seem to have been left out"],
    "copies": ["(3 copied)", "gave the same answers as A", "count once"],
    "crowd-pastes-a-model": ["(9 copied)", "4 more are in the report"],
    "careless-raters": ["(1 constant, 1 random, 1 reversed)"],
}


def cases():
    """Each design on one of its scales in turn, and on the others among the slow tests."""
    for number, (design, scales) in enumerate(DESIGNS.items()):
        for scale in scales:
            is_quick = scale == scales[(number + 1) % len(scales)]
            yield pytest.param(design, scale, marks=() if is_quick else pytest.mark.slow)


def files_of(project, folder):
    people = pd.Series(project.table["annotator"].unique(), name="annotator")
    people.to_frame().assign(
        shift=["day", "night"] * (len(people) // 2) + ["day"] * (len(people) % 2)
    ).to_csv(folder / "people.csv", index=False)
    project.table.to_csv(folder / "ratings.csv", index=False)
    lazy = project.truth.drop(columns="answer").assign(judge="lazy", rating=project.answers[0])
    lazy.to_csv(folder / "judge.csv", index=False)
    texts = [word for column in project.options.get("text", ()) for word in ("--text", column)]
    return [folder / "ratings.csv", *texts]


@pytest.mark.parametrize(("design", "scale"), [*cases()])
def test_every_command(design, scale, cli, tmp_path):
    project = simulate_project(design, scale)
    source, stops = files_of(project, tmp_path), STOPS.get(design, {})

    def outcome_of(command, *more, out=None):
        outcome = cli(command, *more, *(["--out", tmp_path / out] if out else []))
        printed = " ".join((outcome.out + outcome.err).replace(str(tmp_path), "").split())
        assert outcome.status == (2 if command in stops else 0), (command, printed)
        assert stops.get(command, "") in printed
        assert "nan" not in printed.lower().split(), (command, printed)
        assert "rater-0" not in printed, (command, printed)
        return printed

    assert f"{project.votes.sum():,.0f} ratings" in outcome_of("inspect", *source)
    outcome_of("convert", *source, out="clean.parquet")
    assert len(pd.read_parquet(tmp_path / "clean.parquet")) == project.votes.sum()
    for target in ("panel", "truth"):
        outcome_of("labels", *source, "--target", target, out=f"{target}.csv")
        assert {*pd.read_csv(tmp_path / f"{target}.csv")["item"]} == {*project.truth["item"]}

    models = "--serial", "--algorithms", "example-mean,bias"
    assert "What to do 1. " in outcome_of("run", *source, *models, out="run")
    (tmp_path / "run" / "report.html").unlink()
    ran = outcome_of("report", tmp_path / "run", "--verbose")
    for printed in (ran, outcome_of("annotators", *source, "--verbose", out="annotators")):
        assert [
            each for each in SAYS.get(design, ()) if each.lower() not in printed.lower()
        ] == [], printed
    tables = ("annotator_profiles", "panels")
    for table in tables:
        first, second = (
            pd.read_parquet(tmp_path / each / f"{table}.parquet") for each in ("run", "annotators")
        )
        pd.testing.assert_frame_equal(first, second[[*first]])
    outcome_of(
        "withhold", *source, "--serial", "--algorithms", "bias", "--kept", "0", out="withhold"
    )
    people = ["--attributes", tmp_path / "people.csv", "--min-group", "2"]
    outcome_of("groups", *source, *people, "--serial", "--seeds", "1", out="groups")
    outcome_of("judge", source[0], tmp_path / "judge.csv", *source[1:], out="judge")
    for command in {"run", "annotators", "withhold", "groups", "judge"} - {*stops}:
        assert (tmp_path / command / "report.html").stat().st_size > 5000
    if "judge" not in stops:
        assert not pd.read_parquet(tmp_path / "judge" / "judges.parquet")["passes"].any()

    outcome_of("fit", *source, out="model")
    if "fit" not in stops:
        outcome_of("predict", tmp_path / "model", *source, out="predicted.parquet")
        assert pd.read_parquet(tmp_path / "predicted.parquet")["label"].notna().sum() == len(
            project.table
        )
