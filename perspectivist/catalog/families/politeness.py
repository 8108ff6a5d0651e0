"""The Stanford Politeness Corpus: how polite is this request?"""

from perspectivist.catalog.declarations import Archive, Corpus, Counts, Credit, Dataset, File
from perspectivist.catalog.layouts import Numbered
from perspectivist.data.scale import Scale

_URL = "https://www.cs.cornell.edu/~cristian/Politeness_files/Stanford_politeness_corpus.zip"
_CREDIT = Credit(
    citation="Danescu-Niculescu-Mizil et al. (2013), A Computational Approach to Politeness with "
    "Application to Social Factors, ACL",
    labellers="MTurk workers",
    licence="CC BY 4.0 (ConvoKit's edition)",
    homepage=_URL,
)


def _site(slug: str, file: File, paper: Counts | None = None) -> Dataset:
    corpus = Corpus(
        family="politeness",
        folder="stanford-politeness",
        credit=_CREDIT,
        parts=(file,),
        archive=Archive(url=_URL),
        layout=Numbered(text="Request", annotator="TurkId", slots=5),
        labels=("Score",),
        platform_ids=True,
    )
    return Dataset(
        slug=slug, corpus=corpus, label="Score", shift=-1, scale=Scale(0, 24), paper=paper
    )


# The paper links the Stack Exchange file, but its counts are those of this one.
WIKIPEDIA = _site(
    "politeness",
    File(
        name="wikipedia.annotated.csv",
        sha256="cb08fe2a27a6dd6354e2ce017c0b52d5641535d55908a97bfcd127889330115f",
    ),
    Counts(texts=4338, annotators=219, per_text=5.0),
)
STACK_EXCHANGE = _site(
    "politeness-stack-exchange",
    File(
        name="stack-exchange.annotated.csv",
        sha256="97c642c062d3c4702ef34a0954afab9b6ba520baed7d99b043339d7878076b5c",
    ),
)
