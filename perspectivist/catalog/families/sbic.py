"""The Social Bias Inference Corpus: is this post offensive?"""

from perspectivist.catalog.declarations import (
    Archive,
    Corpus,
    Counts,
    Credit,
    Dataset,
    File,
    OfficialSplit,
)
from perspectivist.catalog.layouts import Long
from perspectivist.data.scale import Scale

_FILES = (
    File(name="SBIC.v2.trn.csv"),
    File(
        name="SBIC.v2.dev.csv",
        sha256="502eed536d2026ca7156a5fa137637b873a25d6011a811ff86136609b446c648",
    ),
    File(name="SBIC.v2.tst.csv"),
)

_CORPUS = Corpus(
    family="sbic",
    folder="sbic",
    credit=Credit(
        citation="Sap et al. (2020), Social Bias Frames: Reasoning about Social and Power "
        "Implications of Language, ACL",
        labellers="MTurk workers",
        licence="CC BY 4.0",
        homepage="https://maartensap.com/social-bias-frames/",
    ),
    parts=_FILES,
    official=OfficialSplit(train=_FILES[:1], dev=_FILES[1:2], test=_FILES[2:]),
    archive=Archive(
        url="https://maartensap.com/social-bias-frames/SBIC.v2.tgz",
        sha256="07cabae1ee0289392ea11b494c0012578bd39a582d58dc5ebd8edc3deda6bc5b",
    ),
    layout=Long(
        text=("post",),
        annotator="WorkerId",
        traits=("annotatorGender", "annotatorPolitics", "annotatorRace", "annotatorAge"),
    ),
    labels=("offensiveYN",),
    platform_ids=True,
)

DATASET = Dataset(
    slug="sbic",
    corpus=_CORPUS,
    label="offensiveYN",
    factor=2,
    scale=Scale(0, 2),
    paper=Counts(texts=10_000, annotators=204, per_text=2.5),
)
