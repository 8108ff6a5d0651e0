"""Groups of annotators: how they rate, and how well they are served."""

from collections.abc import Iterator, Mapping

import pandas as pd

from perspectivist.experiments.errors.overview import ODDS_NOTES
from perspectivist.experiments.groups import odds
from perspectivist.experiments.groups.findings import odds_blocks, shown_odds, with_titles
from perspectivist.inference.group_errors import judged
from perspectivist.inference.summary import Gap, Summary
from perspectivist.reporting.blocks import COUNT, ERROR, P_VALUE, Block, Plot, Points, Table, Text
from perspectivist.reporting.charts import Forest
from perspectivist.reporting.provenance import titles
from perspectivist.reporting.rounding import GroupColumns
from perspectivist.study.analysis import NOTES
from perspectivist.study.disclosure import Disclosure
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
    "served": ("Served", ""),
    "nmse": ("NMSE", ERROR),
    "nmse_low": ("From", ERROR),
    "nmse_high": ("To", ERROR),
    "gap": ("Gap", ERROR),
    "gap_p": ("p (Holm)", P_VALUE),
    "adjusted_gap": ("Adjusted gap", ERROR),
    "adjusted_gap_p": ("Its p", P_VALUE),
}
_ERRORS = GroupColumns(
    {name: (f"{name}_low", f"{name}_high") for name in ("gap", "nmse", "adjusted_gap")},
    p_values=("gap_p", "adjusted_gap_p"),
)


def odds_answer(run: Run) -> dict[str, str]:
    """Whether groups rate differently, if the annotators have attributes."""
    shown = shown_odds(run)
    if shown.empty:
        return {}
    return {odds.QUESTION: odds.answer(with_titles(shown, run))}


def with_shown_gaps(run: Run, summary: Summary) -> Summary:
    """The summary, with the gaps of the groups that are served worse as the table shows them."""
    if not summary.groups or not summary.groups.worse:
        return summary
    rows = _shown_errors(run, summary.groups.algorithm)
    worse = rows[rows["worse"]].sort_values("gap", ascending=False)
    gaps = tuple(map(Gap.model_validate, worse[[*Gap.model_fields]].to_dict("records")))
    return summary.model_copy(update={"groups": summary.groups.model_copy(update={"worse": gaps})})


def groups(run: Run, summary: Summary) -> Iterator[Block]:
    """The odds of each group's answers, then each group's error under the subject."""
    names, shown = titles(manifest_of(run)), shown_odds(run)
    if len(shown):
        yield Text("How they rate", "heading")
        yield from odds_blocks(run, shown)
        yield Points([*_odds_notes(run, names)], "What the odds leave out")
        yield Text("`perspectivist groups` also trains a classifier on each group.", "muted")
    if summary.groups:
        algorithm = summary.groups.algorithm
        rows = _shown_errors(run, algorithm)
        rows = rows.assign(dataset=rows["dataset"].map(names))
        yield Text("How well they are served", "heading")
        yield from _gap_figure(rows, algorithm)
        yield _gap_table(rows, algorithm, Disclosure.of(run))
    yield Points(many_notes(run), "Attributes that are missing or hidden")


def many_notes(run: Run) -> list[str]:
    """The notes on attributes, if they are too many to stand beside the answers."""
    notes = [*table_of(run, NOTES).get("note", ())]
    if len(notes) > _MOST_NOTES:
        return notes
    return []


def _odds_notes(run: Run, names: Mapping[str, str]) -> Iterator[str]:
    for row in table_of(run, ODDS_NOTES).to_dict("records"):
        if len(names) > 1:
            yield f"{names[row['question']]}: {row['note']}"
        else:
            yield row["note"]


def _shown_errors(run: Run, algorithm: str) -> pd.DataFrame:
    return Disclosure.of(run).groups(judged(run.group_errors, algorithm), _ERRORS)


def _gap_figure(rows: pd.DataFrame, algorithm: str) -> Iterator[Block]:
    ranked = rows.dropna(subset="gap").sort_values(["worse", "gap"], ascending=False)
    shown = ranked[:_MOST_PLOTTED].sort_index()
    if shown.empty:
        return
    labels = shown["attribute"] + ": " + shown["level"]
    if rows["dataset"].nunique() > 1:
        labels, where = shown["dataset"] + ", " + labels, ""
    else:
        where = f" on “{rows['dataset'].iloc[0]}”"
    if len(shown) == len(rows):
        which = "each group"
    elif len(shown) == len(ranked):
        which = "each group that has figures"
    else:
        which = f"{len(shown)} groups, the worst served"
    chart = Forest(
        [*labels],
        {title: shown[[x, f"{x}_low", f"{x}_high"]] for title, (x, _) in _PANELS.items()},
        clear={title: [*shown[flag]] for title, (_, flag) in _PANELS.items()},
    )
    caption = (
        f"The error of {algorithm}{where} for {which}, against the others. Each 95% interval "
        "is for one group alone, so some miss zero by chance; only filled points are served "
        "worse beyond chance when all groups are counted (Holm)."
    )
    yield Plot("groups", caption, chart)


def _gap_table(rows: pd.DataFrame, algorithm: str, disclosure: Disclosure) -> Table:
    columns = _COLUMNS
    if rows["dataset"].nunique() > 1:
        columns = {"dataset": ("Dataset", "")} | columns
    served = rows["worse"].map({True: "worse", False: "no sign of worse"})
    rows = rows.assign(served=served.where(rows["gap_p"].notna(), "cannot tell"))
    caption = f"Each group's error under {algorithm}."
    caption += disclosure.caption(has_blanks=rows["nmse"].hasnans)
    return Table.picked("groups", caption, rows, columns, "The numbers")
