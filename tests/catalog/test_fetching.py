"""Fetching whole corpora, which are declared anew to point at the tests' own server."""

from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest

from perspectivist.catalog import fetching, registry
from perspectivist.catalog.declarations import Archive, File
from perspectivist.catalog.loading import UnavailableError, load
from perspectivist.catalog.registry import DATASETS
from tests.catalog.samples import put, tarred, zipped

TABLE = b"Text\tAnnotator\tHate\nA post\t1\t1\nA post\t2\t0\n"
SBIC = {f"v2/SBIC.v2.{p}.csv": b"post,WorkerId,offensiveYN\nA,1,1\n" for p in ("trn", "dev", "tst")}


@pytest.fixture
def declare(monkeypatch):
    def redirected(slug, **sources):
        corpus = DATASETS[slug].corpus.model_copy(update=sources)
        monkeypatch.setitem(DATASETS, slug, DATASETS[slug].model_copy(update={"corpus": corpus}))
        return corpus

    return redirected


@pytest.fixture
def ghc(server, declare):
    file = File(name="ghc.tsv", url=server.serve("ghc", TABLE), sha256=sha256(TABLE).hexdigest())
    return declare("ghc", parts=(file,))


@pytest.fixture
def sbic(server, declare):
    return declare("sbic", archive=Archive(url=server.serve("sbic.tgz", tarred(SBIC))))


def test_loading_fetches_into_the_cache_once(ghc, server, cache, capsys):
    assert [len(load("ghc")), len(load("ghc"))] == [2, 2]
    assert len(server.requests) == 1
    assert (cache / ghc.folder / "ghc.tsv").read_bytes() == TABLE
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "Licence: CC BY 4.0" in printed.err
    assert "checksum verified" in printed.err


def test_a_terminal_shows_a_progress_bar(ghc, root, monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    fetching.fetch(ghc, root)
    assert "100%" in capsys.readouterr().err


def test_a_redirect_is_followed(ghc, server):
    server.redirects["/ghc"] = server.serve("elsewhere", server.files.pop("/ghc"))
    assert len(load("ghc")) == 2


@pytest.mark.parametrize("fault", [503, 429, "hang up", "cut"])
def test_a_passing_failure_is_retried(fault, ghc, server, monkeypatch):
    monkeypatch.setattr(fetching, "RETRIES", 2)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    server.faults = [fault, fault]
    assert len(load("ghc")) == 2


@pytest.mark.parametrize(
    ("fault", "checksum", "problem"),
    [
        (404, None, "answered 404"),
        ("page", None, "a web page instead of the file"),
        (None, "0" * 64, "does not match its known SHA-256 checksum"),
        ("cut", None, "could not be reached, or stopped answering"),
        ("hang up", None, "could not be reached, or stopped answering"),
    ],
)
def test_a_failure_leaves_nothing_behind(fault, checksum, problem, server, declare, root):
    file = File(name="ghc.tsv", url=server.serve("ghc", TABLE), sha256=checksum)
    server.faults = [fault]
    with pytest.raises(UnavailableError, match=problem):
        fetching.fetch(declare("ghc", parts=(file,)), root)
    assert {path.name for path in root.rglob("*") if path.is_file()} <= {".lock"}


@pytest.mark.parametrize(("pack", "name"), [(zipped, "a.zip"), (tarred, "a.tgz")])
def test_only_declared_files_are_unpacked_and_only_into_their_folder(
    pack, name, server, declare, root
):
    members = {f"../../{path}": content for path, content in SBIC.items()}
    members |= {f"{root.parent}/absolute.csv": b"A", "../other.csv": b"B"}
    corpus = declare("sbic", archive=Archive(url=server.serve(name, pack(members))))
    fetching.fetch(corpus, root)
    assert {*root.parent.rglob("*.csv")} == {root / "sbic" / file.name for file in corpus.parts}


def test_nothing_is_downloaded_with_a_data_folder(ghc, server, root):
    with pytest.raises(UnavailableError, match="datasets fetch ghc --to"):
        load("ghc", data_dir=root)
    assert not server.requests
    assert not list(root.iterdir())


def test_simultaneous_fetches_download_once(ghc, server, root):
    with ThreadPoolExecutor(4) as pool:
        copies = list(pool.map(lambda _: fetching.fetch(ghc, root), range(4)))
    assert all(copy.usable for copy in copies)
    assert len(server.requests) == 1


def test_an_archive_completes_a_copy_and_overwrites_nothing(sbic, root, cli):
    mine = put(root, "sbic", "mine", "SBIC.v2.dev.csv")
    outcome = cli("datasets", "fetch", "sbic", "--to", root)
    assert outcome.status == 0
    assert "no checksum is known" in outcome.err
    assert "SBIC.v2.dev.csv differs" in outcome.err
    assert "Cite: Sap et al." in outcome.out
    assert mine.read_text() == "mine"
    kept = {path.name for path in mine.parent.iterdir()} - {".lock"}
    assert kept == {file.name for file in sbic.parts}


def test_a_damaged_archive_is_not_kept(sbic, server, cache):
    server.serve("sbic.tgz", tarred(SBIC)[:-20])
    with pytest.raises(UnavailableError, match=r"it is damaged.*unpack it into"):
        load("sbic")
    assert {path.name for path in (cache / "sbic").iterdir()} <= {".lock"}


def test_a_failed_download_rests_before_it_is_tried_again(ghc, server, monkeypatch):
    server.faults, now = [404], [100.0]
    monkeypatch.setattr(fetching, "monotonic", lambda: now[0])
    for _ in range(2):
        with pytest.raises(UnavailableError, match=r"answered 404.*save it as .*ghc\.tsv"):
            load("ghc")
    assert len(server.requests) == 1
    now[0] += fetching.REST_SECONDS
    assert len(load("ghc")) == 2


def test_the_remedy_of_a_failed_download_works_at_once(ghc, server, cache):
    server.faults = [403]
    with pytest.raises(UnavailableError):
        load("ghc")
    put(cache, "ghc", TABLE)
    assert len(load("ghc")) == 2


def test_one_failure_does_not_stop_the_other_fetches(ghc, sbic, server, cli, cache):
    server.faults = [404]
    outcome = cli("datasets", "fetch", "ghc", "sbic")
    assert outcome.status == 2
    assert "ghc: " in outcome.err
    assert f"sbic is in {cache / 'sbic'}" in outcome.out


def test_a_manual_dataset_says_where_to_go_and_where_to_put_it(cli, cache):
    outcome = cli("datasets", "fetch", "awa")
    assert outcome.status == 2
    assert outcome.err.count("https://maartensap.com/racial-bias-hatespeech/") == 1
    assert f"{cache / 'annotators-with-attitudes'} lacks largeScale.csv" in outcome.err


def test_fetching_all_only_mentions_manual_datasets(ghc, cli, monkeypatch):
    monkeypatch.setattr(registry, "DATASETS", {it: DATASETS[it] for it in ("ghc", "sentiment")})
    outcome = cli("datasets", "fetch", "--all")
    assert outcome.status == 0
    assert "ghc is in" in outcome.out
    assert "doi.org/10.7910/DVN/F6EMTS" in outcome.err
