"""The loaders on real files, against counts that were taken independently."""

import shutil

import numpy as np
import pandas as pd
import pytest

from perspectivist.catalog.copies import find_copy
from perspectivist.catalog.loading import UnavailableError, load, load_dataset
from perspectivist.catalog.registry import DATASETS, find_datasets
from perspectivist.data.cleaning import clean
from perspectivist.data.origin import Sample
from tests.catalog.samples import put

pytestmark = pytest.mark.thorough

# Texts, annotators and ratings, once repeats are merged.
COUNTS = {
    **{it.slug: (987, 6, 5922) for it in find_datasets("affective-text")},
    **{it.slug: (100, 3169, 5348) for it in find_datasets("personal-bias")},
    "cockamamie": (10885, 351, 40673),
    "sbic": (4666, 198, 12325),
    "sentiment": (338, 878, 1419),
    "politeness": (4338, 219, 21763),
    "convabuse": (2398, 8, 7144),
    "hs-brexit": (784, 6, 4704),
    "md-agreement": (6592, 670, 32960),
    "dynasent": (8640, 1483, 42088),
    "popquorn-offensiveness": (1500, 262, 13036),
    "politeness-stack-exchange": (6594, 212, 32997),
    "armis": (943, 3, 2829),
    "csc": (1401, 872, 6410),
    "mp": (15013, 506, 75640),
    "paraphrase": (500, 4, 2000),
    **{it.slug: (438, 4, 1624) for it in find_datasets("varierrnli")},
}
PARTIAL = {"cockamamie", "sbic", "sentiment", "dynasent", "csc", "multipico", "varierrnli"}
DROPPED = {
    "personal-bias": {"missing rating": 12},
    "sbic": {"missing rating": 241},
    "dynasent": {"label 'mixed' is not on the scale": 1112},
}


@pytest.mark.parametrize("slug", COUNTS)
def test_counts_scale_and_origin(slug, data_dir):
    ratings, dataset = load(slug, data_dir=str(data_dir)), DATASETS[slug]
    merged = len(np.unique(ratings.pairs.codes()))
    assert (ratings.texts.count, ratings.annotators.count, merged) == COUNTS[slug]
    assert (ratings.values.min(), ratings.values.max()) == (dataset.scale.low, dataset.scale.high)
    origin = ratings.origin
    assert (origin.name, origin.family) == (slug, dataset.family)
    assert bool(origin.partial) == (dataset.family in PARTIAL)
    assert origin.dropped == DROPPED.get(dataset.family, {})
    assert origin.sample == (Sample(texts=10000, annotators=500) if dataset.in_paper else None)
    # Anything more would say that a checksum or the paper's counts were missed.
    assert origin.notes == dataset.corpus.notes


def test_the_other_21_are_unavailable_and_seven_unchecked(data_dir):
    absent = [slug for slug in DATASETS if slug not in COUNTS]
    assert len(absent) == 21
    unchecked = [slug for slug, it in DATASETS.items() if not it.corpus.checked]
    assert unchecked == [slug for slug in absent if not slug.startswith(("mhs-", "awa-"))]
    for slug in absent:
        with pytest.raises(UnavailableError, match=r"lacks .*(datasets fetch|Ask the authors)"):
            load_dataset(slug, data_dir)


@pytest.mark.parametrize(
    ("slug", "rating", "count"),
    [
        ("cockamamie", 1, 14538),
        ("popquorn-offensiveness", 1, 7516),
        ("convabuse", 4, 5633),
        ("hs-brexit", 1, 605),
        ("md-agreement", 1, 10830),
        ("paraphrase", 10, 456),
        ("personal-bias-valence", 0, 197),
    ],
)
def test_the_direction_of_the_scale(slug, rating, count, data_dir):
    assert (load_dataset(slug, data_dir).values == rating).sum() == count


