"""LeWiDi's submission files: `predict` writes them, and `score` reads them back."""

import json
import shutil
import warnings

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist import InputError
from perspectivist.analyses.scoring.inputs import OutsideAnswers
from perspectivist.runs.folder import RunFolder
from perspectivist.study.result import manifest_of
from tests.algorithms.conftest import save_tiny
from tests.prediction import shared_task as task
from tests.prediction.shared_task import LABELS, blinded, lines_of, targets, write_lines
from tests.test_docs import commands

POINTS = {"Six": range(1, 7), "Signed": range(-2, 3), "Multi": None}


@pytest.fixture(autouse=True)
def _no_report(monkeypatch):
    monkeypatch.setattr("perspectivist.api.results.write_report", lambda *_, **__: None)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    return {
        name: task.write_task(folder, name, points, seed)
        for seed, (name, points) in enumerate(POINTS.items())
    }


@pytest.fixture(scope="module")
def finished(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    sources = [
        {"path": str(parts["train"]), "dev": str(parts["dev"]), "test": str(parts["test"])}
        for parts in files.values()
    ]
    (folder / "study.yaml").write_text(json.dumps({"sources": sources}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("perspectivist.api.studying.write_report", lambda *_, **__: None)
        return perspectivist.run(study=folder / "study.yaml", algorithms="bias", out=folder / "run")


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished.path, tmp_path / "run")


def tables(run, source, test=()):
    """What `score` would score, without scoring it."""
    answers = OutsideAnswers(source, test)
    found, notes = answers.by_dataset(manifest_of(run), RunFolder(run.path))
    return {name: table.frame(table.names) for name, table in found.items()}, notes


def scores(run, algorithm):
    rows = run.metrics[run.metrics["algorithm"] == algorithm]
    return rows.set_index(["dataset", "metric"])["value"].sort_index()


def test_the_round_trip_gives_the_organisers_scores_and_the_runs_own(files, run, cli, tmp_path):
    out = tmp_path / "submission"
    for parts in files.values():
        blind = blinded(parts["test"], tmp_path / "blind")
        flags = "--dev", parts["dev"], "--algorithm", "bias", "--format", "lewidi", "--out", out
        assert cli("predict", parts["train"], blind, *flags).status == 0
    assert cli("score", run, out, "--name", "entry", "--no-refit-on-dev").status == 0
    scored = perspectivist.open_run(run)
    ours, own = scores(scored, "entry"), scores(scored, "bias")
    for name, points in POINTS.items():
        labels, shares = targets(files[name]["test"])
        said, soft = (lines_of(out / f"{name}_test_{kind}.tsv") for kind in ("pe", "soft"))
        assert [*said] == [*soft] == [*labels]
        if points:
            hard = task.distance(labels, said, len(points))
            assert ours[name, "absolute_distance"] == pytest.approx(hard)
            assert ours[name, "wasserstein"] == pytest.approx(task.wasserstein(shares, soft))
        else:
            mean = ours[[f"Multi/{label}" for label in LABELS]].groupby("metric").mean()
            assert mean["error_rate"] == pytest.approx(task.distance(labels, said))
            assert mean["manhattan"] == pytest.approx(task.manhattan(shares, soft))
    # A submission has no mean for each annotator, which the squared error is taken of.
    pd.testing.assert_series_equal(ours.drop("nmse", level=1), own.drop("nmse", level=1))
    assert {(len(s), s[0]) for s in lines_of(out / "Six_test_soft.tsv").values()} == {(7, 0)}
    entries = [trial for trial in manifest_of(scored).trials if trial.is_scored]
    assert {trial.details["refit_on_dev"] for trial in entries} == {"no"}


def test_given_labels_and_shares_are_scored_even_if_they_disagree(files, run, tmp_path):
    labels, shares = targets(files["Six"]["test"])
    flat = dict.fromkeys(shares, [0.5, 0, 0, 0, 0, 0.5])  # noqa: RUF024
    both = [
        write_lines(tmp_path / "mine_pe.tsv", labels),
        write_lines(tmp_path / "mine_soft.tsv", flat),
    ]
    ours = scores(perspectivist.score(run, both, name="entry"), "entry")["Six"]
    assert ours["absolute_distance"] == 0
    padded = {key: [0, *some] for key, some in flat.items()}
    assert ours["wasserstein"] == pytest.approx(task.wasserstein(shares, padded))


@pytest.fixture(scope="module")
def multi(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("multi") / "model"
    return perspectivist.fit(files["Multi"]["train"], dev=files["Multi"]["dev"], out=folder), folder


def test_several_labels_are_one_model_and_one_call(multi, files):
    (model, folder), test = multi, files["Multi"]["test"]
    loaded = perspectivist.load_model(folder)
    found = loaded.predict(test)
    pd.testing.assert_frame_equal(found, model.predict(test), check_exact=True)
    assert found["question"].tolist() == LABELS * (len(found) // 3)
    alone = perspectivist.fit(
        perspectivist.read_all(files["Multi"]["train"], dev=files["Multi"]["dev"])[2]
    )
    assert found["prediction"][2::3].tolist() == alone.predict(test)["prediction"].tolist()
    assert len(loaded.complete()) == 72 * 5 * 3
    assert loaded.distribution(["x"]).groupby("question")["probability"].sum().round(6).eq(1).all()
    assert "Multi (3 labels)" in repr(loaded)
    with pytest.raises(InputError, match="has every label"):
        alone.write_submission(test, folder.parent)


@pytest.mark.parametrize("blank", [None, "", [], {}])
def test_however_a_test_file_is_blanked_each_annotator_gets_one_label(
    blank, multi, files, tmp_path
):
    test, (model, _) = files["Multi"]["test"], multi
    assert "Ann10,Ann10" in test.read_text()
    blind = blinded(test, tmp_path / "blind", annotations=blank, soft_label=blank)
    written = [
        model.write_submission(file, tmp_path / "out", name=n)
        for file, n in [(test, "a"), (blind, "b")]
    ]
    assert [file.read_text() for file in written[0]] == [file.read_text() for file in written[1]]
    labels, _ = targets(test)
    assert task.distance(labels, lines_of(written[1][0])) < 0.2


@pytest.mark.thorough
def test_several_encoders_are_saved_with_several_labels(files, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PERSPECTIVIST_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    for name in ("bert", "roberta"):
        save_tiny(tmp_path / name, name)
    parts, encoders = files["Multi"], ["--encoder", "bert", "--encoder", "roberta"]
    assert cli("fit", parts["train"], *encoders, "--out", "model").status == 0
    assert cli("predict", "model", parts["test"], "--format", "lewidi", "--out", "a").status == 0
    flags = "--algorithm", "chorus", *encoders, "--format", "lewidi", "--out", "b"
    assert cli("predict", parts["train"], parts["test"], *flags).status == 0
    first, second = (lines_of(tmp_path / out / "Multi_test_soft.tsv") for out in "ab")
    np.testing.assert_allclose([*first.values()], [*second.values()], atol=1e-6)
    shutil.rmtree("roberta")
    with pytest.raises(InputError, match="changed or is gone"):
        perspectivist.load_model("model")


def test_lewidi_is_still_a_format_to_read(multi, files, cli, tmp_path):
    flags = "--format", "lewidi", "--out", tmp_path / "p.csv"
    assert cli("predict", multi[1], files["Multi"]["test"], *flags).status == 0
    assert set(pd.read_csv(tmp_path / "p.csv")["question"]) == {*LABELS}


def test_only_our_own_unedited_files_are_replaced(multi, files, tmp_path):
    model, test = multi[0], files["Multi"]["test"]
    model.write_submission(test, tmp_path)
    labels, _ = model.write_submission(test, tmp_path)
    labels.write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        model.write_submission(test, tmp_path)
    assert labels.read_text() == "mine"
    model.write_submission(test, tmp_path, overwrite=True)
    assert len(lines_of(labels)) == 15


def test_a_submission_needs_ids_and_warns_of_texts_that_were_fitted_on(multi, files, tmp_path):
    with pytest.raises(InputError, match="Add the ids"):
        multi[0].write_submission([("a text", "Ann2")], tmp_path, name="x")
    with pytest.warns(UserWarning, match="fitted on ratings of 12 texts"):
        multi[0].write_submission(files["Multi"]["dev"], tmp_path)


@pytest.mark.parametrize("respell", [list, lambda people: ", ".join(people) + ","])
def test_annotators_may_be_a_list_or_have_spaces(respell, multi, files, tmp_path):
    test, (model, _) = files["Multi"]["test"], multi
    items = json.loads(test.read_text())
    for item in items.values():
        item["annotators"] = respell(item["annotators"].split(","))
    (other := tmp_path / "other.json").write_text(json.dumps(items))
    pd.testing.assert_frame_equal(model.predict(other), model.predict(test))


def test_another_datasets_model_is_warned_of(multi, files, tmp_path):
    words = files["Six"]["test"].read_text().replace("Ann31", "Zed").replace("response", "reply")
    (other := tmp_path / "other.json").write_text(words)
    with pytest.warns(UserWarning, match="The model") as warned:
        multi[0].write_submission(other, tmp_path)
    strangers, fields = dict.fromkeys(str(warning.message) for warning in warned)
    assert strangers == "The model has no rating by 1 of the 5 annotators: 'Zed'."
    assert "this dataset's model" in fields


def test_a_files_name_is_not_taken_for_the_folder(multi, files, tmp_path):
    with pytest.raises(InputError, match="Name their folder"):
        multi[0].write_submission(files["Multi"]["test"], tmp_path / "entry.zip")


def test_a_catalogue_dataset_is_fitted_whole_only_with_a_warning(data_dir, tmp_path):
    with pytest.warns(UserWarning, match="official test part"):
        perspectivist.fit("paraphrase", algorithm="user-mean", data_dir=data_dir)
    official = perspectivist.load("paraphrase", split="given", data_dir=data_dir)
    with warnings.catch_warnings(action="error"):
        model = perspectivist.fit(official, algorithm="user-mean")
        _, shares = model.write_submission(data_dir / "lewidi-2025/Paraphrase_test.json", tmp_path)
    assert "1,600 ratings" in repr(model)
    assert np.shape([*lines_of(shares).values()]) == (50, 11)


def first_changed(lists, change):
    key = next(iter(lists))
    return lists | {key: change(lists[key])}


@pytest.mark.parametrize(
    ("file", "spoil", "message"),
    [
        ("Six_pe", lambda lists: dict([*lists.items()][2:]), "no line for 2 ids"),
        ("Six_soft", lambda lists: dict([*lists.items()][1:]), "no line for 1 id"),
        ("Six_pe", lambda lists: lists | {"x7": [1]}, "too many for 1 id: 'x7'"),
        ("Six_pe", lambda lists: first_changed(lists, lambda a: a[1:]), "wrong length for 1 id"),
        ("Six_pe", lambda lists: first_changed(lists, lambda a: [a]), "one plain list"),
        ("Six_pe", lambda lists: first_changed(lists, lambda a: "[1, x]"), "Line 1 of"),
        ("Six_pe", lambda lists: first_changed(lists, lambda a: [2.5, *a[1:]]), "from 1 to 6"),
        ("Six_pe", lambda lists: first_changed(lists, lambda a: [0, *a[1:]]), "no ratings for 1"),
        ("Six_soft", lambda lists: first_changed(lists, lambda a: [1, 0]), "Give 7 shares"),
        ("Six_soft", lambda lists: first_changed(lists, lambda a: [0] * 7), "add up to 1"),
        ("Six_soft", lambda lists: first_changed(lists, lambda a: [1] + [0] * 6), "unused rating"),
        ("Multi_pe", lambda lists: first_changed(lists, lambda a: a[:2]), "each of 'contra"),
        (
            "Multi_pe",
            lambda lists: first_changed(lists, lambda a: [[*some, 0] for some in a]),
            "lists twice",
        ),
    ],
)
def test_a_faulty_submission_is_refused_and_changes_nothing(
    file, spoil, message, files, finished, tmp_path
):
    name, kind = file.split("_")
    lists = targets(files[name]["test"])[kind == "soft"]
    before = (finished.path / "manifest.json").read_bytes()
    with pytest.raises(InputError, match=message):
        perspectivist.score(finished, write_lines(tmp_path / f"{file}.tsv", spoil(lists)), name="x")
    assert (finished.path / "manifest.json").read_bytes() == before


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: ("\ufeff" + text.replace("\n", "\r\n\r\n")).encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(",", ".0,").encode(),
        lambda text: text.replace("\t", ';"').replace("]", ']"').encode(),
        lambda text: "".join(reversed(text.replace(" ", "").splitlines(True))).encode(),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(respell, files, finished, tmp_path):
    clean = write_lines(tmp_path / "Six_pe.tsv", targets(files["Six"]["test"])[0])
    (other := tmp_path / "six_PE.TSV").write_bytes(respell(clean.read_text()))
    assert tables(finished, other)[0]["Six"].equals(tables(finished, clean)[0]["Six"])


def test_files_are_told_apart_and_strays_are_named(files, finished, tmp_path):
    labels, _ = targets(files["Six"]["test"])
    write_lines(tmp_path / "Six_test_pe.tsv", labels)
    stray = write_lines(tmp_path / "Other_pe.tsv", {"x": [1]})
    found, notes = tables(finished, tmp_path)
    assert ([*found], notes) == (
        ["Six"],
        ["The run has no dataset for 'Other_pe.tsv', left unscored."],
    )
    with pytest.raises(InputError, match="Start the name with"):
        tables(finished, stray)
    with pytest.raises(InputError, match="does not say what it holds"):
        tables(finished, write_lines(tmp_path / "Six.tsv", labels))
    write_lines(tmp_path / "again_pe.tsv", labels)
    with pytest.raises(InputError, match="only one model's files"):
        tables(finished, tmp_path)


def test_a_zip_reads_as_its_files(files, finished, tmp_path):
    for kind, lists in zip(("pe", "soft"), targets(files["Signed"]["test"]), strict=True):
        write_lines(tmp_path / "entry" / f"Signed_test_{kind}.tsv", lists)
    packed = shutil.make_archive(tmp_path / "entry", "zip", tmp_path, "entry")
    unpacked = tables(finished, tmp_path / "entry")[0]["Signed"]
    assert tables(finished, packed)[0]["Signed"].equals(unpacked)


def test_the_dev_parts_file_is_not_scored_as_the_tests(files, finished, tmp_path):
    labels, _ = targets(files["Six"]["test"])
    same_ids = {key: [1] * len(some) for key, some in labels.items()}
    with pytest.raises(InputError, match="scores the test part"):
        tables(finished, write_lines(tmp_path / "Six_dev_pe.tsv", same_ids))
    alone, _ = tables(finished, write_lines(tmp_path / "Six_test_pe.tsv", labels))
    both, (note,) = tables(finished, tmp_path)
    assert both["Six"].equals(alone["Six"])
    assert "named after another: 'Six_dev_pe.tsv'" in note


@pytest.mark.usefixtures("_no_page")
def test_a_run_that_tests_on_the_dev_file_takes_its_submission(files, tmp_path):
    train, dev = files["Six"]["train"], files["Six"]["dev"]
    run = perspectivist.run(train, test=dev, algorithms="global-mean", out=tmp_path / "run")
    labels, _ = targets(dev)
    scored, notes = tables(run, write_lines(tmp_path / "Six_dev_pe.tsv", labels))
    assert (len(scored["Six"]), notes) == (sum(map(len, labels.values())), [])


@pytest.mark.usefixtures("_no_page")
def test_the_order_is_never_guessed(files, tmp_path):
    parts = {part: shutil.copy(file, tmp_path) for part, file in files["Six"].items()}
    run = perspectivist.run(
        parts["train"], test=parts["test"], algorithms="global-mean", out=tmp_path / "run"
    )
    labels, shares = targets(files["Six"]["test"])
    file = write_lines(tmp_path / "a_pe.tsv", labels)
    expected = tables(run, file)[0]["Six"]
    (tmp_path / "Six_test.json").unlink()
    for test in ([], [files["Six"]["dev"]]):
        with pytest.raises(InputError, match="with --test FILE"):
            tables(run, file, test)
    blind = blinded(files["Six"]["test"], tmp_path / "blind")
    assert tables(run, file, [blind])[0]["Six"].equals(expected)
    assert len(tables(run, write_lines(tmp_path / "a_soft.tsv", shares))[0]["Six"]) == len(expected)


@pytest.mark.thorough
def test_the_catalogues_run_takes_a_submission_for_real_files(data_dir, cli, tmp_path):
    folder, out = data_dir / "lewidi-2025-more", tmp_path / "submission"
    train, dev = folder / "VariErrNLI_train.json", folder / "VariErrNLI_dev.json"
    perspectivist.fit(train).write_submission(dev, out)
    run = perspectivist.run(
        "varierrnli", score_on="dev", data_dir=data_dir, algorithms="chorus", out=tmp_path / "run"
    )
    run = perspectivist.score(run, out, name="entry")
    error = task.distance(targets(dev)[0], lines_of(out / "VariErrNLI_dev_pe.tsv"))
    for algorithm in ("entry", "chorus"):
        rates = scores(run, algorithm).xs("error_rate", level=1)
        assert rates[[f"varierrnli-{label}" for label in LABELS]].mean() == pytest.approx(error)


@pytest.mark.thorough
def test_the_guides_commands(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task.write_task(tmp_path, "CSC", range(1, 7))
    task.write_task(tmp_path, "VariErrNLI", seed=1)
    for command in commands("shared-task.md"):
        outcome = cli(*command, *(["--serial"] if command[0] == "run" else []))
        assert outcome.status == 0, outcome.err
    trials = manifest_of(perspectivist.open_run("run")).trials
    (entry,) = [trial for trial in trials if trial.is_scored]
    assert "no dataset for 'VariErrNLI_test_pe.tsv'" in entry.warnings[0]
