"""`ui` in Chromium, on a run that was moved after it was tracked."""

import re
import sys
from dataclasses import replace

import psutil
import pytest
from playwright.sync_api import expect

import perspectivist
from perspectivist.runs.folder import RunFolder
from perspectivist.study.result import manifest_of
from ray_jobs.process import environment
from ray_jobs.tracking.address import PRIVATE
from tests.panels import small_panel
from tests.servers import is_alive, running, until


@pytest.mark.slow
def test_trials_compare_and_their_tables_open_after_a_move(browser, tmp_path):
    panels = [
        replace(p := small_panel(n), origin=p.origin.model_copy(update={"name": f"panel-{n}"}))
        for n in (1, 2)
    ]
    run = perspectivist.run(panels, out=tmp_path / "before", algorithms="user-mean,bias")
    with environment(PRIVATE):
        from ray_jobs.tracking.store import Store

        (store := Store(RunFolder(run.path), None)).open(manifest_of(run))
        store.finish(run)
    moved, log = run.path.rename(tmp_path / "after it moved"), tmp_path / "log"

    with running([sys.executable, "-u", "-m", "perspectivist", "ui", moved], log) as command:
        until(lambda: "Ctrl-C" in log.read_text())
        comparison, table, study = re.findall(r"http://127\.0\.0\.1:\S+", log.read_text())
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.goto(comparison)
        expect(page.get_by_text("Comparing 4 Runs")).to_be_visible(timeout=60_000)
        expect(page.locator("svg .axis-title")).to_contain_text(
            ["algorithm", "dataset", "nmse"], timeout=60_000
        )
        page.get_by_text("Metrics", exact=True).scroll_into_view_if_needed()
        expect(page.locator("a[href*='/metric']").first).to_have_text("_nmse")

        page.goto(study)
        expect(page.get_by_text("trials_done")).to_be_visible(timeout=60_000)

        page.goto(table)
        trials = page.get_by_role("link", name="seed 0")
        expect(trials).to_have_count(4, timeout=60_000)
        expect(page.get_by_role("columnheader", name="nmse").first).to_be_visible()
        best = run.trials.sort_values("nmse").iloc[0]
        expect(trials.first).to_contain_text(f"{best.algorithm} on {best.dataset}")

        trial = trials.first.get_attribute("href")
        page.goto(f"{study.partition('#')[0]}{trial}/artifacts/annotator_errors.json")
        errors = page.get_by_role("row").locator("[role=cell]:nth-child(2)")
        expect(errors.first).to_be_visible(timeout=60_000)
        page.get_by_role("button", name="nmse", exact=True).click()
        own = perspectivist.open_run(moved).annotator_errors
        own = own[(own["algorithm"] == best.algorithm) & (own["dataset"] == best.dataset)]
        expect(errors.first).to_have_text(f"{own['nmse'].min():.6f}")
        shown = [*map(float, errors.all_inner_texts())]
        assert shown == pytest.approx(sorted(own["nmse"])[: len(shown)], abs=1e-6)
        page.close()

        family = psutil.Process(command.pid).children(recursive=True)
        assert {
            c.laddr.ip for each in family for c in each.net_connections() if c.status == "LISTEN"
        } == {"127.0.0.1"}
        command.terminate()
        assert command.wait(60) == 0
    until(lambda: not any(map(is_alive, family)), 30)
