"""The reports in Chromium."""

import numpy as np
import pandas as pd
import pytest

import perspectivist
from dashboards.page import page_files
from dashboards.report import write_report
from perspectivist.reporting.blocks import Roster, Section, Table
from tests.annotators.test_groups import panel
from tests.panels import small_panel

HOSTILE = '=</script><img src=x onerror="alert(1)"><!--'
HEBREW = "שלום עולם!"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    table = small_panel().to_pandas()
    table["text"] = (
        np.where(table["text"].str.contains("politics"), HEBREW, HOSTILE) + table["text"].str[14:18]
    )
    table["annotator"] = HOSTILE + table["annotator"].str[-2:]
    done = perspectivist.run(
        perspectivist.read(table), out=tmp_path_factory.mktemp("run"), algorithms="mean,bias"
    )
    write_report(done, real_names=True)
    return done


def column(page, number):
    return page.locator(f".roster tbody tr:not(.examples) td:nth-child({number})").all_inner_texts()


def test_the_roster_sorts_searches_and_pages(run, opened):
    page, verdicts = opened(run.path), run.annotator_verdicts
    assert column(page, 1) == verdicts["annotator"].tolist()[:25]
    assert column(page, 5) == [f"{each:.3f}" for each in verdicts["nmse"][:25]]
    page.get_by_role("button", name="Next").click()
    assert page.locator("output").inner_text() == "Rows 26 to 30 of 30."
    for descending in (False, True):
        page.get_by_role("button", name="Ratings tested").click()
        assert [*map(int, column(page, 3))] == sorted(verdicts["n_ratings"], reverse=descending)[
            :25
        ]
    page.get_by_role("searchbox").fill("<!--07")
    assert column(page, 1) == [f"{HOSTILE}07"]
    page.get_by_role("searchbox").fill("no such person")
    assert page.locator("output").inner_text() == "No row matches."


def test_texts_stay_text_and_keep_their_direction(run, opened):
    page = opened(run.path)
    for opener in page.locator(".opener").all()[:10]:
        opener.click()
    shown = page.locator(".examples .text").evaluate_all(
        "all => all.map(e => [e.textContent, getComputedStyle(e).direction])"
    )
    assert len(shown) == 30
    assert {(text[:4], direction) for text, direction in shown} == {
        (HOSTILE[:4], "ltr"),
        (HEBREW[:4], "rtl"),
    }
    assert page.locator("img").evaluate_all("all => all.every(e => e.naturalWidth > 0)")


def test_on_a_phone_and_on_paper_the_page_fits(run, opened):
    page = opened(run.path)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.set_viewport_size({"width": 700, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 700
    assert page.get_by_role("searchbox").is_hidden()


def test_the_other_reports_open(cli, opened, tmp_path):
    panel(2).assign(age=lambda t: t["annotator"].str[1:]).to_csv(
        source := tmp_path / "a.csv", index=False
    )
    for command, *flags in [
        ("annotators",),
        ("groups", "--serial", "--seeds", 2, "--attribute", "side"),
    ]:
        assert cli(command, source, *flags, "--out", tmp_path / command).status == 0
        page = opened(tmp_path / command)
        assert page.locator("#answer .lead").count() >= 3
        assert page.locator("img").evaluate_all(
            "all => all.length > 1 && all.every(e => e.naturalWidth > 0)"
        )


def test_100_000_annotators_fit_in_10_mb_and_can_all_be_found(opened, tmp_path):
    rng, people = np.random.default_rng(0), 100_000
    frame = pd.DataFrame(rng.random((people, 8)), columns=[*"abcdefgh"])
    frame.insert(0, "Annotator", [f"A{n:06d}" for n in range(people)])
    examples = pd.DataFrame(
        {"row": np.arange(30_000) // 3, "text": "文" * 300, "rating": 1.0, "others": 2.5}
    )
    roster = Roster(Table("annotators", "", frame, dict.fromkeys("abcdefgh", ".3f")), examples)
    content = page_files("", "", [Section("all", "", [roster])])["report.html"]
    assert (tmp_path / "report.html").write_bytes(content) < 8e6
    page = opened(tmp_path)
    page.get_by_role("searchbox").fill("A099999")
    assert column(page, 1) == ["A099999"]
    assert "It shows texts for the first" in page.locator("figcaption").inner_text()
