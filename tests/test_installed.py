"""The package as a wheel, away from the checkout."""

import os
import subprocess
import sys
import zipfile

import pytest

from tests.servers import ROOT

pytestmark = pytest.mark.thorough


def test_the_wheel_alone_runs_the_main_job(tmp_path):
    build = sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as content:
        content.extractall(site := tmp_path / "site")
    script = (
        "import dashboards, perspectivist.cli; print(dashboards.__file__, perspectivist.__file__);"
        "perspectivist.cli.main(['run', '--serial', '--algorithms', 'bias', '--out', 'run'])"
    )
    installed = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=installed,
        check=True,
        capture_output=True,
        text=True,
    )
    assert done.stdout.count(str(site)) == 2
    assert "enliven" in (tmp_path / "run" / "report.html").read_text()


def test_the_help_loads_nothing_heavy():
    command = sys.executable, "-X", "importtime", "-m", "perspectivist", "run", "--help"
    log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "pyarrow", "ray", "mlflow", "torch", "matplotlib"}


def test_a_terminal_without_unicode_still_gets_the_findings():
    command = sys.executable, "-m", "perspectivist", "analyze", ROOT / "tests/fixtures/run-format-1"
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert (
        b"lowest test error"
        in subprocess.run(command, env=ascii_only, check=True, capture_output=True).stdout
    )
