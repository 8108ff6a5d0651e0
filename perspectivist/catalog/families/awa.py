"""Annotators with Attitudes: offensiveness, intent and racism in tweets."""

from perspectivist.catalog.declarations import Corpus, Counts, Credit, Dataset, File
from perspectivist.catalog.layouts import Long
from perspectivist.data.scale import Scale

_HOMEPAGE = "https://maartensap.com/racial-bias-hatespeech/"

# The column `racism` is the annotator's own attitude score, not a rating.
_COLUMNS = {
    "offensive-to-you": "toyou",
    "offensive-to-anyone": "toany",
    "intent": "intent",
    "racism": "racist",
}

_CORPUS = Corpus(
    family="awa",
    folder="annotators-with-attitudes",
    credit=Credit(
        citation="Sap et al. (2022), Annotators with Attitudes: How Annotator Beliefs And "
        "Identities Bias Toxic Language Detection, NAACL",
        labellers="crowd workers",
        licence="qualified researchers only",
        homepage=_HOMEPAGE,
    ),
    parts=(File(name="largeScale.csv"),),
    by_hand=f"Ask the authors for annWithAttitudes.tgz (see {_HOMEPAGE}), unpack it",
    # An earlier release lacks `annId`, and cannot be used.
    layout=Long(
        text=("tweet",),
        annotator="annId",
        traits=tuple(f"annotator{name}" for name in ("Gender", "Race", "Age", "Politics")),
    ),
    labels=tuple(_COLUMNS.values()),
    platform_ids=True,
)

DATASETS = tuple(
    Dataset(
        slug=f"awa-{name}",
        corpus=_CORPUS,
        label=column,
        scale=Scale(1, 5),
        paper=Counts(texts=626, annotators=184, per_text=5.5),
    )
    for name, column in _COLUMNS.items()
)
