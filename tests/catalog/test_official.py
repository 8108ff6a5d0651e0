"""Official splits, and the study of LeWiDi 2025."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.catalog.declarations import File, OfficialSplit
from perspectivist.catalog.loading import UnavailableError, load
from perspectivist.catalog.official import IN_A_LATER_PART
from perspectivist.catalog.registry import DATASETS
from perspectivist.data.ratings import PARTS, fingerprint
from perspectivist.errors import InputError
from tests.catalog.samples import put

pytestmark = pytest.mark.usefixtures("_no_page")

NLI = ("contradiction", "entailment", "neutral")
TASKS = {
    "CSC": (("context", "response"), [*map(str, range(1, 7))]),
    "MP": (("post", "reply"), ["0", "1"]),
    "Paraphrase": (("Question1", "Question2"), [*map(str, range(-5, 6))]),
    "VariErrNLI": (("context", "statement"), [*NLI, "entailment,neutral"]),
}
SLUGS = ["csc", "mp", "paraphrase", *(f"varierrnli-{label}" for label in NLI)]


def made_up(name, part):
    """A file in the task's layout. Each answer is repeated in `other_info`."""
    fields, answers = TASKS[name]
    rng, items = np.random.default_rng(PARTS.index(part)), {}
    soft = {label: {"0": 0.5, "1": 0.5} for label in NLI} if name == "VariErrNLI" else dict.fromkeys(answers, 0.1)  # fmt: skip
    for number in range(12):
        votes = {f"Ann{who}": str(rng.choice(answers)) for who in range(3)}
        items[str(100 * PARTS.index(part) + number)] = {
            "annotation task": "made up",
            "text": {field: f"{field} {number} of {part}" for field in fields},
            "annotators": ",".join(votes),
            "annotations": votes,
            "soft_label": soft,
            "split": part,
            "other_info": {"annotators group": ",".join(votes.values())} if part != "train" else {},
        }
    return json.dumps(items)


@pytest.fixture
def task(root):
    """All four sets, in the folder that is returned."""
    (folder := root / "lewidi-2025").mkdir()
    people = {str(who): {"Gender": "fmf"[who]} for who in range(3)}
    for name in TASKS:
        (folder / f"{name}_annotators_meta.json").write_text(json.dumps(people))
        for part in PARTS:
            (folder / f"{name}_{part}.json").write_text(made_up(name, part))
    return folder


def test_a_shared_task_keeps_its_ids_values_fields_and_attributes(task, root):
    ratings = load("paraphrase", split="given", data_dir=root)
    expected = {
        (item, who, float(answer), part)
        for part in PARTS
        for item, record in json.loads(made_up("Paraphrase", part)).items()
        for who, answer in record["annotations"].items()
    }
    rows = ratings.to_pandas()[["item", "annotator", "rating", "split"]]
    assert set(rows.itertuples(False, None)) == expected
    assert (str(ratings.scale), ratings.origin.sample) == ("-5:5", None)
    assert ratings.fields.loc["203"].tolist() == ["Question1 3 of test", "Question2 3 of test"]
    # Nothing comes from the `other_info` of dev and test.
    assert ratings.attributes.to_dict() == {"Gender": {"Ann0": "f", "Ann1": "m", "Ann2": "f"}}


def test_without_the_split_nothing_changes(task, root):
    ratings = load("paraphrase", data_dir=root)
    assert (str(ratings.scale), ratings.parts, ratings.wording) == ("0:10", None, None)


@pytest.mark.parametrize("split", [None, "given"])
@pytest.mark.parametrize("label", NLI)
def test_each_label_of_an_answer_is_a_dataset(label, split, task, root):
    ratings = load(f"varierrnli-{label}", split=split, data_dir=root)
    records = [it for part in PARTS for it in json.loads(made_up("VariErrNLI", part)).values()]
    chosen = sum(label in answer for it in records for answer in it["annotations"].values())
    assert (len(ratings), ratings.values.sum()) == (108, chosen)
    assert (ratings.origin.label_set, ratings.origin.question) == ("varierrnli", label)
    assert ratings.attributes["Gender"].tolist() == ["f", "m", "f"]


@pytest.mark.thorough
def test_the_study_is_the_whole_task_and_resumes(task, root, tmp_path):
    options = {"out": tmp_path / "run", "data_dir": root, "algorithms": "user-mean"}
    run = perspectivist.run(study="lewidi-2025", **options)
    assert run.trials["dataset"].tolist() == SLUGS
    assert set(run.predictions["text_id"]) == {str(item) for item in range(200, 212)}
    again = perspectivist.run(["csc", "varierrnli"], **options)
    assert again.trials["dataset"].tolist() == [SLUGS[0], *SLUGS[3:]]
    assert set(again.trials["trial_id"]) < set(run.trials["trial_id"])


