"""`tasks`: what is written, that no asked answer is, and that `score` takes the rows back."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.analyses.tasks.cautions import REAL_IDS, SHARED_ANSWERS
from perspectivist.analyses.tasks.folder import folder_names
from perspectivist.errors import InputError
from tests.test_docs import blocks, commands

pytestmark = [
    pytest.mark.usefixtures("_no_page"),
    pytest.mark.filterwarnings("ignore:One folder's known ratings"),
]
THOROUGH = pytest.mark.thorough
FIXTURES = Path(__file__).parents[1] / "fixtures"
WORDS = ["apple", "river", "stone", "cloud", "tiger", "violin", "pepper"]


def table(answers=(1, 2, 3, 4, 5), seed=0):
    """Forty texts by five people: 24 to train on, 6 of dev and 10 of test."""
    rng = np.random.default_rng(seed)
    rows = [
        {
            "item": f"t{text:02d}",
            "context": f"{WORDS[text % 7]} {WORDS[text // 7]}",
            "reply": f"reply\u2028number {text}",
            "annotator": f"p{person}",
            "gender": ["f", "m", ""][person % 3],
            "rating": rng.choice(answers).item(),
            "split": "train" if text < 24 else "dev" if text < 30 else "test",
        }
        for text in range(40)
        for person in range(5)
    ]
    return pd.DataFrame(rows)


def run_on(rows, out, split="given", **options):
    reading = {"text": ["context", "reply"], "item": "item", "attribute": "gender"}
    rows = rows if split == "given" else rows.drop(columns="split")
    return perspectivist.run(
        rows, out=out, split=split, algorithms="user-mean", **reading, **options
    )


def lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def pairs(rows):
    return {(row["text_id"], row["annotator"]) for row in rows}


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def given_run(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("perspectivist.api.studying.write_report", lambda *_, **__: None)
        return run_on(table(), tmp_path_factory.mktemp("given") / "run").path


def test_known_is_the_training_part_and_asked_the_test_pairs(given_run, tmp_path):
    before = contents(given_run)
    written = perspectivist.tasks(given_run, out=tmp_path / "tasks")
    folder = tmp_path / "tasks/ratings/seed-0/fold-0"
    assert written.to_numpy().tolist() == [["ratings", 0, 0, 120, 50, str(folder)]]
    assert contents(given_run) == before

    train = table().query("split == 'train'")
    known = [(r["text_id"], r["annotator"], r["rating"]) for r in lines(folder / "known.jsonl")]
    assert known == list(train[["item", "annotator", "rating"]].itertuples(False, None))
    asked = lines(folder / "asked.jsonl")
    assert pairs(asked) == {(f"t{t}", f"p{p}") for t in range(30, 40) for p in range(5)}
    identity = {"dataset": "ratings", "seed": 0, "fold": 0, "refit_on_dev": "no"}
    assert asked[0] == identity | {
        "text_id": "t30",
        "text": "stone tiger\nreply\u2028number 30",
        "fields": {"context": "stone tiger", "reply": "reply\u2028number 30"},
        "annotator": "p0",
        "attributes": {"gender": "f"},
    }
    assert asked[2]["attributes"] == {}
    assert json.loads((folder / "task.json").read_text()) == identity | {
        "split": "given",
        "question": "",
        "label_set": "",
        "fields": ["context", "reply"],
        "scale": {"kind": "ordered", "low": 1, "high": 5, "words": {}},
        "answers": [1, 2, 3, 4, 5],
    }


@pytest.mark.parametrize(
    ("split", "answers", "changed_to", "options"),
    [
        ("given", (1, 2, 3, 4, 5), (2.5, 5), {"refit_on_dev": True}),
        pytest.param("given", ("disagree", "neutral", "agree"), ("agree",), {}, marks=THOROUGH),
        pytest.param("crossfit", (1, 2, 3, 4, 5), (1, 5), {}, marks=THOROUGH),
        pytest.param("new-texts", ("cat", "dog", "eel"), ("ant",), {}, marks=THOROUGH),
        ("new-annotators", (1, 2, 3, 4, 5), (3,), {"known": [0, 3]}),
    ],
)
def test_other_test_ratings_give_the_same_bytes(split, answers, changed_to, options, tmp_path):
    def last_task(rows, name):
        run = run_on(rows, tmp_path / name, split, **options)
        written = perspectivist.tasks(run, out=tmp_path / f"{name}-tasks", examples=3)
        return run, Path(written["folder"].iloc[-1])

    rows = table(answers)
    run, folder = last_task(rows, "one")
    asked = pairs(lines(folder / "asked.jsonl"))
    is_asked = pd.MultiIndex.from_frame(rows[["item", "annotator"]]).isin(asked)
    changed = rows.assign(
        rating=table(changed_to, seed=1)["rating"].where(is_asked, rows["rating"])
    )
    assert (changed["rating"] != rows["rating"]).sum() > len(asked) / 2
    other_run, other_folder = last_task(changed, "other")
    assert not other_run.ratings.equals(run.ratings)
    assert len(contents(folder)) == 3
    assert contents(other_folder) == contents(folder)


def test_a_label_that_is_only_asked_is_not_named_and_codes_are_not_written(tmp_path):
    rows = table(("cat", "dog", "eel"))
    rows.loc[199, "rating"] = "ant"
    written = perspectivist.tasks(run_on(rows, tmp_path / "run"), out=tmp_path / "tasks")
    folder = Path(written["folder"][0])
    assert json.loads((folder / "task.json").read_text())["answers"] == ["cat", "dog", "eel"]
    known = lines(folder / "known.jsonl")
    assert [row["label"] for row in known] == rows["rating"][:120].tolist()
    assert "rating" not in known[0]
    assert "a label that no known rating has" in written.attrs["notes"][0]


@pytest.mark.parametrize(("refit", "known", "said"), [(False, 120, "no"), (True, 150, "yes")])
def test_the_answers_tell_score_whether_dev_was_known(refit, known, said, tmp_path):
    run = run_on(table(), tmp_path / "run", refit_on_dev=refit)
    (folder,) = perspectivist.tasks(run, out=tmp_path / "tasks", examples=2)["folder"]
    seen = pd.DataFrame(lines(f"{folder}/known.jsonl"))
    assert len(seen) == known
    means = seen.groupby("annotator")["rating"].mean()
    answers = [
        row | {"prediction": means[row["annotator"]]} for row in lines(f"{folder}/asked.jsonl")
    ]
    (tmp_path / "answers.jsonl").write_text("".join(json.dumps(row) + "\n" for row in answers))
    scored = perspectivist.score(run, tmp_path / "answers.jsonl", name="mine")
    # The same means as the run's own `user-mean` show that both learnt from the same ratings.
    nmse = scored.trials.set_index("algorithm")["nmse"]
    assert nmse["mine"] == pytest.approx(nmse["user-mean"])
    trials = json.loads((run.path / "manifest.json").read_text())["trials"]
    assert [trial["details"]["refit_on_dev"] for trial in trials] == [said, said]


def test_a_run_on_dev_gives_nothing_of_the_test_part(tmp_path):
    run = run_on(table(), tmp_path / "run", score_on="dev")
    (folder,) = perspectivist.tasks(run, out=tmp_path / "tasks", examples=50)["folder"]
    assert {row["text_id"] for row in lines(f"{folder}/asked.jsonl")} == {
        f"t{text}" for text in range(24, 30)
    }
    assert b'"t3' not in b"".join(contents(folder).values())


@pytest.mark.thorough
def test_each_fold_and_seed_has_a_folder_and_they_share_answers(cli, tmp_path):
    run = run_on(table(), tmp_path / "run", "crossfit", seeds=2)
    outcome = cli("tasks", run.path, "--out", tmp_path / "tasks")
    said = " ".join((outcome.out + outcome.err).split())
    assert outcome.status == 0
    assert SHARED_ANSWERS in said
    assert REAL_IDS in said
    assert "Wrote 10 tasks" in said
    answers = []
    for (seed, fold), predicted in run.predictions.groupby(["seed", "fold"]):
        folder = tmp_path / f"tasks/ratings/seed-{seed}/fold-{fold}"
        asked, known = lines(folder / "asked.jsonl"), lines(folder / "known.jsonl")
        assert pairs(asked) == pairs(predicted.to_dict("records"))
        assert len(pairs(asked) | pairs(known)) == len(asked) + len(known) == 200
        answers += [row | {"prediction": 3} for row in asked]
    scored = perspectivist.score(run, pd.DataFrame(answers), name="three")
    nmse = scored.trials.query("algorithm == 'three'")["nmse"].tolist()
    assert nmse == pytest.approx([((table()["rating"] - 3) ** 2).mean() / 16] * 2)


def test_seeds_of_a_given_split_share_no_answers(cli, tmp_path):
    run = run_on(table(), tmp_path / "run", seeds=2)
    outcome = cli("tasks", run.path, "--out", tmp_path / "tasks")
    assert "Wrote 2 tasks" in outcome.out
    assert "One folder's" not in outcome.out + outcome.err


def test_the_same_wording_under_another_id_is_known_but_no_example(tmp_path):
    rows = table()
    twin = rows["item"] == "t35"
    rows.loc[twin, ["context", "reply"]] = ["REPLY\u2028number  3", "cloud apple"]
    run = run_on(rows, tmp_path / "run")
    with pytest.warns(UserWarning, match="for 5 asked rows, the annotator also rated that wording"):
        (folder,) = perspectivist.tasks(run, out=tmp_path / "tasks", examples=99)["folder"]
    assert ("t03", "p0") in pairs(lines(f"{folder}/known.jsonl"))
    for row in lines(f"{folder}/asked.jsonl"):
        lacking = {f"t{text:02d}" for text in range(24)} - {e["text_id"] for e in row["examples"]}
        assert lacking == ({"t03"} if row["text_id"] == "t35" else set())


def test_examples_are_the_annotators_own_known_ratings(given_run, tmp_path):
    (folder,) = perspectivist.tasks(given_run, out=tmp_path / "tasks", examples=4)["folder"]
    known = {(row["text_id"], row["annotator"]): row for row in lines(f"{folder}/known.jsonl")}
    for row in lines(f"{folder}/asked.jsonl"):
        assert len(row["examples"]) == 4
        for example in row["examples"]:
            own = known[example["text_id"], row["annotator"]]
            assert example == {key: own[key] for key in ("text_id", "text", "fields", "rating")}


@pytest.mark.filterwarnings("ignore:--features has no effect")
def test_a_new_annotator_has_no_examples_and_features_stay_out(tmp_path):
    features = pd.DataFrame(
        {"item": [f"t{t:02d}" for t in range(40)], "judged": np.arange(40) + 0.125}
    )
    run = run_on(table(), tmp_path / "run", "new-annotators", features=features)
    written = perspectivist.tasks(run, out=tmp_path / "tasks", examples=4)
    (folder,) = written["folder"]
    assert [row["examples"] for row in lines(f"{folder}/asked.jsonl")] == [[]] * 40
    assert b".125" not in b"".join(contents(folder).values())
    no_examples, no_features, _ = written.attrs["notes"]
    assert "no example for 40 asked rows" in no_examples
    assert "features are left out" in no_features


@pytest.mark.parametrize("name", [*(f"run-format-{n}" for n in range(1, 5)), "given-format-3"])
def test_a_folder_of_any_format_gives_the_pairs_that_it_predicted(name, tmp_path):
    run = shutil.copytree(FIXTURES / name, tmp_path / "run")
    written = perspectivist.tasks(run, out=tmp_path / "tasks", examples=1)
    asked = [row for folder in written["folder"] for row in lines(f"{folder}/asked.jsonl")]
    assert pairs(asked) == pairs(pd.read_parquet(run / "predictions").to_dict("records"))
    assert contents(run) == contents(FIXTURES / name)


def test_sorted_places_in_a_row_are_not_asked(tmp_path):
    rows = np.sort(np.random.default_rng(0).integers(1, 6, (40, 3)))
    sheet = pd.DataFrame(rows, columns=["rater1", "rater2", "rater3"])
    sheet["text"] = [f"Text {number}" for number in range(40)]
    run = perspectivist.run(sheet, out=tmp_path / "run", algorithms="user-mean")
    with pytest.raises(InputError, match="places in a row"):
        perspectivist.tasks(run, out=tmp_path / "tasks")


@pytest.mark.parametrize(
    ("run", "options", "problem"),
    [
        ("annotators-format-3", (), "only a folder of `run`"),
        ("withhold-format-2", (), "only a folder of `run`"),
        ("model-format-1", (), "is not a run"),
        ("run-format-4", ("--encoder", "any"), "Add --examples"),
        ("run-format-4", ("--examples", -1), "--examples"),
        pytest.param(
            "run-format-4", ("--examples", 1, "--encoder", FIXTURES), "fixtures", marks=THOROUGH
        ),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(run, options, problem, cli, tmp_path):
    outcome = cli("tasks", FIXTURES / run, "--out", tmp_path / "tasks", *options)
    assert outcome.status == 2
    assert problem in outcome.err
    assert not (tmp_path / "tasks").exists()


def test_a_run_that_lost_its_ratings_is_refused(given_run, tmp_path):
    run = shutil.copytree(given_run, tmp_path / "run", ignore=shutil.ignore_patterns("ratings"))
    with pytest.raises(InputError, match="has lost the ratings of 'ratings'"):
        perspectivist.tasks(run, out=tmp_path / "tasks")


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_folder_of_other_files_is_never_used(overwrite, given_run, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for out in (tmp_path, tmp_path / "notes.txt", given_run):
        with pytest.raises(InputError, match="Give a new or empty folder"):
            perspectivist.tasks(given_run, out=out, overwrite=overwrite)


def test_earlier_tasks_go_but_edited_files_only_when_asked(given_run, tmp_path):
    out = tmp_path / "tasks"
    first, *_, last = perspectivist.tasks(FIXTURES / "run-format-4", out=out)["folder"]
    Path(first, "answers.jsonl").write_text("mine")
    Path(last, "asked.jsonl").write_text("edited")
    before = contents(out)
    with pytest.raises(InputError, match=r"asked\.jsonl .* has been edited"):
        perspectivist.tasks(given_run, out=out)
    assert contents(out) == before

    perspectivist.tasks(given_run, out=out, overwrite=True)
    perspectivist.tasks(given_run, out=out, examples=1)
    assert not Path(last).exists()
    assert set(contents(out)) == {
        ".tasks.perspectivist",
        str(Path(first, "answers.jsonl").relative_to(out)),
        *(f"ratings/seed-0/fold-0/{name}" for name in ("known.jsonl", "asked.jsonl", "task.json")),
    }


def test_any_name_of_a_dataset_gives_a_folder_of_its_own():
    names = folder_names(["a/b", "A b", "../..", "a/b", "é" * 300])
    assert [*names.values()] == ["a-b", "A-b-2", "dataset", "é" * 60]


@pytest.mark.thorough
def test_the_guide(cli, given_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(given_run, "run")
    write, score = commands("outside-models.md")
    assert cli(*write).status == 0
    exec(*blocks("outside-models.md", "python"), {})
    assert cli(*score).status == 0
    assert perspectivist.open_run("run").summary["focus"] == "neighbours"
