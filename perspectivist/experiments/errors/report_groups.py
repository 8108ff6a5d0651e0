"""Groups of annotators: how they rate, and how well they are served."""

from collections.abc import Iterator

import pandas as pd

from perspectivist.experiments.errors.overview import ODDS_NOTES
from perspectivist.experiments.groups import odds
from perspectivist.experiments.groups.findings import with_titles
from perspectivist.inference.group_errors import judged
from perspectivist.inference.summary import Summary
from perspectivist.reporting.blocks import COUNT, ERROR, P_VALUE, Block, Plot, Points, Table, Text
from perspectivist.reporting.charts import Forest
from perspectivist.reporting.provenance import titles
from perspectivist.study.analysis import NOTES
from perspectivist.study.result import Run, manifest_of, table_of

_MOST_PLOTTED = 40
_MOST_NOTES = 5
_PANELS = {
    "NMSE above the other groups": ("gap", "worse"),
    "At equal disagreement": ("adjusted_gap", "remains"),
}
_COLUMNS = {
    "attribute": ("Attribute", ""),
    "level": ("Level", ""),
    "annotators": ("Annotators", COUNT),
    "nmse": ("NMSE", ERROR),
    "nmse_low": ("From", ERROR),
    "nmse_high": ("To", ERROR),
    "gap": ("Gap", ERROR),
    "gap_p": ("p (Holm)", P_VALUE),
    "adjusted_gap": ("Adjusted gap", ERROR),
    "adjusted_gap_p": ("Its p", P_VALUE),
}


def odds_answer(run: Run) -> dict[str, str]:
    """Whether groups rate differently, if the annotators have attributes."""
    return {odds.QUESTION: odds.answer(found)} if len(found := _odds(run)) else {}


def groups(run: Run, summary: Summary) -> Iterator[Block]:
    """The odds of each group's answers, then each group's error under the subject."""
    names = titles(manifest_of(run))
    if len(found := _odds(run)):
        yield from (Text("How they rate", "heading"), *odds.figures(found))
        yield odds.numbers("odds-ratios", found, "The numbers")
        notes = table_of(run, ODDS_NOTES).itertuples()
        about = len(names) > 1
        said = [f"{names[str(n.question)]}: " * about + str(n.note) for n in notes]
        yield Points(said, "What the odds leave out")
        yield Text("`perspectivist groups` also trains a classifier on each group.", "muted")
    if summary.groups:
        own = judged(run.group_errors, summary.groups.algorithm)
        yield Text("How well they are served", "heading")
        yield from _gaps(own.assign(dataset=own["dataset"].map(names)), summary.groups.algorithm)
    yield Points(many_notes(run), "Attributes that are missing or hidden")


def many_notes(run: Run) -> list[str]:
    """The notes on attributes, if they are too many to stand beside the answers."""
    notes = [*table_of(run, NOTES).get("note", ())]
    return notes if len(notes) > _MOST_NOTES else []


def _odds(run: Run) -> pd.DataFrame:
    if (found := table_of(run, odds.ODDS)).empty:
        return found
    return odds.adjusted(with_titles(found, run))


def _gaps(own: pd.DataFrame, algorithm: str) -> Iterator[Block]:
    several = own["dataset"].nunique() > 1
    ranked = own.dropna(subset="gap").sort_values(["worse", "gap"], ascending=False)
    if len(shown := ranked[:_MOST_PLOTTED].sort_index()):
        labels = shown["attribute"] + ": " + shown["level"]
        labels = shown["dataset"] + ", " + labels if several else labels
        chart = Forest(
            [*labels],
            {title: shown[[x, f"{x}_low", f"{x}_high"]] for title, (x, _) in _PANELS.items()},
            clear={title: [*shown[flag]] for title, (_, flag) in _PANELS.items()},
        )
        which = (
            "each group" if len(shown) == len(ranked) else f"{len(shown)} groups, the worst served"
        )
        where = "" if several else f" on “{own['dataset'].iloc[0]}”"
        caption = (
            f"The error of {algorithm}{where} for {which}, against the others. Each 95% interval "
            "is for one group alone, so some miss zero by chance; only filled points are served "
            "worse beyond chance when all groups are counted (Holm)."
        )
        yield Plot("groups", caption, chart)
    columns = ({"dataset": ("Dataset", "")} if several else {}) | _COLUMNS
    caption = f"Each group's error under {algorithm}."
    yield Table.picked("groups", caption, own, columns, "The numbers")
