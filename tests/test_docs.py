"""The manual's examples run as they are printed."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import perspectivist
from perspectivist.catalog import registry
from perspectivist.readers import limits
from perspectivist.readers.options import Keywords
from perspectivist.testing import DESIGNS
from tests.panels import panel_file

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_add_a_model(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (model, tests, answering), (run, score) = (
        blocks("add-a-model.md", x) for x in ("python", "sh")
    )
    Path("my_model.py").write_text(model)
    assert cli(*shlex.split(run)[1:]).status == 0
    exec(answering, {})
    assert cli(*shlex.split(score)[1:]).status == 0
    assert set(perspectivist.open_run("run").summary["algorithms"]) == {
        "shrunk-mean",
        "bias",
        "always-three",
    }

    Path("test_my_model.py").write_text(tests)
    suite = runpy.run_path("test_my_model.py")["TestShrunkMean"]()
    for name in dir(suite):
        if name.startswith("test_"):
            getattr(suite, name)()


def commands(page):
    """The arguments of each `perspectivist` command on a page."""
    lines = (
        "".join(blocks(page, "sh"))
        .replace("\\\n", "")
        .replace("-m ray_jobs.study", "\nperspectivist run")
    )
    words = (shlex.split(line, comments=True) for line in lines.splitlines())
    return [each[1:] for each in words if each[:1] == ["perspectivist"]]


def test_the_tutorial_and_the_pages_that_go_on_from_it(cli, tmp_path, monkeypatch):
    """Trials run in this process here. The tests of `ray_jobs` show that Ray gives the same."""
    monkeypatch.chdir(tmp_path)
    exec(*blocks("tutorial.md", "python"), {})
    for page in ("tutorial.md", "chorus.md", "annotators.md", "report.md"):
        for command in commands(page):
            outcome = cli(*command, *["--serial"] * (command[0] in ("run", "withhold", "groups")))
            assert outcome.status == 0, (command, outcome.err)
    people = pd.read_parquet("runs/mine/annotator_profiles.parquet").set_index("annotator")
    assert (people["leans"][[*"0123"]] == "higher").all()
    assert people["flag"][people["flag"] != "none"].to_dict() == {"19": "constant"}


@pytest.mark.parametrize(
    "page", ["../README.md", "cluster.md", "cluster-setup.md", "reproduction.md"]
)
def test_the_long_commands_can_be_planned(page, cli, data_dir, tmp_path, monkeypatch):
    """They take hours or a cloud, so they run as far as `--dry-run`, on the data that is here."""
    monkeypatch.chdir(tmp_path)
    panel_file(tmp_path / "export.csv")
    shutil.copy(data_dir / "popquorn/offensiveness/raw_data.csv", tmp_path)
    for part in ("train", "dev", "test"):
        shutil.copy(data_dir / f"lewidi-2025/Paraphrase_{part}.json", f"{part}.json")
    shutil.copy(ROOT / "cluster.yaml", tmp_path)
    places = dict.fromkeys(["DATA", "data", "s3://my-bucket/data"], data_dir) | {
        "s3://my-bucket/paper": "out"
    }
    for command in commands(page):
        words = [places.get(each, each) for each in command]
        if command[0] not in ("run", "withhold"):
            assert cli(*words, "--help").status == 0
            continue
        offline = ["--data-dir", data_dir] * (data_dir not in words)
        outcome = cli(*words, *offline, "--dry-run")
        assert (outcome.status, "Estimated" in outcome.out) == (0, True), (command, outcome.err)


def test_add_a_dataset(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "DATASETS", {})
    exec(*blocks("add-a-dataset.md", "python"), {})
    assert [capsys.readouterr().out] == blocks("add-a-dataset.md", "text")


def test_ordinary_projects():
    exec(*blocks("projects.md", "python"), {})
    page = (ROOT / "docs" / "projects.md").read_text()
    assert [design for design in DESIGNS if f"`{design}`" not in page] == []
    assert f"{len(DESIGNS)} designs" in page


def test_every_reading_option_is_a_flag(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    offered = set(re.findall(r"--[a-z-]+", cli("inspect", "--help").out))
    assert {f"--{name.replace('_', '-')}" for name in Keywords.__annotations__} <= offered


def test_the_stated_limits_are_the_real_ones():
    page = (ROOT / "docs" / "files.md").read_text().replace("2 GB", "2,000,000,000")
    stated = set(re.findall(r"\d[\d,]*\d|\d", page.partition("## Limits")[2]))
    assert {
        f"{each.most:,}" for each in vars(limits).values() if isinstance(each, limits.Limit)
    } <= stated


@pytest.mark.parametrize(
    "page", sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]), ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in titles}