@pytest.mark.parametrize(
    ("slug", "conflicts"), [("affective-anger", 19), ("affective-valence", 64)]
)
def test_conflicting_repeats_are_left_for_cleaning(slug, conflicts, data_dir):
    table = load_dataset(slug, data_dir).to_pandas()
    assert (table.groupby(["text", "annotator"])["rating"].nunique() > 1).sum() == conflicts


@pytest.mark.parametrize("seed", [0, 1])
def test_the_questions_of_a_family_share_one_sample(seed, data_dir):
    cleaned = [clean(load_dataset(d.slug, data_dir), seed) for d in find_datasets("personal-bias")]
    first, *others = (ratings.to_pandas()[["text", "annotator"]] for ratings in cleaned)
    assert first["annotator"].nunique() == 500
    assert all(first.equals(other) for other in others)


@pytest.mark.parametrize("slug", ["politeness", "politeness-stack-exchange", "sbic", "sentiment"])
def test_platform_ids_become_pseudonyms(slug, data_dir):
    assert load_dataset(slug, data_dir).annotators.names.str.fullmatch(r"worker-\d{4}").all()


def test_the_known_checksums_are_those_of_the_real_files(data_dir):
    for corpus in {DATASETS[slug].corpus for slug in COUNTS}:
        checksums = find_copy(corpus.with_every_file(), data_dir).checksums
        # This copy of MultiPICo's train file is of another release, and gives no checksum.
        checksums = {f: found for f, found in checksums.items() if f.name != "MP_train.json"}
        assert checksums == {file: file.sha256 for file in checksums}


def test_the_layout_of_wiki_detox_fits_an_excerpt(data_dir, root):
    excerpt = data_dir / "wikipedia-detox" / "aggression_annotations2.tsv"
    shutil.copy(excerpt, put(root, "wiki-aggression", ""))
    ids = pd.read_csv(excerpt, sep="\t")["rev_id"].unique()
    comments = "rev_id\tcomment\n" + "".join(f"{id_}\tComment {id_}\n" for id_ in ids)
    put(root, "wiki-aggression", comments, "aggression_annotated_comments.tsv")
    ratings = load_dataset("wiki-aggression", root)
    assert (ratings.texts.count, ratings.annotators.count, len(ratings)) == (80, 790, 1000)
    assert ratings.values.sum() == 67


def test_the_layout_of_mhs_fits_an_excerpt(data_dir, root):
    excerpt = pd.read_csv(data_dir / "measuring-hate-speech/measuring-hate-speech-first-rows.csv")
    excerpt.to_parquet(put(root, "mhs-insult", ""))
    score = excerpt.set_index("text")["hate_speech_score"]
    for dataset in find_datasets("mhs"):
        ratings = load_dataset(dataset.slug, root).to_pandas().set_index("text")["rating"]
        assert len(ratings) == 99
        assert ratings.corr(score) > 0.4


def test_commitmentbank_needs_all_three_fields_to_tell_its_items_apart(data_dir, root):
    items = pd.read_csv(data_dir / "commitmentbank" / "CommitmentBank-items.csv")
    items.assign(WorkerID="W", Answer=0).to_csv(put(root, "commitmentbank", ""))
    assert load_dataset("commitmentbank", root).texts.count == 1200


def test_fields_and_attributes_are_kept(data_dir):
    ratings = load("paraphrase", data_dir=data_dir)
    fields = ratings.pairs.text_fields()
    joined = fields["Question1"] + fields["Question2"]
    assert ["".join(t.split()) for t in joined] == ["".join(t.split()) for t in ratings.texts.names]
    assert ratings.attributes["Gender"].tolist() == ["Male", "Female", "Male", "Female"]
    groups = load("hs-brexit", data_dir=data_dir).attributes["group"]
    assert groups.tolist() == ["target group"] * 3 + ["control group"] * 3
    sentiment = load("sentiment", data_dir=data_dir)
    assert sentiment.attributes.index.equals(sentiment.annotators.names)
    assert sentiment.scale.word(2) == "Neutral"
