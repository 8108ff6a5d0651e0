"""Wikipedia Detox: aggression, attacks and toxicity in talk page comments."""

from perspectivist.catalog.declarations import BINARY, Corpus, Counts, Credit, Dataset, File
from perspectivist.catalog.layouts import Long, Wordings

_FIGSHARE = "https://ndownloader.figshare.com/files"
_CITATION = "Wulczyn, Thain and Dixon (2017), Ex Machina: Personal Attacks Seen at Scale, WWW"
_PAGES = {
    "aggression": "Aggression/4267550",
    "attack": "Personal_Attacks/4054689",
    "toxicity": "Toxicity/4563973",
}
_COMMENTS = Wordings(
    id="rev_id", text="comment", placeholders=(("NEWLINE_TOKEN", "\n"), ("TAB_TOKEN", "\t"))
)


def _task(task: str, comments: int, ratings: int, paper: Counts) -> Dataset:
    corpus = Corpus(
        family="wiki-detox",
        folder="wikipedia-detox",
        credit=Credit(
            citation=_CITATION,
            labellers="crowd workers",
            licence="CC0 1.0",
            homepage=f"https://figshare.com/articles/dataset/Wikipedia_Talk_Labels_{_PAGES[task]}",
        ),
        parts=(File(name=f"{task}_annotations.tsv", url=f"{_FIGSHARE}/{ratings}"),),
        layout=Long(text=("rev_id",), annotator="worker_id"),
        labels=(task,),
        texts=File(name=f"{task}_annotated_comments.tsv", url=f"{_FIGSHARE}/{comments}"),
        texts_layout=_COMMENTS,
        checked=False,
        notes=("NEWLINE_TOKEN and TAB_TOKEN are read as the characters that they stand for.",),
    )
    return Dataset(slug=f"wiki-{task}", corpus=corpus, label=task, scale=BINARY, paper=paper)


DATASETS = (
    _task("aggression", 7038038, 7383748, Counts(texts=7303, annotators=488, per_text=1.8)),
    _task("attack", 7554634, 7554637, Counts(texts=7303, annotators=488, per_text=1.8)),
    _task("toxicity", 7394542, 7394539, Counts(texts=7101, annotators=490, per_text=1.6)),
)
