"""Which groups rate differently?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from perspectivist.errors import counted, listing
from perspectivist.measures.groups.odds import Outcomes, adjusted, by_attribute
from perspectivist.reporting import silences
from perspectivist.reporting.blocks import (
    P_VALUE,
    Block,
    Plot,
    Points,
    Section,
    Table,
    Text,
    answered,
    section,
)
from perspectivist.reporting.charts import Forest
from perspectivist.reporting.numbers import interval
from perspectivist.reporting.provenance import PREFERENCES, titles, with_titles
from perspectivist.reporting.rounding import GroupColumns
from perspectivist.runs.tables.groups import ODDS, ODDS_NOTES
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.significance import LEVEL
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.report import telling_datasets
from perspectivist.study.result import Run, manifest_of, table_of
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Method, Need, Topic

QUESTION = "Which groups rate differently?"

_FIT = ["question", "outcome"]
_MOST_PLOTS = 6

_ESTIMATES = {
    "attribute": ("Attribute", ""),
    "level": ("Level", ""),
    "reference": ("Against", ""),
    "odds_ratio": ("Odds ratio", ".2f"),
}
_TESTS = {
    "ci_low_jackknife": ("From", ".2f"),
    "ci_high_jackknife": ("To", ".2f"),
    "adjusted": ("p", P_VALUE),
    "if_independent": ("p if independent", P_VALUE),
}
_ODDS = GroupColumns(
    {"odds_ratio": ("ci_low_jackknife", "ci_high_jackknife")},
    p_values=("adjusted", "if_independent", "p_same_texts"),
    ratios=True,
)


@dataclass(frozen=True)
class Odds(Topic):
    """The odds of an answer for each group, with the other attributes held equal.

    Attributes:
        threshold: Ratings above it count as yes: by default about half of them.
        references: The level that an attribute's others are compared with: by default its largest.
        is_main: Whether the report is about this. Its notes then stand beside the answers.
    """

    name = "odds"
    needs = (Need.ATTRIBUTES,)
    tables = (ODDS, ODDS_NOTES)

    threshold: float | None = None
    references: Mapping[str, str] = field(default_factory=dict)
    is_main: bool = False

    def measure(self, subject: Subject) -> Iterator[Output]:
        if subject.groups.levels.empty:
            return
        outcomes = Outcomes.of(subject.ratings, self.threshold)
        odds, notes = by_attribute(subject.ratings, subject.groups, outcomes, self.references)
        yield Rows(ODDS, odds.assign(nothing_to_tell=silences.reason(subject.silence)))
        yield Rows(ODDS_NOTES, pd.DataFrame({"note": notes}))

    def answer(self, run: Run) -> Iterator[Block]:
        odds = _shown(run)
        words = in_words(odds)
        if_independent = int((odds["if_independent"] < LEVEL).sum())
        if self.is_main and if_independent > (odds["on_all_texts"] < LEVEL).sum():
            words += f" If one person's ratings were taken for independent, {if_independent} would."
        return answered({QUESTION: words})

    def notes(self, run: Run) -> Sequence[str]:
        return _left_out(run) if self.is_main else []

    def sections(self, run: Run) -> Iterator[Section]:
        odds = _shown(run)
        if odds.empty:
            return
        blocks = [*_figures(odds)]
        table = numbers("odds-ratios", odds, "The numbers" if blocks else "")
        is_withheld = odds["odds_ratio"].isna() & odds["problem"].isna()
        rounding = Disclosure.of(run).caption(has_blanks=any(is_withheld))
        blocks.append(replace(table, caption=table.caption + rounding))
        if not self.is_main:
            blocks.append(Points(_left_out(run), "What the odds leave out"))
            blocks.append(
                Text("`perspectivist groups` also trains a classifier on each group.", "muted")
            )
        yield from section("odds", "How the groups rate", blocks)

    def method(self, run: Run) -> Method | None:
        odds = table_of(run, ODDS)
        if odds.empty:
            return None
        words = (
            "Following Agis Lerner et al. (2024), we fitted one unpenalised logistic regression of "
            "a yes or no outcome on all attributes of the annotators. Groups of fewer than "
            f"{manifest_of(run).config['min_group']} annotators were left out."
        )
        if _has_tests(odds):
            words += (
                " We report t-intervals with jackknife errors over annotators, and "
                "Bonferroni-adjusted p-values. We claim a difference between groups only if a "
                "linear model with a fixed effect for each text finds it too."
            )
        return Method(words, (PREFERENCES,))


def _has_tests(odds: pd.DataFrame) -> bool:
    """Whether any odds have the jackknife's test. Those of formats 1 and 2 never do."""
    return bool(odds["p_jackknife"].notna().any())


