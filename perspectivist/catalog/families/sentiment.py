"""Sentiment as older adults rate it, from a study of age bias."""

from perspectivist.catalog.declarations import Corpus, Counts, Credit, Dataset, File, OfficialSplit
from perspectivist.catalog.layouts import Long, People
from perspectivist.data.scale import Scale

_HOMEPAGE = "https://doi.org/10.7910/DVN/F6EMTS"
_NOTES = ("A file that is not valid UTF-8 is read as Latin-1.",)

_FILES = (
    File(name="train_older_adult_annotations.csv"),
    File(
        name="test_annotations.csv",
        sha256="d5e90afd4b74021083d0d9a375789d52adc3d984c1f27e847aa463c80e5a71dc",
    ),
)

_CORPUS = Corpus(
    family="sentiment",
    folder="age-bias-sentiment",
    credit=Credit(
        citation="Díaz et al. (2018), Addressing Age-Related Bias in Sentiment Analysis, CHI",
        labellers="US survey respondents aged 50 or more",
        licence="CC0 1.0",
        homepage=_HOMEPAGE,
    ),
    parts=_FILES,
    official=OfficialSplit(train=_FILES[:1], test=_FILES[1:], notes=_NOTES),
    by_hand=f"Download the ratings in their original CSV format from {_HOMEPAGE}",
    layout=Long(text=("unit_text",), annotator="respondent_id", latin1=True),
    labels=("annotation",),
    people=File(
        name="demographics_responses.csv",
        sha256="4752761d9280dae53471e0325e02193a608ca9f6a4389888cd514e6f6839c6e1",
    ),
    people_layout=People(
        id="respondent_id",
        traits=(
            ("age", "Please indicate your age"),
            ("gender", "Please indicate your gender"),
            ("race", "Please indicate your race - Selected Choice"),
            ("education", "Education"),
            ("income", "Please indicate your annual household income"),
            ("politics", "Please indicate your political identification"),
        ),
    ),
    platform_ids=True,
    notes=_NOTES,
)

DATASET = Dataset(
    slug="sentiment",
    corpus=_CORPUS,
    label="annotation",
    words=("Very negative", "Somewhat negative", "Neutral", "Somewhat positive", "Very positive"),
    scale=Scale(0, 4),
    paper=Counts(texts=8411, annotators=500, per_text=1.7),
)
