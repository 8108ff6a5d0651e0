"""Measuring Hate Speech: ten questions whose ratings all rise with hatefulness."""

from perspectivist.catalog.declarations import Corpus, Counts, Credit, Dataset, File
from perspectivist.catalog.layouts import Long
from perspectivist.data.scale import Scale

_HOMEPAGE = "https://huggingface.co/datasets/ucberkeley-dlab/measuring-hate-speech"
_FILE = "measuring-hate-speech.parquet"
_REVISION = "5468f6e118396646b02a2f691e771f6b6d9502ea"
_SHA256 = "6819525ce61bc24344df9fc3f7bf48270b31038273cc27c67fc225b51433b0e1"
_COLUMNS = {
    "sentiment": "sentiment",
    "respect": "respect",
    "insult": "insult",
    "humiliation": "humiliate",
    "status": "status",
    "dehumanization": "dehumanize",
    "violence": "violence",
    "genocide": "genocide",
    "attack-defense": "attack_defend",
    "hate-speech": "hatespeech",
}

_CORPUS = Corpus(
    family="mhs",
    folder="measuring-hate-speech",
    credit=Credit(
        citation="Sachdeva et al. (2022), The Measuring Hate Speech Corpus, NLPerspectives; "
        "Kennedy et al. (2020)",
        labellers="7,912 crowd workers",
        licence="CC BY 4.0",
        homepage=_HOMEPAGE,
    ),
    parts=(File(name=_FILE, url=f"{_HOMEPAGE}/resolve/{_REVISION}/{_FILE}", sha256=_SHA256),),
    layout=Long(
        text=("text",),
        annotator="annotator_id",
        traits=tuple(
            f"annotator_{name}" for name in ("gender", "educ", "income", "ideology", "age")
        ),
    ),
    labels=tuple(_COLUMNS.values()),
)

DATASETS = tuple(
    Dataset(
        slug=f"mhs-{name}",
        corpus=_CORPUS,
        label=column,
        scale=Scale(0, 2) if name == "hate-speech" else Scale(0, 4),
        paper=Counts(texts=1362, annotators=494, per_text=1.6),
    )
    for name, column in _COLUMNS.items()
)
