"""Cockamamie Gobbledegook: is this word funny? The subset that CLARIN-PL reshaped."""

from perspectivist.catalog.declarations import (
    BINARY,
    NONE_STATED,
    Corpus,
    Counts,
    Credit,
    Dataset,
    File,
    on_github,
)
from perspectivist.catalog.layouts import Long, Wordings

_VOTES, _WORDS = on_github(
    "CLARIN-PL/personalized-nlp",
    "49abd823043a78dc0523448988ac1a689a719797",  # It is on a side branch only.
    "personalized_nlp/storage/cockamamie_gobbledegook/texts",
    File(
        name="cockamamie_annotations_only_controversial_a_non_empty.csv",
        sha256="f2116aae6cc4c8813418a223f1f35a5bc80b329d67534b7b287548aa81826032",
    ),
    File(
        name="cockamamie_texts_only_controversial_a_non_empty.csv",
        sha256="31998786f9a15b60a7eda3505e942f001bf820f7761b7bdcc3deaba776874041",
    ),
)

_CORPUS = Corpus(
    family="cockamamie",
    folder="cockamamie-gobbledegook",
    credit=Credit(
        citation="Gultchin et al. (2019), Humor in Word Embeddings: Cockamamie Gobbledegook for "
        "Nincompoops, ICML",
        labellers="crowd workers",
        licence=NONE_STATED,
        homepage="https://github.com/limorigu/Cockamamie-Gobbledegook",
    ),
    parts=(_VOTES,),
    layout=Long(text=("text_id",), annotator="annotator_id"),
    labels=("is_funny",),
    texts=_WORDS,
    texts_layout=Wordings(id="text_id", text="text_english"),
    partial="a subset of the makers' votes, with only words that drew both a yes and a no",
)

DATASET = Dataset(
    slug="cockamamie",
    corpus=_CORPUS,
    label="is_funny",
    scale=BINARY,
    paper=Counts(texts=10_000, annotators=351, per_text=3.6),
)
