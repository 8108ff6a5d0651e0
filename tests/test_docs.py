"""The manual's examples run as they are printed, and give what it says they give.

Trials run in this process here. The tests of `ray_jobs` show that Ray gives the same.
"""

import json
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import perspectivist
from docs import generate
from perspectivist.analyses.run import Errors
from perspectivist.catalog import registry
from perspectivist.readers import limits
from perspectivist.readers.options import Keywords
from perspectivist.testing import DESIGNS
from tests.panels import panel_file
from tests.weekly import weekly

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])
WITH_TRIALS = "run", "withhold", "groups"


def text_of(page):
    """A page by its file's name, in whichever folder. `README.md` is the repository's."""
    (path,) = ROOT.glob(page) if page == "README.md" else DOCS.rglob(page)
    return path.read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def shell_lines(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line]


def commands(page):
    """The arguments of each `perspectivist` command on a page."""
    return [words[1:] for words in shell_lines(page) if words[0] == "perspectivist"]


def jobs(page):
    """The same for each study that a page submits to Ray."""
    submitted = [words for words in shell_lines(page) if "ray_jobs.study" in words]
    return [["run", *words[words.index("ray_jobs.study") + 1 :]] for words in submitted]


def links(page):
    """The file and the anchor of each link into the repository."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8"))
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in found]


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    titles = re.findall(r"^#+ (.*)", prose.lower(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}


@pytest.fixture
def paste(cli, tmp_path, monkeypatch):
    """Run a command in an empty folder. It must succeed, and what it printed is returned."""
    monkeypatch.chdir(tmp_path)

    def run(command):
        if command[0] in WITH_TRIALS and "--dry-run" not in command:
            command = [*(word for word in command if word != "--ray"), "--serial"]
        outcome = cli(*command)
        assert outcome.status == 0, (command, outcome.err)
        return " ".join(outcome.out.split())

    return run


@pytest.fixture
def readme():
    """The README's commands, by what they write. Each has a test below."""
    first, labels, judge, given, score = commands("README.md")
    return {"first": first, "labels": labels, "judge": judge, "given": given, "score": score}


def test_the_readme_downloads_the_file_that_the_catalogue_pins():
    (download,) = [words for words in shell_lines("README.md") if words[0] == "curl"]
    (file,) = registry.DATASETS["popquorn-offensiveness"].corpus.parts
    assert download == ["curl", "-fLO", file.url]


def test_the_manual_names_only_real_targets_of_make():
    targets = set(re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))
    for page in ("README.md", "development.md"):
        assert set(re.findall(r"(?:^|`)make ([a-z-]+)", text_of(page), re.MULTILINE)) <= targets


@pytest.mark.thorough
def test_the_readmes_demo(paste):
    (recipe,) = re.findall(
        r"^demo:.*\n\t.*/perspectivist (.*)", (ROOT / "Makefile").read_text(), re.M
    )
    assert "a program made these ratings up" in paste(shlex.split(recipe))
    assert "Who is served worst?" in Path("runs/demo/report.html").read_text(encoding="utf-8")


@pytest.mark.thorough
def test_the_readmes_first_example_gives_its_figures(paste, readme, data_dir):
    shutil.copy(data_dir / "popquorn/offensiveness/raw_data.csv", ".")
    said = paste([*readme["first"], "--verbose"])
    in_readme_and_output = {
        "is 0.29, where": "α is 0.29",
        "2 of 262 are worth a look": "2 of 262 annotators is worth a look",
        "no *factions*": "No factions were found",
        "On 197": "On 197 they divide",
        "On 320": "On 320 they differ",
        "would give 302": "would give about 302",
        "a plain average of 15.2": "thinned to 5 a text, the panel's label was as precise as a plain average of 15.2",
        "from 0.23": "by 0.23 steps",
        "to 0.19 steps": "about 0.19 steps",
        "9 of 262 people": "beyond chance for 9 of 262",
        "up to 3.5 times": "3.5 times the whole panel's error",
    }
    for claim, printed in in_readme_and_output.items():
        assert claim in text_of("README.md")
        assert printed in said
    assert Path("runs/mine/report.html").exists()

    paste(readme["labels"])
    labels = pd.read_csv("labels.csv")
    assert len(labels) == 1500
    assert labels["label"].between(1, 5).all()
    assert (labels["lower"] <= labels["upper"]).all()


