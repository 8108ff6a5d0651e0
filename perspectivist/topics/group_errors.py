"""Are some groups served worse?"""

from collections.abc import Iterator

import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.groups.errors import judged
from perspectivist.measures.hypotheses.summary import Gap, Summary
from perspectivist.reporting.blocks import (
    COUNT,
    ERROR,
    P_VALUE,
    Action,
    Block,
    Plot,
    Section,
    Table,
    Urgency,
    answered,
    section,
)
from perspectivist.reporting.charts import Forest
from perspectivist.reporting.findings import on_groups
from perspectivist.reporting.provenance import titles
from perspectivist.reporting.rounding import GroupColumns
from perspectivist.runs.tables.models import GROUP_ERRORS
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run, manifest_of, summary_of
from perspectivist.study.topic import Need, Topic
from perspectivist.study.trials import Trials
from perspectivist.topics.panels import MOST_IN_AN_ACTION, first_few
from perspectivist.topics.statistics import error_statistics

_MOST_PLOTTED = 40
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


class GroupErrors(Topic):
    """Each group's error against the others', and whether disagreement accounts for a gap."""

    name = "group errors"
    needs = (Need.TRIALS, Need.SIGNAL)
    trial_outputs = (GROUP_ERRORS,)

    def conclude(self, trials: Trials) -> Iterator[Output]:
        yield Rows(GROUP_ERRORS, trials.shared(error_statistics).groups)

    def answer(self, run: Run) -> Iterator[Block]:
        shown = with_shown_gaps(run, summary_of(run))
        return answered(on_groups(shown, titles(manifest_of(run))))

    def actions(self, run: Run) -> Iterator[Action]:
        groups = summary_of(run).groups
        if groups and groups.worse:
            names = [*dict.fromkeys(f"{gap.attribute} = {gap.level}" for gap in groups.worse)]
            yield Action(
                Urgency.FAIRNESS,
                f"Look into {counted(len(names), 'group')} that the model serves worse",
                f"The error is higher beyond chance for {first_few(names, MOST_IN_AN_ACTION)}.",
                "groups",
            )

    def sections(self, run: Run) -> Iterator[Section]:
        groups = summary_of(run).groups
        if groups is None:
            return
        rows = _shown_errors(run, groups.algorithm)
        rows = rows.assign(dataset=rows["dataset"].map(titles(manifest_of(run))))
        table = _gap_table(rows, groups.algorithm, Disclosure.of(run))
        blocks = [*_gap_figure(rows, groups.algorithm), table]
        yield from section("groups", "How well groups are served", blocks)


def with_shown_gaps(run: Run, summary: Summary) -> Summary:
    """The summary, with the gaps of the groups that are served worse as the table shows them."""
    if not summary.groups or not summary.groups.worse:
        return summary
    rows = _shown_errors(run, summary.groups.algorithm)
    worse = rows[rows["worse"]].sort_values("gap", ascending=False)
    gaps = tuple(map(Gap.model_validate, worse[[*Gap.model_fields]].to_dict("records")))
    return summary.model_copy(update={"groups": summary.groups.model_copy(update={"worse": gaps})})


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
    served = rows["worse"].map({True: "worse", False: "no clear gap"})
    rows = rows.assign(served=served.where(rows["gap_p"].notna(), "cannot tell"))
    caption = f"Each group's error under {algorithm}."
    caption += disclosure.caption(has_blanks=rows["nmse"].hasnans)
    return Table.picked("groups", caption, rows, columns, "The numbers")
