"""Which groups rate differently: the odds of an answer, for `groups` and `run` alike."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Ratings
from perspectivist.errors import counted, listing
from perspectivist.inference.summary import LEVEL
from perspectivist.people.attributes import Groups
from perspectivist.people.odds import odds_ratios
from perspectivist.reporting.blocks import P_VALUE, Block, Plot, Table
from perspectivist.reporting.charts import Forest
from perspectivist.reporting.provenance import worded

ODDS = "odds_ratios"
QUESTION = "Which groups rate differently?"
METHOD = (
    "Following Agis Lerner et al. (2024), we fitted one unpenalised logistic regression of a yes "
    "or no outcome on all attributes of the annotators."
)
TESTS = (
    " We report t-intervals with jackknife errors over annotators, and Bonferroni-adjusted "
    "p-values."
)

_RAREST = 0.05
_MOST_PLOTS = 6
_FIT = ["question", "outcome"]
_COLUMNS = {
    "attribute": ("Attribute", ""),
    "level": ("Level", ""),
    "reference": ("Against", ""),
    "odds_ratio": ("Odds ratio", ".2f"),
    "ci_low_jackknife": ("From", ".2f"),
    "ci_high_jackknife": ("To", ".2f"),
    "adjusted": ("p", P_VALUE),
    "if_independent": ("p if independent", P_VALUE),
}


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The yes or no questions that a dataset's ratings answer.

    Attributes:
        values: By each outcome's name, the ratings that count as yes.
        notes: What is left out.
    """

    values: dict[str, FloatArray]
    notes: list[str]

    @classmethod
    def of(cls, ratings: Ratings, threshold: float | None = None) -> Self:
        """Each common category, or a rating above the threshold: by default the most even cut."""
        scale, (values, counts) = ratings.scale, np.unique(ratings.values, return_counts=True)
        if not scale.has_order:
            is_common = counts >= min(_RAREST * counts.sum(), counts.max())
            named = {f"“{scale.word(each)}”": np.array([each]) for each in values[is_common]}
            rare = sorted(map(scale.word, values[~is_common]))
            note = f"Categories under {_RAREST:.0%} of the ratings get no odds: {listing(rare)}."
            return cls(dict(sorted(named.items())), [note] * bool(rare))
        if threshold is None:
            threshold = values[np.abs(counts.cumsum() / counts.sum() - 0.5).argmin()]
        above = values[values > threshold]
        if len(values) == 2 and len(above) == 1:
            word = dict(scale.words).get(above[0])
            return cls({f"“{word}”" if word else f"a rating of {above[0]:g}": above}, [])
        return cls({f"a rating above {worded(scale, threshold)}": above}, [])

    def odds(
        self, rows: pd.DataFrame, terms: pd.DataFrame, references: Mapping[str, str]
    ) -> tuple[pd.DataFrame, list[str]]:
        """The odds ratios of each `outcome`, and notes.

        Args:
            rows: `rating`, and the columns of `terms`' index.
            terms: The attributes of each `annotator`, or of each `annotator` and `item`.
            references: The level that an attribute's others are compared with.
        """
        key, tables, notes = [*map(str, terms.index.names)], [], []
        for name, values in self.values.items():
            yes = rows["rating"].isin(values).groupby([rows[each] for each in key])
            cells = yes.agg(ratings="size", positives="sum").loc[terms.index].reset_index()
            found, problems = odds_ratios(cells, terms.reset_index(drop=True), references)
            tables.append(found.assign(outcome=name))
            notes += [f"For {name}: {each}" if len(self.values) > 1 else each for each in problems]
        return pd.concat(tables, ignore_index=True), [*self.notes, *notes]


