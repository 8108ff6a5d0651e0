"""The sets of Learning With Disagreements 2023. The paper uses only their train files."""

from perspectivist.catalog.declarations import (
    BINARY,
    NONE_STATED,
    Corpus,
    Counts,
    Credit,
    Dataset,
    File,
    OfficialSplit,
    on_github,
)
from perspectivist.catalog.lewidi import lewidi_2023
from perspectivist.data.scale import Scale

REPOSITORY = "Le-Wi-Di/le-wi-di.github.io"
COMMIT = "45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0"
HOMEPAGE = f"https://github.com/{REPOSITORY}"

_EDITION = "Leonardelli et al. (2023), SemEval-2023 Task 11: Learning With Disagreements"
_TRAIN_ONLY = "Only the train file is read, as in the paper."


def _corpus(
    name: str,
    *files: File,
    makers: str,
    labellers: str,
    licence: str = NONE_STATED,
    notes: tuple[str, ...] = (),
    in_paper: bool = True,
) -> Corpus:
    train, dev, test = on_github(REPOSITORY, COMMIT, f"LeWiDi_2-2023/{name}_dataset", *files)
    return Corpus(
        family=name.lower(),
        folder="lewidi-2023",
        credit=Credit(
            citation=f"{makers}; {_EDITION}",
            labellers=labellers,
            licence=licence,
            homepage=HOMEPAGE,
        ),
        parts=(train,) if in_paper else (train, dev, test),
        official=OfficialSplit(
            train=(train,), dev=(dev,), test=(test,), is_shared_task=True, notes=notes
        ),
        layout=lewidi_2023,
        labels=("annotations",),
        notes=(_TRAIN_ONLY, *notes) if in_paper else notes,
    )


CONVABUSE = Dataset(
    slug="convabuse",
    corpus=_corpus(
        "ConvAbuse",
        File(
            name="ConvAbuse_train.json",
            sha256="f68d9c1e234afaf7e582103daac4e0f362da6418be3ff38e6cce76cfa3b674fc",
        ),
        File(
            name="ConvAbuse_dev.json",
            sha256="d95f9e740b07076e070ed47a8e010894d7cdbacb3246c89a000c26a17c61a04e",
        ),
        File(
            name="ConvAbuse_test.json",
            sha256="4a88c6cf2530eb3610bd1e9e7291916ad7fdaedc01dca4e68bcc3e846310afd9",
        ),
        makers="Cercas Curry et al. (2021)",
        labellers="eight experts in gender studies",
        licence="CC BY 4.0",
        notes=("A text is four turns of a conversation, as a JSON string.",),
    ),
    label="annotations",
    shift=3,
    scale=Scale(0, 4),
    paper=Counts(texts=2398, annotators=8, per_text=3.0),
)

HS_BREXIT = Dataset(
    slug="hs-brexit",
    corpus=_corpus(
        "HS-Brexit",
        File(
            name="HS-Brexit_train.json",
            sha256="d204d83c7b1a73f037b3aff36aac61357c08a96f96292a37ac7655eb562d81fb",
        ),
        File(
            name="HS-Brexit_dev.json",
            sha256="77c17f95985cbb6db47ffcda637e717a9074f2660e15b5c0c1f9006f50da60a7",
        ),
        File(
            name="HS-Brexit_test.json",
            sha256="24e5e1615818ff6e3b96e50245cfe10636ef8ec0ea51f2c2a60acb68858fd195",
        ),
        makers="Akhtar et al. (2021)",
        labellers="three members of the targeted group and three others",
    ),
    label="annotations",
    scale=BINARY,
    paper=Counts(texts=784, annotators=6, per_text=6.0),
)

MD_AGREEMENT = Dataset(
    slug="md-agreement",
    corpus=_corpus(
        "MD-Agreement",
        File(
            name="MD-Agreement_train.json",
            sha256="0b100595f7d10fd9b4624c647af2888597472b2dea90643dc788278714f57a6d",
        ),
        File(
            name="MD-Agreement_dev.json",
            sha256="b42b6b54015589504de259241e14c17ff605baab4eb146effcb17a95fbfd69f5",
        ),
        File(
            name="MD-Agreement_test.json",
            sha256="a30f185ece8bc99a45ce50e0311593ee1a6882a816c93f6915cabd368f3fad53",
        ),
        makers="Leonardelli et al. (2021)",
        labellers="MTurk workers",
        licence="non-commercial research only",
        notes=(
            "For non-commercial research only, without profiling. Its makers ask users to fill in "
            "the form at https://github.com/dhfbk/annotators-agreement-dataset.",
        ),
    ),
    label="annotations",
    scale=BINARY,
    paper=Counts(texts=6591, annotators=500, per_text=3.9),
)

ARMIS = Dataset(
    slug="armis",
    corpus=_corpus(
        "ArMIS",
        File(
            name="ArMIS_train.json",
            sha256="549dcd92484fa916e4b8076476fba451cda09b8dca0ba501e70cf5a72c1397f7",
        ),
        File(
            name="ArMIS_dev.json",
            sha256="482112222496c64a704ea22f710bf184196beee848f5109406e3ca6196502526",
        ),
        File(
            name="ArMIS_test.json",
            sha256="95498bb854fe476ee33a88cfecb3b05f26e0e1baef6c1083072a56b61586c06a",
        ),
        makers="Almanea and Poesio (2022)",
        labellers="two women and a man of differing outlook",
        in_paper=False,
    ),
    label="annotations",
    scale=BINARY,
)
