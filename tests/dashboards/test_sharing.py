"""Pseudonyms that last, lists to act on, and folders that are safe to send."""

import re
from shutil import copytree

import pandas as pd
import pytest

import perspectivist
from perspectivist.errors import InputError
from perspectivist.runs.pseudonyms import pseudonyms_in
from perspectivist.study.keys import read_key
from perspectivist.testing import simulate_project
from tests.weekly import weekly


@pytest.fixture(scope="module")
def rows():
    rows = weekly("random", each=80)
    return rows.assign(text=lambda each: "Comment " + each["item"].astype(str))


@pytest.fixture(scope="module")
def run(rows, tmp_path_factory):
    return perspectivist.annotators(rows, out=tmp_path_factory.mktemp("live") / "run")


def names(run):
    return run.annotator_profiles.set_index("annotator")["pseudonym"].to_dict()


def files_in(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


@pytest.mark.usefixtures("_no_page")
@pytest.mark.parametrize("has_key", [True, False])
def test_a_longer_export_keeps_everyones_name_even_after_a_week_away(has_key, rows, run, tmp_path):
    folder = copytree(run.path, tmp_path / "run")
    if not has_key:
        (folder / "pseudonym_key.parquet").unlink()
    away = rows.replace({"annotator": {"rater-7": "newcomer"}})[:600]
    assert names(perspectivist.annotators(away, out=folder)).items() > {*[*names(run).items()][:7]}
    assert names(perspectivist.annotators(rows[:700], out=folder)) == names(run)


@pytest.mark.usefixtures("_no_page")
@pytest.mark.parametrize("file", ["", "pseudonyms.csv"])
def test_another_folder_goes_on_with_a_key(file, rows, run, tmp_path):
    assert names(perspectivist.annotators(rows[:600], out=tmp_path)) != names(run)
    options = {"out": tmp_path, "pseudonyms": run.path / file}
    with pytest.raises(InputError, match="would rename 8 annotators"):
        perspectivist.annotators(rows[:600], **options)
    assert names(perspectivist.annotators(rows[:600], **options, overwrite=True)) == names(run)


def test_labels_take_the_names_of_a_report_on_another_export(rows, run):
    name, fewer = names(run)["rater-0"], rows[:600]
    with pytest.raises(InputError, match="give its folder to --pseudonyms"):
        perspectivist.labels(fewer, without=name)
    with pytest.warns(UserWarning, match="Left out|Overruled"):
        labels = perspectivist.labels(fewer, without=name, pseudonyms=run.path)
    assert labels["ratings"].sum() == (fewer["annotator"] != "rater-0").sum()


def test_a_newcomer_never_gets_a_name_that_is_taken():
    (taken,) = pseudonyms_in([("key", ["new"])])
    found = pseudonyms_in([("key", ["old", "new"])], pd.Series({"old": taken}))
    assert (found["old"], found.is_unique) == (taken, True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n", "lacks the columns"),
        ("pseudonym,annotator\nA1,x\nA1,y\n", "Correct row 3"),
        ("pseudonym,annotator\nBob,x\n", "Correct row 2"),
    ],
)
def test_what_is_no_key_is_refused(content, message, tmp_path):
    (tmp_path / "key.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_key(tmp_path / "key.csv")
    with pytest.raises(InputError, match="holds no key"):
        read_key(tmp_path)


def test_a_key_keeps_ids_as_they_were(tmp_path):
    (tmp_path / "key.csv").write_text("pseudonym,annotator\nA1,007\nA2,'=x\nA3,'quoted\n")
    assert read_key(tmp_path / "key.csv").to_dict() == {"007": "A1", "=x": "A2", "'quoted": "A3"}


def test_the_lists_have_the_users_ids(rows, run):
    raters = pd.read_csv(run.path / "lists/raters-to-review.csv")
    assert {*raters["annotator"]} == {"rater-0", "rater-1"}
    assert raters["reasons"].str.contains("in batch “4”").all()
    texts = pd.read_csv(run.path / "lists/texts-to-send-back.csv")
    assert len(texts.merge(rows[["item", "text"]].drop_duplicates())) == len(texts)
    assert len(texts) == (run.texts["kind"] == "unclear").sum() > 0
    assert texts["spread"].is_monotonic_decreasing


def test_with_several_questions_people_and_texts_are_listed_once(tmp_path):
    rows = simulate_project("copies").table.drop(columns="item").assign(again=lambda t: t["rating"])
    run = perspectivist.annotators(rows, rating=["rating", "again"], out=tmp_path / "run")
    raters = pd.read_csv(run.path / "lists/raters-to-review.csv")
    assert (len(raters), {*raters["questions"]}) == (3, {2})
    assert raters["reasons"].str.contains("again: Gave the same answers as rater-0").all()
    texts = pd.read_csv(run.path / "lists/texts-to-send-back.csv")
    assert (texts["item"].is_unique, {*texts["questions"]}) == (True, {2})
    page = perspectivist.report(run, person="rater-03", share=tmp_path / "own").read_text()
    assert "the same answers as another annotator" in page
    assert len({*re.findall(r"A\d{6}\b", page)}) == 1


def test_a_shared_folder_has_the_page_and_nothing_that_names_anyone(run, cli, tmp_path):
    before = files_in(run.path)
    for _ in range(2):
        assert cli("report", run.path, "--share", tmp_path / "sent").status == 0
    sent = files_in(tmp_path / "sent")
    assert {name.split("/")[0] for name in sent} == {
        "report.html",
        "figures",
        "tables",
        ".shared.perspectivist",
    }
    assert names(run)["rater-0"].encode() in sent["report.html"]
    for secret in (b"rater-", b"pseudonyms.csv", str(run.path.parent).encode()):
        assert not [name for name, content in sent.items() if secret in content]
    assert files_in(run.path) == before


class Broken:
    def fit(self, train, context):
        raise OSError("/home/secret is full")

    def predict(self, pairs):
        raise NotImplementedError


@pytest.mark.thorough
def test_a_shared_run_quotes_no_answers_and_no_errors(rows, tmp_path):
    run = perspectivist.run(rows, out=tmp_path / "run", algorithms=["bias", Broken])
    page = perspectivist.report(run, share=tmp_path / "sent")
    assert "/home/secret" in (run.path / "report.html").read_text()
    assert "/home/secret" not in page.read_text()
    assert (run.path / "tables/annotators-texts.csv").exists()
    assert not (page.parent / "tables/annotators-texts.csv").exists()
    assert "Open a name" not in page.read_text()


def test_a_persons_page_has_all_the_answers_behind_a_finding_and_a_sample(rows, run, tmp_path):
    perspectivist.report(run, share=tmp_path)
    page = perspectivist.report(
        run, person=names(run)["rater-0"].lower(), share=tmp_path
    ).read_text()
    assert "worth a second look" in page
    assert {*re.findall(r"A\d{6}\b|rater-", page)} == {names(run)["rater-0"]}
    assert not (tmp_path / "figures").exists() or not any((tmp_path / "figures").iterdir())
    own = rows[rows["annotator"] == "rater-0"].set_index("item")
    behind, sample = (
        pd.read_csv(tmp_path / f"tables/{name}-1.csv") for name in ("finding", "sample")
    )
    assert {*behind["Item"]} == {*own.index[own["batch"] == 4]}
    assert (len(sample), 4 in {*sample["Batch"]}) == (25, False)
    assert behind["Answer"].tolist() == own["rating"][behind["Item"]].tolist()
    first = behind.iloc[0]
    others = rows["rating"][(rows["item"] == first["Item"]) & (rows["annotator"] != "rater-0")]
    votes = others.value_counts().sort_index().items()
    assert first["The others"] == ", ".join(f"{value} ×{count}" for value, count in votes)


def test_a_persons_page_shows_factions_gold_and_leanings(tmp_path):
    rows = weekly("minority", raters=8, per_text=5, each=60).drop(columns="batch")
    rows.loc[rows["annotator"] == "rater-2", "rating"] += 1
    rows["key"] = rows["rating"].where((rows["annotator"] == "rater-2") & (rows["item"] < 10))
    run = perspectivist.annotators(rows, gold="key", target="panel", out=tmp_path / "run")
    page = perspectivist.report(run, person="rater-2", real_names=True, share=tmp_path / "own")
    for words in (
        "The work of rater-2",
        "Nothing was found",
        "as faction 1 does",
        "higher than others",
        "Against the gold",
    ):
        assert words in page.read_text()
    votes = pd.read_csv(page.parent / "tables/sample-1.csv")["The others"]
    assert votes.str.fullmatch(r"Faction 1 \(own\): .+(\nFaction 2: .+)?").all()
    assert votes.str.contains("Faction 2").any()


def test_work_that_nobody_shares_is_not_cleared_and_control_tasks_are_shown(tmp_path):
    rows = weekly("steady", "yes/no", each=10).drop(columns="batch")
    alone = rows[:30].assign(annotator="alone", item=range(1000, 1030))
    rows = pd.concat([rows, alone]).assign(key="")
    rows.loc[rows["item"] < 3, "key"] = "yes"
    rows.columns = ["INPUT:text", "ASSIGNMENT:worker_id", "OUTPUT:ok", "GOLDEN:ok"]
    run = perspectivist.annotators(rows, out=tmp_path / "run")
    page = perspectivist.report(run, person="alone", share=tmp_path / "own").read_text()
    assert "too little of this work" in page
    assert "accuracy" not in page
    page = perspectivist.report(run, person=rows.iloc[0, 1], share=tmp_path / "own").read_text()
    assert "to control tasks." in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"person": "rater-0"}, "--share DIR"),
        ({"share": "new", "real_names": True}, "never has real names"),
        ({"share": "new", "person": "rater-9"}, "no annotator 'rater-9'"),
        ({"share": "."}, "'notes.txt', which was edited or is no part"),
        ({"share": "notes.txt"}, "is a file"),
    ],
)
def test_a_share_that_is_unsafe_or_unclear_is_refused(options, message, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("Real names.")
    with pytest.raises(InputError, match=message):
        perspectivist.report(run, **options)
    assert [*files_in(tmp_path)] == ["notes.txt"]


def test_an_item_that_holds_a_persons_id_does_not_give_them_away(tmp_path):
    rows = weekly("steady", raters=4, each=10).drop(columns="batch")
    rows["annotator"] = (
        rows["annotator"].str[-1].astype(int).map(dict(enumerate(["anna", "bert", "cleo", "dirk"])))
    )
    rows = rows.assign(
        text="Text " + rows["item"].astype(str),
        item=rows.groupby("item")["annotator"].transform("first") + "_" + rows["item"].astype(str),
    )
    run = perspectivist.annotators(rows, out=tmp_path / "run")
    page = perspectivist.report(run, person="anna", share=tmp_path / "own")
    for file in (page, run.path / "report.html", run.path / "tables/annotators-texts.csv"):
        assert "(an annotator)_" in file.read_text()
        assert not re.search("(anna|bert|cleo|dirk)_", file.read_text())