def by_attribute(
    ratings: Ratings, groups: Groups, outcomes: Outcomes, references: Mapping[str, str]
) -> tuple[pd.DataFrame, list[str]]:
    """The odds ratios of all attributes together, for cleaned ratings; and notes."""
    people = ratings.annotators
    terms = groups.levels.assign(**{str(name): each for name, each in groups.traits.items()})
    terms = terms.dropna().rename_axis("annotator")
    rows = pd.DataFrame({"annotator": people.names[people.codes], "rating": ratings.values})
    found, notes = outcomes.odds(rows, terms[terms.index.isin(people.names)], references)
    if lacking := len(groups.levels) - len(terms):
        notes.append(
            f"The odds ratios leave out {counted(lacking, 'annotator')} with a missing or hidden "
            "level. --attribute chooses fewer attributes."
        )
    return found, notes


def adjusted(odds: pd.DataFrame) -> pd.DataFrame:
    """A stored table with the p-values that decide: `adjusted` over all questions and outcomes."""
    odds = odds.assign(outcome=odds.get("outcome", "a positive rating"))
    if "p_jackknife" not in odds:  # Formats 1 and 2 hold only tests that reject too often.
        return odds
    fits = odds.groupby(_FIT).ngroups
    return odds.assign(
        adjusted=(odds["p_bonferroni_jackknife"] * fits).clip(upper=1),
        if_independent=(odds["p_bonferroni"] * fits).clip(upper=1),
    )


def answer(odds: pd.DataFrame) -> str:
    """The answer to `QUESTION`, from `adjusted` odds."""
    if (tested := odds.dropna(subset="adjusted")).empty:
        return ""
    real = tested[tested["adjusted"] < LEVEL].sort_values("p_jackknife")
    said = [
        f"For {label}, the odds of {row['outcome']} on “{row['question']}” are "
        f"{row['odds_ratio']:.2f} times as high (95% interval {row['ci_low_jackknife']:.2f} to "
        f"{row['ci_high_jackknife']:.2f})."
        for label, (_, row) in zip(_labels(real[:3]), real[:3].iterrows(), strict=True)
    ]
    comparisons = counted(len(tested), "comparison")
    if said:
        return " ".join([f"{len(real)} of {comparisons} went beyond chance.", *said])
    outcomes = ", of ".join(tested["outcome"].unique())
    what = f"the odds of {outcomes}" if tested["question"].nunique() == 1 else "their odds"
    return f"There is no evidence that any does, in {comparisons} of {what}."


def figures(odds: pd.DataFrame) -> Iterator[Block]:
    """A figure for each question and outcome of `adjusted` odds; of many, the clearest."""
    if "adjusted" not in odds:
        return
    fits = [rows for _, rows in odds.dropna(subset="odds_ratio").groupby(_FIT)]
    fits.sort(key=lambda rows: rows["adjusted"].fillna(1).min())
    for number, rows in enumerate(fits[:_MOST_PLOTS], 1):
        panel = {"Odds ratio": rows[["odds_ratio", "ci_low_jackknife", "ci_high_jackknife"]]}
        clear = {"Odds ratio": [*(rows["adjusted"] < LEVEL)]}
        names = rows["attribute"] + ": " + rows["level"]
        question, outcome = rows[_FIT].iloc[0]
        against = ", ".join(rows["reference"].dropna().unique())
        caption = (
            f"The odds of {outcome} on “{question}”{f', against {against}' if against else ''}. "
            "Each 95% interval is for one comparison alone; only filled points are beyond chance "
            "when all are counted."
        )
        yield Plot(f"odds-{number}", caption, Forest([*names], panel, 1.0, True, clear))


def numbers(name: str, odds: pd.DataFrame, folded: str) -> Table:
    """`adjusted` odds as a table."""
    varying = {each: (each.capitalize(), "") for each in _FIT if odds[each].nunique() > 1}
    outcome = "each outcome" if "outcome" in varying else odds["outcome"].iloc[0]
    caption = f"The odds of {outcome}, with the other attributes held equal." + (
        " Intervals and p allow for one person giving many ratings, and the last column does not. "
        "Both p-values are Bonferroni-adjusted."
    ) * ("adjusted" in odds)
    return Table.picked(name, caption, odds, varying | _COLUMNS, folded)


def _labels(odds: pd.DataFrame) -> "pd.Series[str]":
    against = (" against " + odds["reference"].astype("str")).fillna("")
    return odds["attribute"] + ": " + odds["level"] + against
