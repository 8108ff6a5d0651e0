"""Two sets of Learning With Disagreements 2025: sarcasm and paraphrases."""

from perspectivist.catalog.declarations import NONE_STATED, Corpus, Credit, Dataset, File, on_github
from perspectivist.catalog.families.lewidi_2023 import COMMIT, HOMEPAGE, REPOSITORY
from perspectivist.catalog.lewidi import Lewidi2025, lewidi_people
from perspectivist.data.scale import Scale

_EDITION = "Leonardelli et al. (2025), Learning With Disagreements, third edition"


def _corpus(
    name: str,
    *files: File,
    fields: tuple[str, str],
    citation: str,
    labellers: str,
) -> Corpus:
    return Corpus(
        family=name.lower(),
        folder="lewidi-2025",
        credit=Credit(
            citation=citation, labellers=labellers, licence=NONE_STATED, homepage=HOMEPAGE
        ),
        parts=on_github(REPOSITORY, COMMIT, f"LeWiDi_3-2025/{name}", *files),
        layout=Lewidi2025(fields),
        labels=("annotations",),
        people=File(name=f"{name}_annotators_meta.json"),
        people_layout=lewidi_people,
        notes=(f"A text is its {fields[0]} and its {fields[1]}, joined by a newline.",),
    )


CSC = Dataset(
    slug="csc",
    corpus=_corpus(
        "CSC",
        File(
            name="CSC_train.json",
            sha256="e89f635b46decebd63a76b603b342995d9c75406d51f6d5178feaa4dba1e54d8",
        ),
        File(
            name="CSC_dev.json",
            sha256="e20b142573639c50640b2ab720d79d348005b174e36bc8332fbadbfd53160be5",
        ),
        File(
            name="CSC_test.json",
            sha256="80b7c33bd11de5bf6637876b73d923735029e8732eda3eba3f7b8b257f7b4181",
        ),
        fields=("context", "response"),
        citation="Jang and Frassinelli (2024), Generalizable Sarcasm Detection is Just Around the "
        f"Corner, of Course!, NAACL; {_EDITION}",
        labellers="872 pseudonymous raters",
    ),
    label="annotations",
    scale=Scale(1, 6),
)

PARAPHRASE = Dataset(
    slug="paraphrase",
    corpus=_corpus(
        "Paraphrase",
        File(
            name="Paraphrase_train.json",
            sha256="2ec98bad361732dbb568e4acea339edbbd747299fbd716e99812e4f14042bc53",
        ),
        File(
            name="Paraphrase_dev.json",
            sha256="821f8b142d63c9ccc38cb801fa6ca4cdcfe5049c8bfb151c7d7d3dd025db8e03",
        ),
        File(
            name="Paraphrase_test.json",
            sha256="5c2396b91ae84edcf64b1b529b8ade83b1fa3a78b4b930cbcf613b917875ae1d",
        ),
        fields=("Question1", "Question2"),
        citation=_EDITION,
        labellers="four master's students",
    ),
    label="annotations",
    shift=5,
    scale=Scale(0, 10),
)