def test_a_submission_is_scored_against_the_study(task, root, tmp_path):
    run = perspectivist.run(
        ["mp", "paraphrase"], split="given", out=tmp_path / "run", data_dir=root, algorithms="bias"
    )
    (entry := tmp_path / "entry").mkdir()
    for name in ("MP", "Paraphrase"):
        items = json.loads(made_up(name, "test"))
        # Each first annotator is given a 0, and the others their own answers.
        labels = {
            key: [0, *map(int, [*it["annotations"].values()][1:])] for key, it in items.items()
        }
        (entry / f"{name}_pe.tsv").write_text("".join(f"{k}\t{v}\n" for k, v in labels.items()))
    scores = perspectivist.score(run, entry, name="entry").metrics
    errors = scores.query("algorithm == 'entry' and metric == 'error_rate'")
    firsts = run.ratings.query("split == 'test' and annotator == 'Ann0'")
    expected = (firsts["rating"] != 0).groupby(firsts["dataset"]).mean() / 3
    assert errors["value"].tolist() == pytest.approx(expected.tolist())


def test_a_set_without_its_test_file_is_skipped_and_dev_needs_none(task, root, cli):
    (task / "MP_test.json").unlink()
    plan = ("run", "--study", "lewidi-2025", "--data-dir", root, "--dry-run")
    said = " ".join(cli(*plan).out.split())
    assert "5 datasets" in said
    assert f"Skipped mp: {task} lacks MP_test.json" in said
    assert "--score-on dev" in said
    with pytest.raises(UnavailableError, match="--score-on dev"):
        load("mp", split="given", data_dir=root)

    (task / "CSC_test.json").write_text("Opening this would fail.")
    outcome = cli(*plan, "--score-on", "dev")
    assert "6 datasets" in outcome.out
    assert "_test.json" not in outcome.out
    assert set(load("csc", score_on="dev", data_dir=root).to_pandas()["split"]) == {"train", "dev"}


@pytest.mark.usefixtures("_no_page")
def test_a_resumed_run_on_dev_scores_test_only_when_asked(task, root, tmp_path):
    study = {"out": tmp_path / "run", "data_dir": root, "algorithms": "user-mean"}
    parts = []
    for score_on in ("dev", None, "test"):
        run = perspectivist.run("csc", score_on=score_on, **study)
        parts.append({*run.ratings["split"]})
    assert parts == [{"train", "test"}, {"train", "test"}, {"train", "dev", "test"}]


def test_a_study_without_any_file_is_refused(root, cli):
    outcome = cli("run", "--study", "lewidi-2025", "--data-dir", root, "--dry-run")
    assert outcome.status == 2
    assert "No dataset of lewidi-2025 is available" in outcome.err
    assert "--score-on" not in outcome.err


def test_files_may_be_gzipped_and_in_another_release_only_once(task, root):
    whole = fingerprint(load("csc", split="given", data_dir=root))
    (task / "CSC_train.json").unlink()
    packed = gzip.compress(made_up("CSC", "train").encode())
    (root / "lewidi-2025-practice").mkdir()
    (root / "lewidi-2025-practice/CSC_train.json.gz").write_bytes(packed)
    assert fingerprint(load("csc", split="given", data_dir=root)) == whole
    assert load("csc", data_dir=root).origin.partial == "lacks CSC_train.json"

    (root / "lewidi-2025-practice/CSC_train.json.gz").write_bytes(packed[:-9])
    with pytest.raises(InputError, match=r"CSC_train\.json\.gz is damaged"):
        load("csc", split="given", data_dir=root)
    (root / "lewidi-2025-old").mkdir()
    (root / "lewidi-2025-old/CSC_train.json").write_text("{}")
    with pytest.raises(InputError, match=r"several copies of CSC_train\.json"):
        load("csc", split="given", data_dir=root)


def test_what_cannot_be_verified_or_is_absent_is_said(task, root):
    (task / "MP_annotators_meta.json").unlink()
    notes = " ".join(load("mp", split="given", data_dir=root).origin.notes)
    assert "No checksum is known for MP_train.json, MP_test.json." in notes
    assert "MP_dev.json differs from the copy whose checksum is known" in notes
    assert "MP_annotators_meta.json is absent" in notes


