"""The report's sections on people: each annotator's error and verdict, and errors by group."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from perspectivist.data.ratings import Ratings
from perspectivist.inference import personal
from perspectivist.inference.comparison import dataset_nmse
from perspectivist.inference.summary import Summary
from perspectivist.reporting.blocks import (
    ANNOTATOR,
    COUNT,
    ERROR,
    P_VALUE,
    SHARE,
    Block,
    Plot,
    Points,
    Roster,
    Table,
    Text,
)
from perspectivist.reporting.charts import (
    Forest,
)
from perspectivist.study.result import Run

_EXAMPLES = 3
_VERDICTS = {
    personal.CONSENSUS: ("consensus", "What others said of a text predicts their rating."),
    personal.OWN_VIEW: (
        "own view",
        "A model that knows them beats both the consensus and their own mean rating.",
    ),
    personal.UNPREDICTABLE: (
        "not predictable",
        "Nothing here predicts them better than their own mean rating. That is no sign of "
        "carelessness: a view that the text does not reveal looks the same.",
    ),
    personal.TOO_FEW: (
        "too few ratings",
        f"A verdict needs {personal.FEWEST_RATINGS} ratings, and more where the signs are faint.",
    ),
    personal.NOTHING: ("nothing to tell", "The reason is at the top of this page."),
}
_COLUMNS = {
    "annotator": (ANNOTATOR, ""),
    "dataset": ("Dataset", ""),
    "verdict": ("Verdict", ""),
    "n_ratings": ("Ratings tested", COUNT),
    "nmse_shrunk": ("Shrunk NMSE", ".3f"),
    "nmse": ("NMSE", ".3f"),
    "nmse_low": ("From", ".3f"),
    "nmse_high": ("To", ".3f"),
    "removed": ("Removed", SHARE),
    "floor": ("Floor", ".3f"),
    "disagreement": ("Disagrees", SHARE),
}


def people_of(run: Run, summary: Summary) -> pd.DataFrame:
    """A row for each dataset and annotator under one algorithm, the worst served first."""
    errors = run.annotator_errors
    disagreement = errors.groupby(["dataset", "annotator"])["disagreement"].mean().reset_index()
    if summary.verdicts:
        people, order = run.annotator_verdicts, "nmse_shrunk"
    else:
        best = next(iter(summary.algorithms), errors["algorithm"].iloc[0])
        own, order = errors[errors["algorithm"] == best], "nmse"
        tested = own.groupby(["algorithm", "dataset", "annotator"])["n_test"].sum()
        people = pd.DataFrame({"nmse": dataset_nmse(own, "annotator"), "n_ratings": tested})
        people = people.reset_index()
    people = people.merge(disagreement, how="left")
    return people.sort_values(order, ascending=False, kind="stable", ignore_index=True)


def annotators(
    people: pd.DataFrame, summary: Summary, datasets: Sequence[Ratings]
) -> Iterator[Block]:
    """The count of each verdict, and the table of annotators."""
    shown = people.dropna(axis=1, how="all")
    caption = f"Errors under {', '.join(people['algorithm'].unique())}."
    if "verdict" in people:
        yield Points(
            [
                f"{verdict.capitalize()}: {summary.verdicts[verdict]:,}. {meaning}"
                for verdict, (_, meaning) in _VERDICTS.items()
                if summary.verdicts[verdict] or verdict != personal.NOTHING
            ]
        )
        shown["verdict"] = people["verdict"].map({k: brief for k, (brief, _) in _VERDICTS.items()})
        caption += (
            " The order is by NMSE shrunk toward the dataset's, so that a few unlucky ratings put "
            "no one first. From and To bound the NMSE at 95%. Removed is the share of the error "
            "that knowing the annotator takes away."
        )
        caption += " Floor is the error that their own repeats imply." * ("floor" in shown)
    else:
        yield Text(
            "A few test ratings say little about one person. For intervals and verdicts, run with "
            "--split crossfit and chorus.",
            "muted",
        )
    caption += " Open a row for the texts on which the annotator differs most."
    if people["dataset"].nunique() == 1:
        shown = shown.drop(columns="dataset")
    table = Table.picked("annotators", caption, shown, _COLUMNS)
    rows = people[["dataset", "annotator"]].reset_index(names="row")
    examples = pd.concat(map(_differing_most, datasets)).merge(rows)
    yield Roster(
        table, examples.sort_values("row", kind="stable")[["row", "text", "rating", "others"]]
    )


def _differing_most(ratings: Ratings) -> pd.DataFrame:
    """For each annotator, the ratings farthest from the mean of their texts' other raters."""
    texts, people = ratings.texts, ratings.annotators
    raters = texts.sizes()[texts.codes]
    others = (texts.sums(ratings.values)[texts.codes] - ratings.values) / np.maximum(raters - 1, 1)
    gaps = np.where(raters > 1, np.abs(ratings.values - others), 0)
    rows = np.flatnonzero((people.ranks(-gaps) < _EXAMPLES) & (gaps > 1e-9))
    rows = rows[np.argsort(-gaps[rows], kind="stable")]
    return ratings.take(rows).to_pandas().assign(others=others[rows], dataset=ratings.origin.name)


_MOST_PLOTTED = 60


def by_group(groups: pd.DataFrame, algorithm: str) -> Iterator[Block]:
    """Each group's gap under one algorithm, before and after allowing for disagreement."""
    own = groups[groups["algorithm"] == algorithm]
    several = own["dataset"].nunique() > 1
    if len(shown := own.nlargest(_MOST_PLOTTED, "gap").sort_index()):
        labels = (
            (shown["dataset"] + ", " if several else "")
            + shown["attribute"]
            + ": "
            + shown["level"]
        )
        titles = {"gap": "NMSE above the other groups", "adjusted_gap": "At equal disagreement"}
        panels = {
            title: shown[[name, f"{name}_low", f"{name}_high"]] for name, title in titles.items()
        }
        caption = (
            f"How much worse {algorithm} serves each group, with 95% intervals over its annotators."
        )
        yield Plot("groups", caption, Forest([*labels], panels))
    columns = {"dataset": ("Dataset", "")} if several else {}
    columns |= {
        "attribute": ("Attribute", ""),
        "level": ("Level", ""),
        "annotators": ("Annotators", COUNT),
    }
    columns |= {"nmse": ("NMSE", ERROR), "nmse_low": ("From", ERROR), "nmse_high": ("To", ERROR)}
    columns |= {"gap": ("Gap", ERROR), "gap_p": ("p (Holm)", P_VALUE)}
    columns |= {"adjusted_gap": ("Adjusted gap", ERROR), "adjusted_gap_p": ("Its p", P_VALUE)}
    yield Table.picked(
        "groups", f"Each group's error under {algorithm}.", own, columns, "The numbers"
    )
