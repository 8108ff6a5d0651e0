"""No command replaces an input, or a file that it did not write, unasked."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import perspectivist
from perspectivist import InputError
from perspectivist.io.authorship import Checksums, results_among
from perspectivist.io.files import write_frame
from perspectivist.io.overwriting import Guard, ResultFile
from perspectivist.io.spreadsheets import as_csv
from perspectivist.runs.folder import RunFolder
from tests.catalog.samples import put
from tests.panels import panel_file, small_panel

FIXTURES = Path(__file__).parents[1] / "fixtures"
IS_READ, NOT_OURS = "is one of the files that are read", "was not written by this command"
LABELS = pd.DataFrame(
    {
        "item": ["a", "b"],
        "text": ["one", "two"],
        "ratings": 3,
        "label": [-1.0, 1.0],
        "confidence": [0.75, 0.875],
        "p_-1": [0.75, 0.125],
        "p_1": [0.25, 0.875],
    }
)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def refused(cli, tmp_path):
    """Asserts that a command stops with these words, and changes no file."""

    def check(words, *command):
        before, outcome = contents(tmp_path), cli(*command)
        assert (outcome.status, words in outcome.err) == (2, True), outcome.err
        assert contents(tmp_path) == before

    return check


@pytest.fixture
def raw(tmp_path):
    """A file of ratings in a folder of its own."""
    return panel_file(tmp_path / "raw" / "labels.csv")


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(FIXTURES / "model-format-2", tmp_path / "model")


def write_labels(out, table=LABELS, inputs=(), overwrite=False):
    guard = Guard.of(inputs, overwrite=overwrite)
    ResultFile.claim(out, "labels", guard, (".csv", ".parquet")).write(table)


@pytest.mark.parametrize("asked", [(), ("--overwrite",)])
def test_no_spelling_of_an_input_is_replaced(asked, refused, raw, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("soft.csv").symlink_to(raw)
    Path("hard.csv").hardlink_to(raw)
    Path("shortcut").symlink_to(raw.parent)
    Path("links").mkdir()
    Path("links/first.csv").symlink_to(raw)
    for source, out in [
        ("raw", "raw/labels.csv"),
        (".", "raw/labels.csv"),
        ("shortcut", "raw/../raw/labels.csv"),
        ("raw", "soft.csv"),
        ("soft.csv", raw),
        ("hard.csv", raw),
        ("links", "shortcut/labels.csv"),
    ]:
        refused(IS_READ, "labels", source, "--out", out, *asked)


@pytest.mark.parametrize("command", ["labels", "convert"])
@pytest.mark.parametrize("option", ["--texts", "--attributes", "--dev", "--test"])
def test_the_files_of_options_are_inputs(command, option, refused, raw, tmp_path):
    (folder := tmp_path / "more").mkdir()
    pd.read_csv(raw).to_parquet(out := folder / "part.parquet")
    for given in (out, folder):
        refused(IS_READ, command, raw, option, given, "--out", out, "--overwrite")


def test_a_models_files_and_the_catalogues_are_inputs(refused, raw, model, tmp_path):
    refused(IS_READ, "predict", model, raw, "--out", model / "texts.parquet", "--overwrite")
    refused(IS_READ, "fit", raw, "--attributes", model / "attributes.parquet", "--out", model)
    file = put(data := tmp_path / "data", "mhs-insult", "raw")
    for command in (("labels",), ("datasets", "export")):
        refused(IS_READ, *command, "mhs-insult", "--data-dir", data, "--out", file, "--overwrite")


@pytest.mark.parametrize("name", ["labels", "convert", "predict"])
def test_a_result_replaces_its_own_kind_and_others_only_when_asked(
    name, cli, refused, raw, model, tmp_path
):
    out = tmp_path / "out.parquet"
    commands = {"labels": (raw,), "convert": (raw,), "predict": (model, raw)}
    command = name, *commands.pop(name), "--out", out
    pd.read_csv(raw).to_parquet(out)
    refused(NOT_OURS, *command)
    assert cli(*command, "--overwrite").status == cli(*command).status == 0
    for other, sources in commands.items():
        refused(NOT_OURS, other, *sources, "--out", out)
    pq.write_table(pq.read_table(out).slice(1), out, compression="zstd")
    refused(NOT_OURS, *command)


def test_export_leaves_a_file_of_the_users(refused, tmp_path):
    put(tmp_path, "mhs-insult", "raw")
    (out := tmp_path / "mine.parquet").write_text("mine")
    refused(NOT_OURS, "datasets", "export", "mhs-insult", "--data-dir", tmp_path, "--out", out)


def test_labels_of_any_columns_are_ours_until_they_are_edited(tmp_path):
    (out := tmp_path / "labels.csv").touch()
    for table in (LABELS, LABELS.rename(columns={"item": "id"}), LABELS.assign(rating=1)):
        write_labels(out, table)
        assert [*pd.read_csv(out)] == [*table]
    out.write_bytes(edited := out.read_bytes().replace(b"one", b"One"))
    with pytest.raises(InputError, match="has been edited since"):
        write_labels(out)
    assert out.read_bytes() == edited
    write_labels(out, overwrite=True)
    write_labels(out)


def test_labels_stay_ours_if_a_write_ended_after_its_checksum(tmp_path):
    write_labels(out := tmp_path / "labels.csv", LABELS.assign(rating=1))
    Checksums.beside(out).announce({out.name: b"never written"})
    write_labels(out)
    assert "rating" not in pd.read_csv(out)


def test_results_of_the_released_code_are_ours_unless_they_were_edited(cli, raw, model, tmp_path):
    """It wrote neither a checksum nor a mark."""
    out = tmp_path / "labels.csv"
    for edited in (
        as_csv(LABELS.assign(label=1.0)),
        as_csv(LABELS.assign(checked="yes")),
        LABELS.to_csv(index=False),
    ):
        out.write_bytes(edited.encode())
        with pytest.raises(InputError, match=NOT_OURS):
            write_labels(out)
    out.write_bytes(as_csv(LABELS).encode())
    write_labels(out)
    write_frame(out := tmp_path / "labels.parquet", LABELS)
    write_labels(out)
    write_frame(out, perspectivist.load_model(model).predict(raw))
    assert cli("predict", model, raw, "--out", out).status == 0


def test_our_results_in_a_folder_are_no_sources(cli, raw, model):
    def results():
        found = results_among([*contents(folder)], folder)
        return {file.relative_to(folder).parts[0] for file in found}

    folder = raw.parent
    for _ in range(2):
        write_labels(folder / "new.csv", LABELS.rename(columns={"item": "id"}), [folder])
    (folder / "released.csv").write_text(as_csv(LABELS))
    LABELS.to_parquet(folder / "edited.parquet")
    cli("convert", raw, "--out", folder / "clean.parquet")
    cli("predict", model, raw, "--out", folder / "predicted.parquet")
    shutil.copytree(FIXTURES / "run-format-3", folder / "run")
    shutil.copytree(model, folder / "model")
    others = {"new.csv", "released.csv", "edited.parquet", "predicted.parquet", "run", "model"}
    assert results() == others | {"clean.parquet"}

    raw.unlink()
    assert results() == others
    with pytest.raises(InputError, match=IS_READ):
        ResultFile.claim(folder / "clean.parquet", "ratings", Guard.of([folder]))


def test_ratings_that_took_the_name_of_earlier_labels_are_an_input(raw):
    write_labels(out := raw.with_name("new.csv"), inputs=[raw.parent])
    shutil.copy(raw, out)
    with pytest.raises(InputError, match=IS_READ):
        write_labels(out, inputs=[raw.parent], overwrite=True)


def test_saving_a_model_again_keeps_a_placeholder(model):
    (model / ".gitkeep").write_text("mine")
    perspectivist.load_model(model).save(model)
    assert (model / ".gitkeep").read_text() == "mine"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    source = panel_file(folder / "panel.csv")
    perspectivist.run(source, out=folder / "run", algorithms="user-mean")
    return folder


@pytest.fixture
def run(finished, tmp_path):
    """A finished run's folder, and the command that resumes it."""
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    out, source = tmp_path / "run", tmp_path / "panel.csv"
    return out, ("run", source, "--serial", "--algorithms", "user-mean", "--out", out)


