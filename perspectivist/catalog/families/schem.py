"""Social Chemistry 101: how many people would agree with a rule of thumb?"""

from perspectivist.catalog.declarations import Archive, Corpus, Counts, Credit, Dataset, File
from perspectivist.catalog.layouts import Long
from perspectivist.data.scale import Scale

_URL = "https://storage.googleapis.com/ai2-mosaic-public/projects/social-chemistry/data/social-chem-101.zip"

_CORPUS = Corpus(
    family="schem",
    folder="social-chemistry",
    credit=Credit(
        citation="Forbes et al. (2020), Social Chemistry 101: Learning to Reason about Social and "
        "Moral Norms, EMNLP",
        labellers="crowd workers",
        licence="CC BY-SA 4.0",
        homepage="https://github.com/mbforbes/social-chemistry-101",
    ),
    parts=(File(name="social-chem-101.v1.0.tsv"),),
    archive=Archive(url=_URL),
    # `rot-worker-id` is the rule's author, not its rater.
    layout=Long(text=("rot",), annotator="breakdown-worker-id", split="split"),
    labels=("rot-agree",),
    checked=False,
)

DATASETS = (
    Dataset(
        slug="schem",
        corpus=_CORPUS,
        label="rot-agree",
        splits=("analysis",),
        scale=Scale(0, 4),
        paper=Counts(texts=400, annotators=100, per_text=50.0),
    ),
    Dataset(
        slug="schem5labels",
        corpus=_CORPUS,
        label="rot-agree",
        splits=("dev-extra", "test-extra"),
        scale=Scale(0, 4),
        paper=Counts(texts=7861, annotators=102, per_text=5.0),
    ),
)