@pytest.mark.parametrize(
    "content", ["", "{", "[1]", made_up("Paraphrase", "test"), made_up("VariErrNLI", "test")],
    ids=["empty", "cut", "a list", "another scale", "other labels"],
)  # fmt: skip
def test_a_file_that_is_not_the_tasks_is_refused(content, task, root):
    (task / "CSC_test.json").write_text(content)
    with pytest.raises(InputError, match="cannot be read as its official split") as refusal:
        load("csc", split="given", data_dir=root)
    assert not isinstance(refusal.value, UnavailableError)


@pytest.fixture
def _served_mp(server, monkeypatch):
    def served(name, content):
        return File(name=name, url=server.serve(name, content.encode()))

    files = {part: (served(f"MP_{part}.json", made_up("MP", part)),) for part in PARTS}
    people = served("MP_annotators_meta.json", '{"0": {"Gender": "f"}, "1": {"Gender": "m"}}')
    sources = {"official": OfficialSplit(**files, is_shared_task=True), "people": people}
    sources["parts"] = sources["official"].files
    corpus = DATASETS["mp"].corpus.model_copy(update=sources)
    monkeypatch.setitem(DATASETS, "mp", DATASETS["mp"].model_copy(update={"corpus": corpus}))


@pytest.mark.usefixtures("_served_mp")
def test_the_split_and_its_attributes_are_fetched_but_no_test_file_for_dev(server):
    assert load("mp", score_on="dev").attributes["Gender"]["Ann1"] == "m"
    assert len(server.requests) == 3
    assert len(load("mp", split="given")) == 108
    assert len(server.requests) == 4


@pytest.mark.usefixtures("_served_mp")
def test_a_fetched_copy_is_whole_although_another_release_had_some_files(server, cache, cli):
    (practice := cache / "lewidi-2025-practice").mkdir(parents=True)
    for part in ("train", "dev"):
        (practice / f"MP_{part}.json").write_text(made_up("MP", part))
    (practice / "MP_annotators_meta.json").write_text('{"0": {"Gender": "f"}}')
    assert len(load("mp", score_on="dev")) == 72
    assert not server.requests

    assert cli("datasets", "fetch", "mp").status == 0
    pooled = load("mp", data_dir=cache)
    assert (len(pooled), pooled.origin.partial) == (108, None)


def test_without_ids_a_pair_of_two_parts_stays_in_the_later(root):
    for part, rows in (("trn", "A,W1,0\nB,W1,1\nB,W2,"), ("dev", "C,W1,0"), ("tst", "B,W1,0.5")):
        put(root, "sbic", f"post,WorkerId,offensiveYN\n{rows}", f"SBIC.v2.{part}.csv")
    ratings = load("sbic", split="given", data_dir=root)
    rows = ratings.to_pandas()[["text", "rating", "split"]].to_numpy().tolist()
    assert rows == [["A", 0, "train"], ["B", 1, "test"], ["C", 0, "dev"]]
    assert ratings.origin.dropped == {IN_A_LATER_PART: 1, "missing rating": 1}


@pytest.mark.parametrize(
    ("slug", "options", "problem"),
    [
        ("ghc", {"split": "given"}, "no official split of 'ghc'.* csc, mp, paraphrase, varierrnli"),
        ("sentiment", {"score_on": "dev"}, "has no dev part"),
        ("csc", {"split": "test"}, "split='given'"),
        ("csc", {"score_on": "train"}, "'test' or 'dev'"),
        ("varierrnli", {}, "is a family.*varierrnli-neutral"),
    ],
)
def test_a_split_that_is_not_there_is_refused_before_any_download(slug, options, problem):
    with pytest.raises(InputError, match=problem):
        load(slug, **options)


def raw_files(data_dir, name, parts):
    return [next(data_dir.glob(f"lewidi-*/{name}_{part}.json*")) for part in parts]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "score_on"),
    [("Paraphrase", "test"), ("ConvAbuse", "test"), ("HS-Brexit", "test"), ("VariErrNLI", "dev")],
)
def test_the_real_splits_are_those_of_the_raw_files(name, score_on, data_dir):
    parts = PARTS if score_on == "test" else PARTS[:2]
    train, *others = raw_files(data_dir, name, parts)
    for raw in perspectivist.read_all(train, **dict(zip(parts[1:], others, strict=True))):
        slug = raw.origin.name.lower().replace("/", "-")
        ours = load(slug, split="given", score_on=score_on, data_dir=data_dir)
        assert (fingerprint(ours), ours.scale) == (fingerprint(raw), raw.scale)
        for table in ("fields", "attributes"):
            assert pd.DataFrame(getattr(ours, table)).equals(pd.DataFrame(getattr(raw, table)))
