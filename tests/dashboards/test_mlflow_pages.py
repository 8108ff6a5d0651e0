"""`ui` in Chromium, on a run that was moved after it was tracked."""

import json
import re
import sys
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import psutil
from playwright.sync_api import expect

import perspectivist
from perspectivist.runs.folder import RunFolder
from perspectivist.study.result import manifest_of
from ray_jobs.process import environment
from ray_jobs.tracking.tracker import PRIVATE
from tests.panels import small_panel
from tests.servers import is_alive, running, until


def test_trials_compare_and_their_tables_open_after_a_move(browser, tmp_path):
    panels = [
        replace(p := small_panel(n), origin=p.origin.model_copy(update={"name": f"panel-{n}"}))
        for n in (1, 2)
    ]
    run = perspectivist.run(panels, out=tmp_path / "before", algorithms="user-mean,bias")
    with environment(PRIVATE):
        from ray_jobs.tracking.store import Store

        Store(RunFolder(run.path), None, manifest_of(run)).finish(run)
    moved, log = run.path.rename(tmp_path / "after it moved"), tmp_path / "log"

    with running([sys.executable, "-u", "-m", "perspectivist", "ui", moved], log) as command:
        until(lambda: "Ctrl-C" in log.read_text())
        link, page = re.search(r"http://127\.0\.0\.1:\S+", log.read_text())[0], browser.new_page()
        page.goto(link)
        expect(page.get_by_text("Comparing 4 Runs")).to_be_visible(timeout=60_000)
        expect(page.locator("svg .axis-title")).to_contain_text(
            ["algorithm", "dataset", "nmse"], timeout=60_000
        )

        server, _, view = link.partition("#")
        asked = {
            name: json.loads(value)[0] for name, (value,) in parse_qs(urlsplit(view).query).items()
        }
        page.goto(
            f"{server}#/experiments/{asked['experiments']}/runs/{asked['runs']}/artifacts/annotator_errors.json"
        )
        expect(page.get_by_text("simulated-003")).to_be_visible(timeout=60_000)
        page.close()

        family = psutil.Process(command.pid).children(recursive=True)
        assert {
            c.laddr.ip for each in family for c in each.net_connections() if c.status == "LISTEN"
        } == {"127.0.0.1"}
        command.terminate()
        assert command.wait(60) == 0
    until(lambda: not any(map(is_alive, family)), 30)
