"""The sets of Learning With Disagreements 2025: sarcasm, irony, paraphrases and inference.

A file has a checksum only if a copy from the pinned commit was at hand to take it from.
"""

from perspectivist.catalog.declarations import (
    BINARY,
    NONE_STATED,
    Corpus,
    Credit,
    Dataset,
    File,
    OfficialSplit,
    on_github,
)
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
    family: str = "",
    labels: tuple[str, ...] = ("annotations",),
) -> Corpus:
    train, dev, test, people = on_github(REPOSITORY, COMMIT, f"LeWiDi_3-2025/{name}", *files)
    return Corpus(
        family=family or name.lower(),
        folder="lewidi-2025",
        credit=Credit(
            citation=citation, labellers=labellers, licence=NONE_STATED, homepage=HOMEPAGE
        ),
        parts=(train, dev, test),
        official=OfficialSplit(train=(train,), dev=(dev,), test=(test,), is_shared_task=True),
        layout=Lewidi2025(fields),
        labels=labels,
        people=people,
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
        File(
            name="CSC_annotators_meta.json",
            sha256="06a4b494e6cbb7f4b5636efd7f6174316c3311ab870988bcedbfa4fd3cfac4bd",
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
        File(
            name="Paraphrase_annotators_meta.json",
            sha256="a5d56635ea516288e26e162cd5599db95b3fa89dad24fee4f6d5a37ec125a0e4",
        ),
        fields=("Question1", "Question2"),
        citation=_EDITION,
        labellers="four master's students",
    ),
    label="annotations",
    shift=5,
    scale=Scale(0, 10),
)

MULTIPICO = Dataset(
    slug="mp",
    corpus=_corpus(
        "MP",
        File(name="MP_train.json"),
        File(
            name="MP_dev.json",
            sha256="284bd1d9119b46878b9eb18db369e90db53d1e9cf7ce0c519157bac53bd24e29",
        ),
        File(name="MP_test.json"),
        File(
            name="MP_annotators_meta.json",
            sha256="8b0e310e21246884847f36d0e5c54de22e6031c11fd7e5e2447cdd884619ea3e",
        ),
        family="multipico",
        fields=("post", "reply"),
        citation="Casola et al. (2024), MultiPICo: Multilingual Perspectivist Irony Corpus, ACL; "
        f"{_EDITION}",
        labellers="506 pseudonymous crowd raters",
    ),
    label="annotations",
    scale=BINARY,
)

_VARIERRNLI = _corpus(
    "VariErrNLI",
    File(
        name="VariErrNLI_train.json",
        sha256="466a507dec72eb118d528e52aa5a905cb23a4e5acaf7af02062938ea958d1a0d",
    ),
    File(
        name="VariErrNLI_dev.json",
        sha256="6d1b5ca80ee4eb79c608de828b386f524cacddc608d0396464c71d728b369efd",
    ),
    File(name="VariErrNLI_test.json"),
    File(
        name="VariErrNLI_annotators_meta.json",
        sha256="3cd41a2a8cad537788b5bdf46b2c9dac3731142a6a9704484b60275fa0b2dc66",
    ),
    fields=("context", "statement"),
    labels=("contradiction", "entailment", "neutral"),
    citation="Weber-Genzel et al. (2024), VariErr NLI: Separating Annotation Error from Human "
    f"Label Variation, ACL; {_EDITION}",
    labellers="four annotators",
)

VARIERRNLI = tuple(
    Dataset(
        slug=f"varierrnli-{label}",
        corpus=_VARIERRNLI,
        label=label,
        label_set="varierrnli",
        scale=BINARY,
    )
    for label in _VARIERRNLI.labels
)

DATASETS = (CSC, MULTIPICO, PARAPHRASE, *VARIERRNLI)