@pytest.mark.thorough
def test_the_readmes_judge(paste, readme):
    exec(blocks("export-to-decision.md", "python")[0], {})
    humans = pd.read_csv("export.csv").drop(columns="gender")
    humans.to_csv("humans.csv", index=False)
    answers = humans.groupby("text")["rating"].mean().round().to_frame("faithful")
    answers.assign(contrary=6 - answers["faithful"]).to_csv("judges.csv")
    paste(readme["judge"])
    verdicts = pd.read_parquet("judged/judges.parquet").set_index("judge")["verdict"]
    assert verdicts.to_dict() == {"faithful": "yes", "contrary": "no"}


@pytest.mark.thorough
def test_the_guide_from_a_sheet_to_a_gate_and_a_rate(paste, data_dir):
    shutil.copy(data_dir / "llmjudge-trec/labels.csv", ".")
    exec(*blocks("judges.md", "python"), {})
    verdict, gate, rate = map(paste, commands("judges.md")[:3])
    page = text_of("judges.md")
    for claim in ("finds 45%", "30% to 61%", "p = 0.00082", "p = 0.082", "651 of its 962 mistakes"):
        assert claim in page
        assert claim in verdict
    assert json.loads(gate)[0]["verdict"] == "yes"
    (published,) = blocks("judges.md", "text")
    assert " ".join(published.split()) in rate


@pytest.mark.thorough
def test_the_readmes_benchmark(paste, readme, data_dir):
    for part in ("train", "dev", "test"):
        shutil.copy(data_dir / f"lewidi-2025/Paraphrase_{part}.json", f"{part}.json")
    paste(readme["given"])
    tested = perspectivist.open_run("runs/b").ratings.query("split == 'test'")
    tested[["text_id", "annotator"]].assign(prediction=0).to_csv("predictions.csv", index=False)
    assert "“mine”" in paste(readme["score"])
    errors = perspectivist.open_run("runs/b").metrics.query("metric == 'nmse'")
    errors = errors.set_index("algorithm")["value"]
    assert errors["mine"] == pytest.approx((tested["rating"] ** 2).mean() / 10**2)
    assert errors["chorus"] < errors["mine"]


@pytest.mark.thorough
@pytest.mark.parametrize("page", ["README.md", "cluster.md", "cluster-setup.md", "reproduction.md"])
def test_the_long_studies_can_be_planned(page, paste, data_dir):
    """They take hours or a cloud, so they run as far as `--dry-run`, on the data that is here."""
    shutil.copy(ROOT / "cluster.yaml", ".")
    places = dict.fromkeys(["DATA", "data", "s3://my-bucket/data"], data_dir)
    places |= {"s3://my-bucket/paper": "out", "s3://my-bucket/first": "first"}
    studies = jobs(page)
    if page != "README.md":
        studies += [command for command in commands(page) if command[0] in WITH_TRIALS]
    assert studies
    for study in studies:
        words = [places.get(word, word) for word in study]
        if data_dir not in words:
            words += ["--data-dir", data_dir]
        assert "Estimated" in paste([*words, "--dry-run"])


@pytest.mark.thorough
def test_the_tutorial_and_the_guides_that_go_on_from_it(paste):
    names, printed = {}, []
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text_of("export-to-decision.md"), re.S):
        if language == "python":
            exec(code, names)
        else:
            printed += [paste(shlex.split(line)[1:]) for line in code.splitlines()]
    people = perspectivist.open_run("runs/mine").annotator_profiles.set_index("annotator")
    assert people["changed"].dropna().to_dict() == {"7": "2"}
    assert sum(f"{people['pseudonym']['19']} (looks constant)" in each for each in printed) == 2
    assert "worth a second look" in Path("for-worker-7/report.html").read_text(encoding="utf-8")
    assert {7, 19}.isdisjoint(pd.read_csv("next-2.csv")["annotator"])
    for page in ("labels.md", "fit-and-predict.md", "annotators.md", "groups.md", "report.md"):
        assert commands(page)
        for command in commands(page):
            paste(command)
    for folder in ("runs/mine", "people"):
        people = perspectivist.open_run(folder).annotator_profiles.set_index("annotator")
        assert (people["leans"][[*"0123"]] == "higher").all()
        assert people["flag"][people["flag"] != "none"].to_dict() == {"19": "constant"}
    assert perspectivist.open_run("runs/mine").summary["focus"] == "example-mean"
    assert len(pd.read_csv("labels.csv")) == 150
    assert len(pd.read_csv("predicted.csv")) == 5
    assert len(pd.read_parquet("panel.parquet")) == 150 * 20
    assert pd.read_parquet("groups/odds_ratios.parquet")["attribute"].tolist() == ["gender"]


