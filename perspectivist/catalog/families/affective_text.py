"""Affective Text: six emotions and the valence of news headlines."""

from perspectivist.catalog.declarations import (
    NONE_STATED,
    Corpus,
    Counts,
    Credit,
    Dataset,
    File,
    on_github,
)
from perspectivist.catalog.layouts import affective_headlines, affective_ratings
from perspectivist.data.scale import Scale

_REPOSITORY = "MichiganNLP/Affective-Text-Individual-Annotations"
_EMOTIONS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
_PAPER = Counts(texts=987, annotators=6, per_text=6.0)

_HEADLINES, *_ANNOTATIONS = on_github(
    _REPOSITORY,
    "ad7601ccd856ef4253898ccc8afa64df5deace0a",
    "",
    File(
        name="affectivetext_test.xml",
        sha256="f860011a2a9f04acabca06b61aec7d37a8be6bf44a25617a946cd417fc08c2cd",
    ),
    File(
        name="Annotations/F1.txt",
        sha256="b1eb43d5d0503f62dc354b37387b15b368eb36a4256d4076408a1197e0f6e321",
    ),
    File(
        name="Annotations/F2.txt",
        sha256="fd75373598a4af75e2f15ade75c57e812ec0a300712e424b9b817eb5fad00e3d",
    ),
    File(
        name="Annotations/F3.txt",
        sha256="b2381cf0b64cda448ab72ecae5fee967cf6bbd606dca5f777f7b793b3deede4b",
    ),
    File(
        name="Annotations/M1.txt",
        sha256="e782ec35e1a5022813930e73a28c6c2b395dc3d45a1c73e99dd523d02eebb1f7",
    ),
    File(
        name="Annotations/M2.txt",
        sha256="64a2a78b229d187953f5a8fa53056f885b480603ed5d587c31b9970779f4f027",
    ),
    File(
        name="Annotations/M3.txt",
        sha256="3812220556179fc401114dd32a09a1001587aaf7740677ab8cb4dba881ba72a8",
    ),
)

_CORPUS = Corpus(
    family="affective-text",
    folder="affective-text",
    credit=Credit(
        citation="Strapparava and Mihalcea (2007), SemEval-2007 Task 14: Affective Text",
        labellers="three women and three men",
        licence=NONE_STATED,
        homepage=f"https://github.com/{_REPOSITORY}",
    ),
    parts=tuple(_ANNOTATIONS),
    layout=affective_ratings,
    labels=(*_EMOTIONS, "valence"),
    texts=_HEADLINES,
    texts_layout=affective_headlines,
)

DATASETS = (
    *(
        Dataset(
            slug=f"affective-{emotion}",
            corpus=_CORPUS,
            label=emotion,
            scale=Scale(0, 100),
            paper=_PAPER,
        )
        for emotion in _EMOTIONS
    ),
    Dataset(
        slug="affective-valence",
        corpus=_CORPUS,
        label="valence",
        shift=100,
        scale=Scale(0, 200),
        paper=_PAPER,
    ),
)
