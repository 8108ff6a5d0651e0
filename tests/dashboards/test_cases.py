"""A judge's mistakes in Chromium."""

import pytest

from tests.dashboards.test_browser import DESK, PHONE, assert_fits
from tests.judges.test_mistakes import CODE, HOSTILE, run  # noqa: F401

pytestmark = pytest.mark.thorough


def test_mistakes_are_paged_filtered_and_laid_out(opened, run):  # noqa: F811
    page = opened(run.path)
    figure = page.locator(".cases")
    cases, said = figure.locator(".case"), figure.locator("output")

    def facts(name):
        return cases.locator(f"dt:text-is('{name}') + dd").all_inner_texts()

    assert facts("Kind") == ["tie → left", "Unreadable", "left → right", "No answer"]
    assert facts("It wrote") == ["I cannot say."]
    left, right = cases.first.locator(".side blockquote").all()
    assert (left.inner_text(), right.inner_text()) == (CODE, HOSTILE)
    for size, is_beside in ((DESK, True), (PHONE, False)):
        page.set_viewport_size(size)
        assert (left.bounding_box()["y"] == right.bounding_box()["y"]) == is_beside
    assert_fits(page)

    seen = []
    for _ in range(3):
        figure.locator(".next").last.click()
        seen += facts("Item")
    assert (len({*seen}), said.inner_text()) == (13, "13 to 13 of 13.")
    figure.get_by_label("United panels").check()
    assert said.inner_text() == "1 to 6 of 9."
    figure.get_by_label("United panels").uncheck()
    figure.get_by_role("searchbox").fill("task 21")
    assert facts("Item") == ["p21"]
    figure.get_by_role("searchbox").fill("")
    figure.locator(".kind").select_option(label="Unreadable (2)")
    figure.locator(".judge").select_option(label="broken")
    assert said.inner_text() == "1 to 6 of 26."
    page.reload()
    assert said.inner_text() == "1 to 6 of 26."