@pytest.mark.thorough
def test_a_users_files_in_a_run_stay_where_they_are(cli, run):
    out, command = run
    rows = small_panel().to_pandas().assign(prediction=3)
    mine = [out / name for name in ("ratings/raw.parquet", "predictions/llm.parquet")]
    for file in mine:
        rows.to_parquet(file)
    mine += [out / name for name in ("tables/mine.csv", "figures/mine.svg", "predictions/a.csv")]
    for file in mine[2:]:
        rows.to_csv(file)
    before = [file.read_bytes() for file in mine]
    assert cli("run", mine[0], *command[2:], "--rating", "rating", "--seed", 1).status == 0
    assert cli("score", out, mine[1], "--name", "llm").status == 0
    assert [file.read_bytes() for file in mine] == before
    opened = perspectivist.open_run(out)
    assert (len(opened.ratings), len(opened.predictions)) == (720, 2 * 720)


@pytest.mark.parametrize(
    "name", ["report.html", "pseudonyms.csv", "tables/annotators.tex", "metrics.csv"]
)
def test_an_edited_file_stops_a_run_before_anything_changes(name, refused, run):
    out, command = run
    (out / name).write_bytes((out / name).read_bytes() + b"my note")
    refused(f"{name} {NOT_OURS}", *command)
    refused(f"{name} {NOT_OURS}", "score", out, "--remove", "llm")
    if name != "metrics.csv":
        refused(f"{name} {NOT_OURS}", "report", out, "--focus", "user-mean")


