import re
from dataclasses import replace

import perspectivist
from tests.panels import small_panel


def test_the_report_is_self_contained_and_keeps_names_as_text(cli, tmp_path):
    panel = small_panel()
    named = replace(panel, origin=panel.origin.model_copy(update={"name": "<script>$x$"}))
    perspectivist.run(named, out=tmp_path, algorithms="mean")
    assert cli("report", tmp_path).status == 0
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;$x$" in page
    assert "<script>$x$" not in page
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^#"][^"]*)', page)} == {"data:"}
    assert (tmp_path / "figures" / "algorithms.svg").exists()


def test_a_folder_that_is_no_run_is_refused(cli, tmp_path):
    outcome = cli("report", tmp_path)
    assert outcome.status == 2
    assert "is not a run" in outcome.err
