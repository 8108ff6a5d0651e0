"""The CommitmentBank: how sure is the speaker of an embedded clause?"""

from perspectivist.catalog.declarations import (
    NONE_STATED,
    Corpus,
    Counts,
    Credit,
    Dataset,
    File,
    on_github,
)
from perspectivist.catalog.layouts import Long
from perspectivist.data.scale import Scale

_CORPUS = Corpus(
    family="commitmentbank",
    folder="commitmentbank",
    credit=Credit(
        citation="de Marneffe, Simons and Tonhauser (2019), The CommitmentBank: Investigating "
        "projection in naturally occurring discourse, Sinn und Bedeutung 23",
        labellers="crowd workers",
        licence=NONE_STATED,
        homepage="https://github.com/mcdm/CommitmentBank",
    ),
    parts=on_github(
        "mcdm/CommitmentBank",
        "14ea91f56e3575b011d28fca5c37a1f5e92769b7",
        "",
        File(
            name="CommitmentBank-All.csv",
            sha256="34a368dfdd87f4ea75638e34ecd9df0297577e238748a36280a9b047632bb769",
        ),
    ),
    # It takes all three fields to tell the 1,200 items apart.
    layout=Long(text=("Context", "Target", "Prompt"), annotator="WorkerID"),
    labels=("Answer",),
    platform_ids=True,
    checked=False,
    notes=("A text is its context, target and prompt, joined by newlines.",),
)

DATASET = Dataset(
    slug="commitmentbank",
    corpus=_CORPUS,
    label="Answer",
    shift=3,
    scale=Scale(0, 6),
    paper=Counts(texts=1200, annotators=496, per_text=9.6),
)
