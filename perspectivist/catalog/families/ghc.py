"""The Gab Hate Corpus: is this post hateful?"""

from perspectivist.catalog.declarations import BINARY, Corpus, Counts, Credit, Dataset, File
from perspectivist.catalog.layouts import Long

_CORPUS = Corpus(
    family="ghc",
    folder="gab-hate-corpus",
    credit=Credit(
        citation="Kennedy et al. (2022), Introducing the Gab Hate Corpus, Language Resources and "
        "Evaluation",
        labellers="18 annotators",
        licence="CC BY 4.0",
        homepage="https://osf.io/edua3/",
    ),
    parts=(File(name="GabHateCorpus_annotations.tsv", url="https://osf.io/download/wuecz/"),),
    layout=Long(text=("Text",), annotator="Annotator"),
    labels=("Hate",),
    checked=False,
)

DATASET = Dataset(
    slug="ghc",
    corpus=_CORPUS,
    label="Hate",
    scale=BINARY,
    paper=Counts(texts=10_000, annotators=18, per_text=3.1),
)