def _with_p_values(odds: pd.DataFrame, run: Run) -> pd.DataFrame:
    """Stored odds, `adjusted`, and with each `question` as the report's sentences call it."""
    telling = telling_datasets(run)
    odds = adjusted(odds, odds["dataset"].isin(telling))
    return with_titles(odds, manifest_of(run))


def _shown(run: Run) -> pd.DataFrame:
    return Disclosure.of(run).groups(_with_p_values(table_of(run, ODDS), run), _ODDS)


def _left_out(run: Run) -> list[str]:
    names, notes = titles(manifest_of(run)), table_of(run, ODDS_NOTES)
    said = []
    for note, datasets in notes.groupby("note", sort=False)["dataset"]:
        if len(datasets) < len(names):
            said.append(f"For {listing(datasets.map(names))}: {note}")
        else:
            said.append(str(note))
    return said


def in_words(odds: pd.DataFrame) -> str:
    """The answer, from `adjusted` odds."""
    tested = odds.dropna(subset="adjusted")
    if tested.empty:
        return ""
    real = tested[tested["adjusted"] < LEVEL].sort_values("p_jackknife")
    doubtful = tested[(tested["on_all_texts"] < LEVEL) & (tested["adjusted"] >= LEVEL)]
    comparisons = counted(len(tested), "comparison")
    if len(real):
        said = [f"{len(real)} of {comparisons} went beyond chance."]
    elif len(doubtful):
        said = ["This data cannot tell."]
    elif tested["question"].nunique() == 1:
        outcomes = ", of ".join(tested["outcome"].unique())
        said = [f"There is no evidence that any does, in {comparisons} of the odds of {outcomes}."]
    else:
        said = [f"There is no evidence that any does, in {comparisons} of their odds."]
    for label, row in zip(_labels(real[:3]), real[:3].to_dict("records"), strict=True):
        ratio = Estimate(row["odds_ratio"], row["ci_low_jackknife"], row["ci_high_jackknife"])
        said.append(
            f"For {label}, the odds of {row['outcome']} on “{row['question']}” are "
            f"{ratio.value:.2f} times as high ({interval(ratio)})."
        )
    if len(doubtful):
        said.append(
            f"The odds differ for {listing(_labels(doubtful).unique())}, but the texts that both "
            "rated do not show it, so they may only have been dealt different texts. Have them "
            "rate more of the same ones."
        )
    return " ".join(said)


def _figures(odds: pd.DataFrame) -> Iterator[Block]:
    """A figure for each question and outcome of `adjusted` odds; of many, the clearest."""
    if not _has_tests(odds):
        return
    fits = [rows for _, rows in odds.dropna(subset="odds_ratio").groupby(_FIT)]
    fits.sort(key=lambda rows: rows["adjusted"].fillna(1).min())
    for number, rows in enumerate(fits[:_MOST_PLOTS], 1):
        panel = {"Odds ratio": rows[["odds_ratio", "ci_low_jackknife", "ci_high_jackknife"]]}
        clear = {"Odds ratio": [*(rows["adjusted"] < LEVEL)]}
        names = rows["attribute"] + ": " + rows["level"]
        question, outcome = rows[_FIT].iloc[0]
        caption = f"The odds of {outcome} on “{question}”"
        if rows["reference"].notna().any():
            caption += f", against {', '.join(rows['reference'].dropna().unique())}"
        caption += (
            ". Each 95% interval is for one comparison alone; only filled points are beyond chance "
            "when all are counted, and hold on the texts that both groups rated."
        )
        yield Plot(f"odds-{number}", caption, Forest([*names], panel, 1.0, True, clear))


def numbers(name: str, odds: pd.DataFrame, folded: str) -> Table:
    """`adjusted` odds as a table."""
    varying = {each: (each.capitalize(), "") for each in _FIT if odds[each].nunique() > 1}
    outcome = odds["outcome"].iloc[0]
    if "outcome" in varying:
        outcome = "each outcome"
    caption = f"The odds of {outcome}, with the other attributes held equal."
    if not _has_tests(odds):
        return Table.picked(name, caption, odds, varying | _ESTIMATES, folded)
    caption += (
        " Intervals and p allow for one person giving many ratings, and the last column does not. "
        "Both of those p-values are Bonferroni-adjusted."
    )
    if "p_same_texts" in odds:
        caption += " Where a test on the same texts is weaker, p is that test's, or 1 without one."
    return Table.picked(name, caption, odds, varying | _ESTIMATES | _TESTS, folded)


def _labels(odds: pd.DataFrame) -> "pd.Series[str]":
    against = (" against " + odds["reference"].astype("str")).fillna("")
    return odds["attribute"] + ": " + odds["level"] + against
