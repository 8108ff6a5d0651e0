import pytest
import requests

from perspectivist.catalog import fetching
from perspectivist.io.paths import CACHE_VARIABLE
from tests.catalog.server import Server


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache. No test may download anything but from its own server."""
    get = requests.get

    def get_from_loopback(url, **options):
        if not url.startswith("http://127.0.0.1:"):
            pytest.fail(f"a test asked for {url}")
        return get(url, **options)

    monkeypatch.setattr(requests, "get", get_from_loopback)
    monkeypatch.setattr(fetching, "RETRIES", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache" / "datasets"


@pytest.fixture
def root(tmp_path):
    """An empty data folder."""
    (folder := tmp_path / "data").mkdir()
    return folder


@pytest.fixture
def server():
    with Server() as running:
        yield running
