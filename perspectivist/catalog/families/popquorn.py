"""POPQUORN: offensiveness, rated by a sample that resembles the US population."""

from perspectivist.catalog.declarations import NONE_STATED, Corpus, Credit, Dataset, File, on_github
from perspectivist.catalog.layouts import Long
from perspectivist.data.scale import Scale

_REPOSITORY = "Jiaxin-Pei/Potato-Prolific-Dataset"

_CORPUS = Corpus(
    family="popquorn",
    folder="popquorn",
    credit=Credit(
        citation="Pei and Jurgens (2023), When Do Annotator Demographics Matter? Measuring the "
        "Influence of Annotator Demographics with the POPQUORN Dataset, LAW-XVII",
        labellers="Prolific workers",
        licence=NONE_STATED,
        homepage=f"https://github.com/{_REPOSITORY}",
    ),
    parts=on_github(
        _REPOSITORY,
        "dbb118c29b3d9bcce5aa172d8249ded9ece4df84",
        "dataset",
        File(
            name="offensiveness/raw_data.csv",
            sha256="fb0589093d45da76bf4ef4d0abff679b540bdd5b17af5764913b3ccd0a069e1e",
        ),
    ),
    layout=Long(
        text=("text",),
        annotator="user_id",
        traits=("gender", "race", "age", "occupation", "education"),
    ),
    labels=("offensiveness",),
)

DATASET = Dataset(
    slug="popquorn-offensiveness", corpus=_CORPUS, label="offensiveness", scale=Scale(1, 5)
)
