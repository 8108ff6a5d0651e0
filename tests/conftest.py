import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from dashboards.figures import draw
from perspectivist.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("PERSPECTIVIST_SHARED", Path(__file__).parents[2] / "shared"))


def lacking(reason):
    """Skip a test that lacks something, except in CI, where every test must run."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared_folder(name):
    if not (folder := SHARED / name).is_dir():
        lacking(f"{folder} is absent; PERSPECTIVIST_SHARED names the folder that holds it")
    return folder


@pytest.fixture(scope="session")
def data_dir():
    return shared_folder("data")


@pytest.fixture(scope="session")
def expected_dir():
    return shared_folder("expected")


@pytest.fixture(autouse=True)
def _figures(monkeypatch):
    """Figures are drawn, which data can trip, but not rendered, which takes the time."""
    monkeypatch.setattr("dashboards.page.rendered", lambda chart: draw(chart) and {"svg": b""})


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""

    def invoke(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return invoke


@pytest.fixture
def _no_page(monkeypatch):
    monkeypatch.setattr("perspectivist.api.studying.write_report", lambda *_, **__: None)
