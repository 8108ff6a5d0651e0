"""The manual's examples run as they are printed."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

import perspectivist
from perspectivist.catalog import registry
from perspectivist.readers import limits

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


def test_add_a_dataset(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "DATASETS", {})
    exec(*blocks("add-a-dataset.md", "python"), {})
    assert [capsys.readouterr().out] == blocks("add-a-dataset.md", "text")


def test_the_stated_limits_are_the_real_ones():
    page = (ROOT / "docs" / "files.md").read_text().replace("2 GB", "2,000,000,000")
    stated = set(re.findall(r"\d[\d,]*\d|\d", page.partition("## Limits")[2]))
    assert {
        f"{each.most:,}" for each in vars(limits).values() if isinstance(each, limits.Limit)
    } <= stated


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [each for each in targets if not (page.parent / each).exists()] == []