def test_overwrite_replaces_what_was_edited_and_never_an_input(cli, refused, run):
    out, command = run
    people = pd.DataFrame({"annotator": small_panel().annotators.names, "team": "a"})
    people.to_parquet(mine := out / "attributes.parquet")
    refused(NOT_OURS, *command)
    refused(IS_READ, *command, "--attributes", mine, "--overwrite")
    refused(IS_READ, "run", out / "ratings", *command[2:], "--item", "text_id", "--overwrite")
    refused(IS_READ, "score", out, out / "tables/annotators.csv", "--name", "a", "--overwrite")
    refused("not the table that the run wrote", "report", out)
    for name in ("report.html", "metrics.csv"):
        (out / name).write_text("mine")
    assert cli(*command, "--overwrite").status == 0
    assert "Which model predicts best?" in (out / "report.html").read_text()
    assert "nmse" in (out / "metrics.csv").read_text()


def test_a_scored_model_is_not_replaced_by_its_own_stored_predictions(cli, refused, run, tmp_path):
    out, _ = run
    small_panel().to_pandas().assign(prediction=3).to_csv(file := tmp_path / "llm.csv")
    assert cli("score", out, file, "--name", "llm").status == 0
    (stored,) = out.glob("predictions/outside-*")
    refused(IS_READ, "score", out, stored, "--name", "llm")


def test_a_new_table_does_not_take_the_name_of_a_users_file(tmp_path):
    (folder := RunFolder(tmp_path)).store_report({"report.html": b"first"})
    (mine := tmp_path / "tables" / "groups.csv").parent.mkdir()
    mine.write_text("mine")
    with pytest.raises(InputError, match=NOT_OURS):
        folder.store_report({"report.html": b"second", "tables/groups.csv": b"ours"})
    assert (mine.read_text(), (tmp_path / "report.html").read_text()) == ("mine", "first")


@pytest.mark.thorough
@pytest.mark.parametrize("has_list", [True, False])
def test_a_report_without_checksums_is_replaced(has_list, cli, run):
    """The released code listed the names of its files, and releases before it did not."""
    out, command = run
    (record := out / ".written.perspectivist").unlink()
    for later in [*out.glob("lists/*")]:
        later.unlink()
    stale = ["tables/stale.csv", "tables/stale.tex"]
    for name in stale:
        (out / name).write_text("of the earlier report")
    for figure in [*out.glob("figures/*.svg")]:
        figure.with_suffix(".pdf").touch()
    if has_list:
        files = [*out.glob("figures/*"), *out.glob("tables/*")]
        names = [each.relative_to(out).as_posix() for each in files]
        (out / "figures/.exported.json").write_text(json.dumps(names))
    (mine := out / "tables/mine.csv").write_text("mine")
    assert cli("report", out).status == cli(*command, "--seed", 1).status == 0
    assert (record.exists(), mine.exists(), list(out.glob("tables/stale*"))) == (True, True, [])


@pytest.mark.thorough
def test_a_command_can_be_repeated_into_the_folder_that_it_reads(cli, raw):
    folder, before = raw.parent, raw.read_bytes()
    commands = [("labels", "new.csv"), ("convert", "clean.parquet"), ("annotators", "report")]
    for command, name in commands * 2:
        outcome = cli(command, folder, "--out", folder / name)
        assert outcome.status == 0, outcome.err
        assert "Rows:       720\n" in outcome.out
    assert "Results of perspectivist that lie in the folder were passed over" in outcome.out
    assert raw.read_bytes() == before


def test_a_model_with_an_edited_file_is_not_replaced(refused, raw, model):
    pd.read_parquet(file := model / "attributes.parquet").assign(team="a").to_parquet(file)
    refused("has been edited since the model was saved", "fit", raw, "--out", model)


@pytest.mark.parametrize("flags", [[], ["--distribution"]])
def test_predictions_as_csv_are_safe_and_replace_only_predictions(
    flags, cli, refused, model, raw, tmp_path
):
    pairs, out, labels = (tmp_path / f"{name}.csv" for name in ("pairs", "predicted", "labels"))
    pairs.write_text("text,annotator\n=1+1,x\n")
    asked = ["predict", model, pairs, *flags, "--out"]
    assert "An apostrophe was put before" in cli(*asked, out).out
    assert {*pd.read_csv(out)["text"]} == {"'=1+1"}
    assert cli(*asked, out).status == cli("labels", raw, "--out", labels).status == 0
    refused(IS_READ, *asked, pairs, "--overwrite")
    refused(NOT_OURS, *asked, labels)
    refused(NOT_OURS, "labels", raw, "--out", out)
    out.write_text(out.read_text() + "mine\n")
    refused(NOT_OURS, *asked, out)


def test_a_panel_as_csv_replaces_its_own(cli, model, tmp_path):
    for _ in range(2):
        assert cli("predict", model, "--panel", "--out", tmp_path / "panel.csv").status == 0
