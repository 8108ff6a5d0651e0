"""DynaSent: the sentiment of sentences that were chosen to be hard."""

from perspectivist.catalog.declarations import (
    GITHUB_FILES,
    Archive,
    Corpus,
    Counts,
    Credit,
    Dataset,
    File,
    OfficialSplit,
)
from perspectivist.catalog.layouts import dynasent_lines
from perspectivist.data.scale import Scale

_REPOSITORY = "cgpotts/dynasent"
_COMMIT = "707b6208978bfe7ff251a0c3263c9f0552c27b48"

# The archive's re-rated Stanford Sentiment Treebank sentences are not part of the dataset.
_FILES = (
    File(name="dynasent-v1.1-round01-yelp-train.jsonl"),
    File(
        name="dynasent-v1.1-round01-yelp-dev.jsonl",
        sha256="46cd881de36122a75733018dda45684cc123d5f35a2b00fdbb30ab42e063c3cd",
    ),
    File(
        name="dynasent-v1.1-round01-yelp-test.jsonl",
        sha256="519f507ff6a030744abb29135397f14c9139f7ce371882cc057ccf73f914e291",
    ),
    File(name="dynasent-v1.1-round02-dynabench-train.jsonl"),
    File(
        name="dynasent-v1.1-round02-dynabench-dev.jsonl",
        sha256="f9cb7eaa370f866fa553699f76dba3688d8c030f813e1193945e237ff0d019ca",
    ),
    File(
        name="dynasent-v1.1-round02-dynabench-test.jsonl",
        sha256="8924060e3abe8ac757517ff6b1c1557157ceb4fde07be902ab1b0ff54fb94832",
    ),
)

_CORPUS = Corpus(
    family="dynasent",
    folder="dynasent",
    credit=Credit(
        citation="Potts et al. (2021), DynaSent: A Dynamic Benchmark for Sentiment Analysis, ACL",
        labellers="MTurk workers",
        licence="CC BY 4.0",
        homepage=f"https://github.com/{_REPOSITORY}",
    ),
    parts=_FILES,
    official=OfficialSplit(
        train=_FILES[0::3],
        dev=_FILES[1::3],
        test=_FILES[2::3],
        notes=("Each part holds both rounds.",),
    ),
    archive=Archive(url=f"{GITHUB_FILES}/{_REPOSITORY}/{_COMMIT}/dynasent-v1.1.zip"),
    layout=dynasent_lines,
    labels=("label_distribution",),
)

DATASET = Dataset(
    slug="dynasent",
    corpus=_CORPUS,
    label="label_distribution",
    words=("negative", "neutral", "positive"),
    unordered=("mixed",),
    scale=Scale(0, 2),
    paper=Counts(texts=6678, annotators=385, per_text=1.5),
)
