"""The reports in Chromium."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from matplotlib.text import Text

import perspectivist
from dashboards import fonts
from dashboards.canvas import NARROW, STYLE
from dashboards.figures import draw
from dashboards.images import LACKS, laid_out, rendered
from dashboards.page import page_files
from dashboards.report import write_report
from perspectivist.reporting import blocks
from perspectivist.reporting.blocks import Plot, Roster, Section, Table
from perspectivist.reporting.charts import Bars
from tests import gallery
from tests.conftest import lacking
from tests.measures.group_ratings import panel
from tests.panels import small_panel

pytestmark = pytest.mark.thorough

HOSTILE = '=</script><img src=x onerror="alert(1)"><!--'
HEBREW = "שלום עולם!"
PHONE, DESK = {"width": 390, "height": 800}, {"width": 1280, "height": 800}
STICKING_OUT = """() => [...document.querySelectorAll("main *")].filter((each) =>
    each.checkVisibility() && each.getBoundingClientRect().right > innerWidth
    || each.matches(".table") && each.scrollWidth > each.clientWidth
).map((each) => each.outerHTML.slice(0, 80))"""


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


@pytest.fixture
def awkward(opened, tmp_path):
    """The page of awkward tables and texts."""
    (tmp_path / "report.html").write_bytes(page_files("", "", gallery.sections())["report.html"])
    return opened(tmp_path)


def column(page, number):
    cells = f"tbody td:nth-child({number})"
    return page.locator(".roster").first.locator(cells).all_inner_texts()


def assert_fits(page):
    for size in (PHONE, DESK):
        page.set_viewport_size(size)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        # Once the page has heard of both.
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 50)))")
        assert page.evaluate(STICKING_OUT) == []
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]


def test_the_roster_sorts_and_pages_and_marks_its_order(awkward):
    page = awkward

    def marked():
        (heading,) = page.locator("th[aria-sort]").all()
        arrow = heading.locator("button").evaluate("e => getComputedStyle(e, '::after').content")
        return heading.inner_text(), heading.get_attribute("aria-sort"), arrow[-2]

    assert marked() == ("Column 1", "descending", "▼")
    assert column(page, 1) == [f"A{n:06d}" for n in range(25)]
    assert set(column(page, 2)) == {"0.0000"}
    assert set(column(page, 4)) == {"1.23e-5"}
    for _ in range(3):
        page.get_by_role("button", name="Next").press("Enter")
    assert page.locator("output").inner_text() == "Rows 51 to 60 of 60."
    assert page.locator(":focus").inner_text() == "Next"
    values = gallery.PEOPLE.frame["Column 4"]
    for order, arrow in (("ascending", "▲"), ("descending", "▼")):
        page.get_by_role("button", name="Column 4").click()
        assert marked() == ("Column 4", order, arrow)
        expected = values.sort_values(ascending=order == "ascending")[:25]
        assert column(page, 6) == [f"{each:z.4f}" for each in expected]


def test_search_matches_what_is_shown_and_outlasts_back(awkward):
    page, box = awkward, awkward.get_by_role("searchbox")
    box.fill("its end")  # Only in the texts under a row.
    assert page.locator("output").inner_text() == "No row matches."
    box.fill(f"{gallery.PEOPLE.frame['Column 5'][7]:.4f}")
    assert "A000007" in column(page, 1)
    page.get_by_role("button", name="Annotator").dblclick()
    page.evaluate("location.hash = 'tables'")
    box.fill("a00000")
    for leave in (page.reload, lambda: (page.goto("about:blank"), page.go_back()), page.go_back):
        leave()
        assert box.input_value() == "a00000"
        assert column(page, 1) == [f"A{n:06d}" for n in range(9, -1, -1)]


def test_a_person_opens_in_full_and_closing_returns_the_focus(awkward):
    page, opener = awkward, awkward.get_by_role("button", name="A000001").first
    for key in ("Enter", "Escape"):
        opener.press("Enter")
        assert page.locator("dialog .notice").inner_text() == "<i>Odd."
        assert page.locator("dialog th").all_inner_texts() == ["Text", "Answer", "The others"]
        cells = [gallery.ESSAY, "hate", "Faction 1: none ×4\nFaction 2: hate ×1"]
        assert page.locator("dialog td").all_inner_texts() == cells
        assert page.locator(":focus").inner_text() == "Close"
        page.keyboard.press(key)
        assert not page.locator("dialog").is_visible()
        assert page.locator(":focus").inner_text() == "A000001"
    page.get_by_role("button", name="A000002").click()
    assert "no room for their answers" in page.locator("dialog").inner_text()
    page.mouse.click(1, 1)
    assert not page.locator("dialog").is_visible()


def test_awkward_tables_and_texts_fit(awkward):
    awkward.get_by_role("button", name="A000001").first.click()
    assert_fits(awkward)
    awkward.keyboard.press("Escape")
    assert awkward.locator(".cards").count() == 0
    assert awkward.locator("blockquote").first.inner_text() == gallery.ESSAY
    votes = awkward.locator(".votes").first.locator("tbody td").all_inner_texts()
    assert votes == [*"123000333"]
    assert awkward.locator("p.plain code").all_inner_texts() == ["perspectivist ui", "--seed"]
    assert awkward.locator("tr:has(.whole) td").all_inner_texts() == ["<i>", "0.06 (0.05–0.07)"]
    assert "<b>`x`</b>" in awkward.locator("p.plain").first.inner_text()
    assert "-0.0000" not in awkward.locator("main").inner_text()


@pytest.mark.parametrize("name", gallery.CHARTS)
def test_on_a_phone_a_figure_keeps_all_its_words_legible(name):
    with rc_context(STYLE):
        figure = laid_out(draw(gallery.CHARTS[name], phone=True))
        drawn = figure.get_tightbbox()
    assert figure.get_figwidth() == NARROW
    assert min(*drawn.min, *(figure.get_size_inches() - drawn.max)) >= 0
    points = min(each.get_fontsize() for each in figure.findobj(Text) if each.get_text())
    assert points / 72 / NARROW * (PHONE["width"] - 32) > 10


def test_a_pdf_has_the_letters_of_every_installed_script():
    words = ["Привет", "中文标签", "नमस्ते", "مرحبا", "👍"]
    if fonts.fonts_for("".join(words)).lacking or not shutil.which("pdftotext"):
        lacking("needs pdftotext, and fonts for Chinese, Devanagari and emoji")
    files = rendered(Bars(pd.Series(1.0, words), "Votes"))
    assert LACKS not in files
    assert b"LastResort" not in files["pdf"]
    read = subprocess.run(
        ["pdftotext", "-", "-"], input=files["pdf"], capture_output=True, check=True
    )
    assert set("Привет中文标签नमمرحبا👍") <= set(read.stdout.decode())


def test_letters_that_a_pdf_lacks_are_named(monkeypatch, caplog):
    monkeypatch.setattr(fonts, "findSystemFonts", list)
    plot = Plot("votes", "", Bars(pd.Series(1.0, ["Да", "犬"]), "Votes"))
    files = page_files("", "", [Section("all", "", [plot])])
    assert "in place of 犬, for" in files["figures/votes.lacks.txt"].decode()
    assert "in place of 犬, for" in files["report.html"].decode()
    assert "犬" in files["figures/votes.svg"].decode()
    assert "figures/votes.lacks.txt" in caplog.text


def test_only_mentions_are_renamed():
    words = f"{blocks.person('7')} gave 7 to “7 is <37>”."
    assert blocks.mentioned(blocks.Text(words)) == {"7"}
    table = Table.of("t", words, {"Annotator": "", "Text": "", "Why": ""}, [("7", "7", words)])
    shown = blocks.renamed(table, {"7": "A1"})
    assert shown.cells() == [["A1", "7", "A1 gave 7 to “7 is <37>”."]]
    assert shown.caption == "A1 gave 7 to “7 is <37>”."


def test_texts_stay_text_and_keep_their_direction(run, opened):
    page = opened(run.path)
    page.locator("#first .opener").first.click()
    assert page.locator("#whose").inner_text().startswith(f"The answers of {HOSTILE}")
    shown = page.locator("dialog td:nth-child(2) bdi").evaluate_all(
        "all => all.map(e => [e.textContent, getComputedStyle(e).direction])"
    )
    assert {(text[:4], direction) for text, direction in shown} == {
        (HOSTILE[:4], "ltr"),
        (HEBREW[:4], "rtl"),
    }
    assert page.locator("img").evaluate_all("all => all.every(e => e.naturalWidth > 0)")


def test_on_a_phone_and_on_paper_the_page_fits(run, opened):
    assert_fits(page := opened(run.path))
    assert not re.search(r"-0\.0+(?!\d)", page.locator("main").inner_text())
    page.set_viewport_size(PHONE)
    page.reload()
    assert page.locator("img").evaluate_all("all => all.every(e => e.naturalWidth < 430)")
    page.set_viewport_size({"width": 700, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 700
    assert page.locator("input:visible").count() == 0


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
        assert_fits(page)


def test_100_000_annotators_fit_in_10_mb_and_can_all_be_found(opened, tmp_path):
    rng, people = np.random.default_rng(0), 100_000
    frame = pd.DataFrame(rng.random((people, 8)), columns=[*"abcdefgh"])
    frame.insert(0, "Annotator", [f"A{n:06d}" for n in range(people)])
    roster = Roster(Table("annotators", "", frame, dict.fromkeys("abcdefgh", ".3f")))
    content = page_files("", "", [Section("all", "", [roster])])["report.html"]
    assert (tmp_path / "report.html").write_bytes(content) < 6e6
    page = opened(tmp_path)
    page.get_by_role("searchbox").fill("A099999")
    assert column(page, 1) == ["A099999"]


def test_the_first_screen_holds_all_that_decides_and_its_links_lead_to_evidence(run, opened):
    page = opened(run.path)
    page.set_viewport_size({"width": 1280, "height": 900})
    box, links = page.locator("#first").bounding_box(), page.locator("#first .actions a")
    assert box["y"] + box["height"] < 900
    assert (3 <= links.count() <= 5, page.locator("#first img").count()) == (True, 1)
    for link in links.all():
        assert page.locator(f"section{link.get_attribute('href')}").count() == 1


def test_a_search_for_worse_finds_only_those_who_are_served_worse(run, opened):
    roster = opened(run.path).locator("#annotators .roster")
    roster.get_by_role("searchbox").fill("worse")
    assert {*roster.locator("td:nth-child(2)").all_inner_texts()} <= {"worse"}
    roster.get_by_role("searchbox").fill("no clear gap")
    assert roster.locator("tbody tr").count() > 10