@pytest.mark.thorough
def test_the_weekly_guide(paste):
    rows = weekly("random", "categories").rename(columns={"batch": "week"})
    rows.replace({"annotator": {"rater-0": "worker-7"}}).to_csv("export.csv", index=False)
    right = rows.groupby("item")["rating"].agg(lambda votes: votes.mode()[0])
    right[:100].rename("gold").to_csv("answers.csv")
    said = [paste(command) for command in commands("live-project.md")]
    assert "Review the work of 2 annotators" in said[0]
    assert "in batch “4”" in Path("for-review/report.html").read_text(encoding="utf-8")
    bought = pd.read_csv("next.csv")
    assert (len(bought), "worker-7" in {*bought["annotator"]}) == (2000, False)


@pytest.mark.thorough
def test_from_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks("export-to-decision.md", "python")[0], {})
    names = {}
    exec(*blocks("python.md", "python"), names)
    assert len(names["labels"]) == len(pd.read_parquet("labels.parquet")) == 150
    assert len(names["people"]) == 20
    assert perspectivist.open_run("runs/a").summary["focus"] == "example-mean"


@pytest.mark.thorough
def test_add_a_model_and_score_another(paste):
    model, _ = blocks("add-a-model.md", "python")
    Path("my_model.py").write_text(model)
    paste(*commands("add-a-model.md"))
    rows = pd.read_parquet("run/ratings").query("split == 'test'")
    rows[["text_id", "annotator"]].assign(prediction=3).to_csv("answers.csv", index=False)
    paste(*commands("score-predictions.md"))
    algorithms = perspectivist.open_run("run").summary["algorithms"]
    assert set(algorithms) == {"shrunk-mean", "bias", "always-three"}


def test_the_added_model_passes_its_tests(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    model, tests = blocks("add-a-model.md", "python")
    (tmp_path / "my_model.py").write_text(model)
    (tmp_path / "test_my_model.py").write_text(tests)
    suite = runpy.run_path(tmp_path / "test_my_model.py")["TestShrunkMean"]()
    for name in dir(suite):
        if name.startswith("test_"):
            getattr(suite, name)()


def test_a_misspelt_member_gets_the_stated_warning(cli, tmp_path):
    model, _ = blocks("add-a-model.md", "python")
    (tmp_path / "my_model.py").write_text(f"{model}\n    predict_intervals = predict\n")
    source, algorithm = panel_file(tmp_path / "a.csv"), f"{tmp_path}/my_model.py:ShrunkMean"
    outcome = cli("run", source, "--algorithms", algorithm, "--dry-run")
    (warning,) = blocks("add-a-model.md", "text")
    assert warning.strip() in " ".join((outcome.out + outcome.err).split())


@pytest.mark.thorough
def test_add_a_topic(paste, monkeypatch):
    module = {}
    exec(*blocks("add-a-topic.md", "python"), module)
    monkeypatch.setattr(Errors, "topics", (*Errors.topics, module["Workload"]()))
    said = paste(
        [
            "run",
            panel_file(Path("a.csv")),
            "--algorithms",
            "global-mean",
            "--verbose",
            "--out",
            "run",
        ]
    )
    workload = pd.read_parquet("run/workload.parquet")
    assert workload["ratings"].sum() == 720
    assert re.search(rf"Who rates most\? A\d+ gave {workload['ratings'].max()} ratings", said)
    assert "We counted each annotator" in Path("run/report.html").read_text(encoding="utf-8")


def test_add_a_dataset(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "DATASETS", {})
    exec(*blocks("add-a-dataset.md", "python"), {})
    assert [capsys.readouterr().out] == blocks("add-a-dataset.md", "text")


def test_ordinary_projects():
    exec(*blocks("projects.md", "python"), {})
    page = text_of("projects.md")
    assert [design for design in DESIGNS if f"`{design}`" not in page] == []
    assert f"{len(DESIGNS)} designs" in page


def test_every_reading_option_is_a_flag(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    offered = set(re.findall(r"--[a-z-]+", cli("inspect", "--help").out))
    assert {f"--{name.replace('_', '-')}" for name in Keywords.__annotations__} <= offered


def test_the_stated_limits_are_the_real_ones():
    page = text_of("files.md").replace("2 GB", "2,000,000,000")
    stated = set(re.findall(r"\d[\d,]*\d|\d", page.partition("## Limits")[2]))
    real = {f"{each.most:,}" for each in vars(limits).values() if isinstance(each, limits.Limit)}
    assert real <= stated


def test_the_generated_reference_is_current():
    for path, content in generate.pages().items():
        assert path.read_text(encoding="utf-8") == content, "Run `python docs/generate.py`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        if anchor:
            assert anchor in anchors(target), target


def test_the_index_lists_every_page():
    assert set(DOCS.glob("*/*.md")) <= {target for target, _ in links(DOCS / "README.md")}
