"""Personal Bias: the emotions that 100 Polish texts evoked."""

from perspectivist.catalog.declarations import (
    NONE_STATED,
    Corpus,
    Counts,
    Credit,
    Dataset,
    File,
    on_github,
)
from perspectivist.catalog.layouts import People, personal_bias_ratings, personal_bias_texts
from perspectivist.data.scale import Scale

_COLUMNS = {
    "anger": "ZŁOŚĆ",
    "anticipation": "OCZEKIWANIE",
    "disgust": "WSTRĘT",
    "arousal": "POBUDZENIE EMOCJONALNE",
    "fear": "STRACH",
    "joy": "RADOŚĆ",
    "sadness": "SMUTEK",
    "surprise": "ZASKOCZENIE",
    "trust": "ZAUFANIE",
    "valence": "ZNAK EMOCJI",
}

(_ZIP,) = on_github(
    "CLARIN-PL/personal-bias",
    "c0c5062d19d8f5c795bf6f5e360fcd6e8837aede",
    "data",
    File(
        name="sample_data.zip",
        sha256="fde6f0de6ee815e8ec805c9ca96ba6184b0adb27ebac8c86c1b085fd76b38c7a",
    ),
)

_CORPUS = Corpus(
    family="personal-bias",
    folder="personal-bias",
    credit=Credit(
        citation="Miłkowski et al. (2021), Personal Bias in Prediction of Emotions Elicited by "
        "Textual Opinions, ACL Student Research Workshop",
        labellers="survey respondents, nearly all native speakers of Polish",
        licence=NONE_STATED,
        homepage="https://github.com/CLARIN-PL/personal-bias",
    ),
    parts=(_ZIP,),
    layout=personal_bias_ratings,
    labels=tuple(_COLUMNS.values()),
    texts=_ZIP,
    texts_layout=personal_bias_texts,
    people=_ZIP,
    people_layout=People(
        id="identyfikator",
        traits=(
            ("gender", "plec"),
            ("year of birth", "wiek"),
            ("education", "wyksztalcenie"),
            ("politics", "pogladyPolityczne"),
        ),
        member="cawi2_selected_annotators.csv",
    ),
    notes=("The texts are English translations of the Polish ones that were rated.",),
)

# The paper adds 3 to all ten, though only valence has negative labels.
DATASETS = tuple(
    Dataset(
        slug=f"personal-bias-{name}",
        corpus=_CORPUS,
        label=column,
        shift=3,
        scale=Scale(0, 6) if name == "valence" else Scale(3, 7),
        paper=Counts(texts=100, annotators=500, per_text=8.5),
    )
    for name, column in _COLUMNS.items()
)
