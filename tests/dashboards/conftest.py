import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.conftest import lacking


@pytest.fixture(autouse=True)
def _figures():
    """Here they are rendered too."""


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        lacking("needs Chromium")
    with sync_playwright() as playwright:
        # No name resolves, so that not even the browser's own services are asked for.
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )


@pytest.fixture
def opened(browser):
    """Opens a report. The test fails if it logs an error, opens a dialog or asks for anything."""
    page, faults = browser.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "request",
        lambda request: request.url.endswith("/report.html") or faults.append(request.url),
    )

    def open_report(folder):
        page.goto((folder / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []
