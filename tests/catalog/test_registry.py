from collections import Counter
from pathlib import Path

import pytest
from pydantic import ValidationError

from perspectivist.catalog.declarations import Corpus, Dataset, File
from perspectivist.catalog.registry import DATASETS, by_slug, find_dataset, find_datasets
from perspectivist.errors import InputError

MANUAL = Path(__file__).parents[2] / "docs" / "reference" / "datasets.md"
GHC = DATASETS["ghc"]


def test_the_papers_46_come_first_in_its_16_families():
    datasets = list(DATASETS.values())
    assert [dataset.in_paper for dataset in datasets] == [True] * 46 + [False] * 9
    assert list(Counter(dataset.family for dataset in datasets[:46]).items()) == [
        *[("affective-text", 7), ("cockamamie", 1), ("personal-bias", 10), ("wiki-detox", 3)],
        *[("schem", 2), ("sbic", 1), ("ghc", 1), ("sentiment", 1), ("politeness", 1)],
        *[("convabuse", 1), ("hs-brexit", 1), ("md-agreement", 1), ("commitmentbank", 1)],
        *[("mhs", 10), ("awa", 4), ("dynasent", 1)],
    ]


def test_every_download_is_secure_and_every_github_file_pinned():
    sources = [
        it
        for d in DATASETS.values()
        for it in (*d.corpus.with_every_file().files, d.corpus.archive)
    ]
    urls = {source.url for source in sources if source and source.url}
    assert all(url.startswith("https://") for url in urls)
    assert {len(url.split("/")[5]) for url in urls if "githubusercontent" in url} == {40}


def test_the_manual_credits_every_corpus():
    manual = MANUAL.read_text(encoding="utf-8")
    for corpus in {dataset.corpus for dataset in DATASETS.values()}:
        for fact in (f"`{corpus.folder}", corpus.credit.homepage, corpus.credit.labellers):
            assert fact in manual


def test_a_typo_is_answered_with_the_nearest_slug():
    with pytest.raises(InputError, match="Did you mean 'hs-brexit'"):
        find_dataset("HS_Brexit")


def test_a_family_names_all_its_datasets():
    assert [dataset.slug for dataset in find_datasets("schem")] == ["schem", "schem5labels"]
    with pytest.raises(InputError, match="Did you mean 'wiki-detox'"):
        find_datasets("wikidetox")


def test_a_slug_cannot_occur_twice():
    with pytest.raises(ValueError, match="same slug"):
        by_slug(GHC, GHC)


@pytest.mark.parametrize(
    ("kind", "valid", "change", "problem"),
    [
        (Dataset, GHC, {"slug": "Gab Hate"}, "pattern"),
        (Dataset, GHC, {"label": "Vulgar"}, "not among the corpus's labels"),
        (Dataset, GHC, {"words": ("no", "maybe", "yes")}, "count the words"),
        (Corpus, GHC.corpus, {"by_hand": "Ask"}, "exactly one of"),
        (Corpus, GHC.corpus, {"texts": GHC.corpus.parts[0]}, "go together"),
        (File, GHC.corpus.parts[0], {"name": "../outside.tsv"}, "pattern"),
        (File, GHC.corpus.parts[0], {"sha256": "abc"}, "pattern"),
    ],
)
def test_a_faulty_declaration_is_refused(kind, valid, change, problem):
    with pytest.raises(ValidationError, match=problem):
        kind(**dict(valid) | change)
