"""Each command calls its Python function, and both take the same inputs and options."""

from inspect import signature

import pandas as pd
import pytest
import typer

import perspectivist
from perspectivist.cli import app
from perspectivist.readers.options import Keywords
from tests.panels import small_panel

COMMANDS = typer.main.get_command(app).commands
# Python has `executor` for where a study runs, and prints nothing.
ONLY_FLAGS = {
    "serial",
    "ray",
    "cpus",
    "address",
    "cluster",
    "wait",
    "tracking_uri",
    "dry_run",
    "as_json",
    "verbose",
}
IN_PYTHON = {
    "sources": "ratings",
    "files": "ratings",
    "set": "options",
    "reference": "references",
    "answers": "judges",
    "judges": "names",
}


@pytest.mark.parametrize(
    "name",
    [
        "run",
        "withhold",
        "annotators",
        "groups",
        "judge",
        "rank",
        "labels",
        "fit",
        "score",
        "tasks",
        "report",
        "analyze",
    ],
)
def test_a_command_and_its_function_have_the_same_options(name):
    flags = {IN_PYTHON.get(each.name, each.name) for each in COMMANDS[name].params} - ONLY_FLAGS
    arguments = set(signature(getattr(perspectivist, name)).parameters) - {"executor", "caller"}
    if name in ("judge", "rank"):
        # Here `--cluster` is a column, and not Ray's. `--require` only sets the exit status.
        flags = flags - {"require"} | {each.name for each in COMMANDS[name].params} & {"cluster"}
    # A command takes `variants` from a study file.
    arguments -= {"variants"}
    if "reading" in arguments:
        arguments = arguments - {"reading"} | set(Keywords.__annotations__)
    assert flags == arguments


def test_next_has_its_functions_options_and_calls_the_count_ratings():
    flags = {each.name for each in COMMANDS["next"].params} - {"files"}
    arguments = {*signature(perspectivist.next_ratings).parameters} - {"count", "caller", "reading"}
    assert flags == arguments | set(Keywords.__annotations__)


@pytest.fixture
def table():
    return small_panel().to_pandas().rename(columns={"annotator": "who", "rating": "stars"})


def test_files_tables_and_ratings_give_the_commands_labels(table, cli, tmp_path):
    halves = [table[:300], table[300:]]
    files = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for half, file in zip(halves, files, strict=True):
        half.to_csv(file, index=False)
    flags = "--annotator", "who", "--rating", "stars", "--out", tmp_path / "labels.parquet"
    assert cli("labels", *files, *flags).status == 0
    expected, reading = (
        pd.read_parquet(tmp_path / "labels.parquet"),
        {"annotator": "who", "rating": "stars"},
    )
    for source in (files, halves, table):
        pd.testing.assert_frame_equal(perspectivist.labels(source, **reading), expected)
    pd.testing.assert_frame_equal(
        perspectivist.labels(perspectivist.read(files, **reading)), expected
    )


def test_a_study_file_runs_from_python_and_arguments_override_it(table, tmp_path):
    table.to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "study.yaml").write_text(
        "sources: [{path: a.csv, annotator: who, rating: stars}]\nalgorithms: [bias]\nseed: 3\nsplit: new-texts\nout: run"
    )
    run = perspectivist.run(study=tmp_path / "study.yaml", split="paper")
    assert run.path == tmp_path / "run"
    assert run.trials[["algorithm", "seed"]].to_numpy().tolist() == [["bias", 3]]
    assert set(run.annotator_errors["split"]) == {"paper"}


def test_python_replaces_no_input_either(table, tmp_path):
    table.to_csv(source := tmp_path / "labels.csv", index=False)
    before = source.read_bytes()
    with pytest.raises(perspectivist.InputError, match="no input is ever replaced"):
        perspectivist.labels(source, out=source, overwrite=True, annotator="who", rating="stars")
    assert source.read_bytes() == before


@pytest.mark.parametrize(
    ("ratings", "options", "said"),
    [
        ([], {}, "empty"),
        (None, {}, "needs ratings"),
        (small_panel(), {"rating": "stars"}, "pass the options to read"),
        (3, {}, "int"),
    ],
)
def test_what_is_no_source_is_refused(ratings, options, said):
    with pytest.raises(perspectivist.InputError, match=said):
        perspectivist.labels(ratings, **options)


@pytest.mark.thorough
def test_a_run_and_a_table_can_be_scored_under_the_short_names_of_its_questions(table, tmp_path):
    table = table.assign(other=6 - table["stars"])
    reading = {"annotator": "who", "rating": ["stars", "other"]}
    run = perspectivist.run(table, out=tmp_path, algorithms="bias", **reading)
    texts = table[["text"]].drop_duplicates()
    guesses = pd.concat(
        [texts.assign(question="stars", prediction=1), texts.assign(question="other", prediction=4)]
    )
    scored = perspectivist.score(run, guesses, name="guess").predictions.query(
        "algorithm == 'guess'"
    )
    assert scored.groupby("dataset")["prediction"].mean().to_dict() == {
        "ratings/other": 4,
        "ratings/stars": 1,
    }
    assert "guess" in perspectivist.report(run).read_text()
    assert perspectivist.analyze(run)["regression"]


def test_columns_of_kinds_need_the_table(tmp_path):
    with pytest.raises(perspectivist.InputError, match="the file or the table itself"):
        perspectivist.groups(small_panel(), out=tmp_path, category="kind")


def test_a_file_that_an_option_names_is_an_input_of_a_table_too(table, tmp_path):
    table[["who"]].drop_duplicates().assign(team="a").to_csv(
        people := tmp_path / "people.csv", index=False
    )
    with pytest.raises(perspectivist.InputError, match="no input is ever replaced"):
        perspectivist.labels(
            table, annotator="who", rating="stars", attributes=people, out=people, overwrite=True
        )


def test_a_tables_own_split_is_read_as_a_files_is(table, tmp_path):
    table["split"] = ["train", "train", "train", "test"] * 180
    run = perspectivist.run(
        table, out=tmp_path, annotator="who", rating="stars", split="given", algorithms="bias"
    )
    assert len(run.predictions) == 180
