from hashlib import sha256
from random import Random

import pytest

from perspectivist.catalog import download as downloads
from perspectivist.catalog.download import DownloadError, download

CONTENT = Random(0).randbytes(1 << 19)
CHECKSUM = sha256(CONTENT).hexdigest()


@pytest.fixture
def get(server, root):
    url = server.serve("file", CONTENT)

    def attempt(checksum=CHECKSUM, on_progress=lambda done, total: None):
        download(url, root / "file", checksum, on_progress)
        assert [path.name for path in root.iterdir()] == ["file"]
        return (root / "file").read_bytes()

    return attempt


def ranges(server):
    return [wanted for _, wanted in server.requests]


def test_progress_counts_up_to_the_total(get):
    steps = []
    assert get(on_progress=lambda *step: steps.append(step)) == CONTENT
    assert len(steps) > 1
    assert steps == sorted(steps)
    assert steps[-1] == (len(CONTENT), len(CONTENT))


def test_a_redirect_is_followed(get, server):
    server.redirects["/file"] = server.serve("elsewhere", CONTENT[::-1])
    assert get(None) == CONTENT[::-1]


@pytest.mark.parametrize("fault", [503, 429, "hang up"])
def test_a_passing_failure_is_retried(fault, get, server):
    server.faults = [fault, fault]
    assert get() == CONTENT


def test_a_broken_transfer_is_resumed_if_a_checksum_can_confirm_it(get, server):
    server.faults = ["cut"]
    assert get() == CONTENT
    assert ranges(server) == [None, f"bytes={len(CONTENT) // 2}-"]


def test_it_starts_afresh_without_a_checksum(get, server):
    server.faults = ["cut"]
    assert get(None) == CONTENT
    assert ranges(server) == [None, None]


def test_it_starts_afresh_if_the_server_cannot_resume(get, server):
    server.faults, server.honours_ranges = ["cut"], False
    assert get() == CONTENT
    assert len(server.requests) == 2


def test_a_later_call_resumes_what_an_earlier_one_gave_up(get, server, root):
    server.faults = ["cut", 503, 503]
    with pytest.raises(DownloadError, match="answered 503"):
        get()
    assert not (root / "file").exists()
    assert get() == CONTENT
    assert ranges(server)[-1] == f"bytes={len(CONTENT) // 2}-"


@pytest.mark.parametrize(
    "left", [b"stale", CONTENT, CONTENT + b"more"], ids=["stale", "all", "long"]
)
def test_whatever_was_left_behind_the_file_comes_out_right(left, get, root):
    (root / ".file.part").write_bytes(left)
    assert get() == CONTENT


@pytest.mark.parametrize(
    ("faults", "checksum", "problem"),
    [
        ([404], CHECKSUM, "answered 404"),
        (["page"], None, "a web page instead of the file"),
        ([None], "0" * 64, f"checksum is {CHECKSUM}, not 000"),
        (["cut"] * 3, None, "the transfer broke off"),
        (["hang up"] * 3, CHECKSUM, "could not be reached, or stopped answering"),
    ],
)
def test_a_failure_leaves_nothing_behind(faults, checksum, problem, get, server, root):
    server.faults = list(faults)
    with pytest.raises(DownloadError, match=problem):
        get(checksum)
    assert len(server.requests) == len(faults)
    assert not list(root.iterdir())


@pytest.mark.parametrize("fault", [None, "no length"])
def test_the_size_is_limited(fault, get, server, root, monkeypatch):
    monkeypatch.setattr(downloads, "MOST_BYTES", 100_000)
    server.faults = [fault]
    with pytest.raises(DownloadError, match="larger than the limit of 100,000 bytes"):
        get()
    assert not list(root.iterdir())


def test_an_empty_answer_is_no_file(get, server):
    server.serve("file", b"")
    with pytest.raises(DownloadError, match="an empty file"):
        get(None)
