"""The findings, in plain words."""

from collections.abc import Iterator

import pandas as pd

from perspectivist.errors import counted
from perspectivist.experiments.groups.classifiers import EVERYONE, INTERSECTION
from perspectivist.inference.summary import LEVEL
from perspectivist.reporting.blocks import Block, answered
from perspectivist.reporting.findings import interval
from perspectivist.study.result import Run, table_of


def findings(run: Run) -> Iterator[Block]:
    """Each question that the data can answer, and what was found."""
    found = {
        "Which groups rate differently?": _on_odds(table_of(run, "odds_ratios")),
        "Does a group need a classifier of its own?": _on_classifiers(table_of(run, "classifiers")),
        "Does a vote of the groups' classifiers help?": _on_ensemble(table_of(run, "ensemble")),
    }
    yield from answered(found)


def _on_odds(odds: pd.DataFrame) -> str:
    if odds.empty or (tested := odds.dropna(subset="p_clustered")).empty:
        return ""
    real = tested[tested["p_bonferroni_clustered"] < LEVEL].sort_values("p_clustered")
    said = [
        f"For {label}, the odds of a positive rating are {row['odds_ratio']:.2f} times as high "
        f"{interval((row['ci_low_clustered'], row['ci_high_clustered']), 2)}."
        for label, (_, row) in zip(
            _labels(tested)[real.index[:3]], real[:3].iterrows(), strict=True
        )
    ]
    naive = int((tested["p_bonferroni"] < LEVEL).sum())
    said += [f"If one person's ratings were taken for independent, {naive} would."] * (
        naive > len(real)
    )
    return " ".join(
        [
            f"{len(real) or 'None'} of {counted(len(tested), 'comparison')} went beyond chance.",
            *said,
        ]
    )


def _on_classifiers(cells: pd.DataFrame) -> str:
    if cells.empty:
        return ""
    key, of_groups = (
        ["question", "algorithm", "attribute", "tested_on"],
        cells[cells["tested_on"] != EVERYONE],
    )
    own, control = (
        of_groups[of_groups["trained_on"] == trained].set_index(key)["balanced_accuracy"]
        for trained in (of_groups["tested_on"], EVERYONE)
    )
    if (gains := (own - control).dropna()).empty:
        return ""
    return (
        f"A group's own classifier beats the one trained on everyone for {(gains > 0).sum()} of "
        f"{counted(len(gains), 'group')}. On average it changes their balanced accuracy by "
        f"{100 * gains.mean():+.1f} points."
    )


def _on_ensemble(votes: pd.DataFrame) -> str:
    if votes.empty or (tested := votes[votes["attribute"] != EVERYONE].dropna(subset="p")).empty:
        return ""
    leads = (tested["ensemble"] - tested["control"])[tested["p"] < LEVEL]
    crossed = (tested["attribute"] == INTERSECTION).any()
    return (
        f"Of {len(tested)} groups{' and intersections' * int(crossed)}, it is significantly better "
        f"than the control for {(leads > 0).sum()}, and worse for {(leads < 0).sum()}."
    )


def _labels(odds: pd.DataFrame) -> "pd.Series[str]":
    against = (" against " + odds["reference"].astype("str")).fillna("")
    question = " on " + odds["question"] if odds["question"].nunique() > 1 else ""
    return odds["attribute"] + ": " + odds["level"] + against + question
